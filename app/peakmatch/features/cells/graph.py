"""The cells' nearest neighbours, and the Leiden clusters and UMAP that rest on them."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import faiss
import igraph
import numpy as np
from numpy.typing import NDArray

NEIGHBORS = 15
MAX_DIMENSIONS = 50


@dataclass(frozen=True, eq=False)
class Graph:
    points: NDArray[np.float32]
    neighbors: NDArray[np.int64]
    """Each cell's nearest cells, itself among them."""
    distances: NDArray[np.float32]

    @classmethod
    def of(cls, vectors: NDArray[np.float32]) -> Self:
        """By the cosine of centred vectors; long ones are first cut to their principal components."""
        points = vectors - vectors.mean(axis=0)
        if points.shape[1] > MAX_DIMENSIONS:
            points = _principal_components(points, MAX_DIMENSIONS)
        points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-30)
        cosines, neighbors = faiss.knn(
            points, points, min(NEIGHBORS, len(points) - 1), faiss.METRIC_INNER_PRODUCT
        )
        return cls(points, neighbors, (1 - cosines).clip(0))

    def clusters(self, resolution: float, seed: int) -> NDArray[np.int64]:
        """Each cell's cluster, numbered from the largest."""
        graph = igraph.Graph(len(self.points), self._edges)
        graph.simplify(multiple=False)
        with _seeded(seed):
            found = np.array(graph.community_leiden("modularity", resolution=resolution).membership)
        return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]

    def umap(self, seed: int) -> NDArray[np.float32]:
        """Started from the first two principal components, so that far groups keep their bearings."""
        edges = self._edges
        is_other = edges[:, 0] != edges[:, 1]
        graph = igraph.Graph(len(self.points), edges[is_other], directed=True)
        start = np.random.default_rng(seed).normal(0, 0.01, (len(self.points), 2))
        components = _principal_components(self.points, 2)
        start[:, : components.shape[1]] += 10 * components / max(np.abs(components).max(), 1e-30)
        with _seeded(seed):
            layout = graph.layout_umap(
                dist=self.distances.ravel()[is_other].tolist(),
                seed=start.tolist(),
                min_dist=0.3,
                epochs=int(np.clip(1_000_000 / len(start), 200, 500)),
            )
        return np.array(layout.coords, dtype=np.float32)

    @property
    def _edges(self) -> NDArray[np.int64]:
        cells = np.repeat(np.arange(len(self.points)), self.neighbors.shape[1])
        return np.column_stack([cells, self.neighbors.ravel()])


def _principal_components(points: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -count:]


class _Random(random.Random):
    def getrandbits(self, bits: int, /) -> int:
        """igraph holds the GIL while it works. Each call into Python lets a server's other threads run."""
        return super().getrandbits(bits)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    igraph.set_random_number_generator(_Random(seed))
    try:
        yield
    finally:
        igraph.set_random_number_generator(random)
