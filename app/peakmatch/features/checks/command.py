"""`peakmatch check` and `audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peakmatch.cli import backends, options, saving
from peakmatch.errors import InputError

if TYPE_CHECKING:
    from peakmatch_client.checks import CheckResult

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
    force: options.Force = False,
    json: options.Json = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Check a run's files against its sample sheet. Exits with 1 on a conflict or a refused file."""
    from peakmatch_client.parallel import cores
    from peakmatch_client.peaks import as_name

    _check_reports(html, multiqc, force)
    with backends.connect(server) as client:
        from peakmatch.features.checks.pairs import require_few_enough
        from peakmatch.sheets.reading import read_sheet

        rows = read_sheet(sheet)
        require_few_enough(len(rows))
        files = [
            (
                row.path,
                {
                    "name": as_name(row.file),
                    "labels": row.stated,
                    "genome": row.genome or genome,
                    "strict": strict,
                },
            )
            for row in rows
        ]
        result = client.check(files, threads=threads or cores(), progress=sys.stderr.isatty())
    _present(result, json, html, multiqc)


@app.command(rich_help_panel=options.STORE_PANEL)
def audit(
    collection: Annotated[str, typer.Argument(help="Its name or id; the atlas is `reference`.")],
    html: Html = None,
    multiqc: MultiQC = None,
    force: options.Force = False,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Check a collection's labels, each file without the references of its own experiment."""
    _check_reports(html, multiqc, force)
    with backends.connect_to_store(server, collection) as client:
        result = client.audit(collection)
    _present(result, json, html, multiqc)


def _check_reports(html: Path | None, multiqc: Path | None, force: bool) -> None:
    if multiqc and (multiqc == html or not multiqc.name.endswith("_mqc.json")):
        raise InputError("bad_option", "MultiQC finds its file by name: give --multiqc its own *_mqc.json.")
    saving.check_outputs(html, multiqc, force=force)


def _present(result: "CheckResult", json: bool, html: Path | None, multiqc: Path | None) -> None:
    from peakmatch.cli import terminal
    from peakmatch.features.checks.report import render

    if json:
        for file in result.files:
            terminal.print_json(file)
    else:
        terminal.print_report(result.report())
    if html:
        saving.save(html, render(result, "html"))
    if multiqc:
        saving.save(multiqc, render(result, "multiqc"))
    if not result.passed:
        raise typer.Exit(1)
