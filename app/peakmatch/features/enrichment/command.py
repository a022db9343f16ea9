"""`peakmatch enrich` and `locus`."""

from typing import TYPE_CHECKING, Annotated

import typer

from peakmatch.cli import options

if TYPE_CHECKING:
    from peakmatch_client.enrichment import EnrichResult

app = typer.Typer()

Top = Annotated[int, typer.Option("-k", min=1, max=10_000, metavar="N", help="How many references to list.")]
Tsv = Annotated[bool, typer.Option("--tsv", help="Print a table with a row for each reference and term.")]


@app.command(rich_help_panel=options.QUESTION_PANEL)
def enrich(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Lists of regions, or folders of them; - is standard input."),
    ],
    background: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="The regions that the list was chosen from. By default, matched ones."
        ),
    ] = None,
    fold_change: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Split a table by this column, or `none`. By default it is found."
        ),
    ] = None,
    fdr: Annotated[
        float, typer.Option(metavar="Q", help="The largest adjusted p of a table's changed rows.")
    ] = 0.05,
    k: Top = 20,
    where: options.Where = None,
    collection: options.Collections = None,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    tsv: Tsv = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Say what each list of regions is enriched in: differential peaks, DMRs or variants."""
    from peakmatch.cli import backends, batch
    from peakmatch_client.peaks import content

    options.one_format(json, tsv)
    paths = batch.expanded(files)
    sources = batch.sources(paths)
    given = None if background is None else content(batch.sources([*paths, background])[-1].peaks)
    chosen = {"fold_change": fold_change, "fdr": fdr, "k": k, "where": where, "collection": collection}
    with backends.connect(server) as client:

        def ask(file: batch.Source) -> EnrichResult:
            return client.enrich(file.peaks, given, name=file.name, genome=genome, strict=strict, **chosen)

        if tsv:
            batch.tabulate(sources, ask, threads, lambda answer: answer.rows())
        else:
            batch.report_each(sources, ask, json, threads)


@app.command(rich_help_panel=options.QUESTION_PANEL)
def locus(
    place: Annotated[
        str, typer.Argument(metavar="GENE|REGION", help="A symbol such as MYC, or chr8:127735434-127742951.")
    ],
    k: Top = 20,
    where: options.Where = None,
    collection: options.Collections = None,
    genome: Annotated[str | None, typer.Option(metavar="G", help="The assembly. A region needs it.")] = None,
    json: options.Json = False,
    tsv: Tsv = False,
    server: options.Server = None,
) -> None:
    """Say which experiments cover a gene or a region, and which labels are over-represented there."""
    from peakmatch.cli import backends, terminal

    options.one_format(json, tsv)
    with backends.connect(server) as client:
        answer = client.locus(place, k=k, where=where, collection=collection, genome=genome)
    if json:
        terminal.print_json(answer)
    elif tsv:
        terminal.print_tsv(answer.rows())
    else:
        terminal.print_report(answer.report())
