"""Two files whose labels fit better the other way round."""

import math
from collections import defaultdict
from collections.abc import Iterator

from peakmatch.features.checks.claims import ODDS
from peakmatch_client.checks import FileCheck, Finding, LabelCheck

LIKELY = 0.5
_FLOOR = 1e-4


def swaps(files: list[FileCheck]) -> Iterator[Finding]:
    """Each file is in one swap at most, and the exchanges that explain most come first."""
    checks = [{check.key: check for check in file.checks} for file in files]
    misfits = defaultdict(list)
    for row, file in enumerate(files):
        for check in filter(_misfits, file.checks):
            misfits[check.key, check.read_as].append(row)
    claims = [
        (row, check) for row, file in enumerate(files) for check in file.checks if _claims_another(check)
    ]
    taken: set[int] = set()
    for first, claim in sorted(claims, key=lambda claim: -claim[1].best_probability):
        likely = (
            [] if first in taken else [term for term, chance in claim.candidates.items() if chance >= LIKELY]
        )
        rows = [
            row for term in likely for row in misfits[claim.key, term] if row != first and row not in taken
        ]
        if rows := [row for row in rows if _answers(claim, checks[row][claim.key])]:
            second = max(rows, key=lambda row: _gain(checks[first], checks[row]))
            taken |= {first, second}
            yield _swap(files, first, second, claim, checks[second][claim.key])


def _misfits(check: LabelCheck) -> bool:
    return check.cause not in ("matches", "doubtful", "mixed") and (check.probability or 0) < LIKELY


def _claims_another(check: LabelCheck) -> bool:
    return check.cause == "differs" or (_misfits(check) and check.confident)


def _answers(claim: LabelCheck, other: LabelCheck) -> bool:
    """Whether the file that has the claimed label could be what the claimant is said to be."""
    own = other.probability or 0
    if other.best == claim.read_as:
        return True
    if claim.cause == "differs":
        return (
            other.cause == "differs"
            if claim.read_as is None
            else _chance(other, claim.read_as) > max(own, _FLOOR)
        )
    return claim.read_as is None and own * ODDS < 1 and other.cause != "differs"


def _gain(first: dict[str, LabelCheck], second: dict[str, LabelCheck]) -> float:
    """The log odds of exchanging all labels of two files."""
    return sum(
        math.log(_chance(check, other.read_as) / max(_FLOOR, check.probability or 0))
        for key in first.keys() & second.keys()
        for check, other in ((first[key], second[key]), (second[key], first[key]))
    )


def _chance(check: LabelCheck, term: str | None) -> float:
    known = check.probability if term == check.read_as else check.candidates.get(term or "")
    return max(_FLOOR, known or 0)


def _swap(files: list[FileCheck], first: int, second: int, claim: LabelCheck, other: LabelCheck) -> Finding:
    """Weak evidence becomes a conflict, now that the label has turned up on the other file."""
    for check, partner in ((claim, second), (other, first)):
        if check.verdict == "unsure" and check.read_as:
            check.verdict, check.cause = "conflicts", "swapped"
            check.reason = f"Its {check.key}, {check.stated}, fits {files[partner].name} better."
    labels = " and ".join(check.stated for check in ((claim, other) if first < second else (other, claim)))
    message = f"look swapped: their {claim.key} labels, {labels}, fit better the other way round."
    return Finding.of("swap", files, (first, second), message)
