"""The cells of an xlsx workbook, in bounded time and memory."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from peakmatch.delimited.limits import check_size, not_a_table, too_large
from peakmatch.errors import InputError

# openpyxl holds a row's XML whole, at some hundred bytes for an element that takes four in the file.
_MOST_HELD = 200_000
_BYTES_AN_ELEMENT = 16
_PIECE_BYTES = 1 << 18
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_RELEASE = re.compile(rb"</(?:\w+:)?(?:row|si)>")


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def worksheets(data: bytes, most_bytes: int) -> Iterator[Iterator[list[str]]]:
    """Each visible worksheet's rows from the first, with text exactly as it is stored."""
    import openpyxl

    with _reading():
        _check_archive(archive := zipfile.ZipFile(io.BytesIO(data)), most_bytes)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    cells = [0]
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield _rows(sheet, archive, most_bytes, cells)


def _rows(sheet: Any, archive: zipfile.ZipFile, most_bytes: int, cells: list[int]) -> Iterator[list[str]]:
    """`cells` counts over all worksheets. A cell far to the right or down stands for all those before it."""
    sheet.reset_dimensions()  # some programs declare too few rows
    with _reading():
        # Read-only worksheets do not tell their merged cells.
        rows = _filled_down(
            (list(map(_text, row)) for row in sheet.values), archive.read(sheet._worksheet_path)
        )
        for line, row in enumerate(rows, 1):
            cells[0] += len(row)
            check_size(most_bytes, lines=line, cells=cells[0])
            yield row


def _filled_down(rows: Iterator[list[str]], xml: bytes) -> Iterator[list[str]]:
    """A cell that is merged over several rows states its value for each of them that has anything else."""
    from openpyxl.utils import column_index_from_string

    starting = defaultdict(list)
    for letters, first, last in _MERGED.findall(xml):
        starting[int(first)].append((column_index_from_string(letters.decode()) - 1, int(last)))
    merged: dict[int, tuple[str, int]] = {}
    for line, row in enumerate(rows, 1):
        if any(row):
            merged = {column: held for column, held in merged.items() if held[1] >= line}
            row += [""] * (max(merged, default=-1) + 1 - len(row))
            for column, (text, _) in merged.items():
                row[column] = text
            merged |= {column: (row[column], last) for column, last in starting[line] if column < len(row)}
        yield row


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through as they are
        raise not_a_table("is a damaged workbook, or a zip file that is not an xlsx workbook") from error


def _check_archive(archive: zipfile.ZipFile, most_bytes: int) -> None:
    """Count the XML's elements before any is built."""
    check_size(most_bytes, size=sum(member.file_size for member in archive.infolist()))
    left = most_bytes // _BYTES_AN_ELEMENT
    for member in archive.infolist():
        held = 0
        with archive.open(member) as file:
            for piece in iter(partial(file.read, _PIECE_BYTES), b""):
                first, *later = (part.count(b"<") - part.count(b"</") for part in _RELEASE.split(piece))
                if held + first > _MOST_HELD:
                    raise too_large("cells in one row or part of a workbook")
                held = later[-1] if later else held + first
                left -= first + sum(later)
                if left < 0:
                    raise too_large("cells in a workbook")


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).upper() if isinstance(value, bool) else str(value)
