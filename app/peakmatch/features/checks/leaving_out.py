"""The label heads as they would be, had some references never been in the atlas.

Ridge regression has a closed form for that, so nothing is trained again. The regions and the calibration
stay as they are.
"""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.groups import Classes, classes_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Head


class LeavingOut:
    """The first use compares all anchors with each other, which takes seconds. Later ones are quick."""

    def __init__(self, bundle: SpeciesBundle) -> None:
        self._bundle = bundle

    def without(self, references: NDArray[np.int64]) -> SpeciesBundle:
        """The bundle, with heads that have learned nothing from these rows of the atlas."""
        if not len(references):
            return self._bundle
        heads, inverses = self._bundle.heads, self._inverses
        # Each extra anchor is another form of the file at the same place among the first anchors.
        anchors = np.resize(np.isin(heads.rows, references), len(heads.rows) + len(heads.extra_anchors))
        by_label = {
            label: _recounted(_unlearned(head, inverses[label], anchors), self._classes[label], references)
            for label, head in heads.by_label.items()
        }
        reduced = copy(self._bundle)
        reduced.heads = replace(heads, by_label=by_label)
        return reduced

    @cached_property
    def _inverses(self) -> dict[str, NDArray[np.float32]]:
        heads = self._bundle.heads
        anchors = np.concatenate([self._bundle.atlas.profiles[heads.rows], heads.extra_anchors])
        views = self._bundle.kernel.similarities(anchors)
        return {label: _inverse_systems(head, views) for label, head in heads.by_label.items()}

    @cached_property
    def _classes(self) -> dict[str, Classes]:
        atlas = self._bundle.atlas
        labels = [reference.labels for reference in atlas.references]
        return {label: classes_of(label, labels, atlas.profiles) for label in self._bundle.heads.by_label}


def _inverse_systems(head: Head, views: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each expert's inverse of kernel plus penalties, over the anchors that have the label.

    The bundle holds no penalties, but they follow from its weights: (kernel + penalties) weights = truth.
    """
    labelled = np.flatnonzero(head.member >= 0)
    truth = np.eye(len(head.classes))[head.member[labelled]]
    inverses = []
    for mix, weights in zip(head.mixes, head.weights[:, labelled].astype(np.float64), strict=True):
        kernel = np.tensordot(mix, views, 1)[np.ix_(labelled, labelled)].astype(np.float64)
        penalties = ((truth - kernel @ weights) * weights).sum(axis=1) / (weights**2).sum(axis=1)
        inverses.append(np.linalg.inv(kernel + np.diag(penalties)).astype(np.float32))
    return np.array(inverses)


def _unlearned(head: Head, inverses: NDArray[np.float32], anchors: NDArray[np.bool_]) -> Head:
    labelled = head.member >= 0
    out, weights = np.flatnonzero(anchors[labelled]), head.weights.copy()
    lost = np.linalg.solve(inverses[:, out][:, :, out], weights[:, labelled & anchors])
    weights[:, labelled] -= inverses[:, out].swapaxes(1, 2) @ lost
    return replace(head, weights=weights, member=np.where(anchors, -1, head.member))


def _recounted(head: Head, classes: Classes, references: NDArray[np.int64]) -> Head:
    kept = classes.member >= 0
    kept[references] = False
    size = len(head.classes)
    groups = np.bincount(np.unique((classes.group * size + classes.member)[kept]) % size, minlength=size)
    files = np.bincount(classes.member[kept], minlength=size)
    return replace(head, references=files, groups=np.minimum(groups, head.groups))
