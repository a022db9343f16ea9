"""Linear maps that even out the directions in which vectors vary."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.space import Space


def whitening(vectors: NDArray[np.float32], classes: NDArray[np.str_], *, shrinkage: float) -> Space:
    """The space that shrinks every direction in which files of one class differ.

    `shrinkage` adds that share of the mean variance to all directions; more is nearer the plain cosine.
    """
    labelled = unit_deviations(vectors)[classes != ""]
    member = np.unique(classes[classes != ""], return_inverse=True)[1]
    within = labelled - group_means(labelled, member)[member]
    variance, directions = np.linalg.eigh(within.T @ within)
    # With few files most directions show no variation at all, which is no sign that they are reliable.
    shrinkage += vectors.shape[1] / len(vectors) / 10
    gain = (variance.clip(0) / max(variance.mean(), 1e-30) + shrinkage) ** -0.5
    # The symmetric form keeps each axis as close as can be to the original one.
    return Space(vectors.mean(axis=0), ((directions * gain) @ directions.T).astype(np.float32))


def unit_deviations(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each vector's direction from the mean of all."""
    centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-30)


def group_means(vectors: NDArray[np.floating], groups: NDArray[np.int64]) -> NDArray[np.float64]:
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(sums, member, vectors)
    return sums / sizes[:, None]
