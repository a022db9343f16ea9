"""Scores of predictions. Each is None where it is not defined."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import ttest_rel

_RESAMPLES = 2000
_BINS = 10


def share(values: ArrayLike) -> float | None:
    """The mean: of flags, the share that are set."""
    numbers = np.asarray(values, dtype=np.float64)
    return float(numbers.mean()) if numbers.size and np.isfinite(numbers).all() else None


def bootstrap_interval(right: ArrayLike, group: ArrayLike, seed: int) -> tuple[float, float]:
    """The 95% percentile interval of the accuracy, resampling whole groups."""
    member = np.unique(group, return_inverse=True)[1]
    hits, sizes = np.bincount(member, np.asarray(right)), np.bincount(member)
    drawn = np.random.default_rng(seed).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
    low, high = np.quantile(hits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [0.025, 0.975])
    return float(low), float(high)


def paired_p(first: ArrayLike, second: ArrayLike) -> float | None:
    """The two-sided paired t-test's p-value. It takes differences that vary."""
    differences = np.subtract(first, second)
    return float(ttest_rel(first, second).pvalue) if np.ptp(differences) > 1e-9 else None


def reliability(probability: ArrayLike, right: ArrayLike) -> NDArray[np.float64]:
    """Rows of mean probability, accuracy and count, for each tenth of the scale that has answers."""
    chances = np.asarray(probability, dtype=np.float64)
    bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], chances)
    stated, hits, sizes = (np.bincount(bins, weights) for weights in (chances, np.asarray(right), None))
    return np.stack([stated / sizes.clip(1), hits / sizes.clip(1), sizes])[:, sizes > 0]


def calibration_error(probability: ArrayLike, right: ArrayLike) -> float:
    stated, accuracy, sizes = reliability(probability, right)
    return float(np.average(np.abs(stated - accuracy), weights=sizes))
