"""`peakmatch check` and `audit`."""

from pathlib import Path
from typing import Annotated

import typer

from peakmatch.cli import options

app = typer.Typer()

Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a report with pictures.")]
MultiQC = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a table for MultiQC, named *_mqc.json.")
]


@app.command(rich_help_panel=options.QUESTION_PANEL)
def check(
    sheet: Annotated[
        Path, typer.Argument(help="A table with a `file` column, and a target, cell line or tissue.")
    ],
    genome: options.Genome = None,
    strict: options.Strict = False,
    html: Html = None,
    multiqc: MultiQC = None,
    json: options.Json = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Check a run's files against its sample sheet. Exits with 1 on a conflict or a refused file."""
    from peakmatch.features.checks import running as checking

    checking.present(
        lambda: checking.check_sheet(sheet, genome, strict, server, threads), json, html, multiqc
    )


@app.command(rich_help_panel=options.STORE_PANEL)
def audit(
    collection: Annotated[str, typer.Argument(help="Its name or id; the atlas is `reference`.")],
    html: Html = None,
    multiqc: MultiQC = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Check a collection's labels, each file without the references of its own experiment."""
    from peakmatch.features.checks import running as checking

    checking.present(lambda: checking.audit_collection(collection, server), json, html, multiqc)
