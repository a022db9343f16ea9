"""A collection as a folder: the original files, and a sheet that `peakmatch add` takes back."""

import hashlib
import tempfile
from pathlib import Path

from tqdm import tqdm

from peakmatch.cli import terminal
from peakmatch.errors import ConflictError, PeakmatchError
from peakmatch.sheets.exported import SHEET, exported_sets, write_exported
from peakmatch_client import RegionSet
from peakmatch_client.calls import Calls
from peakmatch_client.wording import counted


def export_files(store: Calls, collection: str, out: Path) -> None:
    """The folder appears only at the end. A set whose file is lost keeps its row, and is named."""
    sets = list(store.list_region_sets(collection=collection, limit=1000))
    rows, faults = exported_sets(sets), []
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        folder = Path(scratch) / "whole"
        folder.mkdir()
        for stored, row in zip(
            tqdm(sets, "Exporting", unit="file", disable=None, leave=False), rows, strict=True
        ):
            try:
                (folder / row.file).write_bytes(_verified(store, stored))
            except ConflictError as error:
                faults.append(error.message)
        write_exported(rows, folder / SHEET)
        folder.rename(out)
    for fault in faults:
        terminal.print_note(fault)
    if faults:
        raise PeakmatchError(
            "files_damaged", f"Wrote {out} without the {counted(len(faults), 'file')} named above."
        )


def _verified(store: Calls, stored: RegionSet) -> bytes:
    data = store.download(stored.id)
    if hashlib.sha256(data).hexdigest() != stored.sha256:
        raise ConflictError("file_damaged", f"{stored.name} ({stored.id}) came with another SHA-256.")
    return data
