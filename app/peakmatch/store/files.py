"""Uploaded files, results and bundles, in a folder or a bucket."""

import hashlib
import io
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from peakmatch.errors import InputError
from peakmatch.store.errors import NO_ROOM, UnavailableError, disk_full, file_damaged

log = logging.getLogger(__name__)

ORIGINALS, JOB_FOLDERS = "originals", "cells"


def original(sha256: str) -> str:
    return f"{ORIGINALS}/{sha256[:2]}/{sha256}"


def bundle_folder(version: str) -> str:
    return f"bundles/{version}"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Files:
    def __init__(self, url: str) -> None:
        try:
            # Other processes write here too, so a cached listing would go stale.
            self._fs, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError("bad_setting", f"PEAKMATCH_STORAGE_URL cannot be used: {error}") from error
        self._root = self._root.rstrip("/")
        self._local = isinstance(self._fs, LocalFileSystem)

    def exists(self, key: str) -> bool:
        with _translated():
            return self._fs.isfile(f"{self._root}/{key}")

    def holds(self, key: str, data: bytes) -> bool:
        return self.exists(key) and self._read(key) == data

    def put(self, key: str, data: bytes) -> None:
        """Durably store `data`, replacing a damaged copy. No reader ever sees a part of it."""
        if self.holds(key, data):
            return
        with _translated():
            if not self._local:
                self._fs.pipe_file(f"{self._root}/{key}", data)
                return
            try:
                _write_durably(Path(self._root, key), io.BytesIO(data))
            except FileNotFoundError:  # a purge took the partial file for a dead writer's
                _write_durably(Path(self._root, key), io.BytesIO(data))

    def put_file(self, key: str, path: Path) -> None:
        """As `put`, for a file that need not fit in memory."""
        with path.open("rb") as source, _translated():
            if self._fs.isfile(target := f"{self._root}/{key}"):
                with self._fs.open(target) as held:
                    if hashlib.file_digest(held, "sha256").hexdigest() == sha256_of(path):
                        return
            if self._local:
                _write_durably(Path(target), source)
            else:
                self._fs.put_file(str(path), target)

    def copy_to(self, target: Files, key: str) -> None:
        if self._local:
            target.put_file(key, Path(self._root, key))
            return
        with tempfile.TemporaryDirectory() as scratch:
            with _translated():
                self._fs.get_file(f"{self._root}/{key}", f"{scratch}/copy")
            target.put_file(key, Path(scratch, "copy"))

    def get(self, key: str, sha256: str | None = None) -> bytes:
        """The bytes, checked against `sha256` where it is known."""
        if (data := self._read(key)) is None:
            raise _missing()
        if sha256 not in (None, hashlib.sha256(data).hexdigest()):
            raise file_damaged()
        return data

    def _read(self, key: str) -> bytes | None:
        with _translated(), suppress(FileNotFoundError):
            return self._fs.cat_file(f"{self._root}/{key}")
        return None

    def remove(self, key: str) -> None:
        with _translated(), suppress(FileNotFoundError):
            self._fs.rm_file(f"{self._root}/{key}")

    def remove_partials(self, key: str) -> None:
        """What a writer of `key` left when it was killed. A bucket keeps no such thing."""
        path = Path(self._root, key)
        with _translated():
            for partial in path.parent.glob(f"{_partial_prefix(path)}*") if self._local else ():
                partial.unlink(missing_ok=True)

    def remove_folder(self, folder: str) -> None:
        with _translated(), suppress(FileNotFoundError):
            self._fs.rm(f"{self._root}/{folder}", recursive=True)

    def find(self, folder: str) -> list[str]:
        """Every key at any depth under a folder that may not exist, those of partial files too."""
        with _translated():
            return [path.removeprefix(f"{self._root}/") for path in self._fs.find(f"{self._root}/{folder}")]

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
                self.copy_to(copy, key)
        return cache / folder


def _partial_prefix(path: Path) -> str:
    return f".partial-{path.name}-"


def _missing() -> UnavailableError:
    message = (
        "A stored file or bucket is missing. Every process needs the same PEAKMATCH_STORAGE_URL. "
        "Adding a lost file again repairs its sets."
    )
    return UnavailableError("file_missing", message)


def _write_durably(path: Path, source: BinaryIO) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=_partial_prefix(path))
    try:
        with open(descriptor, "wb") as file:  # noqa: PTH123
            shutil.copyfileobj(source, file)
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
        if getattr(error, "errno", None) in NO_ROOM:
            raise disk_full() from error
        if isinstance(error, FileNotFoundError):
            raise _missing() from error
        message = "File storage cannot be reached or written. Try again shortly."
        raise UnavailableError("storage_unavailable", message) from error
