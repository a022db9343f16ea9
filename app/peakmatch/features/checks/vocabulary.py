"""Which labels a sheet's row states, and where."""

from collections.abc import Mapping
from typing import NamedTuple

from peakmatch.features.checks.samples import first_column, sample_name, term_in_name
from peakmatch.labels import COLUMNS, Hierarchy, hierarchy_of, value_key
from peakmatch.models.bundle import SpeciesBundle

OPEN_CHROMATIN = "open chromatin"
IN_NAME = "the sample's name"
SPECIES = "species"
_SPECIES_COLUMNS = (SPECIES, "organism")
_ASSAY_COLUMNS = ("assay", "assay type", "library strategy", "pipeline")
_GROUP_COLUMNS = ("experiment", "group", "condition", "treatment", "genotype", "timepoint", "time", "donor")
_NO_LABEL = frozenset({"", "-", "?", "na", "n/a", "nan", "none", "null", "unknown"})


class Statement(NamedTuple):
    text: str
    source: str = ""


class Vocabulary:
    def __init__(self, bundle: SpeciesBundle) -> None:
        self._keys = list(dict.fromkeys([*COLUMNS, *bundle.heads.by_label]))
        self._checked = list(bundle.heads.by_label)
        self._terms = {key: hierarchy_of(bundle.schema, key) for key in self._keys}

    def terms(self, key: str) -> Hierarchy:
        return self._terms[key]

    def statements(self, labels: Mapping[str, str]) -> dict[str, Statement]:
        """The labels that can be checked, under the atlas's keys. A column outranks the sample's name."""
        given = _given(labels)
        found = {key: said for key in self._keys if (said := _column(given, COLUMNS.get(key, (key,))))}
        # An accessibility assay has no antibody, so its name is all that a sheet says.
        assay = _column(given, _ASSAY_COLUMNS)
        if assay and self._terms["target"].find(assay.text) == OPEN_CHROMATIN:
            found.setdefault("target", assay)
        # DiffBind's sheets have the cell line under Tissue.
        tissue = found.get("tissue")
        is_line = tissue and self._terms["biosample"].find(tissue.text)
        if tissue and is_line and "biosample" not in found and not self._terms["tissue"].find(tissue.text):
            found["biosample"] = found.pop("tissue")
        for key, text in self._in_name(sample_name(given) or "").items():
            if key == "target" or found.keys().isdisjoint(("biosample", key)):
                found.setdefault(key, Statement(text, IN_NAME))
        return {key: found[key] for key in self._checked if key in found}

    def stated(self, labels: Mapping[str, str]) -> dict[str, str]:
        return {key: said.text for key, said in self.statements(labels).items()}

    def group(self, labels: Mapping[str, str]) -> str | None:
        """What replicates have in common; None where the labels say too little to tell."""
        given, stated = _given(labels), self.stated(labels)
        if not (first_column(given, ("experiment",)) or ("target" in stated and len(stated) > 1)):
            return None
        return self.described(labels)

    def described(self, labels: Mapping[str, str]) -> str:
        """The stated labels and conditions, in one spelling."""
        given = _given(labels)
        parts = [self._terms[key].find(text) or text for key, text in self.stated(labels).items()]
        conditions = (_column(given, (column,)) for column in (*_GROUP_COLUMNS, *_SPECIES_COLUMNS))
        return ", ".join(parts + [said.text for said in conditions if said])

    def _in_name(self, name: str) -> dict[str, str]:
        """`liver` could be either, and as a tissue it claims less."""
        found = {key: text for key in COLUMNS if (text := term_in_name(name, self._terms[key]))}
        if found.get("biosample") == found.get("tissue"):
            found.pop("biosample", None)
        return found


def stated_species(labels: Mapping[str, str]) -> Statement | None:
    return _column(_given(labels), _SPECIES_COLUMNS)


def _given(labels: Mapping[str, str]) -> dict[str, str]:
    return {column: label.strip() for column, label in labels.items() if value_key(label) not in _NO_LABEL}


def _column(given: Mapping[str, str], columns: tuple[str, ...]) -> Statement | None:
    column = first_column(given, columns)
    if column == "pipeline":
        return Statement(given[column], "the pipeline")
    return Statement(given[column], f"column {column}") if column else None
