"""A collection as a folder: the original files, and a sheet that `peakmatch add` takes back."""

import tempfile
from pathlib import Path

from tqdm import tqdm

from peakmatch.cli import terminal
from peakmatch.errors import PeakmatchError
from peakmatch.sheets.exported import SHEET, copy_files, exported_sets, write_exported
from peakmatch_client.calls import Calls
from peakmatch_client.wording import counted


def export_files(store: Calls, collection: str, out: Path) -> None:
    """The folder appears only at the end. A set whose file is lost keeps its row, and is named."""
    sets = list(store.list_region_sets(collection=collection, limit=1000))
    rows = exported_sets(sets)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        folder = Path(scratch) / "whole"
        folder.mkdir()
        shown = tqdm(
            zip(sets, rows, strict=True), "Exporting", len(sets), unit="file", disable=None, leave=False
        )
        faults = copy_files(shown, store.download, lambda name, data: (folder / name).write_bytes(data))
        write_exported(rows, folder / SHEET)
        folder.rename(out)
    for fault in faults:
        terminal.print_note(fault)
    if faults:
        raise PeakmatchError(
            "files_damaged", f"Wrote {out} without the {counted(len(faults), 'file')} named above."
        )
