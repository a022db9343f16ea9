"""The sheet that `export` writes. Unlike other sheets it is read literally, so that nothing changes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from peakmatch.delimited import read_rows
from peakmatch.errors import InputError, LimitError

_OWN_COLUMNS = ["file", "genome", "peakmatch name"]
"""They come first, and mark the sheet. A later column of the same name is a label."""
_MOST_COLUMNS = 16_384
# A workbook's own notation for a character, which spreadsheet programs show as that character.
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_UNSAFE = re.compile(r"_(?=x[0-9A-Fa-f]{4})|^ | $|[^\S ]|[\x00-\x1f\u200b\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class ExportedSet:
    file: str
    genome: str | None
    name: str
    labels: dict[str, str]


def write_exported(sets: Sequence[ExportedSet], path: Path) -> None:
    """A workbook, since unlike TSV it can mark a label such as `=1+1` or `OCT4` as text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    keys = list(dict.fromkeys(key for entry in sets for key in entry.labels))
    if len(keys) > (most := _MOST_COLUMNS - len(_OWN_COLUMNS)):
        raise LimitError("too_large", f"A sheet has room for {most:,} label keys, not {len(keys):,}.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    rows = (
        [entry.file, entry.genome or "", entry.name, *(entry.labels.get(key, "") for key in keys)]
        for entry in sets
    )
    for row in chain([_OWN_COLUMNS + keys], rows):
        cells = [
            WriteOnlyCell(sheet, _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)) for text in row
        ]
        for cell in cells:
            cell.data_type = "s"
        sheet.append([cell if cell.value else None for cell in cells])
    book.save(path)


def read_exported(data: bytes) -> dict[int, ExportedSet] | None:
    """The sets by line, or None if the table is no export."""
    try:
        rows = read_rows(data)
        _, header = next(rows, (0, []))
    except InputError:
        return None  # the reader of ordinary sheets names the cause
    if header[: len(_OWN_COLUMNS)] != _OWN_COLUMNS:
        return None
    keys = [_unescaped(key) for key in header[len(_OWN_COLUMNS) :]]
    return {line: _exported_set(line, cells, keys) for line, cells in rows}


def _exported_set(line: int, cells: list[str], keys: list[str]) -> ExportedSet:
    file, genome, name, *values = map(_unescaped, [*cells, "", ""])
    labels = {key: value for key, value in zip_longest(keys, values, fillvalue="") if value}
    if not file or "" in labels:
        message = f"Line {line} of the sheet names no file, or has a value in a column without a name."
        raise InputError("missing_file" if not file else "unnamed_column", message)
    return ExportedSet(file, genome or None, name, labels)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
