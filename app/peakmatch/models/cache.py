"""Uncompressed copies of bundle parts, which processes memory-map and so share.

An entry is named for its content and appears whole or not at all, so processes need no lock.
"""

import mmap
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from peakmatch.models import storage

UNUSED_SECONDS = 30 * 24 * 3600


def folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "peakmatch")
    return Path(os.path.expanduser(os.environ.get("PEAKMATCH_CACHE") or usual), "parts")  # noqa: PTH111


def load[T](kind: type[T], key: str, make: Callable[[], Iterable[bytes]]) -> T:
    """The value cached under `key`. `make` gives its serialized bytes, if it is not there.

    Where the cache cannot be written, the value is held in memory.
    """
    path = folder() / f"{key}.safetensors"
    with suppress(OSError, ValueError):
        return mapped(kind, path)
    try:
        _make_room(path.parent)
        write(path, make())
        return mapped(kind, path)
    except OSError:
        return in_memory(kind, make())


def in_memory[T](kind: type[T], chunks: Iterable[bytes]) -> T:
    data = bytearray()
    for chunk in chunks:
        data += chunk
    return storage.view(kind, data)


def mapped[T](kind: type[T], path: Path) -> T:
    with path.open("rb") as file:
        # Copy on write: numba would compile each kernel a second time for read-only arrays.
        return storage.view(kind, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))


def _make_room(parts: Path) -> None:
    parts.mkdir(parents=True, exist_ok=True)
    for entry in parts.iterdir():
        with suppress(OSError):
            if max((stat := entry.stat()).st_atime, stat.st_mtime) < time.time() - UNUSED_SECONDS:
                entry.unlink()


def write(path: Path, chunks: Iterable[bytes]) -> None:
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
