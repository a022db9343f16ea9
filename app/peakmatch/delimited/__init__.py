"""The one reader of tables other than peak files: TSV, CSV or xlsx, perhaps compressed."""

from peakmatch.delimited.limits import MAX_TABLE_BYTES
from peakmatch.delimited.rows import Row, has_odd_bytes, read_rows
from peakmatch.delimited.tables import Table, TableRow, is_missing, read_table, without_missing

__all__ = [
    "MAX_TABLE_BYTES",
    "Row",
    "Table",
    "TableRow",
    "has_odd_bytes",
    "is_missing",
    "read_rows",
    "read_table",
    "without_missing",
]
