"""One label over the references: which column each file teaches, and which files are not independent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.labels import CANCER_LINE, PARTIAL_PEAKS, Schema, hierarchy_of
from peakmatch.models.references import References
from peakmatch.models.term_tree import TermTree

STANDARD_LABELS = ("target", "biosample", "tissue")
_MIN_BIOSAMPLES = 3
_LARGEST_STUDY = 1 / 3
_FOREIGN_WEIGHT = 4
_NEVER_CLASSES = frozenset({"sample", "name", "accession", "experiment"})

Columns = Mapping[str, NDArray[np.str_]]
"""Each file's value of each label, or an empty string."""


def class_columns(labels: Sequence[Mapping[str, str]]) -> list[str]:
    """The columns that sort files into at least two classes, and are no identifiers."""
    columns = []
    for column in dict.fromkeys(key for file in labels for key in file):
        values = [file[column] for file in labels if column in file]
        classes = len(set(values))
        if (
            column not in _NEVER_CLASSES
            and classes > 1
            and (classes < len(values) or column in STANDARD_LABELS)
        ):
            columns.append(column)
    return columns


def label_columns(references: References, wanted: Sequence[str]) -> Columns:
    """The wanted labels, and those that say which files are independent."""
    keys = {*wanted, *STANDARD_LABELS, "experiment", "study", "peaks", "cancer_line"}
    return {key: column.texts() for key, column in references.labels.items() if key in keys}


@dataclass(frozen=True, eq=False)
class Classes:
    tree: TermTree
    column: NDArray[np.int64]
    """Each file's column of the tree, or -1 where it teaches none."""
    biosamples: list[str]
    """For a tissue, each column's."""
    cancer: NDArray[np.bool_]
    """Which columns are cancer lines."""
    ids: dict[str, str]
    group: NDArray[np.int64]
    """Files of one group count as one piece of evidence for a column."""
    study: NDArray[np.int64]
    """What is left out together in calibration: a study or, failing that, a group."""
    foreign: NDArray[np.bool_]
    """Whether a file is left out with its whole study, as a stranger's file is."""
    carried: NDArray[np.int64]
    """The column of each value that another species' references score."""
    carried_groups: NDArray[np.int64]
    """How many groups of that species stand behind each of them."""
    unseen_share: float
    """The weight of trials with a file's whole value left out. New tissues are rarer than new cell types."""

    @classmethod
    def of(cls, label: str, labels: Columns, schema: Schema, carried: Mapping[str, int]) -> Self:
        blank = np.full(len(labels[label]), "")
        values, biosample, study = labels[label], labels.get("biosample", blank), labels.get("study", blank)
        if label == "target":
            values = np.where(np.isin(labels.get("peaks", blank), PARTIAL_PEAKS), "", values)
        # A tissue is learned biosample by biosample: one close match says more than many faint ones.
        pairs = list(zip(values.tolist(), (biosample if label == "tissue" else blank).tolist(), strict=True))
        distinct = sorted({pair for pair in pairs if pair[0]} | {(value, "") for value in carried})
        terms, sources = hierarchy_of(schema, label), hierarchy_of(schema, "biosample")
        tree, place = TermTree.of(
            [value for value, _ in distinct], lambda value: terms.path(terms.find(value) or value)
        )
        number = dict(zip(distinct, place.tolist(), strict=True))
        ordered = sorted(distinct, key=number.__getitem__)
        lines = {*sources.narrower(CANCER_LINE), *biosample[labels.get("cancer_line", blank) == "yes"]}
        group = independent_groups(label, labels)
        _, of_study, sizes = np.unique(study, return_inverse=True, return_counts=True)
        foreign = (study != "") & (sizes[of_study] <= _LARGEST_STUDY * len(study))
        return cls(
            tree=tree,
            column=np.array([number.get(pair, -1) for pair in pairs]),
            biosamples=[source for _, source in ordered],
            cancer=np.array([source in lines - {""} for _, source in ordered]),
            ids={name: found for name in tree.names if (found := terms.id(terms.find(name) or name))},
            group=group,
            study=np.where(foreign, -1 - of_study, group),
            foreign=foreign,
            unseen_share=0.04 if label == "tissue" else 0.1,
            carried=np.array([number[value, ""] for value in carried], dtype=np.int64),
            carried_groups=np.array(list(carried.values()), dtype=np.int64),
        )

    @cached_property
    def value(self) -> NDArray[np.int64]:
        """Each file's leaf."""
        return np.where(self.column >= 0, self.tree.leaf_of_column[self.column], -1)

    @cached_property
    def weight(self) -> NDArray[np.float64]:
        """Replicates share one vote, so that a much-studied cell line does not become its tissue."""
        return 1 / np.bincount(self._cell)[self._cell]

    @cached_property
    def trial_weight(self) -> NDArray[np.float64]:
        return np.sqrt(self.weight) * np.where(self.foreign, _FOREIGN_WEIGHT, 1)

    @property
    def studies(self) -> int:
        """How many are left out whole."""
        return len(np.unique(self.study[self.foreign]))

    def files(self, without: NDArray[np.int64]) -> NDArray[np.int64]:
        column = np.delete(self.column, without)
        return np.bincount(column[column >= 0], minlength=len(self.cancer))

    def groups(self, without: NDArray[np.int64]) -> NDArray[np.int64]:
        """How many groups stand behind each column, once some files are left out."""
        column = np.full(len(self.column), -1)
        column[np.delete(self._cell, without)] = np.delete(self.column, without)
        groups = np.bincount(column[column >= 0], minlength=len(self.cancer))
        groups[self.carried] += self.carried_groups
        return groups

    @cached_property
    def _cell(self) -> NDArray[np.int64]:
        return np.unique(self.group * (len(self.cancer) + 1) + self.column, return_inverse=True)[1]


def independent_groups(label: str, labels: Columns) -> NDArray[np.int64]:
    """A mark or a tissue should be recognised in a new biosample, and anything else in a new experiment."""
    files = len(next(iter(labels.values())))
    biosample, target, tissue, experiment = (
        labels.get(key, np.full(files, "")) for key in ("biosample", "target", "tissue", "experiment")
    )
    choices: Sequence[NDArray[np.str_]] = [
        experiment,
        np.where((biosample != "") & (target != ""), biosample + "|" + target, ""),
        np.strings.add("#", np.arange(files).astype(str)),
    ]
    if label in ("target", "tissue") and len(set(biosample) - {""}) >= _MIN_BIOSAMPLES:
        choices = [biosample, tissue, *choices]
    return np.unique(np.select([choice != "" for choice in choices], choices, ""), return_inverse=True)[1]
