"""One file of a bundle: a gzipped value, known by its SHA-256."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isal import isal_zlib

from peakmatch.errors import BundleError
from peakmatch.models import cache, storage

SUFFIX = ".safetensors.gz"


@dataclass(eq=False)
class Part:
    path: Path
    sha256: str
    cached: bool = True
    _value: Any = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def load[T](self, kind: type[T]) -> T:
        with self._lock:
            if self._value is None and self.cached:
                self._value = cache.load(kind, self.sha256, self._inflated)
            elif self._value is None:
                self._value = cache.in_memory(kind, self._inflated())
        return self._value

    def verify(self) -> None:
        with suppress(OSError), self.path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == self.sha256:
                return
        raise BundleError(
            "bundle_damaged", f"{self.path} is missing or damaged. Restore or rebuild the bundle."
        )

    def _inflated(self) -> Iterator[bytes]:
        self.verify()
        unpacker = isal_zlib.decompressobj(storage.GZIP)
        with self.path.open("rb") as file:
            while chunk := file.read(1 << 18):
                yield unpacker.decompress(chunk)
        yield unpacker.flush()


def write_part(path: Path, value: object) -> str:
    """Save a value without holding a copy of it, and give the file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in storage.gzipped(storage.serialized(value)):
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()
