"""What only the files of a run together can show: swaps, replicates that disagree, and duplicates."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from peakmatch.errors import InputError, LimitError
from peakmatch.features.checks.likeness import DUPLICATE, Likeness
from peakmatch.features.checks.replicates import replicates
from peakmatch.features.checks.swaps import swaps
from peakmatch.features.checks.verdicts import settle
from peakmatch.labels import value_key
from peakmatch.models.universe import Profile
from peakmatch_client.checks import CheckResult, FileCheck, FileEvidence, Finding

MAX_FILES = 5000
MAX_DRAWN = 80


def require_few_enough(files: int) -> None:
    if files > MAX_FILES:
        raise LimitError(
            "too_many_files", f"A check takes {MAX_FILES:,} files at most. Split them into parts."
        )


def compare(evidence: Sequence[FileEvidence]) -> CheckResult:
    bundles = {file.bundle for file in evidence if file.bundle}
    if len(bundles) > 1:
        raise InputError(
            "bundle_changed", "The files were checked under different bundles. Check them again."
        )
    likeness = _likeness(evidence)
    fields = set(FileCheck.model_fields) - {"findings"}
    files = [FileCheck(**file.model_dump(include=fields)) for file in evidence]
    _tell_apart(files)
    findings = [*swaps(files), *replicates(files, evidence, likeness), *_duplicates(files, likeness)]
    for finding in findings:
        for row in finding.rows:
            files[row].findings.append(finding)
    for row in {row for finding in findings for row in finding.rows}:
        settle(files[row], row)
    drawn = likeness.table().round(3).tolist() if len(files) <= MAX_DRAWN else None
    return CheckResult(bundle=min(bundles, default=None), files=files, findings=findings, correlations=drawn)


def _likeness(evidence: Sequence[FileEvidence]) -> Likeness:
    species = np.unique(
        [(file.input and file.input.species) or "" for file in evidence], return_inverse=True
    )[1]
    groups = [np.flatnonzero(species == number).tolist() for number in np.unique(species)]
    parts = [_sketches([evidence[row] for row in rows]) for rows in groups]
    matrix = np.zeros((len(evidence), max([1, *(part.shape[1] for part in parts)])), dtype=np.uint64)
    for rows, part in zip(groups, parts, strict=True):
        matrix[rows, : part.shape[1]] = part
    return Likeness(matrix, species)


def _sketches(evidence: Sequence[FileEvidence]) -> Profile:
    """A file that could not be read covers nothing, and so resembles nothing."""
    rows = [row for row, file in enumerate(evidence) if file.sketch]
    try:
        found = np.array([np.frombuffer(b64decode(evidence[row].sketch), "<u8") for row in rows], ndmin=2)
    except ValueError:
        raise InputError("bad_evidence", "A sketch is damaged. Send each file's answer unchanged.") from None
    matrix = np.zeros((len(evidence), found.shape[1]), dtype=np.uint64)
    matrix[rows] = found
    return matrix


def _tell_apart(files: list[FileCheck]) -> None:
    """Samples of one name gain their files' names."""
    times = Counter(file.sample for file in files)
    for file in files:
        if file.sample and times[file.sample] > 1:
            file.sample = f"{file.sample} ({file.file})"


def _duplicates(files: list[FileCheck], likeness: Likeness) -> Iterator[Finding]:
    """Each copy is named once, beside the earlier file that is most like it."""
    for row in range(len(files)):
        first, correlation = likeness.nearest(row, np.arange(len(files)) < row) or (row, 0)
        if correlation >= DUPLICATE:
            differing = value_key(files[first].group or "") != value_key(files[row].group or "")
            message = f"look like one file twice (correlation {correlation:.2f})"
            message += ", under different labels." if differing else "."
            yield Finding.of("duplicate", files, (first, row), message)
