"""Fitting probabilities, and the threshold of confidence, to predictions made out of group."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.calibration import Calibration

# A margin inside the promises of 95% and 10%, because new files are not drawn from the training files.
PRECISION = 0.97
UNKNOWN_PASSING = 0.07
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.8, 0.99
_PRIOR_STRENGTH = 0.05
_UNKNOWN_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Trials:
    """Files judged without some of the references. The last option is "none of these"."""

    features: NDArray[np.float64]
    possible: NDArray[np.bool_]
    truth: NDArray[np.int64]
    weight: NDArray[np.float64]
    kind: NDArray[np.int64]
    """Which form of its file each trial shows; the promises must hold for each form."""

    @classmethod
    def of(
        cls,
        features: NDArray[np.float64],
        present: NDArray[np.bool_],
        member: NDArray[np.int64],
        weight: NDArray[np.float64],
        kind: NDArray[np.int64],
    ) -> "Trials":
        """`present` (files, classes) says which classes still had references."""
        truth = np.where(present[np.arange(len(member)), member], member, present.shape[1])
        return cls(features, np.pad(present, ((0, 0), (0, 1)), constant_values=True), truth, weight, kind)


def fit_coefficients(
    weighted: list[tuple[Trials, float]], prior: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """Maximise the likelihood, pulled towards `prior` so that a few files suffice. Also gives the loss."""
    coefficients = prior
    loss, gradient, curvature = _objective(weighted, coefficients, prior)
    for _ in range(50):
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-3:
            break
        while (trial := _objective(weighted, coefficients - step, prior))[0] > loss:
            step /= 2
        coefficients, (loss, gradient, curvature) = coefficients - step, trial
    return coefficients, loss


def calibrate(held_out: Trials, unknown: Trials, prior: NDArray[np.float64]) -> Calibration:
    """`held_out` left each file's group out; `unknown` left its whole class out."""
    coefficients, _ = fit_coefficients([(held_out, 1), (unknown, _UNKNOWN_WEIGHT)], prior)
    draft = Calibration(coefficients, 0)
    threshold = _LOWEST_THRESHOLD
    best = draft.probabilities(held_out.features, held_out.possible)[:, :-1]
    strange = draft.probabilities(unknown.features, unknown.possible)[:, :-1].max(axis=1)
    for kind in np.unique(held_out.kind):
        rows = held_out.kind == kind
        precise = _precise_from(best[rows].max(axis=1), best[rows].argmax(axis=1) == held_out.truth[rows])
        threshold = max(
            threshold, precise, float(np.quantile(strange[unknown.kind == kind], 1 - UNKNOWN_PASSING))
        )
    return Calibration(coefficients, min(threshold, _HIGHEST_THRESHOLD))


def _precise_from(probability: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The lowest probability from which `PRECISION` of the answers are right."""
    order = np.argsort(-probability)
    precise = np.cumsum(right[order]) / np.arange(1, len(order) + 1) >= PRECISION
    return float(probability[order][precise].min(initial=1))


def _objective(
    weighted: list[tuple[Trials, float]], coefficients: NDArray[np.float64], prior: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
    away = coefficients - prior
    loss, gradient = _PRIOR_STRENGTH * away @ away / 2, _PRIOR_STRENGTH * away
    curvature = _PRIOR_STRENGTH * np.eye(len(prior))
    for trials, share in weighted:
        weight, rows = share * trials.weight, np.arange(len(trials.truth))
        chance = Calibration(coefficients, 0).probabilities(trials.features, trials.possible)
        expected = (chance[:, None, :] @ trials.features)[:, 0]
        flat = trials.features.reshape(-1, len(prior))
        loss -= weight @ np.log(chance[rows, trials.truth] + 1e-300)
        gradient = gradient + weight @ (expected - trials.features[rows, trials.truth])
        curvature += (flat.T * (chance * weight[:, None]).ravel()) @ flat - (expected.T * weight) @ expected
    return float(loss), gradient, curvature
