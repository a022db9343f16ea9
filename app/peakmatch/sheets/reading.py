"""Sample sheets: one row for each peak file, with its labels."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from peakmatch.errors import InputError
from peakmatch.labels import value_key
from peakmatch.regions.reading import load_bytes
from peakmatch.regions.reading.tables import Table, TableRow, read_table
from peakmatch.sheets.urls import is_url, without_secrets

__all__ = ["SheetRow", "Table", "TableRow", "parse_sheet", "read_sheet", "read_table"]

_IDENTIFIER_COLUMN = re.compile(
    r"file|sample|library|run|(?:sample|file|library)?[\W_]?(?:name|id)|(?:.*[\W_])?(?:id|accession|barcode|path|url)"
)
_NUMBERS = re.compile(r"(?:(?<!\w)\.)?\d+(?:[\W_]+\d+)*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-(?:Mar|Sep|Oct|Dec)(?:-\d+)?")
_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class SheetRow:
    line: int
    file: str
    """As written."""
    path: Path
    genome: str | None
    labels: dict[str, str]
    """The other columns that are not blank, each label in its column's commonest spelling."""
    failure: InputError | None = None
    """Why the row's URL could not be fetched; only with `keep_going`."""

    @property
    def shown(self) -> str:
        """`file` with forward slashes and, if it is a URL, without its secrets."""
        return without_secrets(self.file) if is_url(self.file) else self.file.replace("\\", "/")


def read_sheet(path: Path, *, keep_going: bool = False) -> list[SheetRow]:
    """Read a sheet whose files are URLs, or are named relative to its own folder.

    URLs are fetched, and `path` is then the cached copy, so a server must use `parse_sheet` instead.
    A URL that fails is an error once the others are in; with `keep_going`, it is its row's `failure`.
    """
    rows = [replace(row, path=_locate(row.file, path.parent)) for row in parse_sheet(load_bytes(path))]
    _refuse_repeated_files(rows)
    rows = _fetched(rows)
    if not keep_going:
        _refuse_failures(rows)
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
        spellings[value_key(unicodedata.normalize("NFKC", value)), *_NUMBERS.findall(value)].append(value)
    return {value: values[0] for values in spellings.values() for value in values}


def _locate(file: str, folder: Path) -> Path:
    """A sheet may have been written on Windows, or start a path at the user's home."""
    return folder / os.path.expanduser(file.replace("\\", "/"))  # noqa: PTH111  (Path's raises on `~x.bed`)


def _fetched(rows: list[SheetRow]) -> list[SheetRow]:
    if not (urls := [row.file for row in rows if is_url(row.file)]):
        return rows
    from peakmatch.sheets.downloads import fetch_all

    downloads = fetch_all(urls)
    return [
        replace(row, path=one.path, failure=one.failure) if (one := downloads.get(row.file)) else row
        for row in rows
    ]


def _refuse_failures(rows: list[SheetRow]) -> None:
    if failed := [(row.line, row.failure) for row in rows if row.failure]:
        causes = "".join(f"\n  Line {line}: {failure}" for line, failure in failed[:_FAILURES_SHOWN])
        raise InputError(
            failed[0][1].code,
            f"{len(failed):,} of the sheet's {len(rows):,} files could not be fetched. The others are kept, "
            f"so mend or remove those rows and run again.{causes}",
        )


def _refuse_repeated_files(rows: list[SheetRow]) -> None:
    lines: dict[str, int] = {}
    for row in rows:
        if (first := lines.setdefault(os.path.normpath(row.path.absolute()), row.line)) != row.line:
            raise InputError(
                "duplicate_file",
                f"Lines {first} and {row.line} of the sheet both name {row.file!r}. Remove one.",
            )
