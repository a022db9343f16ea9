"""Fitting the spaces that search runs in, and the probabilities of the ranking by PCC."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.calibration import Trials, calibrate
from peakmatch.fitting.groups import Classes, classes_of
from peakmatch.models.atlas import Atlas
from peakmatch.models.calibration import Calibration, option_features
from peakmatch.models.encoder import Search
from peakmatch.models.heads import best_by_class
from peakmatch.models.space import Space
from peakmatch.training.whitening import whitening

_PCC_PRIOR = np.array([10.0, 7.0])
_MAX_PCC_TRIALS = 2000


def fit_search(atlas: Atlas, columns: Sequence[str]) -> Search:
    origin = atlas.column("biosample")
    origin = np.where(origin == "", atlas.column("tissue"), origin)
    spaces = {
        model: {
            "experiment": whitening(vectors, atlas.column("target"), shrinkage=0.2),
            "origin": whitening(vectors, origin, shrinkage=0),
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
