"""Lists whose regions come in runs, as linked variants do, and so hold less evidence than their number.

A cluster is one word of a profile: 64 successive regions of the model, about a megabase.
"""

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.enrichment.statistics import Matching
from peakmatch.models.universe import Profile, pack
from peakmatch.regions.jit import kernel, popcount

_WORD = 64


class Clusters:
    def __init__(self, matching: Matching) -> None:
        self._mask, (self._listed, self._controls) = pack(matching.listed), matching.sizes
        sizes = np.bitwise_count(self._mask).astype(np.int64)
        self._words, self._pairs = np.flatnonzero(sizes > 1), int(sizes @ (sizes - 1))
        weights = np.add.reduceat(matching.weights, np.arange(0, len(matching.weights), _WORD))
        by_chance = self._listed * (self._listed - 1) * (weights @ weights) / weights.sum() ** 2
        is_clustered = self._pairs > by_chance + 3 * (2 * by_chance) ** 0.5
        self._excess = 1 - by_chance / self._pairs if is_clustered else 0.0

    def design_effects(
        self, profiles: Profile, rows: NDArray[np.int64], overlaps: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """By how much each overlap's variance exceeds that of independent regions (Rao and Scott).

        It is 1 unless more pairs of the list share a cluster than draws from the background would give.
        """
        if not self._excess:
            return np.ones(len(rows))
        overlap, rate = overlaps[:, 0], overlaps[:, 1] / self._controls
        both, first = _covered_pairs(profiles, rows, self._mask, self._words).T
        covariance = both - 2 * rate * first + rate**2 * self._pairs
        variance = overlap * (1 - rate) ** 2 + (self._listed - overlap) * rate**2
        return 1 + self._excess * covariance.clip(0) / variance.clip(1e-9)


@kernel
def _covered_pairs(
    profiles: Profile, rows: NDArray[np.int64], mask: Profile, words: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Of the mask's ordered pairs within a word: of how many each row covers both, and the first."""
    pairs = np.zeros((len(rows), 2), dtype=np.int64)
    for at in range(len(rows)):
        for word in words:
            covered = popcount(profiles[rows[at], word] & mask[word])
            pairs[at, 0] += covered * (covered - 1)
            pairs[at, 1] += covered * (popcount(mask[word]) - 1)
    return pairs
