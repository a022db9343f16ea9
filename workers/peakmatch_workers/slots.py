"""A worker's slots, shared by its processes. Each is a locked file, which a process that dies lets go."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peakmatch.service import scheduling

_FOLDER, _ANALYSES = "_PEAKMATCH_SLOTS", "_PEAKMATCH_ANALYSES"  # for the processes that Celery spawns


@contextmanager
def offering(analyses: int) -> Iterator[int]:
    """The number of slots, and so of processes."""
    with tempfile.TemporaryDirectory(prefix="peakmatch-slots-") as folder:
        os.environ.update({_FOLDER: folder, _ANALYSES: str(analyses)})
        yield len(scheduling.slots(analyses, folder))


@contextmanager
def free_slot() -> Iterator[scheduling.Slot | None]:
    """Hold the least restricted slot that is free. The folder's random name stands for the worker."""
    folder = Path(os.environ[_FOLDER])
    folder.mkdir(mode=0o700, exist_ok=True)  # old temporary files get cleaned away
    for number, slot in enumerate(scheduling.slots(int(os.environ[_ANALYSES]), folder.name)):
        with (folder / str(number)).open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield slot
            return
    yield None
