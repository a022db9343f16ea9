"""Linear maps that even out the directions in which vectors vary."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.space import Space


def whitening(vectors: NDArray[np.float32], classes: NDArray[np.str_], *, shrinkage: float) -> Space:
    """The space that shrinks every direction in which files of one class differ.

    `shrinkage` adds that share of the mean variance to all directions; more is nearer the plain cosine.
    """
    centre = vectors.mean(axis=0)
    centred = (vectors - centre).astype(np.float64)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-30)
    labelled = centred[classes != ""]
    _, member, sizes = np.unique(classes[classes != ""], return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(sums, member, labelled)
    within = labelled - (sums / sizes[:, None])[member]
    variance, directions = np.linalg.eigh(within.T @ within)
    # With few files most directions show no variation at all, which is no sign that they are reliable.
    shrinkage += vectors.shape[1] / len(vectors) / 10
    gain = (variance.clip(0) / max(variance.mean(), 1e-30) + shrinkage) ** -0.5
    # The symmetric form keeps each axis as close as can be to the original one.
    return Space(centre, ((directions * gain) @ directions.T).astype(np.float32))
