"""Finding a file's nearest among any number of sketches, with no table of all pairs."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.checks.sketches import correlations_with
from peakmatch.models.universe import Profile, count, unpack

DUPLICATE = 0.95
_EXACT, _SHORTLIST = 256, 48
_DIMENSIONS, _BLOCK = 96, 256


class Likeness:
    """Correlations of sketches. Among many, a random projection first picks the likeliest."""

    def __init__(self, sketches: Profile, species: NDArray[np.int64] | None = None) -> None:
        """Each species has its own regions, so files of two species have nothing in common."""
        self._sketches, self._sizes = sketches, count(sketches)
        self._species = np.zeros(len(sketches), dtype=np.int64) if species is None else species

    def between(self, row: int, others: NDArray[np.int64]) -> NDArray[np.float64]:
        return self._with(self._sketches[row], others) * (self._species[others] == self._species[row])

    def table(self) -> NDArray[np.float64]:
        """Of all pairs, for a few files."""
        rows = np.arange(len(self._sketches))
        return np.array([self.between(row, rows) for row in rows.tolist()])

    def nearest(self, row: int, among: NDArray[np.bool_]) -> tuple[int, float] | None:
        """The first of the best, and its correlation."""
        if not len(others := np.flatnonzero(among)):
            return None
        if len(others) > _EXACT:
            others = self._shortlist(self._points[row], others)
        correlations = self.between(row, others)
        return int(others[correlations.argmax()]), float(correlations.max())

    def at_least(self, correlation: float, sketch: Profile) -> NDArray[np.int64]:
        """The rows that are all but the same as a sketch; that takes about as many regions."""
        size = max(1, int(count(sketch)))
        rows = np.flatnonzero(np.minimum(self._sizes, size) >= correlation**2 * np.maximum(self._sizes, size))
        if len(rows) > 4 * _EXACT:
            rows = rows[(self._points @ self._projected(sketch[None])[0])[rows] >= correlation - 0.15]
        return rows[self._with(sketch, rows) >= correlation]

    def _with(self, sketch: Profile, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return correlations_with(sketch, self._sketches[rows], self._sizes[rows])

    def _shortlist(self, point: NDArray[np.float32], rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.sort(rows[np.argpartition(-(self._points @ point)[rows], _SHORTLIST)[:_SHORTLIST]])

    @cached_property
    def _points(self) -> NDArray[np.float32]:
        blocks = range(0, len(self._sketches), _BLOCK)
        return np.concatenate([self._projected(self._sketches[first : first + _BLOCK]) for first in blocks])

    @cached_property
    def _directions(self) -> NDArray[np.float32]:
        """They sum to zero, which centres the sketches."""
        shape = 64 * self._sketches.shape[1], _DIMENSIONS
        directions = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
        return directions - directions.mean(axis=0)

    def _projected(self, sketches: Profile) -> NDArray[np.float32]:
        points = unpack(sketches).astype(np.float32) @ self._directions
        return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
