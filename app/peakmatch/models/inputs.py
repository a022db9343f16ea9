"""What the label heads read of a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile


@dataclass(frozen=True, eq=False)
class Inputs:
    """Of one file or, with a row each, of several."""

    profiles: Profile
    vectors: dict[str, NDArray[np.float32]]
    shapes: NDArray[np.float32] | None = None
    """None in bundles and fingerprints of format 1."""

    @classmethod
    def stack(cls, files: Sequence[Inputs]) -> Self:
        vectors = {model: np.array([file.vectors[model] for file in files]) for model in files[0].vectors}
        shapes = (
            None if any(file.shapes is None for file in files) else np.array([file.shapes for file in files])
        )
        return cls(np.array([file.profiles for file in files]), vectors, shapes)

    def take(self, rows: int | NDArray[np.int64]) -> Self:
        vectors = {model: matrix[rows] for model, matrix in self.vectors.items()}
        return type(self)(self.profiles[rows], vectors, None if self.shapes is None else self.shapes[rows])


@dataclass(frozen=True, eq=False)
class Copies:
    """References as another lab might have called them."""

    inputs: Inputs
    file: NDArray[np.int64]
    """The row of the atlas that each one is a copy of."""
    small: NDArray[np.bool_]
    """These teach the calibration how little a small file says, and the regressions next to nothing."""
