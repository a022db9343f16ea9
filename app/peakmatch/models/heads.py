"""Label heads: three kernel ridge regressions on a file's profile, stacked into probabilities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.calibration import Calibration, option_features
from peakmatch.models.kernel import ProfileKernel
from peakmatch.models.universe import Profile


def head_features(
    scores: NDArray[np.float64],
    nearest: NDArray[np.float64],
    groups: NDArray[np.int64],
    regions: NDArray[np.int64],
) -> NDArray[np.float64]:
    """What the calibration weighs, for each file and candidate.

    That is each expert's ridge score, (experts, files, candidates); the likeness of the candidate's nearest
    anchor, and whether that is all but the same file; how many independent groups stand behind
    the candidate (ridge shrinks rare ones); and how many regions the file covers.
    """
    support = np.log(groups.clip(1) / 4) / 2 + np.zeros_like(nearest)
    size = np.log(regions.clip(100) / 20_000) / 2
    roots = np.sqrt(scores.clip(0))
    root = roots.mean(axis=0)
    twin = 10 * (nearest - 0.9).clip(0)
    evidence = [*roots, scores.mean(axis=0), root * support, root * size[:, None], support, nearest, twin]
    return option_features(evidence, [size, nearest.max(axis=1)])


def best_by_class(
    values: NDArray[np.floating], member: NDArray[np.int64], classes: int
) -> NDArray[np.float64]:
    """Per row of `values`, the largest among each class's columns; -1 for a class with none."""
    order = np.flatnonzero(member >= 0)
    order = order[np.argsort(member[order], kind="stable")]
    present, first = np.unique(member[order], return_index=True)
    best = np.full((len(values), classes), -1.0)
    best[:, present] = np.maximum.reduceat(values[:, order], first, axis=1)
    return best


@dataclass(frozen=True, eq=False)
class Head:
    """The predictor of one label."""

    classes: list[str]
    references: NDArray[np.int64]
    """How many files carry each class."""
    groups: NDArray[np.int64]
    member: NDArray[np.int64]
    """Each anchor's class, or -1."""
    mixes: NDArray[np.float32]
    """Each expert's weight on each of the kernel's views."""
    weights: NDArray[np.float32]
    """Dual coefficients, (experts, anchors, classes)."""
    calibration: Calibration

    def judge(
        self, similarities: NDArray[np.float32], regions: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """Each class's mean ridge score, probability and assurance, from (views, 1, anchors) similarities.

        What the probabilities lack of 1 is the chance of a class that the references lack.
        """
        kernels = np.tensordot(self.mixes, similarities, 1)
        scores = (kernels @ self.weights).astype(np.float64)
        nearest = best_by_class(kernels[0], self.member, len(self.classes))
        features = head_features(scores, nearest, self.groups, np.array([regions]))
        return scores.mean(axis=0)[0], *self.calibration.assess(features, np.ones(1, dtype=np.bool_))

    def view_weights(self, names: list[str]) -> NDArray[np.float64]:
        """The (views, anchors) weights under which similarities add up to these classes' ridge scores."""
        chosen = self.weights[:, :, np.isin(self.classes, names)].sum(axis=2, dtype=np.float64)
        return self.mixes.T @ chosen / len(self.mixes)


@dataclass(frozen=True, eq=False)
class Heads:
    """The heads of all labels, and the anchors that they share."""

    by_label: dict[str, Head]
    rows: NDArray[np.int64]
    """Which of the training files are anchors. `extra_anchors` follow them."""
    extra_anchors: Profile
    common: Profile
    word_chromosome: NDArray[np.int64]
    tissue_of: dict[str, str]
    """The tissue of each biosample that has just one."""
    cancer_lines: list[str]

    def kernel(self, profiles: Profile) -> ProfileKernel:
        """The kernel over the anchors, given the training files' profiles."""
        anchors = np.concatenate([profiles[self.rows], self.extra_anchors])
        return ProfileKernel(anchors, self.common, self.word_chromosome)

    def view_weights(self, label: str, name: str) -> NDArray[np.float64]:
        """A class's score as weights on the kernel's similarities.

        A tissue's probability draws on two heads, so its score is the mean of its own and its biosamples'.
        """
        weights = self.by_label[label].view_weights([name])
        biosamples = [biosample for biosample, tissue in self.tissue_of.items() if tissue == name]
        if label == "tissue" and biosamples and "biosample" in self.by_label:
            return (weights + self.by_label["biosample"].view_weights(biosamples)) / 2
        return weights
