"""From each candidate label's evidence to probabilities, leaving room for "none of these"."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Calibration:
    """A softmax over the candidates and one more option: a value that the references lack.

    Its few coefficients are shared by all candidates, so a label with one reference is judged like any other.
    """

    coefficients: NDArray[np.float64]
    threshold: float
    """The probability from which an answer is confident."""

    def probabilities(
        self, features: NDArray[np.float64], possible: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """`features` is (files, options, coefficients); `possible` (files, options) rules options out."""
        logits = np.where(possible, features @ self.coefficients, -np.inf)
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
