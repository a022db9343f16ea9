"""The sheet that `export` writes. Unlike other sheets it is read literally, so that nothing changes."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from peakmatch.delimited import read_rows
from peakmatch.delimited.rows import TOP_LINES
from peakmatch.errors import ConflictError, InputError, LimitError, NotFoundError
from peakmatch_client.records import RegionSet

SHEET = "sheet.xlsx"
_OWN_COLUMNS = ["file", "genome", "peakmatch name"]
"""The last marks the sheet. A later column of the same name is a label."""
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


def exported_sets(sets: Iterable[RegionSet]) -> list[ExportedSet]:
    taken = {SHEET}
    return [
        ExportedSet(
            _free_name(stored, taken),
            stored.input.genome if stored.input else None,
            stored.name,
            stored.labels,
        )
        for stored in sets
    ]


def copy_files(
    sets: Iterable[tuple[RegionSet, ExportedSet]],
    download: Callable[[str], bytes],
    write: Callable[[str, bytes], object],
) -> list[str]:
    """Write each file that is whole, and return a sentence for each that is not. An outage is raised."""
    faults = []
    for stored, row in sets:
        try:
            data = download(stored.id)
        except ConflictError as error:
            faults.append(error.message)
        except NotFoundError as error:
            if error.code != "region_set_not_found":
                raise
            faults.append(f"{stored.name} ({stored.id}) was deleted during the export.")
        else:
            if hashlib.sha256(data).hexdigest() == stored.sha256:
                write(row.file, data)
            else:
                faults.append(f"{stored.name} ({stored.id}) came with another SHA-256.")
    return faults


def _free_name(stored: RegionSet, taken: set[str]) -> str:
    """A set's name was chosen by whoever uploaded it, and must not lead out of the folder."""
    plain = re.sub(r"[^\w.+,=()@ -]", "_", unicodedata.normalize("NFC", stored.name))
    name = plain.encode()[-200:].decode(errors="ignore").strip(". ")
    if not name or name.casefold() in taken:
        name = f"{stored.id}_{name}"
    taken.add(name.casefold())
    return name


def write_exported(sets: Sequence[ExportedSet], path: Path | BinaryIO) -> None:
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
        rows = read_rows(data, as_header=_is_header)
        header = next((cells for _, cells in islice(rows, TOP_LINES) if _is_header(cells)), None)
    except InputError:
        return None  # the reader of ordinary sheets names the cause
    if header is None:
        return None
    names = [name.lower() for name in header]
    own = {names.index(name): name for name in _OWN_COLUMNS if name in names}
    return {line: _exported_set(line, cells, header, own) for line, cells in rows}


def _is_header(cells: list[str]) -> bool:
    return {"file", "peakmatch name"} <= {cell.lower() for cell in cells}


def _exported_set(line: int, cells: list[str], header: list[str], own: dict[int, str]) -> ExportedSet:
    filled = {at: _unescaped(cell) for at, cell in enumerate(cells) if cell}
    stated = {name: filled.pop(at, None) for at, name in own.items()}
    if not (file := stated["file"]):
        raise InputError(
            "missing_file", f"Line {line} of the sheet names no file. Name one, or remove the row."
        )
    if not all(at < len(header) and header[at] for at in filled):
        raise InputError("unnamed_column", f"Line {line} has a value in a column without a name. Name it.")
    labels = {_unescaped(header[at]): value for at, value in filled.items()}
    return ExportedSet(file, stated.get("genome"), stated["peakmatch name"] or file, labels)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
