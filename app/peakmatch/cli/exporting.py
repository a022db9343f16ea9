"""A collection as a folder: the original files, and a sheet that `peakmatch add` takes back."""

import re
import tempfile
import unicodedata
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from tqdm import tqdm

from peakmatch.labels import column_key
from peakmatch_client import RegionSet
from peakmatch_client.routes import Calls

SHEET = "sheet.xlsx"  # unlike TSV, a workbook can mark a label such as `=1+1` or `OCT4` as text


def export_files(store: Calls, collection: str, out: Path) -> None:
    """The folder appears only when it is whole."""
    sets = list(store.list_region_sets(collection=collection, limit=1000))
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        folder, rows, taken = Path(scratch) / "whole", [], {SHEET}
        folder.mkdir()
        for one in tqdm(sets, "Exporting", unit="file", disable=None, leave=False):
            name = _free_name(one, taken)
            (folder / name).write_bytes(store.download(one.id))
            rows.append(_row(one, name))
        _write_sheet(rows, folder / SHEET)
        folder.rename(out)


def _free_name(one: RegionSet, taken: set[str]) -> str:
    """A set's name was chosen by whoever uploaded it, and must not lead out of the folder."""
    plain = re.sub(r"[^\w.+,=()@ -]", "_", unicodedata.normalize("NFC", one.name))
    name = plain.encode()[-200:].decode(errors="ignore").strip(". ")
    if not name or name.casefold() in taken:
        name = f"{one.id}_{name}"
    taken.add(name.casefold())
    return name


def _row(one: RegionSet, name: str) -> dict[str, str]:
    reserved = ("file", "genome")
    labels = {
        f"label {key}" if column_key(key) in reserved else key: text for key, text in one.labels.items()
    }
    return {"file": name, "genome": one.input.genome if one.input else "", **labels}


def _write_sheet(rows: list[dict[str, str]], path: Path) -> None:
    """Keys that differ only in spelling share a column, as they are one key to a filter."""
    keys = ["file", "genome", *(key for row in rows for key in row)]
    header = {column_key(key): key for key in keys}
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [header, *({column_key(key): text for key, text in row.items()} for row in rows)]:
        cells = [WriteOnlyCell(sheet, row.get(key, "")) for key in header]
        for cell in cells:
            cell.data_type = "s"
        sheet.append(cells)
    book.save(path)
