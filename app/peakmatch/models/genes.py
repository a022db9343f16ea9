"""Where the genes of one assembly are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.assembly import Assembly
from peakmatch.regions.region_set import RegionSet


@dataclass(frozen=True, eq=False)
class Genes:
    """Whole genes on an assembly's axis, sorted by start. Row i of every array describes `symbols[i]`."""

    symbols: list[str]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    forward: NDArray[np.bool_]
    coding: NDArray[np.bool_]

    @classmethod
    def none(cls) -> Self:
        positions, flags = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.bool_)
        return cls([], positions, positions, flags, flags)

    def __len__(self) -> int:
        return len(self.symbols)

    def take(self, rows: NDArray[np.int64]) -> Self:
        """The genes in `rows`, sorted by start."""
        rows = rows[np.argsort(self.start[rows], kind="stable")]
        symbols = [self.symbols[row] for row in rows.tolist()]
        return type(self)(symbols, self.start[rows], self.end[rows], self.forward[rows], self.coding[rows])

    @cached_property
    def protein_coding(self) -> Self:
        return self.take(np.flatnonzero(self.coding))

    @cached_property
    def tss(self) -> NDArray[np.int64]:
        return np.where(self.forward, self.start, self.end - 1)

    def row(self, symbol: str) -> int | None:
        """The row of a symbol in any letter case; of several, the longest."""
        return self._rows.get(symbol.strip().upper())

    def locate(self, assembly: Assembly, symbol: str) -> tuple[str, RegionSet] | None:
        """A gene's own spelling and its whole extent."""
        if (row := self.row(symbol)) is None:
            return None
        return self.symbols[row], RegionSet(assembly, self.start[[row]], self.end[[row]])

    def nearest_tss(self, positions: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each position, the gene whose TSS is nearest on the axis, and the distance downstream."""
        order, halfway = self._tss_cells
        rows = order[np.searchsorted(halfway, positions)]
        return rows, np.where(self.forward[rows], 1, -1) * (positions - self.tss[rows])

    def reaching(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of the genes that start at or before each position, the last to end (else the first gene)."""
        return self._longest_so_far[(np.searchsorted(self.start, positions, side="right") - 1).clip(0)]

    def nearest(
        self, assembly: Assembly, start: NDArray[np.int64], end: NDArray[np.int64]
    ) -> tuple[list[str | None], list[int | None]]:
        """For each interval, the nearest gene of its chromosome, if there is one, and the distance to it.

        As in `bedtools closest -d`, an overlapping gene is at 0 and a bookended one at 1.
        Of several that overlap, the one with the nearest TSS is preferred.
        """
        if not len(self):
            return [None] * len(start), [None] * len(start)
        following = np.searchsorted(self.start, end).clip(max=len(self) - 1)
        rows = np.stack([self.nearest_tss((start + end) // 2)[0], self.reaching(end - 1), following])
        distance = (np.maximum(self.start[rows] - end, start - self.end[rows]) + 1).clip(0)
        distance[assembly.chromosome_of(self.start[rows]) != assembly.chromosome_of(start)] = assembly.span
        best = distance.argmin(axis=0), np.arange(len(start))
        found = [None if gap == assembly.span else gap for gap in distance[best].tolist()]
        pairs = zip(rows[best].tolist(), found, strict=True)
        return [None if gap is None else self.symbols[row] for row, gap in pairs], found

    @cached_property
    def _rows(self) -> dict[str, int]:
        by_length = np.argsort(self.end - self.start, kind="stable").tolist()
        return {self.symbols[row].upper(): row for row in by_length}

    @cached_property
    def _tss_cells(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows in order of TSS, and the points halfway between successive ones."""
        order = np.argsort(self.tss, kind="stable")
        return order, (self.tss[order[1:]] + self.tss[order[:-1]]) // 2

    @cached_property
    def _longest_so_far(self) -> NDArray[np.int64]:
        record = self.end == np.maximum.accumulate(self.end)
        return np.maximum.accumulate(np.where(record, np.arange(len(self)), 0))
