"""A peak file's rows as read, before any assembly is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Peaks:
    """Readable rows in file order, 0-based and half-open, each with `end > start`.

    Starts may be negative and rows may repeat: `place` repairs both, once the assembly is known.
    """

    names: tuple[str, ...]
    """Chromosome names as the file spells them."""
    chrom: NDArray[np.int32]
    """Each row's index into `names`."""
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    signal: NDArray[np.float32] | None = None
    """Finite enrichment values, larger for stronger peaks; None when the file has none to rank on."""
    layout: str = "BED"
    bad_rows: int = 0
    bad_lines: tuple[int, ...] = ()
    """The 1-based line numbers of the first few rows that were dropped."""
    unread_signals: int = 0
    """Rows whose signal could not be read, and was set to the median."""
    empty_rows: tuple[tuple[int, str, int, int], ...] = ()
    """The first of the bad rows that do not end after their start: rows before it, name, start and end."""

    def __len__(self) -> int:
        return len(self.start)
