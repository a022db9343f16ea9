"""Work of many steps: reporting its progress without knowing who watches, and spreading it over cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from peakmatch_client.parallel import cores, in_order

_MOST_THREADS = 4  # more would mostly wait for the GIL


class Progress(Protocol):
    """Wraps the steps of a stage, as `rich.progress.track` does."""

    def __call__[T](self, steps: Sequence[T], description: str, /) -> Iterable[T]: ...


def silently[T](steps: Sequence[T], description: str, /) -> Iterable[T]:
    return steps


def in_parallel[T, Result](
    work: Callable[[T], Result], steps: Sequence[T], progress: Progress, description: str
) -> Iterator[Result]:
    """Each step's result, in order."""
    threads = min(cores(), _MOST_THREADS, len(steps))
    results = in_order(work, steps, threads) if threads > 1 else map(work, steps)
    return (result for _, result in zip(progress(steps, description), results, strict=True))
