"""How alike two files are, seen four ways.

| View | Compares | Mostly tells |
|---|---|---|
| common | which of the regions that most files share are covered | the mark or factor |
| rare | which of the other regions are covered | the cell type |
| domains | peak density in runs of 64 regions, about 1 Mb | the tissue: which loci are active at all |
| arms | peak density in runs of 256 regions | the cell line: copy number shows in any assay |
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, count, unpack
from peakmatch.progress import in_parallel, silently
from peakmatch.regions.jit import kernel

VIEWS = ("common", "rare", "domains", "arms")
WORDS_PER_BIN = (1, 4)


class ProfileKernel:
    """Similarities of any profile to a fixed list of anchor profiles."""

    def __init__(self, anchors: Profile, common: Profile, word_chromosome: NDArray[np.int64]) -> None:
        self._anchors, self._common = anchors, common
        self._common_regions = max(1, int(count(common)))
        self._totals, self._in_common = self._overlaps(np.full_like(common, np.iinfo(np.uint64).max))
        counts = np.bitwise_count(anchors)
        self._densities = [_Density(counts, word_chromosome, words) for words in WORDS_PER_BIN]

    def similarities(self, profiles: Profile) -> NDArray[np.float32]:
        """Shape (views, profiles, anchors); each view is a correlation or a cosine."""
        rows = in_parallel(self._fine, list(profiles), silently, "Comparing files")
        fine = np.array(list(rows), dtype=np.float32).swapaxes(0, 1)
        counts = np.bitwise_count(profiles)
        return np.concatenate([fine, [density.similarities(counts) for density in self._densities]])

    def removal_effects(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each covered region, what a weighted sum of the similarities loses if it alone is removed.

        `weights` is (views, anchors), and the result (views, covered regions).
        """
        regions, counts = np.flatnonzero(unpack(profile)), np.bitwise_count(profile)
        pairs = zip(self._densities, weights[2:], strict=True)
        coarse = [density.removal_effects(counts, view)[regions // 64] for density, view in pairs]
        fine = self._common_effects(profile, weights[0]), self._rare_effects(profile, weights[1])
        return np.array([*(effects[regions] for effects in fine), *coarse])

    def _common_effects(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        def spread(covered: Any) -> Any:
            return np.sqrt((covered - covered**2 / self._common_regions).clip(1))

        part, scaled = profile & self._common, weights / spread(self._in_common)
        votes = self._votes(part, scaled) - unpack(part) * (scaled @ self._in_common) / self._common_regions
        total, mine = votes.sum(), count(part)
        return unpack(part) * (total / spread(mine) - (total - votes) / spread(mine - 1))

    def _rare_effects(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        part = profile & ~self._common
        votes = self._votes(part, weights / np.sqrt((self._totals - self._in_common).clip(1)))
        total, (mine, fewer) = votes.sum(), np.sqrt((count(part) - np.arange(2)).clip(1))
        return unpack(part) * (total / mine - (total - votes) / fewer)

    def _votes(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each region of the profile, the summed weights of the anchors that cover it."""
        votes = np.zeros(64 * len(profile))
        _add_votes(self._anchors, profile, weights, votes)
        return votes

    def _overlaps(self, profile: Profile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        shared, in_common = np.empty(len(self._anchors)), np.empty(len(self._anchors))
        _count_shared(self._anchors, profile, profile & self._common, shared, in_common)
        return shared, in_common

    def _fine(self, profile: Profile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        shared, in_common = self._overlaps(profile)
        mine, theirs, regions = count(profile & self._common), self._in_common, self._common_regions
        spread = (mine - mine**2 / regions) * (theirs - theirs**2 / regions)
        correlation = (in_common - mine * theirs / regions) / np.sqrt(spread.clip(1))
        lengths = (count(profile) - mine) * (self._totals - theirs)
        return correlation, (shared - in_common) / np.sqrt(lengths.clip(1))


class _Density:
    """Square roots of the share of a file's regions in each bin, less the anchors' mean."""

    def __init__(self, counts: NDArray[np.uint8], word_chromosome: NDArray[np.int64], words: int) -> None:
        self._words = words
        self._chromosome = np.unique(word_chromosome[::words], return_inverse=True)[1]
        self._first_bins = np.flatnonzero(np.diff(self._chromosome, prepend=-1))
        shares = self._shares(counts)
        self._usual = np.add.reduceat(shares.mean(axis=0), self._first_bins)
        self._centre = np.sqrt(shares).mean(axis=0)
        self._anchors = self._features(shares)

    def similarities(self, counts: NDArray[np.uint8]) -> NDArray[np.float32]:
        return self._features(self._shares(counts)) @ self._anchors.T

    def removal_effects(self, counts: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each word of one profile, what the weighted similarities lose with one of its regions."""
        shares, regions = self._shares(counts[None]).astype(np.float64), int(counts.sum())
        present, target = self._present(shares), weights @ self._anchors
        step = 1 / max(1, regions - 1)
        grown = shares * regions * step  # what every bin becomes but the one that loses the region
        now, others, own = (
            self._deviations(one, present)[0] for one in (shares, grown, (grown - step).clip(0))
        )
        length = np.sqrt((others @ others + own**2 - others**2).clip(1e-18))
        after = (others @ target + (own - others) * target) / length
        before = now @ target / np.linalg.norm(now).clip(1e-9)
        return np.repeat(before - after, self._words)

    def _shares(self, counts: NDArray[np.uint8]) -> NDArray[np.float32]:
        bins = np.zeros((len(counts), len(self._chromosome)), dtype=np.float32)
        for word in range(self._words):
            part = counts[:, word :: self._words]
            bins[:, : part.shape[1]] += part
        return bins / bins.sum(axis=1, keepdims=True).clip(1)

    def _features(self, shares: NDArray[np.float32]) -> NDArray[np.float32]:
        features = self._deviations(shares, self._present(shares))
        return features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)

    def _present(self, shares: NDArray[np.floating]) -> NDArray[np.bool_]:
        """A chromosome left out of a file is no evidence; it must not look like a deletion."""
        return np.add.reduceat(shares, self._first_bins, axis=1) > self._usual / 10

    def _deviations(self, shares: NDArray[np.floating], present: NDArray[np.bool_]) -> NDArray[Any]:
        deviations = np.sqrt(shares * (present @ self._usual)[:, None]) - self._centre
        deviations *= present[:, self._chromosome]
        return deviations


def _ctpop(context: Any, word: Any) -> tuple[Any, Callable[..., Any]]:
    return numba.int64(numba.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


_popcount: Any = intrinsic(_ctpop)


@kernel
def _count_shared(
    anchors: Profile,
    first: Profile,
    second: Profile,
    in_first: NDArray[np.float64],
    in_second: NDArray[np.float64],
) -> None:
    for anchor in range(len(anchors)):
        one = two = 0
        for word in range(len(first)):
            one += _popcount(anchors[anchor, word] & first[word])
            two += _popcount(anchors[anchor, word] & second[word])
        in_first[anchor], in_second[anchor] = one, two


@kernel
def _add_votes(
    anchors: Profile, profile: Profile, weights: NDArray[np.float64], votes: NDArray[np.float64]
) -> None:
    for anchor in range(len(anchors)):
        for word in range(len(profile)):
            bits = anchors[anchor, word] & profile[word]
            while bits:
                below = bits - np.uint64(1)
                votes[64 * word + _popcount(below & ~bits)] += weights[anchor]
                bits &= below
