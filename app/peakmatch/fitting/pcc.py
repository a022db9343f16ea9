"""Calibrating the RE-VAE paper's rule: a value is as good as its best reference's Pearson correlation."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.calibration import MANY_STUDIES, Prior, Trials, calibrate
from peakmatch.fitting.classes import Classes
from peakmatch.models.calibration import Calibration
from peakmatch.models.head import best_by_column, weigh_pcc
from peakmatch.models.space import Space

_PRIOR = Prior([10.0], [7.0, 0.0])
_MAX_TRIED = 1200


def calibrate_pcc(latent: NDArray[np.float32], classes: Classes) -> Calibration:
    points, rows = Space.pearson(latent.shape[1]).project(latent), np.flatnonzero(classes.column >= 0)
    rows = rows[:: 1 + len(rows) // _MAX_TRIED]
    pcc, tree = points[rows] @ points.T, classes.tree

    def leaving_out(group: NDArray[np.int64], share: float) -> Trials:
        best = best_by_column(
            np.where(group[rows, None] == group, -1, pcc), classes.column, len(classes.cancer)
        )
        weight = share * classes.trial_weight[rows]
        return Trials(weigh_pcc(tree, best), tree.holds(classes.column[rows]), weight, weight > 0)

    # RE-VAE has seen every file that is tried here, which flatters a small atlas most.
    unseen = leaving_out(classes.value, classes.unseen_share * (1 if classes.studies >= MANY_STUDIES else 5))
    return calibrate(tree, leaving_out(classes.study, 1), [unseen], _PRIOR, classes.studies)
