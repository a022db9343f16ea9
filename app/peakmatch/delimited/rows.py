"""A table's bytes to its rows, which may be many, ragged or without a header."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from peakmatch.delimited.limits import MAX_TABLE_BYTES, check_size, not_a_table
from peakmatch.delimited.workbooks import is_workbook, worksheets
from peakmatch.errors import InputError
from peakmatch.regions.reading.compression import inflate
from peakmatch.regions.reading.text import marked_encoding

Row = tuple[int, list[str]]
"""A line's number and its trimmed cells."""

TOP_LINES = 100
"""The header stands among these."""

_SEPARATORS = "\t;,|"
_END = "\0"
_reader = partial(csv.reader, skipinitialspace=True)
_VISIBLE = str.maketrans("\u00a0\u202f", "  ", "\ufeff\u200b\x1a") | {
    0xDC00 + byte: f"<{byte:x}>" for byte in range(0x80, 0x100)
}
has_odd_bytes = re.compile("<[89a-f][0-9a-f]>").search
"""A byte that is not UTF-8 is kept as R shows it, like `<b5>`. No encoding is guessed."""


def read_rows(
    data: bytes, most_bytes: int = MAX_TABLE_BYTES, *, as_header: Callable[[list[str]], int] = lambda _: 0
) -> Iterator[Row]:
    """The rows of TSV, CSV or xlsx bytes, perhaps compressed, without blank rows and trailing blank cells.

    `as_header` rates a row as the wanted header, from 0. It helps to choose the separator or the worksheet.
    """
    check_size(most_bytes, size=len(data))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise not_a_table("is an old or password-protected Excel workbook")
    return (_workbook if is_workbook(data) else _text)(data, most_bytes, as_header)


def _workbook(data: bytes, most_bytes: int, as_header: Callable[[list[str]], int]) -> Iterator[Row]:
    """The first worksheet with the header, or else the first with anything."""
    first: Iterator[Row] | None = None
    for values in worksheets(data, most_bytes):
        rows = _trimmed(enumerate(([cell and cell.translate(_VISIBLE) for cell in row] for row in values), 1))
        top = list(islice(rows, TOP_LINES))
        if any(as_header(cells) for _, cells in top):
            return chain(top, rows)
        first = first or (chain(top, rows) if top else None)
    return first or iter(())


def _text(data: bytes, most_bytes: int, as_header: Callable[[list[str]], int]) -> Iterator[Row]:
    lines = _lines(data, most_bytes)
    top = list(islice(lines, TOP_LINES))
    marks = _SEPARATORS + " " * any('" "' in line for line in top)  # R's write.table

    def merit(mark: str) -> tuple[int, int]:
        """Commas and semicolons are common inside cells, but not in the header's."""
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(_reader(top, delimiter=mark))
        weight = {"\t": 2, "|": 0}.get(mark, 1)
        return max(map(as_header, rows), default=0), weight * sum(len(row) > 1 for row in rows)

    return _trimmed(_split(chain(top, lines), max(marks, key=merit)))


def _lines(data: bytes, most_bytes: int) -> Iterator[str]:
    content, counts = io.BytesIO(), dict.fromkeys("\n\r" + _SEPARATORS, 0)
    for piece in inflate(data):
        content.write(piece)
        counts = {mark: count + piece.count(mark.encode()) for mark, count in counts.items()}
        lines = max(counts["\n"], counts["\r"])
        check_size(most_bytes, size=content.tell(), lines=lines, cells=max(counts.values()))
    content.seek(0)
    encoding = marked_encoding(content.getbuffer()[:4].tobytes())
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    try:
        for line in io.TextIOWrapper(content, encoding, errors, newline=""):
            if _END in line:
                raise not_a_table("is binary data, or UTF-16 text without its byte-order mark")
            yield line if line.isascii() and "\x1a" not in line else line.translate(_VISIBLE)
    except UnicodeError:
        message = f"The table is marked as {encoding.upper()} but is damaged. Save it again as CSV UTF-8."
        raise InputError("bad_encoding", message) from None


def _split(lines: Iterable[str], mark: str) -> Iterator[Row]:
    """A quote that is never closed swallows the added line; two stray ones swallow the rows between them."""
    reader, line = _reader(chain(lines, [_END]), delimiter=mark), 1
    with suppress(csv.Error):
        for cells in reader:
            if cells == [_END]:
                return
            if reader.line_num > line and any(
                _END in cell or (cell.count(mark) >= max(1, len(cells) - 1) and re.search("[\r\n]", cell))
                for cell in cells
            ):
                break
            yield line, cells
            line = reader.line_num + 1
    raise InputError(
        "unclosed_quote", f"A quote on line {line} is not closed, or a cell is endless. Close or remove it."
    )


def _trimmed(rows: Iterable[Row]) -> Iterator[Row]:
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        if any(cells):
            while not cells[-1]:
                cells.pop()
            yield line, cells
