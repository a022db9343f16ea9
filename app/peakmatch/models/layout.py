"""A two-dimensional map of an atlas (t-SNE), and the places of further files on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.space import best_rows

Points = NDArray[np.float32]

PERPLEXITY = 30.0
MAX_LANDMARKS = 2000  # a larger atlas is placed around a sample of itself
_NEAREST = 8
_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Layout:
    points: Points
    """Unit-length rows, whose dot product is their similarity."""
    positions: Points
    """Each row's x and y. Only nearness has a meaning: axes and long distances have none."""

    @classmethod
    def of(cls, points: Points) -> Self:
        rows = sample(len(points), MAX_LANDMARKS)
        return cls.around(points, rows, _tsne(points[rows]))

    @classmethod
    def around(cls, points: Points, rows: NDArray[np.int64], known: Points) -> Self:
        """The map on which `rows` have the `known` positions, and the other points lie among them."""
        chosen = sample(len(rows), MAX_LANDMARKS)
        landmarks = cls(points[rows[chosen]], known[chosen])
        positions = np.empty((len(points), 2), dtype=np.float32)
        positions[rows] = known
        others = np.setdiff1d(np.arange(len(points)), rows)
        for start in range(0, len(others), _AT_ONCE):
            batch = others[start : start + _AT_ONCE]
            positions[batch] = landmarks.place(points[batch])
        return cls(points, positions)

    def place(self, queries: Points) -> Points:
        """Each row's position among its nearest points, which stay where they are.

        A plain mean could land in the gap between two clusters. This starts at the nearest point, and
        follows an attraction that fades with distance on the map.
        """
        anchors = self.positions[best_rows(queries @ self.points.T, _NEAREST)]
        pull = 0.7 ** np.arange(anchors.shape[1], dtype=np.float32)
        places = anchors[:, 0]
        for _ in range(10):
            weights = pull / (1 + np.square(anchors - places[:, None]).sum(axis=2))
            places = np.einsum("qk,qkd->qd", weights / weights.sum(axis=1, keepdims=True), anchors)
        return places


def sample(count: int, most: int) -> NDArray[np.int64]:
    """Up to `most` of `count` rows, in order, and always the same ones."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def _tsne(points: Points) -> Points:
    if len(points) < 4 or not np.ptp(points, axis=0).any():
        return np.eye(len(points), 2, dtype=np.float32)
    from sklearn.manifold import TSNE

    perplexity = min(PERPLEXITY, (len(points) - 1) / 3)
    start = "pca" if points.shape[1] > 1 else "random"
    return TSNE(perplexity=perplexity, init=start, max_iter=500, random_state=0).fit_transform(points)
