"""Fitting one label's head, and calibrating it on what each file would get had its like been left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.calibration import MANY_STUDIES, Prior, Trials, accuracy, calibrate
from peakmatch.fitting.classes import Classes
from peakmatch.fitting.ridge import Ridge
from peakmatch.models.head import Head, best_by_column, on_columns, weigh

_MAX_LEFT_OUT = 1500
"""Leaving rows out costs the cube of their number, so larger groups are tried only if all are large."""
_MAX_TRIED = 5000
_MAX_TRIED_NODES = 2_500_000
_COPY_WEIGHT, _SMALL_COPY_WEIGHT = 0.5, 0.02
_REPLICATE_SHARE, _SAME_FILE_SHARE = 0.1, 0.02
_FEW_STUDIES_STRENGTH = 2.0
_EXPERTS_PRIOR, _CARRIED_PRIOR = 6.0, 10.0
_SUPPORT_PRIOR = [4.0, 3.0, *[0.0] * 19]
_DOUBT_PRIOR = [3.5, *[0.0] * 13]
"""Under the priors, a score of 0.2 is as likely as a value that the references lack."""


@dataclass(frozen=True)
class Expert:
    mix: NDArray[np.float32]
    penalty: float


@dataclass(frozen=True, eq=False)
class Rows:
    """What heads learn from: each reference, and then altered copies of some."""

    similarities: NDArray[np.float32]
    """Shape (views, rows, landmarks)."""
    file: NDArray[np.int64]
    small: NDArray[np.bool_]
    regions: NDArray[np.int64]
    landmarks: NDArray[np.int64]
    """Their rows."""


def _shortened(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Half precision moves no score in its first three places, and compresses far better."""
    return weights.astype(np.float16).astype(np.float32)


class HeadFit:
    def __init__(
        self, rows: Rows, classes: Classes, experts: list[Expert], carried: NDArray[np.float32] | None = None
    ) -> None:
        """`carried` holds each row's scores from another species' references, which saw none of these."""
        self._classes, self._experts = classes, experts
        kept = np.flatnonzero(classes.column[rows.file] >= 0)
        self._file, self._regions = rows.file[kept], rows.regions[kept]
        self._column = classes.column[self._file]
        self._carried = (
            None if carried is None else on_columns(carried[kept], classes.carried, len(classes.cancer))
        )
        self._labelled = classes.column[rows.landmarks] >= 0
        self._landmarks = np.searchsorted(kept, rows.landmarks[self._labelled])
        self._share = np.where(kept == self._file, 1, _COPY_WEIGHT)
        kernels = [
            np.tensordot(expert.mix, rows.similarities, 1)[kept][:, self._labelled] for expert in experts
        ]
        weight = classes.weight[self._file] * np.where(rows.small[kept], _SMALL_COPY_WEIGHT, self._share)
        self._ridges = [
            Ridge(kernel, self._landmarks, self._column, weight, len(classes.cancer), expert.penalty)
            for kernel, expert in zip(kernels, experts, strict=True)
        ]
        self._kernel = kernels[0]

    def head(self) -> Head:
        classes, files = self._classes, np.arange(len(self._classes.column))
        held_out = self._trials(classes.study, 1)
        # Users also bring what the references lack, replicates of references, and references themselves.
        others = [self._trials(files, _REPLICATE_SHARE), self._trials(files, _SAME_FILE_SHARE, keep=True)]
        # Of two values (treated, control), leaving one out shows nothing of a third.
        if len(classes.tree.leaves) > 2:
            others.append(self._trials(classes.value, classes.unseen_share))
        experts = [_EXPERTS_PRIOR / len(self._experts)] * len(self._experts)
        if self._carried is not None:
            experts = [*(prior / 4 for prior in experts), _CARRIED_PRIOR]
        prior = Prior(experts + _SUPPORT_PRIOR, _DOUBT_PRIOR)
        if 0 < classes.studies < MANY_STUDIES:
            prior = replace(prior, strength=_FEW_STUDIES_STRENGTH)
        calibration = calibrate(classes.tree, held_out, others, prior, classes.studies)
        landmark_column = np.full(len(self._labelled), -1)
        landmark_column[self._labelled] = self._column[self._landmarks]
        return Head(
            tree=classes.tree,
            ids=classes.ids,
            biosamples=classes.biosamples,
            carried=classes.carried,
            files=classes.files(files[:0]),
            groups=classes.groups(files[:0]),
            cancer=classes.cancer,
            landmark_column=landmark_column,
            mixes=np.array([expert.mix for expert in self._experts]),
            weights=_shortened(self._on_all_landmarks([ridge.weights for ridge in self._ridges])),
            calibration=calibration,
            accuracy=accuracy(classes.tree, calibration, held_out),
        )

    def without(self, head: Head, files: NDArray[np.int64]) -> Head:
        """The head as it would be, had these files never been learned from. Its calibration stays."""
        rows, landmarks = self._of(files)
        weights = [ridge.weights - np.matmul(*ridge.without(rows, landmarks)) for ridge in self._ridges]
        landmark_column = head.landmark_column.copy()
        landmark_column[np.flatnonzero(self._labelled)[landmarks]] = -1
        return replace(
            head,
            files=self._classes.files(files),
            groups=self._classes.groups(files),
            landmark_column=landmark_column,
            weights=self._on_all_landmarks(weights),
        )

    def _on_all_landmarks(self, weights: list[NDArray[np.float64]]) -> NDArray[np.float32]:
        spread = np.zeros((len(weights), len(self._labelled), weights[0].shape[1]), dtype=np.float32)
        spread[:, self._labelled] = weights
        return spread

    def _of(self, files: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows and the landmarks of some files."""
        chosen = np.isin(self._file, files)
        return np.flatnonzero(chosen), np.flatnonzero(chosen[self._landmarks])

    def _tried(self, group: NDArray[np.int64], most: float) -> Iterator[NDArray[np.int64]]:
        """The files of each group or, in a large atlas, of a sample of the groups."""
        rng = np.random.default_rng(0)
        names, sizes = np.unique(group[self._file], return_counts=True)
        order = rng.permutation(len(names))
        if (sizes <= _MAX_LEFT_OUT).any():
            order = order[sizes[order] <= _MAX_LEFT_OUT]
        for name in names[order[np.cumsum(sizes[order]) - sizes[order] < most]]:
            yield rng.permutation(np.flatnonzero(group == name))[:_MAX_LEFT_OUT]

    def _trials(self, group: NDArray[np.int64], share: float, *, keep: bool = False) -> Trials:
        """Each file as the head would see it without its `group`."""
        classes, parts = self._classes, []
        most = min(_MAX_TRIED, _MAX_TRIED_NODES // len(classes.tree)) * min(1, 2 * share**0.5)
        for files in self._tried(group, most):
            rows, landmarks = self._of(files)
            similarities = self._kernel[rows]
            if keep:
                by_expert = [ridge.scores(rows) for ridge in self._ridges]
            else:
                by_expert = [ridge.scores_without(rows, landmarks) for ridge in self._ridges]
                similarities[:, landmarks] = -1
            groups = np.tile(classes.groups(files[:0] if keep else files), (len(rows), 1))
            parts.append((rows, np.stack(by_expert, axis=1), similarities, groups))
        rows, scores, similarities, groups = map(np.concatenate, zip(*parts, strict=True))
        carried = None if self._carried is None else self._carried[rows]
        nearest = best_by_column(similarities, self._column[self._landmarks], len(classes.cancer))
        evidence = weigh(
            classes.tree, scores.swapaxes(0, 1), carried, nearest, groups, classes.cancer, self._regions[rows]
        )
        weight = (classes.trial_weight[self._file] * self._share)[rows]
        weight *= share * min(float(np.count_nonzero(classes.column >= 0)), _MAX_TRIED / 3) / weight.sum()
        return Trials(evidence, classes.tree.holds(self._column[rows]), weight, self._share[rows] == 1)
