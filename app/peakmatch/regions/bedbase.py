"""The identifier that BEDbase gives a file: that of its rows as read, before any repair."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.jit import kernel
from peakmatch.regions.reading import read_peaks

_COMMA, _ZERO = b",0"
_BATCH = 1 << 16


def bedbase_id(data: bytes) -> str | None:
    """What gtars computes for the file, or for its rows as BED. None if it has a row that BED cannot hold."""
    try:
        peaks = read_peaks(data, note_empty=True)
    except InputError:
        return None
    if peaks.bad_rows > len(peaks.empty_rows):
        return None
    names = {name: number for number, name in enumerate(peaks.names)}
    empty = [
        (at, names.setdefault(name, len(names)), start, end) for at, name, start, end in peaks.empty_rows
    ]
    places, *more = np.array(empty, np.int64).reshape(-1, 4).T
    read: list[NDArray[Any]] = [peaks.chrom, peaks.start, peaks.end]
    chrom, start, end = (np.insert(column, places, values) for column, values in zip(read, more, strict=True))
    if start.min() < 0 or max(start.max(), end.max()) >= 2**32:
        return None
    ordered = sorted(names)
    rank = np.argsort([names[name] for name in ordered])[chrom]
    order = np.argsort(rank << 32 | start, kind="stable")
    counts = np.bincount(rank).tolist()
    columns = (
        (f"{name},".encode() * count for name, count in zip(ordered, counts, strict=True)),
        *(_decimal_batches(values.astype(np.uint32)[order]) for values in (start, end)),
    )
    return _md5([",".join(map(_md5, columns)).encode() + b","])


def _md5(pieces: Iterable[bytes]) -> str:
    """The hash of the pieces, without the comma that ends the last."""
    digest, held = hashlib.md5(usedforsecurity=False), b""
    for piece in pieces:
        digest.update(held)
        held = piece
    digest.update(held[:-1])
    return digest.hexdigest()


def _decimal_batches(values: NDArray[np.uint32]) -> Iterator[bytes]:
    return (_decimals(values[at : at + _BATCH]).tobytes() for at in range(0, len(values), _BATCH))


@kernel
def _decimals(values: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Each value in decimal, followed by a comma."""
    text = np.empty(len(values) * 11, np.uint8)
    at = len(text)
    for row in range(len(values) - 1, -1, -1):
        value = int(values[row])
        at -= 1
        text[at] = _COMMA
        while True:
            at -= 1
            text[at] = _ZERO + value % 10
            value //= 10
            if not value:
                break
    return text[at:]
