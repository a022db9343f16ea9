"""From a sheet's own column names and spellings to the atlas's."""

from collections.abc import Mapping

from peakmatch.labels import COLUMNS, column_key, hierarchy_of, shipped_schema, value_key
from peakmatch.models.heads import Heads

_ASSAY_COLUMNS = ("assay", "assay type", "library strategy")
_GROUP_COLUMNS = ("experiment", "condition", "treatment", "genotype", "timepoint", "time", "donor")
_NO_LABEL = frozenset({"", "-", "?", "na", "n/a", "nan", "none", "null", "unknown"})


def meaning(key: str, label: str) -> str:
    """A key that `anti-Pol II` and `POLR2A` share."""
    return hierarchy_of(shipped_schema(), key).meaning(label)


class Vocabulary:
    def __init__(self, heads: Heads) -> None:
        self._heads = heads
        self._spellings = {
            key: {meaning(key, name): name for name in head.classes}
            | {value_key(name): name for name in head.classes}
            for key, head in heads.by_label.items()
        }

    def stated(self, labels: Mapping[str, str]) -> dict[str, str]:
        """The labels that can be checked, under the atlas's keys."""
        given = _given(labels)
        found = {key: _first(given, COLUMNS.get(key, (key,))) for key in [*COLUMNS, *self._spellings]}
        # An accessibility assay has no antibody, so its name is all that a sheet says.
        assay = _first(given, _ASSAY_COLUMNS)
        if not found["target"] and meaning("target", assay) == "open chromatin":
            found["target"] = assay
        # DiffBind's sheets have the cell line under Tissue.
        tissue = found["tissue"]
        if not (found["biosample"] or self.read("tissue", tissue)) and self.read("biosample", tissue):
            found["biosample"], found["tissue"] = tissue, ""
        return {key: found[key] for key in self._spellings if found[key]}

    def read(self, key: str, label: str) -> str | None:
        """The atlas's spelling, if it has the label."""
        spellings = self._spellings.get(key, {})
        return spellings.get(value_key(label)) or spellings.get(meaning(key, label))

    def related(self, key: str, first: str, second: str) -> bool:
        """Of one family."""
        tree = self._heads.by_label[key].tree
        return bool(tree.parent[tree.nodes[first]] == tree.parent[tree.nodes[second]] != 0)

    def group(self, labels: Mapping[str, str]) -> str | None:
        """What replicates have in common; None where the labels say too little to tell."""
        given, stated = _given(labels), self.stated(labels)
        if not ("experiment" in given or ("target" in stated and len(stated) > 1)):
            return None
        parts = [hierarchy_of(shipped_schema(), key).find(label) or label for key, label in stated.items()]
        return ", ".join(parts + [given[column] for column in _GROUP_COLUMNS if column in given])


def _given(labels: Mapping[str, str]) -> dict[str, str]:
    return {
        column_key(column): label.strip()
        for column, label in labels.items()
        if value_key(label) not in _NO_LABEL
    }


def _first(given: Mapping[str, str], columns: tuple[str, ...]) -> str:
    return next((given[key] for key in map(column_key, columns) if key in given), "")
