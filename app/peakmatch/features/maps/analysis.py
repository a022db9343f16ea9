"""A two-dimensional map of the atlas (exact t-SNE), and the place of a file on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]

PERPLEXITY = 30.0
PLACING_PERPLEXITY = 4.0
MAX_LANDMARKS = 1000  # Exact t-SNE is quadratic, so a larger atlas is placed around a sample of itself.
STEPS, EXAGGERATED_STEPS = 250, 60


@dataclass(frozen=True, eq=False)
class Layout:
    points: Points
    """Unit-length rows, whose dot product is their similarity."""
    positions: Points
    """Each row's x and y. Only nearness has a meaning: axes and long distances have none."""

    @classmethod
    def of(cls, points: Points) -> Self:
        if len(points) <= MAX_LANDMARKS:
            return cls(points, _tsne(points))
        rows = np.random.default_rng(0).choice(len(points), MAX_LANDMARKS, replace=False)
        landmarks = cls.of(points[rows])
        positions = landmarks.place(points)
        positions[rows] = landmarks.positions
        return cls(points, positions)

    def place(self, queries: Points) -> Points:
        """Each row's position among its nearest points, which stay where they are.

        A plain mean could land in the gap between two clusters. This starts at the nearest point, and
        follows t-SNE's attraction, which fades with distance.
        """
        distances = 1 - queries @ self.points.T
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :15]
        pull = _affinities(np.take_along_axis(distances, nearest, axis=1), PLACING_PERPLEXITY)
        anchors = self.positions[nearest]
        places = anchors[:, 0]
        for _ in range(10):
            weights = pull / (1 + np.square(anchors - places[:, None]).sum(axis=2))
            places = np.einsum("qk,qkd->qd", weights / weights.sum(axis=1, keepdims=True), anchors)
        return places


def _affinities(distances: Points, perplexity: float) -> Points:
    """Each row as probabilities that spread over about `perplexity` columns, found by bisection."""
    distances = distances - distances.min(axis=1, keepdims=True)
    log_precision = np.zeros((len(distances), 1), dtype=np.float32)
    for halving in range(14):
        energy = np.minimum(distances * np.exp(log_precision), 40)  # Denormal weights are slow.
        weights = np.exp(-energy)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * energy).sum(axis=1, keepdims=True) / total
        log_precision += np.sign(entropy - np.log(perplexity)) * 8 / 2**halving
    return weights / total


def _tsne(points: Points) -> Points:
    count = len(points)
    positions = _principal_plane(points)
    if count < 4:
        return positions
    distances = 1 - points @ points.T
    np.fill_diagonal(distances, np.inf)
    wanted = _affinities(distances, min(PERPLEXITY, (count - 1) / 3))
    wanted = (wanted + wanted.T) / (2 * count)
    positions *= 0.01
    velocity = np.zeros_like(positions)
    for step in range(STEPS):
        exaggeration = 6 if step < EXAGGERATED_STEPS else 1
        velocity = 0.8 * velocity - count / exaggeration * _gradient(positions, wanted, exaggeration)
        positions += velocity
    return positions


def _principal_plane(points: Points) -> Points:
    """A start without random numbers, which also keeps the coarse arrangement of the clusters."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]
    # The sign of an eigenvector differs between builds of LAPACK.
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))


def _gradient(positions: Points, wanted: Points, exaggeration: int) -> Points:
    """No matrix products: BLAS's threads cost far more than they save here, on a busy server."""
    axes = positions.T.copy()
    offsets = axes[:, :, None] - axes[:, None, :]
    nearness = np.einsum("dij,dij->ij", offsets, offsets)
    nearness += 1
    np.reciprocal(nearness, out=nearness)
    force = nearness * (-1 / (exaggeration * (nearness.sum() - len(positions))))
    force += wanted
    force *= nearness
    return exaggeration * np.stack([np.einsum("ij,ij->i", force, axis) for axis in offsets], axis=1)
