"""Fitting the spaces that search runs in, and the probabilities of the ranking by PCC."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.calibration import Trials, calibrate
from peakmatch.fitting.groups import Classes, classes_of
from peakmatch.models.atlas import Atlas
from peakmatch.models.calibration import Calibration, option_features
from peakmatch.models.encoder import Model, Search
from peakmatch.models.heads import best_by_class
from peakmatch.training.spaces import fit_spaces

_PCC_PRIOR = np.array([10.0, 7.0])
_MAX_PCC_TRIALS = 2000


def fit_search(atlas: Atlas, models: Mapping[str, Model], columns: Sequence[str]) -> Search:
    spaces, latent = fit_spaces(atlas, models), atlas.vectors["re-vae"]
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
