"""Labels checked against what the files are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from peakmatch_client.backend import segment
from peakmatch_client.checks import CheckResult, FileEvidence, Format, RunPlan
from peakmatch_client.jobs import PATIENCE, Jobs
from peakmatch_client.parallel import outcomes
from peakmatch_client.peaks import File, Peaks, as_name, content, files_below, shown_name, with_options
from peakmatch_client.records import Job, Refusal
from peakmatch_client.report import printable

Location = str | os.PathLike[str]


class Checks(Jobs):
    def check(self, files: File | Iterable[File], *, threads: int = 4, progress: bool = True) -> CheckResult:
        """Check a run, as in `check([("a.bed", {"labels": {"target": "CTCF"}}), ...])`. Nothing is stored."""
        return self.compare_files(self._check_each(list(with_options(files)), threads, progress))

    def check_sheet(
        self, sheet: Location, peaks: Location, *, threads: int = 4, progress: bool = True, **options: Any
    ) -> CheckResult:
        """Check a pipeline's sheet, unedited, against the folder of its results."""
        folder = Path(peaks).expanduser()
        paths = {printable(path.relative_to(folder).as_posix()): path for path in files_below(folder)}
        rows = self.plan_check(sheet, paths).files
        files = [
            (
                paths[row.path],
                options
                | {
                    "name": as_name(row.path),
                    "labels": row.labels,
                    "genome": row.genome or options.get("genome"),
                },
            )
            for row in rows
            if row.path
        ]
        checked = iter(self._check_each(files, threads, progress))
        return self.compare_files([row.refusal or next(checked) for row in rows])

    def _check_each(
        self, files: Sequence[tuple[Peaks, Mapping[str, Any]]], threads: int, progress: bool
    ) -> list[FileEvidence]:
        from tqdm import tqdm

        checked = outcomes(lambda file: self.check_file(file[0], **file[1]), files, shown_name, threads)
        with closing(checked):
            shown = tqdm(checked, "Checking", len(files), unit="file", disable=not progress, leave=False)
            return [_evidence(outcome) for outcome in shown]

    def plan_check(self, sheet: Location | bytes, paths: Iterable[str]) -> RunPlan:
        """Which of these paths each row of a sheet has. Only the sheet and the paths are sent."""
        files = {"file": content(sheet), "paths": "\n".join(paths).encode(errors="replace")}
        return self._call(RunPlan, "POST", "/v1/check/plan", files=files, repeatable=True)

    def check_file(self, peaks: Peaks, **options: Any) -> FileEvidence:
        """One file against its `labels`. A file that the server refuses is `unsure`, with an `error`."""
        return self._post_peaks(FileEvidence, "/v1/check/file", peaks, options)

    def compare_files(self, evidence: list[FileEvidence]) -> CheckResult:
        """The answers of `check_file` as one run, with its swaps, replicates and duplicates."""
        lines = "".join(file.model_dump_json() + "\n" for file in evidence).encode()
        return self._post_peaks(CheckResult, "/v1/check", lines, {})

    def check_report(self, result: CheckResult, *, format: Format = "html") -> bytes:
        """A self-contained page, or MultiQC custom content to save as `*_mqc.json`."""
        data = result.model_dump_json().encode()
        return self._post_peaks(bytes, "/v1/check/report", data, {"format": format})

    def audit(self, collection: str, *, timeout: float = PATIENCE) -> CheckResult:
        """Check a collection's labels, each file without the references of its own experiment."""
        job = self.wait(self.start_audit(collection).id, timeout=timeout)
        self.delete_job(job.id)
        return CheckResult.model_validate(job.result)

    def start_audit(self, collection: str) -> Job:
        return self._call(Job, "POST", f"/v1/collections/{segment(collection)}/audit")


def _evidence(outcome: FileEvidence | Refusal) -> FileEvidence:
    """A file that could not even be sent keeps its place."""
    if isinstance(outcome, Refusal):
        return FileEvidence(
            file=outcome.file, verdict="unsure", reason=outcome.error.message, error=outcome.error
        )
    return outcome
