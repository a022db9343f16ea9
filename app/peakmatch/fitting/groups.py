"""Which files are not independent of one another, and so must be held out together."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile

STANDARD_LABELS = ("target", "biosample", "tissue")
_NEVER_CLASSES = frozenset({"sample", "name", "accession", "experiment"})
_MIN_BIOSAMPLES = 3

Labels = Sequence[Mapping[str, str]]


@dataclass(frozen=True, eq=False)
class Classes:
    """One label over some files."""

    names: list[str]
    member: NDArray[np.int64]
    """Each file's class, or -1 where it has none."""
    group: NDArray[np.int64]
    """Each file's group. A prediction is only ever judged with the file's whole group left out."""


def class_columns(labels: Labels) -> list[str]:
    """The columns that sort files into at least two classes, and are no identifiers."""
    columns = []
    for column in dict.fromkeys(key for one in labels for key in one):
        values = [one[column] for one in labels if column in one]
        classes = len(set(values))
        if (
            column not in _NEVER_CLASSES
            and classes > 1
            and (classes < len(values) or column in STANDARD_LABELS)
        ):
            columns.append(column)
    return columns


def classes_of(label: str, labels: Labels, profiles: Profile) -> Classes:
    names = sorted({one[label] for one in labels if label in one})
    number = {name: index for index, name in enumerate(names)}
    member = np.array([number.get(one.get(label, ""), -1) for one in labels])
    groups = [_experiment(one, profile) for one, profile in zip(labels, profiles, strict=True)]
    # A mark or a tissue should be recognised in a biosample that the references lack.
    if (
        label in ("target", "tissue")
        and len({one.get("biosample") for one in labels} - {None}) >= _MIN_BIOSAMPLES
    ):
        groups = [
            one.get("biosample") or one.get("tissue") or own for one, own in zip(labels, groups, strict=True)
        ]
    return Classes(names, member, np.unique(groups, return_inverse=True)[1])


def _experiment(labels: Mapping[str, str], profile: Profile) -> str:
    if "experiment" in labels:
        return labels["experiment"]
    if "biosample" in labels and "target" in labels:
        return f"{labels['biosample']}|{labels['target']}"
    return hashlib.sha256(profile.tobytes()).hexdigest()
