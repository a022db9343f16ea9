"""Comparing files region by region."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, count, pack, unpack
from peakmatch.regions.jit import kernel, popcount

_COMMON_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The correlation over the regions that most landmarks share, and the cosine over the others."""

    words: Profile
    """Shape (words, landmarks), so that a small file reads few rows."""
    common: Profile
    in_common: NDArray[np.int64]
    in_rare: NDArray[np.int64]

    @classmethod
    def of(cls, landmarks: Profile) -> Self:
        files = np.zeros(64 * landmarks.shape[1], dtype=np.int32)
        for profile in landmarks:
            files += unpack(profile)
        common = pack(files >= max(1, np.quantile(files, 1 - _COMMON_SHARE)))
        return cls(landmarks.T.copy(), common, count(landmarks & common), count(landmarks & ~common))

    def similarities(self, profile: Profile) -> list[NDArray[np.float64]]:
        common, rare = profile & self.common, profile & ~self.common
        shared = np.zeros((2, len(self.in_common)), dtype=np.int64)
        _count_shared(self.words, common, rare, shared[0], shared[1])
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

    @cached_property
    def _regions(self) -> int:
        return max(1, int(count(self.common)))

    def _spread(self, covered: Any) -> Any:
        return np.sqrt((covered - covered**2 / self._regions).clip(1))

    def _votes(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each region of the profile, the summed weights of the landmarks that cover it."""
        votes = np.zeros(64 * len(profile))
        _add_votes(self.words, profile, weights, votes)
        return votes


def _loss(profile: Profile, votes: NDArray[np.float64], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """`lengths` are the file's, with and without one region."""
    return unpack(profile) * (votes.sum() / lengths[0] - (votes.sum() - votes) / lengths[1])


@kernel
def _count_shared(
    words: Profile, first: Profile, second: Profile, in_first: NDArray[np.int64], in_second: NDArray[np.int64]
) -> None:
    for word in range(len(first)):
        row, one, two = words[word], first[word], second[word]
        if one:
            for landmark in range(len(row)):
                in_first[landmark] += popcount(row[landmark] & one)
        if two:
            for landmark in range(len(row)):
                in_second[landmark] += popcount(row[landmark] & two)


@kernel
def _add_votes(
    words: Profile, profile: Profile, weights: NDArray[np.float64], votes: NDArray[np.float64]
) -> None:
    for word in range(len(profile)):
        for landmark in range(len(weights)):
            bits = words[word, landmark] & profile[word]
            while bits:
                below = bits - np.uint64(1)
                votes[64 * word + popcount(below & ~bits)] += weights[landmark]
                bits &= below
