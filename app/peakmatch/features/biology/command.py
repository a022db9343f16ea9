"""`peakmatch biology` and `heatmap`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from peakmatch.cli import backends, options, saving

if TYPE_CHECKING:
    from peakmatch_client.frames import Result

app = typer.Typer()


@app.command(rich_help_panel=options.WHY_PANEL)
def biology(
    label: Annotated[str, typer.Argument(metavar="KEY=VALUE", help="A label of the atlas, as tissue=blood.")],
    gene_sets: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The deTS table or a GMT file. By default, GTEx sets.")
    ] = None,
    where: options.Where = None,
    unit: Annotated[
        Literal["group", "file"], typer.Option(help="Average related references, or count each file.")
    ] = "group",
    method: Annotated[
        Literal["direction", "dimension"] | None,
        typer.Option(help="The label's whole latent direction (the default), or the paper's one dimension."),
    ] = None,
    dimension: Annotated[int | None, typer.Option(min=0, metavar="N", help="Follow this dimension.")] = None,
    genome: Annotated[str | None, typer.Option(metavar="G", help="The assembly, and so the species.")] = None,
    report: options.Page = None,
    force: options.Force = False,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Find the genes that RE-VAE ties to a label, and the tissues that those are specific to."""

    saving.check_outputs(report, force=force)
    with backends.connect(server) as client:
        found = client.biology(
            label,
            gene_sets=gene_sets,
            where=where,
            unit=unit,
            method=method,
            dimension=dimension,
            genome=genome,
        )
    if report:
        from peakmatch.features.biology.report import biology_page

        saving.save(report, biology_page(found).encode())
    _show(found, json)


@app.command(rich_help_panel=options.WHY_PANEL)
def heatmap(
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...", help="Peak files.")] = None,
    stored: Annotated[
        list[str] | None, typer.Option("--set", metavar="ID", help="A stored set or a reference. Repeatable.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=0, max=100, metavar="N", help="References for each query.")] = 5,
    where: options.Where = None,
    report: options.Page = None,
    force: options.Force = False,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Cluster files with their closest references by Pearson correlation; --report draws it."""
    from peakmatch.cli import batch, terminal
    from peakmatch_client import Refusal
    from peakmatch_client.biology import MAX_QUERIES

    if not 1 <= len(files or []) + len(stored or []) <= MAX_QUERIES:
        raise typer.BadParameter(f"Give 1 to {MAX_QUERIES} queries, as FILE or --set.")
    saving.check_outputs(report, force=force, inputs=files or [])
    with backends.connect(server) as client:
        reading = {"model": "re-vae", "genome": genome, "strict": strict}
        sources = batch.sources(files or [])
        answers = list(
            batch.outcomes(sources, lambda file: client.embed(file.peaks, name=file.name, **reading), threads)
        )
        refusals = [answer for answer in answers if isinstance(answer, Refusal)]
        for refusal in refusals:
            (terminal.print_json if json else terminal.print_refusal)(refusal)
        embedded = [answer for answer in answers if not isinstance(answer, Refusal)]
        for answer in embedded:
            for warning in answer.input.warnings:
                terminal.print_note(f"peakmatch: {answer.file}: {warning}")
        if not (embedded or stored):
            raise typer.Exit(1)
        found = client.heatmap([*embedded, *(stored or [])], k=k, where=where)
    if report:
        from peakmatch.features.biology.report import heat_map_page

        saving.save(report, heat_map_page(found).encode())
    _show(found, json)
    raise typer.Exit(1 if refusals else 0)


def _show(found: Result, json: bool) -> None:
    from peakmatch.cli import terminal

    if json:
        terminal.print_json(found)
    else:
        terminal.print_report(found.report())
