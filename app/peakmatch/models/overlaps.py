"""Comparing files region by region."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, count, members, pack, unpack
from peakmatch.regions.jit import add_bits, kernel, popcount, prefetch

_COMMON_SHARE = 0.2
_BATCH = 255  # So many rows can be counted in bytes.
_AHEAD = 16


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The correlation over the regions that most landmarks share, and the cosine over the others."""

    landmarks: Profile
    covering: NDArray[np.uint64]
    """For each region, a bit for each landmark, so that a file reads only the rows of its own regions."""
    common: Profile
    in_common: NDArray[np.int64]
    in_rare: NDArray[np.int64]

    @classmethod
    def of(cls, landmarks: Profile) -> Self:
        files = np.zeros(64 * landmarks.shape[1], dtype=np.int32)
        octets = np.zeros((8 * -(-len(landmarks) // 64), len(files)), dtype=np.uint8)
        for number, profile in enumerate(landmarks):
            covered = unpack(profile).view(np.uint8)
            files += covered
            octets[number // 8] += covered * np.uint8(1 << number % 8)
        common = pack(files >= max(1, np.quantile(files, 1 - _COMMON_SHARE)))
        covering = octets.T.copy().view(np.uint64)
        return cls(landmarks, covering, common, count(landmarks & common), count(landmarks & ~common))

    def similarities(self, profile: Profile) -> list[NDArray[np.float64]]:
        common, rare = profile & self.common, profile & ~self.common
        shared = self._shared(common), self._shared(rare)
        mine, theirs = count(common), self.in_common
        correlation = (shared[0] - mine * theirs / self._regions) / (
            self._spread(mine) * self._spread(theirs)
        )
        return [correlation, shared[1] / np.sqrt(count(rare).clip(1) * self.in_rare.clip(1))]

    def removal_effects(self, profile: Profile, weights: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """For each of the two views and each region, what the weighted similarities lose without it."""
        common, rare = profile & self.common, profile & ~self.common
        scaled = weights[0] / self._spread(self.in_common)
        votes = self._votes(common, scaled) - unpack(common) * (scaled @ self.in_common) / self._regions
        rare_votes = self._votes(rare, weights[1] / np.sqrt(self.in_rare.clip(1)))
        return [
            _loss(common, votes, self._spread(count(common) - np.arange(2))),
            _loss(rare, rare_votes, np.sqrt((count(rare) - np.arange(2)).clip(1))),
        ]

    def _shared(self, profile: Profile) -> NDArray[np.int64]:
        """How many regions of the profile each landmark covers."""
        shared = np.zeros(64 * self.covering.shape[1], dtype=np.int64)
        _count_bits(self.covering, members(profile), np.zeros_like(shared, np.uint8), shared)
        return shared[: len(self.in_common)]

    @cached_property
    def _regions(self) -> int:
        return max(1, int(count(self.common)))

    def _spread(self, covered: Any) -> Any:
        return np.sqrt((covered - covered**2 / self._regions).clip(1))

    def _votes(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each region of the profile, the summed weights of the landmarks that cover it."""
        votes = np.zeros(64 * len(profile))
        _add_votes(self.covering, members(profile), weights, votes)
        return votes


def _loss(profile: Profile, votes: NDArray[np.float64], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """`lengths` are the file's, with and without one region."""
    return unpack(profile) * (votes.sum() / lengths[0] - (votes.sum() - votes) / lengths[1])


@kernel
def _count_bits(
    covering: NDArray[np.uint64],
    regions: NDArray[np.int64],
    batch: NDArray[np.uint8],
    total: NDArray[np.int64],
) -> None:
    """`batch` is scratch, and starts as zeros."""
    width = covering.shape[1]
    for first in range(0, len(regions), _BATCH):
        for at in range(first, min(first + _BATCH, len(regions))):
            ahead = np.int64(covering.ctypes.data) + 8 * width * regions[min(at + _AHEAD, len(regions) - 1)]
            for word in range(0, width + 7, 8):
                prefetch(ahead + 8 * min(word, width - 1))
            region = regions[at]
            for word in range(width):
                add_bits(np.int64(batch.ctypes.data) + 64 * word, covering[region, word])
        for landmark in range(len(total)):
            total[landmark] += batch[landmark]
            batch[landmark] = 0


@kernel
def _add_votes(
    covering: NDArray[np.uint64],
    regions: NDArray[np.int64],
    weights: NDArray[np.float64],
    votes: NDArray[np.float64],
) -> None:
    for region in regions:
        for word in range(covering.shape[1]):
            bits = covering[region, word]
            while bits:
                below = bits - np.uint64(1)
                votes[region] += weights[64 * word + popcount(below & ~bits)]
                bits &= below
