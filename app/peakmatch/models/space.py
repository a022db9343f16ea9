"""A space to search in: vectors are mapped so that their dot product is the similarity asked for."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Space:
    centre: NDArray[np.float32]
    matrix: NDArray[np.float32]

    @classmethod
    def pearson(cls, dimensions: int) -> Self:
        """The space in which the dot product is the Pearson correlation of the original vectors."""
        centring = np.eye(dimensions) - 1 / dimensions
        return cls(np.zeros(dimensions, dtype=np.float32), centring.astype(np.float32))

    @property
    def dimensions(self) -> int:
        return self.matrix.shape[1]

    def project(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Unit-length points for one vector or a matrix of them."""
        points = (vectors - self.centre) @ self.matrix
        length = np.linalg.norm(points, axis=-1, keepdims=True)
        return (points / np.maximum(length, 1e-30)).astype(np.float32)


def best_rows(scores: NDArray[np.floating], k: int) -> NDArray[np.int64]:
    """Where the `k` highest scores are along the last axis, best first."""
    if scores.shape[-1] <= k:
        return np.argsort(-scores, kind="stable")
    top = np.sort(np.argpartition(-scores, k)[..., :k])
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, -1), kind="stable"), -1)
