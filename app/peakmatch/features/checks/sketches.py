"""A fixed sample of the model's regions: enough to compare files, and small enough to send."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, count

WORDS = 512


def sketch(profiles: Profile) -> Profile:
    """Of one profile or a matrix of them: runs of 64 regions, evenly spread over the genome."""
    words = profiles.shape[-1]
    return profiles.take(np.linspace(0, words - 1, min(WORDS, words)).astype(np.int64), axis=-1)


def correlations_with(one: Profile, others: Profile, sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """Pearson's correlation of covered and uncovered regions. `sizes` is `count(others)`."""
    regions, size = max(1, 64 * len(one)), count(one)
    spread = (size - size**2 / regions) * (sizes - sizes**2 / regions)
    return (count(others & one) - size * sizes / regions) / np.sqrt(spread.clip(1e-9))
