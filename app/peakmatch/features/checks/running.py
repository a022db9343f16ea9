"""The work of `peakmatch check` and `audit`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from peakmatch.cli import backends, batch, saving, terminal
from peakmatch.errors import InputError
from peakmatch_client.checking import Checker, evidence_lines, gathered
from peakmatch_client.checks import CheckResult, FileEvidence
from peakmatch_client.files import replacing
from peakmatch_client.peaks import Peaks, as_name

if TYPE_CHECKING:
    from peakmatch_client.checks import Format


class _LocalChecker:
    """The SDK's calls, answered in this process."""

    def __init__(self) -> None:
        from peakmatch.service.queries import local_queries

        self._bundle = local_queries().bundle

    def check_file(self, peaks: Peaks, **options: Any) -> FileEvidence:
        from peakmatch import local
        from peakmatch.features.checks import service as checks

        return checks.check_file(self._bundle, *local.request(peaks, checks.CheckOptions, options))

    def compare_files(self, evidence: list[FileEvidence]) -> CheckResult:
        from peakmatch.features.checks import service as checks

        return checks.compare_files(evidence_lines(evidence))


@contextmanager
def _checker(server: str | None) -> Iterator[Checker]:
    with backends.answering(server) as backend:
        yield _LocalChecker() if server is None else backend


def check_sheet(
    sheet: Path, genome: str | None, strict: bool, server: str | None, threads: int | None
) -> CheckResult:
    with _checker(server) as checker:
        from peakmatch.features.checks.pairs import require_few_enough
        from peakmatch.sheets.reading import read_sheet

        rows = read_sheet(sheet)
        require_few_enough(len(rows))
        files = [
            batch.Source(as_name(row.file) or "unnamed", row.path, row.genome, row.stated) for row in rows
        ]

        def check(file: batch.Source) -> FileEvidence:
            return checker.check_file(
                file.peaks, name=file.name, labels=file.labels, genome=file.genome or genome, strict=strict
            )

        return checker.compare_files(gathered(batch.outcomes(files, check, threads), len(files), None))


def audit_collection(collection: str, server: str | None) -> CheckResult:
    with backends.managing(server, collection) as store:
        return store.audit(collection)


def present(work: Callable[[], CheckResult], json: bool, html: Path | None, multiqc: Path | None) -> None:
    """The reports' names are tried before the work, so that a slip does not cost the run."""
    wanted: dict[Format, Path | None] = {"html": html, "multiqc": multiqc}
    if multiqc and (multiqc == html or not multiqc.name.endswith("_mqc.json")):
        raise InputError("bad_option", "MultiQC finds its file by name: give --multiqc its own *_mqc.json.")
    for path in filter(None, wanted.values()):
        with saving.saving(path):
            path.touch(exist_ok=False)
            path.unlink()
    result = work()
    if json:
        for file in result.files:
            terminal.print_json(file)
    else:
        terminal.print_report(result.report())
    for form, out in wanted.items():
        if out:
            _write(result, form, out)
    if not result.passed:
        raise typer.Exit(1)


def _write(result: CheckResult, form: "Format", out: Path) -> None:
    from peakmatch.features.checks.report import render

    with saving.saving(out), replacing(out) as file:
        file.write(render(result, form))
    terminal.print_note(f"Wrote {out}.")
