"""`peakmatch check` and `audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
        Path, typer.Argument(help="An nf-core or DiffBind sheet, or a table of `file` and labels.")
    ],
    peaks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Find each row's peak file in or below this folder.")
    ] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also judge by the labels of this collection's files.")
    ] = None,
    genome: options.Genome = None,
    strict: options.Strict = False,
    html: Html = None,
    multiqc: MultiQC = None,
    force: options.Force = False,
    json: options.Json = False,
    tsv: options.Tsv = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Check a run's files against its sample sheet. Exits with 1 on a conflict or a refused file."""
    from peakmatch_client.parallel import cores

    options.one_format(json, tsv)
    if sheet.is_dir():
        raise InputError("bad_option", "Give a sample sheet, and its folder of results as --peaks.")
    _check_reports(html, multiqc, force, sheet)
    pace: dict[str, Any] = {"threads": threads or cores(), "progress": sys.stderr.isatty()}
    each: dict[str, Any] = {"genome": genome, "strict": strict, "collection": collection}
    with backends.connect_to_store(server, collection) if collection else backends.connect(server) as client:
        if collection:
            client.get_collection(collection)  # A wrong name is one error, not one for each file.
        if peaks:
            result = client.check_sheet(sheet, peaks, **pace, **each)
        else:
            result = client.check(_listed_files(sheet, each), **pace)
    _present(result, json, tsv, html, multiqc)


def _listed_files(sheet: Path, each: dict[str, Any]) -> list[tuple[Path, dict[str, Any]]]:
    from peakmatch.features.checks.pairs import require_few_enough
    from peakmatch.sheets.reading import read_sheet
    from peakmatch_client.peaks import as_name

    try:
        rows = read_sheet(sheet)
    except InputError as error:
        if error.code != "missing_column":
            raise
        hint = "For an nf-core sheet, give the folder of its results with --peaks."
        raise InputError(error.code, f"{error.message} {hint}") from None
    require_few_enough(len(rows))
    return [
        (
            row.path,
            each | {"name": as_name(row.file), "labels": row.stated, "genome": row.genome or each["genome"]},
        )
        for row in rows
    ]


@app.command(rich_help_panel=options.STORE_PANEL)
def audit(
    collection: Annotated[str, typer.Argument(help="Its name or id; the atlas is `reference`.")],
    html: Html = None,
    multiqc: MultiQC = None,
    force: options.Force = False,
    json: options.Json = False,
    tsv: options.Tsv = False,
    server: options.Server = None,
) -> None:
    """Check a collection's labels, each file without the references of its own experiment."""
    options.one_format(json, tsv)
    _check_reports(html, multiqc, force)
    with backends.connect_to_store(server, collection) as client:
        result = client.audit(collection)
    _present(result, json, tsv, html, multiqc)


def _check_reports(html: Path | None, multiqc: Path | None, force: bool, *inputs: Path) -> None:
    if multiqc and (multiqc == html or not multiqc.name.endswith("_mqc.json")):
        raise InputError("bad_option", "MultiQC finds its file by name: give --multiqc its own *_mqc.json.")
    saving.check_outputs(html, multiqc, force=force, inputs=inputs)


def _present(result: CheckResult, json: bool, tsv: bool, html: Path | None, multiqc: Path | None) -> None:
    from peakmatch.cli import terminal
    from peakmatch.features.checks.report import render

    if json:
        for file in result.files:
            terminal.print_json(file)
    elif tsv:
        terminal.print_tsv(result.rows())
    else:
        terminal.print_report(result.report())
    if html:
        saving.save(html, render(result, "html"))
    if multiqc:
        saving.save(multiqc, render(result, "multiqc"))
    if not result.passed:
        raise typer.Exit(1)
