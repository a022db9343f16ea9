"""Finished work, kept in the output folder until its bundle is written, so that a second run resumes."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from peakmatch.errors import InputError
from peakmatch.models import cache, storage
from peakmatch.models.writing import check_output

FOLDER = ".unfinished"


@dataclass(frozen=True)
class Stages:
    folder: Path

    def keep[T](self, kind: type[T], name: str, make: Callable[[], T]) -> T:
        """What an earlier run left under this name, or else what `make` gives."""
        path = self.folder / f"{name}.safetensors"
        with suppress(OSError, ValueError):
            return cache.mapped(kind, path)
        cache.write(path, storage.serialized(make()))
        return cache.mapped(kind, path)


@contextmanager
def resuming(out: Path, inputs: object) -> Iterator[Stages]:
    """The stages of a run on these `inputs`, which `storage` can dump. Those of other runs are dropped."""
    check_output(out)
    root = out / FOLDER
    folder = root / digest([version("peakmatch"), inputs])
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / "lock", blocking=False):
            for other in root.iterdir():
                if other.is_dir() and other != folder:
                    shutil.rmtree(other)
            folder.mkdir(exist_ok=True)
            yield Stages(folder)
    except Timeout:
        raise InputError("output_busy", f"Another command is writing a bundle to {out}.") from None
    except OSError as error:
        message = f"The bundle cannot be written to {out}: {error.strerror} ({error.filename or root})."
        raise InputError("cannot_write", message) from error
    shutil.rmtree(root, ignore_errors=True)  # Windows keeps files that are still mapped.


def digest(value: object) -> str:
    hashed = hashlib.sha256()
    for chunk in storage.serialized(value):
        hashed.update(chunk)
    return hashed.hexdigest()[:32]


def file_state(path: Path) -> list[object]:
    """Changes when the file does. A missing file has one too."""
    with suppress(OSError, ValueError):
        return [os.fspath(path.absolute()), (stat := path.stat()).st_size, stat.st_mtime_ns]
    return [os.fspath(path)]
