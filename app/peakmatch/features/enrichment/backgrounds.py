"""A list and its background, as the model's regions, and their overlaps with profiles."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.features.enrichment.clusters import Clusters
from peakmatch.features.enrichment.statistics import Matching, quantile_strata
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.universe import Profile, Universe, count, pack, unpack
from peakmatch.regions.jit import kernel, popcount
from peakmatch.regions.region_set import RegionSet

_STRATA, _SURROUNDING_STRATA = 40, 5
_SURROUNDINGS = 100_000
_MOST_SURVEYED = 4000
_BYTE_SUM = 255
_WEIGHT_BITS = 6
_strata: WeakKeyDictionary[SpeciesBundle, NDArray[np.int64]] = WeakKeyDictionary()


def tally(species: SpeciesBundle, regions: RegionSet) -> NDArray[np.int64]:
    """How many of these each model region stands for. A wide region must not count as several findings."""
    found = species.universe.index(regions.assembly.name).central(regions)
    return np.bincount(found[found >= 0], minlength=len(species.universe))


def matched(species: SpeciesBundle, listed: NDArray[np.int64], pool: NDArray[np.int64]) -> Matching:
    """Controls from the pool that are as much covered as the list's regions, in as busy surroundings."""
    return _against(listed, pool, coverage_strata(species))


def as_given(listed: NDArray[np.int64], background: NDArray[np.int64]) -> Matching:
    """A model region that stands for many, as for an island's CpGs, is the likelier to be on any list."""
    crowding = np.maximum(listed, background).clip(1)
    return _against(listed, background, np.ceil(2 * np.log2(crowding)).astype(np.int64))


def _against(listed: NDArray[np.int64], pool: NDArray[np.int64], strata: NDArray[np.int64]) -> Matching:
    if not (controls := (pool > 0) & (listed == 0)).any():
        raise InputError(
            "no_background",
            "The background has none of the model's regions outside the list, so nothing can be compared. "
            "Give all the regions that the list was chosen from, or a shorter list.",
        )
    return Matching.of(listed > 0, controls, strata)


def coverage_strata(species: SpeciesBundle) -> NDArray[np.int64]:
    """The model's regions by how many references cover them, and then by how many cover their surroundings.

    Without the latter, marks of transcription win any list from gene-dense parts. A large atlas is sampled.
    """
    if species not in _strata:
        profiles, size = species.atlas.profiles, len(species.universe)
        surveyed = profiles[:: -(-len(profiles) // _MOST_SURVEYED)]
        coverage = np.zeros(size, dtype=np.int64)
        for first in range(0, len(surveyed), _BYTE_SUM):
            covered = unpack(surveyed[first : first + _BYTE_SUM], size).view(np.uint8)
            coverage += covered.sum(axis=0, dtype=np.uint8)
        around = quantile_strata(_sums_around(species.universe, coverage), _SURROUNDING_STRATA)
        _strata[species] = quantile_strata(coverage, _STRATA) * _SURROUNDING_STRATA + around
    return _strata[species]


def _sums_around(universe: Universe, values: NDArray[np.int64]) -> NDArray[np.int64]:
    start, _ = universe.intervals(next(iter(universe.steps)))
    order = np.argsort(start, kind="stable")
    first, last = start[order].searchsorted([start - _SURROUNDINGS, start + _SURROUNDINGS])
    running = np.r_[0, values[order].cumsum()]
    return running[last] - running[first] - values


class Overlaps:
    """Counts what each profile shares with several lists and their backgrounds."""

    def __init__(self, matchings: list[Matching]) -> None:
        self._masks = np.array([mask for matching in matchings for mask in _masks(matching)])
        self._clusters = list(map(Clusters, matchings))
        planes = count(self._masks).reshape(len(matchings), -1)[:, 1:]
        worth, totals = 2.0 ** np.arange(_WEIGHT_BITS), [matching.sizes[1] for matching in matchings]
        self._worth = worth * (totals / (planes @ worth))[:, None]

    def __call__(self, profiles: Profile, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """By row, then by list: the overlap, the background's overlap, and the design effect."""
        counts = count_shared(profiles, rows, self._masks).reshape(-1, len(self._worth), 1 + _WEIGHT_BITS)
        found = np.ones((len(rows), len(self._worth), 3))
        found[..., 0], found[..., 1] = counts[..., 0], (counts[..., 1:] * self._worth).sum(axis=-1)
        for at, clusters in enumerate(self._clusters):
            found[:, at, 2] = clusters.design_effects(profiles, rows, found[:, at])
        return found


def _masks(matching: Matching) -> list[Profile]:
    """The list, then each bit of the weights. Rounding their running sum keeps small weights unbiased."""
    top = 2**_WEIGHT_BITS - 1
    running = np.rint(np.cumsum(matching.weights * (top / matching.weights.max())))
    whole = np.diff(running, prepend=0).clip(max=top).astype(np.uint8)
    return [pack(matching.listed), *(pack(whole & (1 << bit) > 0) for bit in range(_WEIGHT_BITS))]


@kernel
def count_shared(profiles: Profile, rows: NDArray[np.int64], masks: Profile) -> NDArray[np.int64]:
    """How many regions each of these rows shares with each mask. No profile is copied."""
    counts = np.empty((len(rows), len(masks)), dtype=np.int64)
    for at in range(len(rows)):
        profile = profiles[rows[at]]
        for number in range(len(masks)):
            mask, shared = masks[number], 0
            for word in range(len(mask)):
                shared += popcount(profile[word] & mask[word])
            counts[at, number] = shared
    return counts
