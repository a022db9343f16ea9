"""From a sheet's own column names and spellings to the atlas's."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files

from peakmatch.labels import label_key
from peakmatch.models.heads import Heads

COLUMNS = {
    "target": (
        *("target", "mark", "histone mark", "histone modification", "factor", "transcription factor", "tf"),
        *("antibody", "antigen", "epitope", "chip target", "chip antibody", "experiment target"),
    ),
    "biosample": ("biosample", "cell line", "cell type", "cell", "cells", "biosample term name"),
    "tissue": ("tissue", "tissue type", "organ"),
}
"""Of several columns for one label, the first here counts."""
_ASSAY_COLUMNS = ("assay", "assay type", "library strategy")
_GROUP_COLUMNS = ("experiment", "condition", "treatment", "genotype", "timepoint", "time", "donor")
_NO_LABEL = frozenset({"", "-", "?", "na", "n/a", "nan", "none", "null", "unknown"})
_DECORATION = re.compile(r"^(?:anti|α|egfp)[-\s_]+|[-\s_]+(?:human|antibody|cells?|cell line)$", re.I)  # noqa: RUF001


@lru_cache(maxsize=4096)
def meaning(label: str) -> str:
    """A key that `anti-Pol II` and `POLR2A` share."""
    key = label_key(label)
    bare = key if key in _synonyms() else label_key(_DECORATION.sub("", label.strip())) or key
    return _synonyms().get(bare, bare)


class Vocabulary:
    def __init__(self, heads: Heads) -> None:
        self._heads = heads
        self._spellings = {
            key: {meaning(name): name for name in head.classes}
            | {label_key(name): name for name in head.classes}
            for key, head in heads.by_label.items()
        }

    def stated(self, labels: Mapping[str, str]) -> dict[str, str]:
        """The labels that can be checked, under the atlas's keys."""
        given = _given(labels)
        found = {key: _first(given, COLUMNS.get(key, (key,))) for key in [*COLUMNS, *self._spellings]}
        # An accessibility assay has no antibody, so its name is all that a sheet says.
        assay = _first(given, _ASSAY_COLUMNS)
        if not found["target"] and meaning(assay) == meaning("open chromatin"):
            found["target"] = assay
        # DiffBind's sheets have the cell line under Tissue.
        tissue = found["tissue"]
        if not (found["biosample"] or self.read("tissue", tissue)) and self.read("biosample", tissue):
            found["biosample"], found["tissue"] = tissue, ""
        return {key: found[key] for key in self._spellings if found[key]}

    def read(self, key: str, label: str) -> str | None:
        """The atlas's spelling, if it has the label."""
        spellings = self._spellings.get(key, {})
        return spellings.get(label_key(label)) or spellings.get(meaning(label))

    def related(self, key: str, first: str, second: str) -> bool:
        """Of one family, or normal cells of one tissue. Cancer lines are told apart by their copy numbers."""
        if any({meaning(first), meaning(second)} <= family for family in _families()):
            return True
        tissue_of, cancer = self._heads.tissue_of, self._heads.cancer_lines
        normal = key == "biosample" and first not in cancer and second not in cancer
        return normal and first in tissue_of and tissue_of[first] == tissue_of.get(second)

    def group(self, labels: Mapping[str, str]) -> str | None:
        """What replicates have in common; None where the labels say too little to tell."""
        given, stated = _given(labels), self.stated(labels)
        if not ("experiment" in given or ("target" in stated and len(stated) > 1)):
            return None
        parts = [self.read(key, label) or label for key, label in stated.items()]
        return ", ".join(parts + [given[column] for column in _GROUP_COLUMNS if column in given])


def _given(labels: Mapping[str, str]) -> dict[str, str]:
    return {
        label_key(column): label.strip()
        for column, label in labels.items()
        if label_key(label) not in _NO_LABEL
    }


def _first(given: Mapping[str, str], columns: tuple[str, ...]) -> str:
    return next((given[key] for key in map(label_key, columns) if key in given), "")


@cache
def _synonyms() -> dict[str, str]:
    return {name: names[0] for names in _table("label_synonyms.tsv") for name in names}


@cache
def _families() -> list[set[str]]:
    return [set(names[1:]) for names in _table("label_families.tsv")]


def _table(name: str) -> list[list[str]]:
    lines = (files("peakmatch") / "data" / name).read_text(encoding="utf-8").splitlines()
    return [[label_key(cell) for cell in line.split("\t")] for line in lines if line[0] != "#"]
