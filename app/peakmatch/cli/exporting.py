"""A collection as a folder: the original files, and a sheet that `peakmatch add` takes back."""

import re
import tempfile
import unicodedata
from pathlib import Path

from tqdm import tqdm

from peakmatch.sheets.exported import ExportedSet, write_exported
from peakmatch_client import RegionSet
from peakmatch_client.routes import Calls

SHEET = "sheet.xlsx"


def export_files(store: Calls, collection: str, out: Path) -> None:
    """The folder appears only when it is whole."""
    sets = list(store.list_region_sets(collection=collection, limit=1000))
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        folder, rows, taken = Path(scratch) / "whole", [], {SHEET}
        folder.mkdir()
        for stored in tqdm(sets, "Exporting", unit="file", disable=None, leave=False):
            name = _free_name(stored, taken)
            (folder / name).write_bytes(store.download(stored.id))
            rows.append(
                ExportedSet(name, stored.input.genome if stored.input else None, stored.name, stored.labels)
            )
        write_exported(rows, folder / SHEET)
        folder.rename(out)


def _free_name(stored: RegionSet, taken: set[str]) -> str:
    """A set's name was chosen by whoever uploaded it, and must not lead out of the folder."""
    plain = re.sub(r"[^\w.+,=()@ -]", "_", unicodedata.normalize("NFC", stored.name))
    name = plain.encode()[-200:].decode(errors="ignore").strip(". ")
    if not name or name.casefold() in taken:
        name = f"{stored.id}_{name}"
    taken.add(name.casefold())
    return name
