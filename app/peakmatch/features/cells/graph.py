"""The cells' nearest neighbours, and the Leiden clusters and UMAP that rest on them."""

import random
import warnings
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
            points = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, -MAX_DIMENSIONS:]
        points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-30)
        cosines, neighbors = faiss.knn(
            points, points, min(NEIGHBORS, len(points) - 1), faiss.METRIC_INNER_PRODUCT
        )
        return cls(points, neighbors, (1 - cosines).clip(0))

    def clusters(self, resolution: float, seed: int) -> NDArray[np.int64]:
        """Each cell's cluster, numbered from the largest."""
        cells = np.repeat(np.arange(len(self.points)), self.neighbors.shape[1])
        graph = igraph.Graph(len(self.points), np.column_stack([cells, self.neighbors.ravel()]))
        graph.simplify(multiple=False)
        igraph.set_random_number_generator(random.Random(seed))
        try:
            found = np.array(graph.community_leiden("modularity", resolution=resolution).membership)
        finally:
            igraph.set_random_number_generator(random)
        return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]

    def umap(self, seed: int) -> NDArray[np.float32]:
        with warnings.catch_warnings():
            # UMAP warns of what is not used here: TensorFlow, and placing further cells.
            warnings.filterwarnings("ignore", r"Tensorflow not installed|precomputed_knn\[2\]")
            from umap.umap_ import UMAP  # Takes seconds to import.

            mapper = UMAP(
                self.neighbors.shape[1],
                metric="cosine",
                min_dist=0.3,
                init="pca" if self.points.shape[1] > 1 else "random",
                precomputed_knn=(self.neighbors.astype(np.int32), self.distances.copy()),
                force_approximation_algorithm=True,
                compatibility_layout=True,
                random_state=seed,
                n_jobs=1,
            )
            return mapper.fit_transform(self.points)
