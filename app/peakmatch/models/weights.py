"""A matrix with one row per region, kept as bytes: a quarter of the memory to read for each file."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.jit import kernel, prefetch

_AHEAD = 24
_CACHE_LINE = 64


@dataclass(frozen=True, eq=False)
class RegionWeights:
    codes: NDArray[np.int8]
    step: NDArray[np.float32]
    """Per column, the value of one unit of `codes`."""

    @classmethod
    def quantise(cls, matrix: NDArray[np.float32], *, steps_per_deviation: float) -> Self:
        """Rounding errors cancel over the thousands of rows that a file sums, so steps may be coarse."""
        step = np.maximum(matrix.std(axis=0) / steps_per_deviation, np.abs(matrix).max(axis=0) / 127)
        step = np.where(step > 0, step, 1).astype(np.float32)
        return cls(np.rint(matrix / step).astype(np.int8), step)

    @property
    def columns(self) -> int:
        return len(self.step)

    def matrix(self) -> NDArray[np.float32]:
        return self.codes * self.step

    def combine(self, rows: NDArray[np.int64], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """`weights @ matrix()[rows]`."""
        total = np.zeros(self.columns, dtype=np.float32)
        _add_rows(self.codes, rows, weights, total)
        return total * self.step


@kernel
def _add_rows(
    codes: NDArray[np.int8], rows: NDArray[np.int64], weights: NDArray[np.float32], total: NDArray[np.float32]
) -> None:
    last, width = len(rows) - 1, len(total)
    # Taking four rows at a time spares most reads and writes of `total`. Those past the last count as zero.
    for i in range(0, len(rows), 4):
        # Rows are scattered over tens of megabytes; waiting for each in turn would take most of the time.
        for ahead in range(i + _AHEAD, min(i + _AHEAD + 4, len(rows))):
            for line in range(0, width + _CACHE_LINE - 1, _CACHE_LINE):
                prefetch(np.int64(codes.ctypes.data) + rows[ahead] * width + line)
        a, b, c, d = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        of_a, of_b = weights[i], weights[i + 1] if i + 1 <= last else np.float32(0)
        of_c = weights[i + 2] if i + 2 <= last else np.float32(0)
        of_d = weights[i + 3] if i + 3 <= last else np.float32(0)
        for column in range(width):
            total[column] = (
                total[column]
                + of_a * np.float32(codes[a, column])
                + of_b * np.float32(codes[b, column])
                + of_c * np.float32(codes[c, column])
                + of_d * np.float32(codes[d, column])
            )
