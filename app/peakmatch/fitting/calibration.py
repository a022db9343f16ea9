"""Fitting probabilities, and the threshold of confidence, to files that were left out of the heads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from peakmatch.models.calibration import Calibration, Evidence
from peakmatch.models.term_tree import ROOT, TermTree

PRECISION = 0.965
_THRESHOLD, _FEW_STUDIES_THRESHOLD, _HIGHEST_THRESHOLD = 0.88, 0.95, 0.98
MANY_STUDIES = 20
_NOVELTY_STRENGTH = 1.5


@dataclass(frozen=True, eq=False)
class Trials:
    """Files, each judged without some of the references."""

    evidence: Evidence
    truth: NDArray[np.bool_]
    """The nodes that are true of each file: (files, nodes)."""
    weight: NDArray[np.float64]
    whole: NDArray[np.bool_]
    """Whether each is a reference itself, and no altered copy."""


@dataclass(frozen=True)
class Prior:
    """The coefficients that a few files cannot move far from."""

    support: list[float]
    doubt: list[float]
    strength: float = 0.2


def calibrate(
    tree: TermTree,
    held_out: Trials,
    others: Sequence[Trials],
    prior: Prior,
    studies: int,
) -> Calibration:
    """All trials shape the probabilities; `held_out` alone may raise the threshold.

    `studies` were left out whole; the probabilities that a few of them give are too sure of the next one.
    """
    choices = [_Choices.of(tree, trials) for trials in (held_out, *others)]
    start = np.concatenate([prior.support, prior.doubt, np.zeros(len(tree))])
    shared = len(start) - len(tree)
    strength = np.repeat([prior.strength, _NOVELTY_STRENGTH], [shared, len(tree)])

    def objective(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        away = values - start
        losses, gradients = zip(*(part.loss(values) for part in choices), strict=True)
        return sum(losses) + strength @ away**2 / 2, sum(gradients) + strength * away

    fitted = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7, "maxcor": 40}).x
    support, doubt, novelty = np.split(fitted, [len(prior.support), shared])
    calibration = Calibration(support, doubt, novelty, _THRESHOLD)
    if studies >= MANY_STUDIES:
        # These probabilities hold for strangers' files, and a cut-off fitted to a few errors would be noise.
        return calibration
    probabilities = calibration.probabilities(tree, held_out.evidence)
    levels = np.arange(_FEW_STUDIES_THRESHOLD if studies else _THRESHOLD, _HIGHEST_THRESHOLD, 0.01)
    precise = (level for level in levels if _precision(probabilities >= level, held_out) >= PRECISION)
    return replace(calibration, threshold=round(float(next(precise, _HIGHEST_THRESHOLD)), 2))


def accuracy(tree: TermTree, calibration: Calibration, trials: Trials) -> float | None:
    """Of the best guess, among the trials whose value still had references."""
    chances, truth = (
        calibration.probabilities(tree, trials.evidence)[:, tree.leaves],
        trials.truth[:, tree.leaves],
    )
    known = trials.whole & (truth & trials.evidence.possible[:, tree.leaves]).any(axis=1)
    return float(truth[np.arange(len(truth)), chances.argmax(axis=1)][known].mean()) if known.any() else None


def _precision(confident: NDArray[np.bool_], trials: Trials) -> float:
    answered = trials.weight[confident[:, ROOT + 1 :].any(axis=1)].sum()
    return 1 - trials.weight[(confident & ~trials.truth).any(axis=1)].sum() / (answered + 1e-9)


@dataclass(frozen=True, eq=False)
class _Choices:
    """Each step down each trial's true path: a choice among a node's children and an unseen one."""

    node: NDArray[np.int64]
    weight: NDArray[np.float64]
    doubt: NDArray[np.float64]
    unseen: NDArray[np.bool_]
    """Whether the truth is none of the children."""
    choice: NDArray[np.int64]
    """For each child on offer, its choice."""
    support: NDArray[np.float64]
    right: NDArray[np.bool_]

    @classmethod
    def of(cls, tree: TermTree, trials: Trials) -> _Choices:
        evidence = trials.evidence
        reached = trials.truth & evidence.possible
        reached[:, tree.leaves] = False
        offered = reached[:, tree.parent] & evidence.possible
        offered[:, ROOT] = False
        file, node = np.nonzero(reached)
        choice = (reached.cumsum().reshape(reached.shape) - 1)[:, tree.parent][offered]
        right = trials.truth[offered]
        unseen = np.bincount(choice, right, len(node)) == 0
        doubt, support = evidence.doubt[reached].astype(float), evidence.support[offered].astype(float)
        return cls(node, trials.weight[file], doubt, unseen, choice, support, right)

    def loss(self, values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        """The negative log likelihood, and its gradient."""
        support, doubt, novelty = np.split(values, np.cumsum([self.support.shape[1], self.doubt.shape[1]]))
        child = (self.support @ support).clip(-200, 200)
        unseen = (self.doubt @ doubt + novelty[self.node]).clip(-200, 200)
        odds = np.exp(child)
        total = np.exp(unseen) + np.bincount(self.choice, odds, len(unseen))
        chosen = unseen * self.unseen + np.bincount(self.choice, child * self.right, len(unseen))
        on_child = self.weight[self.choice] * (odds / total[self.choice] - self.right)
        on_unseen = self.weight * (np.exp(unseen) / total - self.unseen)
        on_novelty = np.bincount(self.node, on_unseen, len(novelty))
        gradient: NDArray[np.float64] = np.concatenate(
            [on_child @ self.support, on_unseen @ self.doubt, on_novelty]
        )
        return float(self.weight @ (np.log(total) - chosen)), gradient
