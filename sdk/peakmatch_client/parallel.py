"""Work on many files at once."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from peakmatch_client.errors import PeakmatchError, concerns_one_file
from peakmatch_client.records import Failure, Refusal

_AHEAD = 8  # items per thread: enough that one large file leaves no thread idle


def cores() -> int:
    """How many this process may use, which under a cluster's scheduler is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """Like `map`, on threads. It runs only a little ahead of its reader, so memory stays bounded."""
    pool = ThreadPoolExecutor(threads)
    started: deque[Future[Result]] = deque()
    try:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) >= _AHEAD * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def outcomes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], name: Callable[[Item], str], threads: int
) -> Generator[Result | Refusal]:
    """Past any file that is refused. A failure that every file would meet, such as a bad filter, ends it."""

    def attempt(item: Item) -> Result | Refusal:
        try:
            return work(item)
        except PeakmatchError as error:
            if not concerns_one_file(error):
                raise
            return Refusal(file=name(item), error=Failure(code=error.code, message=error.message))

    return in_order(attempt, items, threads)
