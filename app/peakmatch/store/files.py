"""Uploaded files and bundles, in a folder or a bucket. Every path is made of a content hash."""

import errno
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from peakmatch.errors import InputError
from peakmatch.store.errors import UnavailableError, disk_full

log = logging.getLogger(__name__)


def original(sha256: str) -> str:
    return f"originals/{sha256[:2]}/{sha256}"


def bundle_folder(version: str) -> str:
    return f"bundles/{version}"


class Files:
    def __init__(self, url: str) -> None:
        try:
            # Other processes write here too, so a cached listing would go stale.
            self._fs, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError("bad_setting", f"PEAKMATCH_STORAGE_URL cannot be used: {error}") from error
        self._local = isinstance(self._fs, LocalFileSystem)

    def put(self, key: str, data: bytes) -> None:
        """Durably store `data` unless it is there. No reader ever sees a part of it."""
        path = f"{self._root}/{key}"
        with _translated():
            if self._fs.isfile(path):
                return
            if self._local:
                _write_durably(Path(path), data)
            else:
                self._fs.pipe_file(path, data)

    def get(self, key: str) -> bytes:
        with _translated():
            return self._fs.cat_file(f"{self._root}/{key}")

    def remove(self, key: str) -> None:
        with _translated(), suppress(FileNotFoundError):
            self._fs.rm_file(f"{self._root}/{key}")

    def keys(self, folder: str) -> list[str]:
        with _translated():
            names = (path.rpartition("/")[2] for path in self._fs.ls(f"{self._root}/{folder}", detail=False))
            return [f"{folder}/{name}" for name in names if not name.startswith(".")]

    def on_disk(self, folder: str, cache: Path) -> Path:
        """A flat folder as a local path: itself, or its copy under `cache`."""
        keys = self.keys(folder)  # fails if the folder is not there
        if self._local:
            return Path(self._root, folder)
        copy = Files(str(cache))
        for key in keys:
            if not (cache / key).exists():
                copy.put(key, self.get(key))
        return cache / folder


def _write_durably(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with open(descriptor, "wb") as file:  # noqa: PTH123
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    if os.name == "posix":  # the new name survives a power cut only once its folder is synced
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each fsspec backend raises its own client's exceptions
        log.warning("File storage failed: %r", error)
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full() from error
        if isinstance(error, FileNotFoundError):
            message = (
                "A stored file or bucket is missing. Every process needs the same PEAKMATCH_STORAGE_URL."
            )
            raise UnavailableError("file_missing", message) from error
        message = "File storage cannot be reached or written. Try again shortly."
        raise UnavailableError("storage_unavailable", message) from error
