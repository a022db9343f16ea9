"""Questions about many files, shared among processes. Threads would spend half their time taking turns."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from peakmatch.cli import backends
from peakmatch.cli.batch import Source
from peakmatch_client.parallel import cores

FILES_EACH = 50  # Fewer would not repay a process's start.
_MOST_UNASKED = 8  # Each takes about 150 MB of its own.


def worth_starting(call: str, files: Sequence[Source], threads: int | None) -> int:
    """How many processes to start; below two, threads do better."""
    if (most := len(files) // FILES_EACH) < 2:
        return 0
    from peakmatch.settings import Settings

    is_shared = (
        isinstance(file.peaks, str) and not file.peaks.startswith(("/dev/", "/proc/")) for file in files
    )
    if not all(is_shared) or (call == "search" and Settings.load().has_store):  # each would load the indexes
        return 0
    return min(threads or min(cores(), _MOST_UNASKED), most)


@contextmanager
def calling(call: str, count: int) -> Iterator[Callable[..., Any]]:
    """A call of the local client, which one of `count` processes answers. Threads may share it."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(count, get_context("spawn"), _prepare) as pool:
        yield lambda *arguments, **options: pool.submit(_answer, call, *arguments, **options).result()


def _answer(call: str, /, *arguments: Any, **options: Any) -> Any:
    from peakmatch.local import module_call

    return module_call(call)(*arguments, **options)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command hears it too, and winds its processes up
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    backends.tune_process()
    backends.load_numba()


def _end_with_the_command() -> None:
    from multiprocessing import parent_process

    if command := parent_process():
        command.join()
        os._exit(1)
