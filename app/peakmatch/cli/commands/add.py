"""`peakmatch add`."""

from typing import Annotated

import typer

from peakmatch.cli import options

app = typer.Typer()


@app.command(rich_help_panel=options.STORE_PANEL)
def add(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...|SHEET", help="Peak files, folders, or one table with a `file` column and labels."
        ),
    ],
    collection: Annotated[str, typer.Option(metavar="C", help="A new name makes a collection.")] = "default",
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="For every file, unless its row says otherwise. Repeatable."),
    ] = None,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    tsv: options.Tsv = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Store files so that search finds them. Run it again to resume: nothing is stored twice."""
    from peakmatch.cli import adding, backends
    from peakmatch_client.options import UploadOptions

    options.one_format(json, tsv)
    backends.tune_process()
    shared = UploadOptions.of(collection=collection, label=label, genome=genome, strict=strict)
    adding.add_each(adding.files_or_sheet(files), shared, json=json, tsv=tsv, server=server, threads=threads)
