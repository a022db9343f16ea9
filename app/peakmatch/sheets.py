"""Sample sheets: one row for each peak file, with its labels."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from peakmatch.errors import InputError
from peakmatch.labels import label_key
from peakmatch.regions.reading import load_bytes
from peakmatch.regions.reading.tables import Table, TableRow, read_table

__all__ = ["SheetRow", "Table", "TableRow", "parse_sheet", "read_sheet", "read_table"]

_IDENTIFIER_COLUMN = re.compile(
    r"file|sample|library|run|(?:sample|file|library)?[\W_]?(?:name|id)|(?:.*[\W_])?(?:id|accession|barcode|path|url)"
)
_NUMBERS = re.compile(r"(?:(?<!\w)\.)?\d+(?:[\W_]+\d+)*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-(?:Mar|Sep|Oct|Dec)(?:-\d+)?")


@dataclass(frozen=True)
class SheetRow:
    line: int
    file: str
    """As written."""
    path: Path
    genome: str | None
    labels: dict[str, str]
    """The other columns that are not blank, each label in its column's commonest spelling."""


def read_sheet(path: Path) -> list[SheetRow]:
    """Read a sheet whose files are named relative to its own folder."""
    rows = [replace(row, path=_locate(row.file, path.parent)) for row in parse_sheet(load_bytes(path))]
    _refuse_repeated_files(rows)
    return rows


def parse_sheet(data: bytes) -> list[SheetRow]:
    """Read a sheet from TSV, CSV or xlsx bytes, without touching the files that it names."""
    table = read_table(data, "file")
    if not table.rows:
        raise InputError("empty_table", "The sheet has a header but no rows. Add a row for each peak file.")
    spellings = {column: _commonest(table, column) for column in table.header}
    rows = [_sheet_row(row, spellings) for row in table.rows]
    _refuse_repeated_files(rows)
    return rows


def _sheet_row(row: TableRow, spellings: dict[str, dict[str, str]]) -> SheetRow:
    labels = {column: spellings[column].get(value, value) for column, value in row.cells.items()}
    if "file" not in labels:
        raise InputError(
            "missing_file", f"Line {row.line} of the sheet names no file. Name one, or remove the row."
        )
    if _DATE.fullmatch(labels.get("target", "")):
        raise InputError(
            "date_for_label",
            f"The target on line {row.line} is the date {labels['target']}: spreadsheets do that to names "
            "such as OCT4. Format the column as text and type the name again.",
        )
    file, genome = labels.pop("file"), labels.pop("genome", None)
    return SheetRow(row.line, file, Path(file), genome, labels)


def _commonest(table: Table, column: str) -> dict[str, str]:
    """Each value's usual spelling. `1.5` and `15` stay apart, and so do the identifiers `a_b` and `ab`."""
    if _IDENTIFIER_COLUMN.fullmatch(column):
        return {}
    spellings = defaultdict(list)
    for value, _ in Counter(row.cells[column] for row in table.rows if column in row.cells).most_common():
        spellings[label_key(unicodedata.normalize("NFKC", value)), *_NUMBERS.findall(value)].append(value)
    return {value: values[0] for values in spellings.values() for value in values}


def _locate(file: str, folder: Path) -> Path:
    """A sheet may have been written on Windows, or start a path at the user's home."""
    return folder / os.path.expanduser(file.replace("\\", "/"))  # noqa: PTH111  (Path's raises on `~x.bed`)


def _refuse_repeated_files(rows: list[SheetRow]) -> None:
    lines: dict[str, int] = {}
    for row in rows:
        if (first := lines.setdefault(os.path.normpath(row.path.absolute()), row.line)) != row.line:
            raise InputError(
                "duplicate_file",
                f"Lines {first} and {row.line} of the sheet both name {row.file!r}. Remove one.",
            )
