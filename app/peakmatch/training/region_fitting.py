"""Region vectors in closed form, from the dot products of a few thousand profiles.

A profile's features are its shares of single regions and of runs of neighbouring ones, less the usual share.
They are linear in the shares, so any linear function of them is a mean of region vectors.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from peakmatch.models.universe import Profile, count, unpack
from peakmatch.progress import Progress

Mix = Mapping[int, float]
"""The weight of runs of so many regions. The long runs carry domains and copy number."""

RUNS = (1, 8, 64, 256)
_WORDS_PER_BLOCK = 128
_PENALTY = 0.3


class ProfileFeatures:
    """Of `profiles`, the first `files` are whole files, and the others altered copies."""

    def __init__(self, profiles: Profile, files: int, regions: int, progress: Progress) -> None:
        self._profiles, self._files, self._regions = profiles, files, regions
        self._sizes = count(profiles).clip(1).astype(np.float32)[:, None]
        self._usual = np.concatenate([shares.mean(axis=0) for _, shares in self._blocks(files)])
        floor = 1 / float(np.median(self._sizes[:files])) / 50
        # Dividing by the Poisson spread keeps promoters, which every file covers, from drowning the rest.
        self._weights = {run: (_summed(self._usual, run) + run * floor) ** -0.5 for run in RUNS}
        self._grams = {run: np.zeros((len(profiles), len(profiles)), np.float32) for run in RUNS}
        for first in progress(range(0, profiles.shape[1], _WORDS_PER_BLOCK), "Comparing files"):
            self._add_block(first)
        self._scales = {
            run: float(np.median(gram.diagonal()[:files])) or 1.0 for run, gram in self._grams.items()
        }

    def svd(self, dimensions: int, mix: Mix) -> NDArray[np.float32]:
        """Vectors whose mean over a file gives its leading singular coordinates."""
        rows = np.arange(self._files)
        values, directions = np.linalg.eigh(self._cosines(rows, mix))
        kept = np.flatnonzero(values > 1e-4)[::-1][:dimensions]
        loadings = np.zeros((len(rows), dimensions))
        loadings[:, : len(kept)] = directions[:, kept] / np.sqrt(values[kept])
        return self._vectors(rows, loadings, mix)

    def ridge(self, rows: NDArray[np.int64], goals: NDArray[np.floating], mix: Mix) -> NDArray[np.float32]:
        """Vectors whose mean over each of the profiles `rows` is near its goal times its `lengths`."""
        cosines = self._cosines(rows, mix)
        cosines[np.diag_indices(len(rows))] += _PENALTY
        return self._vectors(rows, solve(cosines, goals, assume_a="pos", overwrite_a=True), mix)

    def lengths(self, mix: Mix) -> NDArray[np.float64]:
        """How far each profile's features are from the usual ones."""
        squares = [weight / self._scales[run] * self._grams[run].diagonal() for run, weight in mix.items()]
        return np.sqrt(np.sum(squares, axis=0, dtype=np.float64)).clip(1e-6)

    def pooled(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each profile's mean of the vectors."""
        parts = ((shares, vectors[regions]) for regions, shares in self._blocks(len(self._profiles)))
        return np.sum([shares[:, : len(part)] @ part for shares, part in parts], axis=0)

    def _shares(self, first: int, rows: int) -> tuple[slice, NDArray[np.float32]]:
        last = first + _WORDS_PER_BLOCK
        shares = np.divide(unpack(self._profiles[:rows, first:last]), self._sizes[:rows])
        return slice(64 * first, 64 * last), shares

    def _blocks(self, rows: int) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        return (self._shares(first, rows) for first in range(0, self._profiles.shape[1], _WORDS_PER_BLOCK))

    def _add_block(self, first: int) -> None:
        regions, deviations = self._shares(first, len(self._profiles))
        deviations -= self._usual[regions]
        for run, gram in self._grams.items():
            weights = self._weights[run][regions.start // run : regions.stop // run]
            features = _summed(deviations, run, axis=1) * weights
            gram += features @ features.T

    def _cosines(self, rows: NDArray[np.int64], mix: Mix) -> NDArray[np.float64]:
        total, lengths = np.zeros((len(rows), len(rows))), self.lengths(mix)[rows]
        for run, weight in mix.items():
            total += weight / self._scales[run] * self._grams[run][np.ix_(rows, rows)]
        return total / lengths / lengths[:, None]

    def _vectors(
        self, rows: NDArray[np.int64], loadings: NDArray[np.floating], mix: Mix
    ) -> NDArray[np.float32]:
        """The region vectors that amount to these weights on the cosines with the profiles `rows`."""
        dual = np.zeros((rows.max() + 1, loadings.shape[1]), np.float32)
        dual[rows] = loadings / self.lengths(mix)[rows, None]
        votes = np.concatenate([shares.T @ dual for _, shares in self._blocks(len(dual))])
        votes -= np.outer(self._usual, dual.sum(axis=0))
        vectors = np.zeros_like(votes)
        for run, weight in mix.items():
            gain = weight / self._scales[run] * self._weights[run] ** 2
            vectors += np.repeat(gain[:, None] * _summed(votes, run), run, axis=0)[: len(vectors)]
        return (vectors - self._usual @ vectors)[: self._regions]


def _summed(values: NDArray[np.float32], run: int, axis: int = 0) -> NDArray[np.float32]:
    return np.add.reduceat(values, np.arange(0, values.shape[axis], run), axis=axis) if run > 1 else values
