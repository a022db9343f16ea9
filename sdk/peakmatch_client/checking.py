"""What a check of many files is made of, whoever answers it."""

from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any, Protocol

from peakmatch_client.checks import CheckResult, FileEvidence
from peakmatch_client.peaks import Peaks
from peakmatch_client.records import Refusal


class Checker(Protocol):
    def check_file(self, peaks: Peaks, **options: Any) -> FileEvidence: ...

    def compare_files(self, evidence: list[FileEvidence]) -> CheckResult: ...


def gathered(
    outcomes: Generator[FileEvidence | Refusal], total: int, quiet: bool | None
) -> list[FileEvidence]:
    """A file that could not even be sent keeps its place. With `quiet=None`, only a terminal gets a bar."""
    from tqdm import tqdm

    with closing(outcomes):
        return [
            FileEvidence(file=one.file, verdict="unsure", reason=one.error.message, error=one.error)
            if isinstance(one, Refusal)
            else one
            for one in tqdm(outcomes, "Checking", total, unit="file", disable=quiet, leave=False)
        ]


def evidence_lines(evidence: Iterable[FileEvidence]) -> bytes:
    return "".join(one.model_dump_json() + "\n" for one in evidence).encode()
