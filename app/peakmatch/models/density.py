"""Comparing files by how their regions are spread along the genome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile
from peakmatch.models.weights import RegionWeights

_RUN = 16  # Regions are counted two bytes at a time.


def run_counts(profiles: Profile) -> NDArray[np.uint8]:
    """How many regions a profile covers in each run of 16."""
    return np.bitwise_count(np.ascontiguousarray(profiles).view(np.uint16))


@dataclass(frozen=True, eq=False)
class Density:
    """The cosine of square roots of the share of a file's regions in each bin, less the landmarks' mean."""

    runs: int
    """In a bin."""
    chromosome: NDArray[np.int64]
    """Of each bin, numbered from 0 without gaps."""
    usual: NDArray[np.float32]
    """Each chromosome's mean share."""
    centre: NDArray[np.float32]
    landmarks: RegionWeights
    """Shape (bins, landmarks), so that a small file reads few rows."""
    offsets: NDArray[np.float32]
    """Per chromosome, the product of `centre` with the landmarks."""

    @classmethod
    def of(cls, counts: NDArray[np.uint8], word_chromosome: NDArray[np.int64], regions: int) -> Self:
        """From the landmarks' `run_counts`, in bins of this many regions."""
        runs = regions // _RUN
        chromosome = np.unique(np.repeat(word_chromosome, 64 // _RUN)[::runs], return_inverse=True)[1]
        shares, on = _shares(counts, runs), np.eye(chromosome.max() + 1, dtype=np.float32)[chromosome]
        blank = RegionWeights(np.empty((0, 0), np.int8), np.empty(0, np.float32))
        centre: NDArray[Any] = np.sqrt(shares).mean(axis=0)
        view = cls(runs, chromosome, shares.mean(axis=0) @ on, centre, blank, on[:0])
        features = view._deviations(shares, view._present(shares)).astype(np.float32)
        features /= np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)
        landmarks = RegionWeights.quantise(features.T.copy(), steps_per_deviation=32)
        return replace(view, landmarks=landmarks, offsets=(on.T * view.centre) @ landmarks.matrix())

    def similarities(self, counts: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Of one file."""
        shares = _shares(counts, self.runs)
        present = self._present(shares)
        deviations = self._deviations(shares, present)
        bins = np.flatnonzero(present[self.chromosome] & (shares > 0))
        products = self.landmarks.combine(bins, deviations[bins] + self.centre[bins]) - present @ self.offsets
        return products / np.linalg.norm(deviations).clip(1e-9)

    def removal_effects(self, counts: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each region, what the weighted similarities lose if a file that covers it no longer does."""
        shares, regions = _shares(counts, self.runs).astype(np.float64), int(counts.sum())
        present, target = self._present(shares), self.landmarks.codes @ (weights * self.landmarks.step)
        step = 1 / max(1, regions - 1)
        grown = shares * regions * step  # what every bin becomes but the one that loses the region
        now, others, own = (
            self._deviations(part, present) for part in (shares, grown, (grown - step).clip(0))
        )
        length = np.sqrt((others @ others + own**2 - others**2).clip(1e-18))
        after = (others @ target + (own - others) * target) / length
        before = now @ target / np.linalg.norm(now).clip(1e-9)
        return np.repeat(before - after, self.runs * _RUN)[: len(counts) * _RUN]

    @cached_property
    def _first_bins(self) -> NDArray[np.int64]:
        return np.flatnonzero(np.diff(self.chromosome, prepend=-1))

    def _present(self, shares: NDArray[np.floating]) -> NDArray[np.bool_]:
        """A chromosome left out of a file is no evidence; it must not look like a deletion."""
        return np.add.reduceat(shares, self._first_bins, axis=-1) > self.usual / 10

    def _deviations(self, shares: NDArray[np.floating], present: NDArray[np.bool_]) -> NDArray[Any]:
        deviations = np.sqrt(shares * (present @ self.usual)[..., None]) - self.centre
        deviations *= present[..., self.chromosome]
        return deviations


def _shares(counts: NDArray[np.uint8], runs: int) -> NDArray[np.float32]:
    bins = counts.astype(np.float32)
    if runs > 1:
        bins = np.add.reduceat(bins, np.arange(0, counts.shape[-1], runs), axis=-1)
    return bins / bins.sum(axis=-1, keepdims=True).clip(1)
