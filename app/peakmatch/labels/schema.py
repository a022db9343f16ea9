"""The hierarchy of each label: the shipped terms, and users' own."""

from functools import cache
from importlib.resources import files

from peakmatch.labels.hierarchy import Hierarchy, Term
from peakmatch.labels.keys import column_key

Schema = dict[str, Hierarchy]

CANCER_LINE = "cancer line"
"""The broader term of every biosample that is a cell line derived from a cancer."""

PARTIAL_PEAKS = ("specific", "enhancer-map", "summits")
"""Values of `peaks` whose files say where a cell type is active, but not what its target looks like."""

COLUMNS = {
    "target": (
        *("target", "mark", "histone mark", "histone modification", "factor", "transcription factor", "tf"),
        *("antibody", "antigen", "epitope", "chip target", "chip antibody", "experiment target"),
    ),
    "biosample": ("biosample", "cell line", "cell type", "cell", "cells", "biosample term name"),
    "tissue": ("tissue", "tissue type", "organ"),
}
"""What sheets call each shipped label, the usual name first."""
_LABEL_OF = {column_key(column): label for label, columns in COLUMNS.items() for column in columns}
_FLAT = Hierarchy()


@cache
def shipped_schema() -> Schema:
    return {label: _shipped(label) for label in COLUMNS}


def hierarchy_of(schema: Schema, column: str) -> Hierarchy:
    """The terms that a column's values are read in: `Cell line` has those of `biosample`."""
    by_key = {column_key(label): hierarchy for label, hierarchy in schema.items()}
    key = column_key(column)
    return by_key.get(key) or by_key.get(_LABEL_OF.get(key, key), _FLAT)


def label_of(column: str) -> str:
    """The shipped label that a column stands for, or else the column itself."""
    return _LABEL_OF.get(column_key(column), column)


def label_key(column: str) -> str:
    """A key that all names of one label share, as `Cell line` and `biosample` do."""
    return column_key(label_of(column))


def column_keys(label: str) -> list[str]:
    """The `column_key` of each name of the label that has this `label_key`."""
    return [column_key(column) for column in COLUMNS.get(label, (label,))]


def _shipped(label: str) -> Hierarchy:
    text = (files("peakmatch") / "data" / "terms" / f"{label}.tsv").read_text(encoding="utf-8")
    _header, *rows = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
    return Hierarchy([_term(*row) for row in rows])


def _term(name: str, identifier: str = "", parents: str = "", synonyms: str = "") -> Term:
    return Term(name, identifier or None, _listed(parents), _listed(synonyms))


def _listed(cell: str) -> list[str]:
    return cell.split("|") if cell else []
