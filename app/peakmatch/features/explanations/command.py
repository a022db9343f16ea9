"""`peakmatch explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from peakmatch.cli import backends, options, saving

if TYPE_CHECKING:
    from peakmatch_client.explanations import Explanation

app = typer.Typer()


@app.command(rich_help_panel=options.WHY_PANEL)
def explain(
    file: Annotated[str | None, typer.Argument(help="A peak file; - is standard input.")] = None,
    stored: Annotated[
        str | None,
        typer.Option("--set", metavar="ID", help="A stored set or a reference, instead of a file."),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="KEY[=VALUE]", help="A label's best guess, or a chosen class. By default, target."
        ),
    ] = None,
    labels_from: Annotated[
        str | None, typer.Option(metavar="C", help="Explain one of this collection's own labels.")
    ] = None,
    neighbor: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Explain a neighbour: its rank in search, its id, or a reference's name."
        ),
    ] = None,
    model: options.Model = None,
    by: Annotated[
        Literal["experiment", "origin"] | None, typer.Option(help="The neighbour's space, as in search.")
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, max=20_000, metavar="N", help="How many regions to list.")
    ] = 1000,
    track: Annotated[Path | None, typer.Option(metavar="BED", help="Write the regions to this file.")] = None,
    report: options.Page = None,
    force: options.Force = False,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Show the regions, and their genes, that drive a prediction or a neighbour."""
    from peakmatch.cli import batch

    if (file is None) == (stored is None):
        raise typer.BadParameter("Give a FILE or --set, one of the two.")
    if stored is not None and (genome or strict):
        raise typer.BadParameter("--genome and --strict are for a FILE. A stored set has been read.")
    saving.check_outputs(track, report, force=force, inputs=[file] if file else [])
    question = {"label": label, "labels_from": labels_from, "neighbor": neighbor, "model": model, "by": by}
    with backends.connect(server) as client:

        def ask(source: batch.Source) -> Explanation:
            if stored is None:
                reading = {"name": source.name, "genome": genome, "strict": strict}
                found = client.explain(source.peaks, top=top, **question, **reading)
            else:
                found = client.explanation(stored, top=top, **question)
            _write(found, track, report)
            return found

        batch.report_each(batch.sources([file or stored or ""]), ask, json, threads=1)


def _write(found: Explanation, track: Path | None, report: Path | None) -> None:
    if track or report:
        from peakmatch.features.explanations.report import explanation_page, explanation_track

        if track:
            saving.save(track, explanation_track(found))
        if report:
            saving.save(report, explanation_page(found).encode())
