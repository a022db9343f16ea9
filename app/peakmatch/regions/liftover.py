"""Lifting intervals between two assemblies. Only training needs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.region_set import RegionSet


@dataclass(frozen=True, eq=False)
class Liftover:
    """Aligned blocks, sorted by their place on the source's axis."""

    source: Assembly
    target: Assembly
    source_start: NDArray[np.int64]
    target_start: NDArray[np.int64]
    size: NDArray[np.int64]
    reverse: NDArray[np.int64]
    partial: bool = False
    """Whether what lies between the blocks is unknown, rather than known to have no counterpart."""

    @classmethod
    def from_chain(cls, text: str, source: Assembly, target: Assembly) -> Self:
        try:
            blocks = np.array(list(_blocks(text, source, target)), dtype=np.int64)
        except (ValueError, IndexError) as error:
            raise InputError("bad_chain", f"This is not a chain file: {error}.") from error
        if not len(blocks):
            raise InputError(
                "bad_chain", f"The chain file does not lead from {source.name} to {target.name}."
            )
        return cls.of_blocks(source, target, blocks)

    @classmethod
    def of_blocks(
        cls, source: Assembly, target: Assembly, blocks: NDArray[np.int64], *, partial: bool = False
    ) -> Self:
        """From rows of source start, target start, size and reverse, in any order.

        Chains may align a stretch twice. A block inside another is left out, or it would hide the rest of it.
        """
        blocks = blocks[np.lexsort((-blocks[:, 2], blocks[:, 0]))]
        reach = np.maximum.accumulate(blocks[:, 0] + blocks[:, 2])
        start, lands, size, reverse = blocks[np.diff(reach, prepend=-1) > 0].T.copy()
        return cls(source, target, start, lands, size, reverse, partial)

    @cached_property
    def inverse(self) -> Self:
        blocks = np.column_stack([self.target_start, self.source_start, self.size, self.reverse])
        return self.of_blocks(self.target, self.source, blocks, partial=self.partial)

    def lifted(self, regions: RegionSet) -> RegionSet:
        """The intervals that arrive in one piece."""
        start, end, whole = self.lift(regions)
        signal = None if regions.signal is None else regions.signal[whole]
        return RegionSet.sorting(self.target, start[whole], end[whole], signal)

    def reverses(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        return self.reverse[self._lift_bases(positions)[1]] == 1

    def lift(self, regions: RegionSet) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        """Each interval's start and end on the target, and whether it arrived in one piece.

        That is: both ends align, on one chromosome and strand, and the length changes at most twofold.
        """
        first, first_block = self._lift_bases(regions.start)
        last, last_block = self._lift_bases(regions.end - 1)
        start, end = np.minimum(first, last), np.maximum(first, last) + 1
        growth = (end - start) / (regions.end - regions.start)
        whole = (first_block >= 0) & (last_block >= 0) & (growth >= 0.5) & (growth <= 2)
        whole &= self.reverse[first_block] == self.reverse[last_block]
        whole &= self.target.chromosome_of(start) == self.target.chromosome_of(end - 1)
        return start, end, whole

    def _lift_bases(self, positions: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        block = np.searchsorted(self.source_start, positions, side="right") - 1
        inside = positions - self.source_start[block]
        size = self.size[block]
        lifted = self.target_start[block] + np.where(self.reverse[block], size - 1 - inside, inside)
        return lifted, np.where(inside < size, block, -1)


def chain_lengths(text: str) -> tuple[dict[str, int], dict[str, int]]:
    """The chromosome lengths that a chain file states for its source and its target."""
    headers = [line.split() for line in text.splitlines() if line.startswith("chain")]
    try:
        return {h[2]: int(h[3]) for h in headers}, {h[7]: int(h[8]) for h in headers}
    except (ValueError, IndexError) as error:
        raise InputError("bad_chain", f"This is not a chain file: {error}.") from error


def _blocks(text: str, source: Assembly, target: Assembly) -> Iterator[tuple[int, int, int, int]]:
    for chain in ("\n" + text).split("\nchain")[1:]:
        header, *steps = (line.split() for line in chain.splitlines() if line.strip() and line[0] != "#")
        (here,), (there,) = source.find([header[1]]), target.find([header[6]])
        if here < 0 or there < 0:
            continue
        at, to, length, reverse = int(header[4]), int(header[9]), int(header[7]), header[8] == "-"
        for step in steps:
            size, skipped, inserted = (*map(int, step), 0, 0)[:3]
            lands = length - to - size if reverse else to
            yield int(source.offsets[here]) + at, int(target.offsets[there]) + lands, size, int(reverse)
            at, to = at + size + skipped, to + size + inserted
