"""A model's numbered regions, in every assembly that it serves, and profiles over them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.jit import kernel, popcount
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.region_set import RegionSet

Profile = NDArray[np.uint64]
"""One bit per region, set where a file covers it. Region r is bit r % 64 of word r // 64."""


@dataclass(frozen=True, eq=False)
class Universe:
    """Region r is the same locus in each assembly, so files of any of them land in one space.

    A region with no known place in an assembly is the empty interval [0, 0) there, which nothing covers.
    """

    steps: dict[str, NDArray[np.int64]]
    """Differences of successive starts on each assembly's axis; they compress far better than starts."""
    widths: dict[str, NDArray[np.int64]]

    @classmethod
    def of(cls, intervals: dict[str, tuple[NDArray[np.int64], NDArray[np.int64]]]) -> Self:
        return cls(
            {genome: np.diff(start, prepend=0) for genome, (start, _) in intervals.items()},
            {genome: end - start for genome, (start, end) in intervals.items()},
        )

    def __len__(self) -> int:
        return len(next(iter(self.widths.values())))

    def intervals(self, genome: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each region's start and end on the assembly's axis, by region number."""
        start = np.cumsum(self.steps[genome])
        return start, start + self.widths[genome]

    def take(self, regions: NDArray[np.int64] | NDArray[np.bool_]) -> Self:
        intervals = {genome: self.intervals(genome) for genome in self.steps}
        return self.of({genome: (start[regions], end[regions]) for genome, (start, end) in intervals.items()})

    def equals(self, other: Universe) -> bool:
        return self.steps.keys() == other.steps.keys() and all(
            np.array_equal(steps, other.steps[genome])
            and np.array_equal(self.widths[genome], other.widths[genome])
            for genome, steps in self.steps.items()
        )

    def index(self, genome: str) -> RegionIndex:
        if genome not in self._indexes:
            self._indexes[genome] = RegionIndex(*self.intervals(genome))
        return self._indexes[genome]

    @cached_property
    def _indexes(self) -> dict[str, RegionIndex]:
        return {}

    def covered(self, peaks: RegionSet) -> NDArray[np.bool_]:
        return self.index(peaks.assembly.name).covered(peaks)

    def profile(self, peaks: RegionSet) -> Profile:
        return pack(self.covered(peaks))


def pack(covered: NDArray[np.bool_]) -> Profile:
    packed = np.packbits(covered, bitorder="little")
    return np.concatenate([packed, np.zeros(-len(packed) % 8, dtype=np.uint8)]).view(np.uint64)


def unpack(profiles: Profile, regions: int | None = None) -> NDArray[np.bool_]:
    """The inverse of `pack`, for one profile or a matrix of them."""
    data = np.ascontiguousarray(profiles).view(np.uint8)
    return np.unpackbits(data, axis=-1, count=regions, bitorder="little").view(np.bool_)


def count(profiles: Profile) -> NDArray[np.int64]:
    """How many regions each profile covers."""
    counts = np.empty(profiles.shape[:-1], dtype=np.int64)
    _count_words(np.ascontiguousarray(profiles).reshape(counts.size, profiles.shape[-1]), counts.ravel())
    return counts[()]


def members(profile: Profile) -> NDArray[np.int64]:
    """The numbers of the regions that one profile covers, in order."""
    numbers = np.empty(count(profile), dtype=np.int64)
    _list_bits(profile, numbers)
    return numbers


@kernel
def _count_words(profiles: Profile, counts: NDArray[np.int64]) -> None:
    for row in range(len(counts)):
        total = 0
        for word in range(profiles.shape[1]):
            total += popcount(profiles[row, word])
        counts[row] = total


@kernel
def _list_bits(words: Profile, numbers: NDArray[np.int64]) -> None:
    found = 0
    for at, bits in enumerate(words):
        while bits:
            below = bits - np.uint64(1)
            numbers[np.uint64(found)] = 64 * at + popcount(below & ~bits)
            found += 1
            bits &= below
