"""Fitting probabilities, and the threshold of confidence, to predictions made out of group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.calibration import MIN_PROBABILITY, Calibration, softmax

# Just inside the aims of 95% and 10%. Holding them for every form of a file adds the rest of the margin.
PRECISION = 0.955
UNKNOWN_PASSING = 0.09
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.5, 0.98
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


def calibrate(
    held_out: Trials,
    unknown: Trials,
    prior: NDArray[np.float64],
    *,
    also: Sequence[tuple[Trials, float]] = (),
) -> Calibration:
    """`held_out` left each file's group out; `unknown` left its whole class out.

    The weighted trials in `also` shape the coefficients, but not the threshold.
    """
    coefficients = _fit([(held_out, 1), (unknown, _UNKNOWN_WEIGHT), *also], prior)
    # Of two classes (treated, control), leaving one out shows nothing about a third.
    open_set = held_out.possible.shape[1] - 1 > 2
    wary = _fit([(held_out, 1), (unknown, 1), *also], prior) if open_set else coefficients
    label, assurance = _answers(held_out, coefficients, wary)
    _, strange = _answers(unknown, coefficients, wary)
    threshold = _LOWEST_THRESHOLD
    for kind in np.unique(held_out.kind):
        rows = (held_out.kind == kind) & (assurance > 0)
        if rows.any():
            threshold = max(threshold, _precise_from(assurance[rows], label[rows] == held_out.truth[rows]))
        if open_set:
            threshold = max(threshold, float(np.quantile(strange[unknown.kind == kind], 1 - UNKNOWN_PASSING)))
    return Calibration(coefficients, wary, min(threshold, _HIGHEST_THRESHOLD))


def _answers(
    trials: Trials, coefficients: NDArray[np.float64], wary: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each trial's best class, and its wary probability; 0 where it is too unlikely to be confident."""
    chances = softmax(trials.features, coefficients, trials.possible)[:, :-1]
    label = chances.argmax(axis=1)
    wary_chance = softmax(trials.features, wary, trials.possible)[np.arange(len(label)), label]
    return label, np.where(chances.max(axis=1) >= MIN_PROBABILITY, wary_chance, 0)


def _precise_from(assurance: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The lowest assurance from which `PRECISION` of the answers are right."""
    order = np.argsort(-assurance)
    precise = np.cumsum(right[order]) / np.arange(1, len(order) + 1) >= PRECISION
    return float(assurance[order][precise].min(initial=1))


def _fit(weighted: list[tuple[Trials, float]], prior: NDArray[np.float64]) -> NDArray[np.float64]:
    """Maximise the likelihood by Newton's method, pulled towards `prior` so that a few files suffice."""
    coefficients = prior
    loss, gradient, curvature = _objective(weighted, coefficients, prior)
    for _ in range(50):
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-3:
            break
        while (trial := _objective(weighted, coefficients - step, prior))[0] > loss:
            step /= 2
        coefficients, (loss, gradient, curvature) = coefficients - step, trial
    return coefficients


def _objective(
    weighted: list[tuple[Trials, float]], coefficients: NDArray[np.float64], prior: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
    away = coefficients - prior
    loss, gradient = _PRIOR_STRENGTH * away @ away / 2, _PRIOR_STRENGTH * away
    curvature = _PRIOR_STRENGTH * np.eye(len(prior))
    for trials, share in weighted:
        weight, rows = share * trials.weight, np.arange(len(trials.truth))
        chance = softmax(trials.features, coefficients, trials.possible)
        expected = (chance[:, None, :] @ trials.features)[:, 0]
        flat = trials.features.reshape(-1, len(prior))
        loss -= weight @ np.log(chance[rows, trials.truth] + 1e-300)
        gradient = gradient + weight @ (expected - trials.features[rows, trials.truth])
        curvature += (flat.T * (chance * weight[:, None]).ravel()) @ flat - (expected.T * weight) @ expected
    return float(loss), gradient, curvature
