"""A file's peaks on a known assembly: the one form that the models see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.assembly import Assembly
from peakmatch.regions.peaks import Peaks


@dataclass(frozen=True, eq=False)
class RegionSet:
    """Non-empty intervals on an assembly's axis, sorted by start and then end. They may overlap."""

    assembly: Assembly
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    signal: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.start)

    @classmethod
    def sorting(
        cls,
        assembly: Assembly,
        start: NDArray[np.int64],
        end: NDArray[np.int64],
        signal: NDArray[np.float32] | None = None,
    ) -> Self:
        """Build a set from intervals in any order."""
        return cls(assembly, start, end, signal).take(np.lexsort((end, start)))

    def take(self, rows: NDArray[np.int64] | NDArray[np.bool_] | slice) -> Self:
        signal = None if self.signal is None else self.signal[rows]
        return type(self)(self.assembly, self.start[rows], self.end[rows], signal)

    @property
    def middle(self) -> NDArray[np.int64]:
        return (self.start + self.end) // 2

    def strongest(self, share: float) -> Self:
        """The given share of peaks with the highest signal or, where there is none, the widest."""
        strength = self.end - self.start if self.signal is None else self.signal
        shuffled = np.random.default_rng(0).permutation(len(self))  # Ties must not favour chr1.
        ranked = shuffled[np.argsort(-strength[shuffled])]
        return self.take(np.sort(ranked[: max(1, round(share * len(self)))]))

    def merged(self, distance: int = 0) -> Self:
        """Join intervals at most `distance` apart, as `bedtools merge -d` does; the best signal stays."""
        if not len(self):
            return self
        reach = np.maximum.accumulate(self.end)
        chromosome = self.assembly.chromosome_of(self.start)
        apart = (self.start[1:] - reach[:-1] > distance) | (chromosome[1:] != chromosome[:-1])
        first = np.flatnonzero(np.r_[True, apart])
        signal = None if self.signal is None else np.maximum.reduceat(self.signal, first)
        return replace(self, start=self.start[first], end=np.maximum.reduceat(self.end, first), signal=signal)

    def to_peaks(self) -> Peaks:
        """The rows that reading this set from a file would give."""
        chrom = self.assembly.chromosome_of(self.start)
        origin, names = self.assembly.offsets[chrom], tuple(self.assembly.lengths)
        return Peaks(names, chrom.astype(np.int32), self.start - origin, self.end - origin, self.signal)

    def to_bed(self) -> bytes:
        """BED3 text, or narrowPeak where there is a signal."""
        return b"".join(self.bed_pieces())

    def bed_pieces(self, rows: int = 50_000) -> Iterator[bytes]:
        """`to_bed` a part at a time: as Python's strings, a row takes twenty times its room here."""
        return (self.take(slice(first, first + rows))._bed() for first in range(0, len(self), rows))

    def _bed(self) -> bytes:
        rows = [f"{name}\t{start}\t{end}" for name, start, end in self.assembly.rows(self.start, self.end)]
        if self.signal is not None:
            values = zip(rows, self.signal.tolist(), strict=True)
            rows = [f"{row}\t.\t0\t.\t{value:.6g}\t-1\t-1\t-1" for row, value in values]
        return "".join(row + "\n" for row in rows).encode()
