"""Small tables of metadata, saved as TSV, CSV or a workbook, to rows of text under a header."""

import csv
import datetime
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter

from peakmatch.errors import InputError, LimitError
from peakmatch.labels import column_key
from peakmatch.regions.reading.compression import inflate
from peakmatch.regions.reading.text import marked_encoding

MAX_TABLE_BYTES = 64 << 20
MAX_TABLE_LINES = 1 << 20  # as many as a worksheet has
MAX_TABLE_CELLS = 10_000_000

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", ".", "-"})
_SEPARATORS = "\t,;|"
_MOST_TITLES = 100
_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\ufeff\u200b\x1a")

Record = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: dict[str, str]
    """Trimmed values by column. Blank ones, and `NA` in any spelling, are left out."""


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    """Column names, trimmed and in lower case."""
    rows: list[TableRow]


def read_table(data: bytes, required: str) -> Table:
    """The table whose header has the column `required` (in lower case), whatever stands above it."""
    _check_size(len(data))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise _unreadable("is an old or password-protected Excel workbook")
    records = _workbook(data, required) if data.startswith(b"PK\x03\x04") else _text(data, required)
    (header_line, heading), *body = records
    names = _names(heading)
    _check_columns(names, header_line)
    body = [(line, cells) for line, cells in body if _is_row(cells) and not _repeats(cells, names)]
    if _has_row_numbers(body, len(names)):
        names = ["", *names]
    signed = {at for _, cells in body if "+" in cells for at, cell in enumerate(cells) if cell == "+"}
    rows = [TableRow(line, _by_name(line, cells, names, signed)) for line, cells in body]
    return Table(tuple(filter(None, names)), [row for row in rows if row.cells])


def _text(data: bytes, required: str) -> list[Record]:
    lines = io.StringIO(_decode(data), newline="").readlines()
    tops = {mark: _collect(_split(lines[:_MOST_TITLES], mark, 1)) for mark in _SEPARATORS}
    mark = max(tops, key=lambda mark: _find_header(tops[mark], required)[1])
    line, width = _find_header(tops[mark], required)
    if not width:
        raise _no_column(required, tops["\t"])
    # A quote that is never closed swallows the added line; two stray ones swallow the rows between them.
    *records, (last, cells) = _collect(_split(chain(lines[line - 1 :], ["end"]), mark, line))
    if cells != ["end"]:
        raise _open_quote(last)
    for number, cells in records:
        if any("\n" in cell and cell.count(mark) >= max(1, width - 1) for cell in cells):
            raise _open_quote(number)
    return [(number, list(map(str.strip, cells))) for number, cells in records]


def _decode(data: bytes) -> str:
    content = bytearray()
    for piece in inflate(data):
        content += piece
        _check_size(len(content))
    _check_lines(max(content.count(b"\n"), content.count(b"\r")))
    _check_cells(max(content.count(mark.encode()) for mark in _SEPARATORS))
    try:
        text = content.decode(marked_encoding(bytes(content[:4])))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            "bad_encoding", f"Line {line} of the table is not UTF-8 text. Save it as CSV UTF-8 or as xlsx."
        ) from None
    if "\0" in text:
        raise _unreadable("is binary data, or UTF-16 text without its byte-order mark")
    return text.translate(_INVISIBLE)


def _split(lines: Iterable[str], mark: str, first: int) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error:
        raise _open_quote(line) from None


def _workbook(data: bytes, required: str) -> list[Record]:
    """The first visible worksheet that has the column."""
    import openpyxl

    first: list[Record] = []
    try:
        _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs declare too few rows
                rows = ((line, list(map(_cell_text, row))) for line, row in enumerate(sheet.values, 1))
                top = _collect(islice(rows, _MOST_TITLES))
                line, width = _find_header(top, required)
                if width:
                    return _collect(chain(top[line - 1 :], rows))
                first = first or top
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through as they are
        raise _unreadable("is a damaged workbook, or a zip file that is not an xlsx workbook") from error
    raise _no_column(required, first)


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value).translate(_INVISIBLE).strip()


def _collect(records: Iterable[Record]) -> list[Record]:
    kept, cells = [], 0
    for record in records:
        kept.append(record)
        cells += len(record[1])
        _check_lines(len(kept) - 1)
        _check_cells(cells)
    return kept


def _find_header(top: list[Record], required: str) -> tuple[int, int]:
    """The number of the fullest line that has the column, and its count of names (0 if there is none)."""
    named = ((line, _names(cells)) for line, cells in top)
    found = ((line, sum(map(bool, names))) for line, names in named if required in names)
    return max(found, key=itemgetter(1), default=(0, 0))


def _names(cells: list[str]) -> list[str]:
    return [" ".join(cell.lower().split()) for cell in [cells[0].lstrip("#"), *cells[1:]]] if cells else []


def _check_columns(names: list[str], line: int) -> None:
    seen: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        if name and (first := seen.setdefault(column_key(name), number)) != number:
            raise InputError(
                "duplicate_column",
                f"Columns {first} and {number} of the header on line {line} are both {name[:80]!r}. "
                "Rename or remove one.",
            )


def _is_row(cells: list[str]) -> bool:
    """`#3` may be a sample's name, so a comment has a space after its mark, or stands alone."""
    return any(cells) and not (
        cells[0].startswith(("# ", "##", "```")) or (cells[0][:1] == "#" and not any(cells[1:]))
    )


def _repeats(cells: list[str], names: list[str]) -> bool:
    return _names(cells[:2]) == names[:2] and _names(cells) == names


def _has_row_numbers(body: list[Record], width: int) -> bool:
    """R writes no heading above them."""
    numbers = {cells[0] for _, cells in body if len(cells) == width + 1 and cells[0].isdigit()}
    return len(numbers) == len(body) and any(cells[-1] for _, cells in body)


def _by_name(line: int, cells: list[str], names: list[str], signed: set[int]) -> dict[str, str]:
    """In the `signed` columns, which also hold `+`, a `-` is a value."""
    found = {}
    for at, cell in enumerate(cells):
        if cell.lower() in _MISSING and not (cell == "-" and at in signed):
            continue
        if at < len(names) and names[at]:
            found[names[at]] = cell
        elif at:  # a first column without a name is an index
            raise InputError(
                "unnamed_column",
                f"Line {line} has {cell[:80]!r} in column {at + 1}, which the header does not name. "
                "Name the column, or put quotes around values that hold the separator.",
            )
    return found


def _check_size(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise _over_limit(f"{MAX_TABLE_BYTES >> 20} MB, once unpacked")


def _check_lines(count: int) -> None:
    if count > MAX_TABLE_LINES:
        raise _over_limit(f"{MAX_TABLE_LINES:,} lines")


def _check_cells(count: int) -> None:
    if count > MAX_TABLE_CELLS:
        raise _over_limit(f"{MAX_TABLE_CELLS:,} cells")


def _over_limit(limit: str) -> LimitError:
    return LimitError("table_too_large", f"The table is past the limit of {limit}. Split it into several.")


def _unreadable(reason: str) -> InputError:
    return InputError("not_a_table", f"The file {reason}. Save the table as TSV, CSV UTF-8 or xlsx.")


def _open_quote(line: int) -> InputError:
    return InputError(
        "unclosed_quote", f"A quote on line {line} is not closed, or a cell is endless. Close or remove it."
    )


def _no_column(required: str, top: list[Record]) -> InputError:
    lines = [", ".join(filter(None, cells)) for _, cells in top if _is_row(cells)]
    if not lines:
        return InputError("empty_table", f"The table is empty. It needs a header with a {required!r} column.")
    return InputError(
        "missing_column",
        f"The table has no {required!r} column: it begins {lines[0][:120]!r}. "
        "Give it a header with that name, and separate columns by tabs, commas or semicolons.",
    )
