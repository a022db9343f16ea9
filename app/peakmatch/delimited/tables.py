"""Small tables of metadata: rows of text under a header."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from peakmatch.delimited.rows import TOP_LINES, Row, read_rows
from peakmatch.errors import InputError
from peakmatch.labels import column_key

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", ".", "-"})


@dataclass(frozen=True)
class TableRow:
    line: int
    typed: dict[str, str]
    """Trimmed values by column, without the blank ones."""
    cells: dict[str, str]
    """Those that are not `NA` in some spelling."""


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    """Column names, trimmed and in lower case."""
    rows: list[TableRow]


def is_missing(text: str) -> bool:
    """Whether this is how R, pandas, SQL or a spreadsheet writes that there is no value."""
    return text.lower() in _MISSING


def without_missing(rows: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """The values that state something. A `-` does in a column that also holds `+`."""
    signed = {(name, "-") for row in rows for name, value in row.items() if value == "+"}
    return [dict(pair for pair in row.items() if pair in signed or not is_missing(pair[1])) for row in rows]


def read_table(data: bytes, *wanted: str) -> Table:
    """The table whose header has one of the `wanted` columns (in lower case), whatever stands above it."""

    def as_header(cells: list[str]) -> int:
        names = _names(cells)
        return 0 if set(wanted).isdisjoint(names) else sum(map(bool, names))

    rows = list(read_rows(data, as_header=as_header))
    header_line, heading = max(rows[:TOP_LINES], key=lambda row: as_header(row[1]), default=(0, []))
    if not as_header(heading):
        raise _no_column(wanted[0], rows[:TOP_LINES])
    names = _names(heading)
    _check_columns(names, header_line)
    body = [row for row in rows if row[0] > header_line and _is_row(row[1]) and not _repeats(row[1], names)]
    if _has_row_numbers(body, len(names)):
        names = ["", *names]
    typed = [_by_name(line, cells, names) for line, cells in body]
    found = map(TableRow, (line for line, _ in body), typed, without_missing(typed), strict=True)
    return Table(tuple(filter(None, names)), [row for row in found if row.cells])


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
    return not (cells[0].startswith(("# ", "##", "```")) or (cells[0][:1] == "#" and len(cells) == 1))


def _repeats(cells: list[str], names: list[str]) -> bool:
    return _names(cells[:2]) == names[:2] and _names(cells) == names


def _has_row_numbers(body: list[Row], width: int) -> bool:
    """R writes no heading above them."""
    numbers = {cells[0] for _, cells in body if cells[0].isdigit()}
    return len(numbers) == len(body) and any(len(cells) == width + 1 for _, cells in body)


def _by_name(line: int, cells: list[str], names: list[str]) -> dict[str, str]:
    found = {}
    for at, cell in enumerate(cells):
        if at < len(names) and names[at]:
            found[names[at]] = cell
        elif at and not is_missing(cell):  # a first column without a name is an index
            raise InputError(
                "unnamed_column",
                f"Line {line} has {cell[:80]!r} in column {at + 1}, which the header does not name. "
                "Name the column, or put quotes around values that hold the separator.",
            )
    return {name: cell for name, cell in found.items() if cell}


def _no_column(wanted: str, top: Sequence[Row]) -> InputError:
    lines = [", ".join(filter(None, cells)) for _, cells in top if _is_row(cells)]
    if not lines:
        return InputError("empty_table", f"The table is empty. It needs a header with a {wanted!r} column.")
    return InputError(
        "missing_column",
        f"The table has no {wanted!r} column: it begins {lines[0][:120]!r}. "
        "Give it a header with that name, and separate columns by tabs, commas or semicolons.",
    )
