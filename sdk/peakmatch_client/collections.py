"""Collections, each addressed by its name or its id."""

import os
from pathlib import Path
from typing import Any

from peakmatch_client.backend import segment
from peakmatch_client.errors import ConflictError
from peakmatch_client.jobs import PATIENCE, Jobs
from peakmatch_client.options import parameters
from peakmatch_client.paging import Listing, Page
from peakmatch_client.peaks import prepare
from peakmatch_client.records import Collection, Job, Relabelling

MISSING_FILES = "!missing.txt"  # no exported file's name has this mark


def _path(collection: str) -> str:
    return f"/v1/collections/{segment(collection)}"


class Collections(Jobs):
    def list_collections(self) -> Listing[Collection]:
        """The atlas, your own collections and the public ones."""
        return self._list(Page[Collection], "/v1/collections", {})

    def create_collection(self, name: str, *, description: str = "", public: bool = False) -> Collection:
        new = {"name": name, "description": description, "public": public}
        return self._call(Collection, "POST", "/v1/collections", json=new)

    def get_collection(self, collection: str) -> Collection:
        return self._call(Collection, "GET", _path(collection))

    def update_collection(
        self,
        collection: str,
        *,
        name: str | None = None,
        description: str | None = None,
        public: bool | None = None,
    ) -> Collection:
        changes = parameters({"name": name, "description": description, "public": public})
        return self._call(Collection, "PATCH", _path(collection), json=changes)

    def delete_collection(self, collection: str) -> None:
        """Remove it and every region set in it."""
        self._delete(_path(collection))

    def fit_head(self, collection: str, *, wait: bool = True, timeout: float = PATIENCE) -> Job:
        """Learn its own labels, for `labels_from=collection`. `result["labels"]` has each one's accuracy."""
        job = self._call(Job, "POST", f"{_path(collection)}/head")
        return self.wait(job.id, timeout=timeout) if wait else job

    def relabel(self, collection: str, sheet: str | os.PathLike[str] | bytes) -> Relabelling:
        """Merge a sample sheet's labels into the sets that its rows name. A blank cell changes nothing."""
        data, _ = prepare(sheet, {})
        return self._call(Relabelling, "POST", f"{_path(collection)}/labels", content=data, repeatable=True)

    def export_sheet(self, collection: str, to: str | os.PathLike[str]) -> Path:
        """Save a workbook of the sets' names and labels, which `relabel` takes back."""
        return self._save(f"{_path(collection)}/sheet", {}, to)

    def export_files(self, collection: str, to: str | os.PathLike[str]) -> Path:
        """Save a zip of the uploaded files and their sheet. If some are lost, save the rest and raise."""
        import zipfile

        saved = self._save(f"{_path(collection)}/files", {}, to)
        if saved.is_file():  # a pipe cannot be read back
            with zipfile.ZipFile(saved) as archive:
                if MISSING_FILES in archive.namelist():
                    faults = archive.read(MISSING_FILES).decode().strip()
                    raise ConflictError("files_damaged", f"Wrote {saved} without these files:\n{faults}")
        return saved

    def export_vectors(self, collection: str, to: str | os.PathLike[str], **options: Any) -> Path:
        """Save a Parquet file with the columns `id`, `name`, `labels` and `vector`."""
        return self._save(f"{_path(collection)}/vectors", options, to)
