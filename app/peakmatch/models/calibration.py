"""From each candidate label's evidence to probabilities, leaving room for "none of these"."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MIN_PROBABILITY = 0.8


@dataclass(frozen=True, eq=False)
class Calibration:
    """A softmax over the candidates and one more option: a value that the references lack.

    Its few coefficients are shared by all candidates, so a label with one reference is judged like any other.
    """

    coefficients: NDArray[np.float64]
    wary: NDArray[np.float64]
    """The coefficients for a world in which half of all files are of a class that the references lack."""
    threshold: float
    """The wary probability that a confident answer needs, besides `MIN_PROBABILITY`."""

    def assess(
        self, features: NDArray[np.float64], possible: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For one file, each candidate's probability, and its assurance: 1 or more is enough."""
        wary = softmax(features, self.wary, possible)[0, :-1]
        return softmax(features, self.coefficients, possible)[0, :-1], wary / self.threshold


def softmax(
    features: NDArray[np.float64], coefficients: NDArray[np.float64], possible: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """`features` is (files, options, coefficients); `possible` (files, options) rules options out."""
    logits = np.where(possible, features @ coefficients, -np.inf)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def option_features(
    evidence: list[NDArray[np.float64]], doubts: list[NDArray[np.float64]]
) -> NDArray[np.float64]:
    """Lay out each candidate's `evidence` (files, candidates), then "none of these" with `doubts` (files)."""
    files, candidates = evidence[0].shape
    features = np.zeros((files, candidates + 1, len(evidence) + len(doubts) + 1))
    for column, values in enumerate(evidence):
        features[:, :-1, column] = values
    for column, values in enumerate([np.ones(files), *doubts], start=len(evidence)):
        features[:, -1, column] = values
    return features
