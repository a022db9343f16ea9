"""Fitting the spaces that search runs in, and the probabilities of the ranking by PCC."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import Search
from peakmatch.models.calibration import Calibration, option_features
from peakmatch.models.heads import best_by_class
from peakmatch.models.space import Space
from peakmatch.training.calibration import Trials, calibrate
from peakmatch.training.groups import Classes, classes_of

_PCC_PRIOR = np.array([10.0, 7.0])
_MAX_PCC_TRIALS = 2000


def fit_search(atlas: Atlas, columns: Sequence[str]) -> Search:
    origin = atlas.column("biosample")
    origin = np.where(origin == "", atlas.column("tissue"), origin)
    spaces = {
        model: {
            "experiment": whitening(vectors, atlas.column("target"), shrinkage=1.0),
            "origin": whitening(vectors, origin, shrinkage=0.03),
        }
        for model, vectors in atlas.vectors.items()
    }
    latent = atlas.vectors["re-vae"]
    spaces["re-vae"]["experiment"] = Space.pearson(latent.shape[1])
    points = spaces["re-vae"]["experiment"].project(latent)
    labels = [reference.labels for reference in atlas.references]
    return Search(
        spaces, {one: _pcc_calibration(points, classes_of(one, labels, atlas.profiles)) for one in columns}
    )


def whitening(vectors: NDArray[np.float32], classes: NDArray[np.str_], *, shrinkage: float) -> Space:
    """The space that shrinks every direction in which files of one class differ.

    `shrinkage` adds that share of the mean variance to all directions; more is nearer the plain cosine.
    """
    centre = vectors.mean(axis=0)
    centred = (vectors - centre).astype(np.float64)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-30)
    within = np.zeros((vectors.shape[1], vectors.shape[1]))
    for name in sorted(set(classes) - {""}):
        rows = centred[classes == name]
        within += (rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0))
    variance, directions = np.linalg.eigh(within)
    # With few files most directions show no variation at all, which is no sign that they are reliable.
    shrinkage += vectors.shape[1] / len(vectors) / 10
    gain = (variance.clip(0) / max(variance.mean(), 1e-30) + shrinkage) ** -0.5
    return Space(centre, (directions * gain).astype(np.float32))


def _pcc_calibration(points: NDArray[np.float32], classes: Classes) -> Calibration:
    rows = np.flatnonzero(classes.member >= 0)
    rows = rows[:: 1 + len(rows) // _MAX_PCC_TRIALS]
    pcc = points[rows] @ points.T

    def leaving_out(group: NDArray[np.int64]) -> Trials:
        best = best_by_class(
            np.where(group[rows, None] == group, -2, pcc), classes.member, len(classes.names)
        )
        ones = np.ones(len(rows))
        return Trials.of(
            option_features([best], []), best > -2, classes.member[rows], ones, ones.astype(np.int64)
        )

    return calibrate(leaving_out(classes.group), leaving_out(classes.member), _PCC_PRIOR)
