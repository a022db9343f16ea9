"""What only the files of a run together can show: swaps, replicates that disagree, and duplicates."""

import math
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError, LimitError
from peakmatch.features.checks import sketches
from peakmatch.features.checks.verdicts import ODDS, summary
from peakmatch.labels import value_key
from peakmatch.models.universe import Profile
from peakmatch_client.checks import CheckResult, FileCheck, FileEvidence, Finding, LabelCheck

MAX_FILES = 5000
MAX_DRAWN = 80
DUPLICATE = 0.95
UNLIKE = 0.2
CLOSER_BY = 0.1
_FLOOR = 1e-4


def require_few_enough(files: int) -> None:
    if files > MAX_FILES:
        raise LimitError(
            "too_many_files", f"A check takes {MAX_FILES:,} files at most. Split them into parts."
        )


def compare(evidence: Sequence[FileEvidence]) -> CheckResult:
    require_few_enough(len(evidence))
    bundles = {one.bundle for one in evidence if one.bundle}
    if len(bundles) > 1:
        raise InputError(
            "bundle_changed", "The files were checked under different bundles. Check them again."
        )
    likeness = _likeness(evidence)
    files = [
        FileCheck(**one.model_dump(include=set(FileCheck.model_fields) - {"findings"})) for one in evidence
    ]
    findings = [*_swaps(files), *_replicates(files, likeness), *_duplicates(files, likeness)]
    for finding in findings:
        for row in finding.rows:
            files[row].findings.append(finding)
    drawn = likeness.astype(np.float64).round(3).tolist() if len(files) <= MAX_DRAWN else None
    return CheckResult(bundle=min(bundles, default=None), files=files, findings=findings, correlations=drawn)


def _likeness(evidence: Sequence[FileEvidence]) -> NDArray[np.float32]:
    """Each species has its own regions, so files of two species have nothing in common."""
    species = np.array([(file.input and file.input.species) or "" for file in evidence])
    likeness = np.zeros((len(evidence), len(evidence)), dtype=np.float32)
    for name in np.unique(species):
        rows = np.flatnonzero(species == name).tolist()
        likeness[np.ix_(rows, rows)] = sketches.correlations(_sketches([evidence[row] for row in rows]))
    return likeness


def _sketches(evidence: Sequence[FileEvidence]) -> Profile:
    """A file that could not be read covers nothing, and so resembles nothing."""
    rows = [row for row, one in enumerate(evidence) if one.sketch]
    try:
        found = np.array([np.frombuffer(b64decode(evidence[row].sketch), "<u8") for row in rows], ndmin=2)
    except ValueError:
        raise InputError("bad_evidence", "A sketch is damaged. Send each file's answer unchanged.") from None
    matrix = np.zeros((len(evidence), found.shape[1]), dtype=np.uint64)
    matrix[rows] = found
    return matrix


def _finding(kind: Any, files: list[FileCheck], rows: Sequence[int], message: str) -> Finding:
    rows = sorted(rows)
    names = [files[row].file for row in rows]
    return Finding(kind=kind, files=names, rows=rows, message=f"{' and '.join(names)} {message}")


def _swaps(files: list[FileCheck]) -> Iterator[Finding]:
    """Each file is in one swap at most, and the exchanges that explain most come first."""
    checks = [{one.key: one for one in file.checks} for file in files]
    misfits = defaultdict(list)
    for row, file in enumerate(files):
        for one in file.checks:
            if one.cause in ("differs", "weak", "few_references"):
                misfits[one.key, one.read_as].append(row)
    claims = [(row, one) for row, file in enumerate(files) for one in file.checks if _claims_another(one)]
    taken: set[int] = set()
    for first, claim in sorted(claims, key=lambda claim: -claim[1].best_probability):
        rows = [] if first in taken else misfits[claim.key, claim.best]
        rows = [row for row in rows if row not in taken and _answers(claim, checks[row][claim.key])]
        if rows := [row for row in rows if row != first]:
            second = max(rows, key=lambda row: _gain(checks[first], checks[row]))
            taken |= {first, second}
            yield _swap(files, first, second, claim, checks[second][claim.key])


def _claims_another(check: LabelCheck) -> bool:
    untestable = check.cause in ("unknown", "few_references")
    return check.cause == "differs" or (untestable and check.confident)


def _answers(claim: LabelCheck, other: LabelCheck) -> bool:
    """Whether the file that has the claimed label could be what the claimant is said to be."""
    if other.best == claim.read_as:
        return True
    if other.cause != "weak":
        return False
    own = other.probability or 0
    if claim.cause == "differs":
        return other.candidates.get(claim.read_as or "", 0) > own
    return own * ODDS < 1


def _gain(first: dict[str, LabelCheck], second: dict[str, LabelCheck]) -> float:
    """The log odds of exchanging all labels of two files."""
    return sum(
        math.log(_chance(one, other.read_as) / _chance(one, one.read_as))
        for key in first.keys() & second.keys()
        for one, other in ((first[key], second[key]), (second[key], first[key]))
    )


def _chance(check: LabelCheck, label: str | None) -> float:
    chances = check.candidates
    return max(_FLOOR, 1 - sum(chances.values()) if label is None else chances.get(label, 0))


def _swap(files: list[FileCheck], first: int, second: int, claim: LabelCheck, other: LabelCheck) -> Finding:
    """The partner's weak evidence becomes a conflict, now that its label has turned up elsewhere."""
    if other.cause == "weak":
        reason = f"{other.reason} Its label fits {files[first].file}."
        settled = other.model_copy(update={"verdict": "conflicts", "cause": "swapped", "reason": reason})
        checks = [settled if one is other else one for one in files[second].checks]
        files[second] = files[second].model_copy(update=summary(checks))
    labels = " and ".join(one.stated for one in ((claim, other) if first < second else (other, claim)))
    message = f"look swapped: their {claim.key} labels, {labels}, fit better the other way round."
    return _finding("swap", files, (first, second), message)


def _replicates(files: list[FileCheck], likeness: NDArray[np.float32]) -> Iterator[Finding]:
    keys = [value_key(file.group or "") for file in files]
    grouped, group = np.array(keys) != "", np.unique(keys, return_inverse=True)[1]
    agrees = np.array([file.verdict == "agrees" for file in files])
    seen = set()
    for row in np.flatnonzero(grouped).tolist():
        mates = (group == group[row]) & (np.arange(len(files)) != row)
        contradicted = files[row].verdict == "conflicts" and (mates & agrees).any()
        mate = _nearest(likeness[row], mates & agrees if contradicted else mates)
        if mate is None or frozenset((row, mate)) in seen:
            continue
        own, stranger = likeness[row, mate], _nearest(likeness[row], grouped & (group != group[row]))
        if stranger is not None and likeness[row, stranger] > max(own + CLOSER_BY, UNLIKE):
            why = f"{files[row].file} is closer to {files[stranger].file} ({likeness[row, stranger]:.2f})"
        elif contradicted:
            why = f"only {files[mate].file} is what the labels say"
        elif own < UNLIKE:
            why = "they share few peaks"
        else:
            continue
        seen.add(frozenset((row, mate)))
        message = f"are labelled as replicates but disagree (correlation {own:.2f}): {why}."
        yield _finding("replicates", files, (row, mate), message)


def _nearest(likeness: NDArray[np.float32], among: NDArray[np.bool_]) -> int | None:
    return int(np.where(among, likeness, -np.inf).argmax()) if among.any() else None


def _duplicates(files: list[FileCheck], likeness: NDArray[np.float32]) -> Iterator[Finding]:
    """Each copy is named once, beside the first file that it repeats."""
    for row in range(len(files)):
        for first in np.flatnonzero(likeness[row, :row] >= DUPLICATE)[:1].tolist():
            differing = value_key(files[first].group or "") != value_key(files[row].group or "")
            message = f"look like one file twice (correlation {likeness[row, first]:.2f})"
            message += ", under different labels." if differing else "."
            yield _finding("duplicate", files, (first, row), message)
