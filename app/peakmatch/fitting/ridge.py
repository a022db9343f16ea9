"""Kernel ridge regression on landmarks, and its closed form for "had these files been left out"."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

JITTER = 0.02  # Also covers the rounding of the landmarks' features.
_BLOCK = 4096


class Ridge:
    """One-hot regression of rows' columns on their similarities to the landmarks, in time linear in rows."""

    def __init__(
        self,
        kernel: NDArray[np.float32],
        landmarks: NDArray[np.int64],
        column: NDArray[np.int64],
        weight: NDArray[np.float64],
        columns: int,
        penalty: float,
    ) -> None:
        """`kernel` is (rows, landmarks), and `landmarks` gives each one's own row."""
        self._kernel, self._weight = kernel, weight
        self._truth = csr_array(
            (np.ones(len(column)), (np.arange(len(column)), column)), (len(column), columns)
        )
        system = penalty * ((kernel[landmarks] + kernel[landmarks].T) / 2 + JITTER * np.eye(len(landmarks)))
        moments = np.zeros((len(landmarks), columns))
        for first in range(0, len(kernel), _BLOCK):
            rows = slice(first, first + _BLOCK)
            root = np.sqrt(weight[rows, None])
            block = kernel[rows] * root
            system += block.T @ block
            moments += (self._truth[rows].T @ (block * root)).T
        self._inverse = np.linalg.inv(system)
        self.weights = self._inverse @ moments

    def without(
        self, rows: NDArray[np.int64], landmarks: NDArray[np.int64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Two factors whose product is what `weights` lose without these rows and landmarks.

        A landmark is dropped by adding an observation, of infinite weight, that its weights are zero.
        """
        kernel = self._kernel[rows].astype(np.float64)
        reach = np.concatenate([kernel @ self._inverse, self._inverse[landmarks]])
        system = np.concatenate([reach @ kernel.T, reach[:, landmarks]], axis=1)
        system[np.diag_indices(len(rows))] -= 1 / self._weight[rows]
        errors = np.concatenate(
            [kernel @ self.weights - self._truth[rows].toarray(), self.weights[landmarks]]
        )
        return reach.T, np.linalg.solve(system, errors)

    def scores(self, rows: NDArray[np.int64]) -> NDArray[np.floating]:
        return self._kernel[rows] @ self.weights

    def scores_without(self, rows: NDArray[np.int64], landmarks: NDArray[np.int64]) -> NDArray[np.floating]:
        """The scores of the rows that are left out."""
        kernel, (reach, lost) = self._kernel[rows], self.without(rows, landmarks)
        return kernel @ self.weights - (kernel @ reach) @ lost
