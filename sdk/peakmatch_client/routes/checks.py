"""Labels checked against what the files are."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from peakmatch_client.checking import evidence_lines, gathered
from peakmatch_client.checks import CheckResult, FileEvidence
from peakmatch_client.connection import segment
from peakmatch_client.errors import PeakmatchError, concerns_one_file
from peakmatch_client.parallel import in_order
from peakmatch_client.peaks import Peaks, name_of
from peakmatch_client.records import Failure, Job, Refusal
from peakmatch_client.routes.jobs import PATIENCE, Jobs


class Checks(Jobs):
    def check(
        self, files: Iterable[tuple[Peaks, Mapping[str, Any]]], *, threads: int = 4, progress: bool = True
    ) -> CheckResult:
        """Check a run, as in `check([("a.bed", {"labels": {"target": "CTCF"}}), ...])`. Nothing is stored."""

        def one(file: tuple[Peaks, Mapping[str, Any]]) -> FileEvidence | Refusal:
            peaks, options = file
            try:
                return self.check_file(peaks, **options)
            except PeakmatchError as error:
                if not concerns_one_file(error):
                    raise
                name = options.get("name") or name_of(peaks) or "upload"
                return Refusal(file=name, error=Failure(code=error.code, message=error.message))

        listed = list(files)
        return self.compare_files(gathered(in_order(one, listed, threads), len(listed), not progress))

    def check_file(self, peaks: Peaks, **options: Any) -> FileEvidence:
        """One file against its `labels`. A file that the server refuses is `unsure`, with an `error`."""
        return self._post_peaks(FileEvidence, "/v1/check/file", peaks, options, repeatable=True)

    def compare_files(self, evidence: list[FileEvidence]) -> CheckResult:
        """The answers of `check_file` as one run, with its swaps, replicates and duplicates."""
        return self._post_peaks(CheckResult, "/v1/check", evidence_lines(evidence), {}, repeatable=True)

    def check_report(self, result: CheckResult, *, format: Literal["html", "multiqc"] = "html") -> bytes:
        """A self-contained page, or MultiQC custom content to save as `*_mqc.json`."""
        data = result.model_dump_json().encode()
        return self._send_peaks("/v1/check/report", data, {"format": format}, repeatable=True).content

    def audit(self, collection: str, *, timeout: float = PATIENCE) -> CheckResult:
        """Check a collection's labels, each file without the references of its own experiment."""
        return CheckResult.model_validate(self.wait(self.start_audit(collection).id, timeout=timeout).result)

    def start_audit(self, collection: str) -> Job:
        return self._call(Job, "POST", f"/v1/collections/{segment(collection)}/audit")
