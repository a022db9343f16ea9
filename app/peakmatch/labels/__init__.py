"""Labels: when two values are the same, terms from broad to narrow, and filters."""

from peakmatch.labels.extending import extend_schema
from peakmatch.labels.filters import LabelFilter, passes
from peakmatch.labels.hierarchy import Hierarchy, Term
from peakmatch.labels.keys import column_key, value_key
from peakmatch.labels.schema import (
    CANCER_LINE,
    COLUMNS,
    PARTIAL_PEAKS,
    Schema,
    column_keys,
    hierarchy_of,
    label_key,
    shipped_schema,
)

__all__ = [
    "CANCER_LINE",
    "COLUMNS",
    "PARTIAL_PEAKS",
    "Hierarchy",
    "LabelFilter",
    "Schema",
    "Term",
    "column_key",
    "column_keys",
    "extend_schema",
    "hierarchy_of",
    "label_key",
    "passes",
    "shipped_schema",
    "value_key",
]
