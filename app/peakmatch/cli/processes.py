"""Questions about many files, shared among processes. Threads would spend half their time taking turns."""

import os
import signal
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from peakmatch.cli import backends, batch
from peakmatch.cli.batch import Source
from peakmatch_client.parallel import cores, in_order

FILES_EACH = 50  # Fewer would not repay a process's start.
LOT = 8  # Files sent at once. Waking the command for each one would take a tenth of the time.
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


def asked(call: str, files: Sequence[Source], options: dict[str, Any], count: int) -> Generator[Any]:
    """`batch.asked` with a call of the local client, in `count` processes."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    lots = (files[first : first + LOT] for first in range(0, len(files), LOT))
    with ProcessPoolExecutor(count, get_context("spawn"), _prepare) as pool:
        # With two threads each, a process has its next lot waiting.
        answered = in_order(lambda lot: pool.submit(_answer, call, lot, options).result(), lots, 2 * count)
        with closing(answered):
            yield from chain.from_iterable(answered)


def _answer(call: str, files: Sequence[Source], options: dict[str, Any]) -> list[Any]:
    from peakmatch.local import module_call

    return list(batch.asked(module_call(call), files, options, threads=1))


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
