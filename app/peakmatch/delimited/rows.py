"""Rows of an annotation table, which unlike a sheet may be huge, ragged or without a header."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice

from peakmatch.errors import InputError, LimitError
from peakmatch.regions.reading.compression import inflate
from peakmatch.regions.reading.text import marked_encoding

Row = tuple[int, list[str]]
"""A line's number and its trimmed cells."""

_LINES_TO_JUDGE = 50


def read_rows(data: bytes, most_bytes: int) -> Iterator[Row]:
    """The rows of TSV, CSV or xlsx bytes, perhaps compressed, without blank rows and trailing blank cells."""
    rows = _workbook(data, most_bytes) if data.startswith(b"PK\x03\x04") else _text(data, most_bytes)
    for line, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _text(data: bytes, most_bytes: int) -> Iterator[Row]:
    content = io.BytesIO()
    for piece in inflate(data):
        content.write(piece)
        _check_size(content.tell(), most_bytes)
    content.seek(0)
    encoding = marked_encoding(content.getbuffer()[:4].tobytes())
    text = io.TextIOWrapper(content, "utf-8-sig" if encoding == "utf-8" else encoding, "replace", newline="")
    top = list(islice(text, _LINES_TO_JUDGE))
    # Commas and semicolons are common inside cells, but not in the header's.
    mark = max("\t,;", key=lambda mark: sum(mark in line for line in top) * (2 if mark == "\t" else 1))
    reader = csv.reader(chain(top, text), delimiter=mark, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error:
        message = f"By line {reader.line_num}, a quote is misplaced or a cell is endless. Is this a table?"
        raise InputError("not_a_table", message) from None


def _workbook(data: bytes, most_bytes: int) -> Iterator[Row]:
    import openpyxl

    try:
        _check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), most_bytes)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        for line, values in enumerate(sheet.values, 1):
            yield line, ["" if value is None else str(value).strip() for value in values]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on the errors of zip and XML as they are
        raise InputError(
            "not_a_table", "The file is a zip archive or a damaged workbook. Unpack it."
        ) from error


def _check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise LimitError("too_large", f"The table is past the limit of {most_bytes >> 20} MB, once unpacked.")
