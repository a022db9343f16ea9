"""Fisher's test of a list against matched controls, for many sets at once.

scipy.stats gives the same values, but takes longer to import than a whole question takes to answer.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from peakmatch.regions.jit import kernel
from peakmatch_client.enrichment import SIGNIFICANT

_LISTED_PER_CONTROL = 20
_Z = 1.959964


@dataclass(frozen=True, eq=False)
class Matching:
    """A list of items, and controls weighted to fall into the strata as the list does."""

    listed: NDArray[np.bool_]
    weights: NDArray[np.float64]
    """They sum to the controls' effective number (Kish's), which is their number if all weigh the same."""

    @classmethod
    def of(cls, listed: NDArray[np.bool_], controls: NDArray[np.bool_], strata: NDArray[np.int64]) -> Self:
        """`strata` are small numbers, and neighbouring ones hold similar items."""
        size = int(strata.max(initial=0)) + 1
        joined = _joined(*(np.bincount(strata[some], minlength=size) for some in (listed, controls)))[strata]
        wanted, offered = (np.bincount(joined[some], minlength=size) for some in (listed, controls))
        weights = (wanted / offered.clip(1))[joined] * controls
        return cls(listed, weights * weights.sum() / (np.square(weights).sum() or 1))

    @property
    def sizes(self) -> tuple[int, int]:
        """Of the list and of the background."""
        return int(np.count_nonzero(self.listed)), round(self.weights.sum())


def _joined(listed: NDArray[np.int64], controls: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each stratum's number once those with too few controls have joined the ones below."""
    joined, number, lacking = np.zeros_like(listed), 0, 0
    for stratum in reversed(range(len(listed))):
        joined[stratum] = number
        lacking += listed[stratum] - _LISTED_PER_CONTROL * controls[stratum]
        if lacking <= 0 and controls[stratum]:
            number, lacking = number + 1, 0
    return joined.clip(max=max(0, number - 1))


def quantile_strata(values: NDArray[Any], count: int) -> NDArray[np.int64]:
    """About equally large strata, in order of value. Equal values share one."""
    step = max(1, len(values) // count)
    return np.searchsorted(np.sort(values)[step:-1:step], values)


@dataclass(frozen=True, eq=False)
class Tests:
    """One row for each set. The fields are those of `peakmatch_client.enrichment.Tested`."""

    overlap: NDArray[np.int64]
    background_overlap: NDArray[np.int64]
    design_effect: NDArray[np.float64]
    odds_ratio: NDArray[np.float64]
    odds_ratio_low: NDArray[np.float64]
    p: NDArray[np.float64]
    q: NDArray[np.float64]

    @classmethod
    def of(cls, rows: ArrayLike, sizes: tuple[int, int], tries: ArrayLike = 1) -> Self:
        """Each row holds the list's overlap, the background's, and the design effect.

        The test and the interval shrink the list's counts by that effect. Where a row was picked as the best
        of several `tries`, its p is Bonferroni's.
        """
        *overlaps, effect = np.reshape(rows, (-1, 3)).T
        overlap, c = (np.rint(count).clip(0, size) for count, size in zip(overlaps, sizes, strict=True))
        d = sizes[1] - c
        odds_ratio = overlap * d / ((sizes[0] - overlap).clip(0.5) * c.clip(0.5))
        a = np.rint(overlap / effect).clip(overlap > 0)
        b = np.rint((sizes[0] - overlap) * a.clip(1) / overlap.clip(1))
        table = np.array([a, b, c, d], dtype=np.int64)
        low = odds_ratio * np.exp(-_Z * np.sqrt((1 / table.clip(0.5)).sum(axis=0)))  # Woolf's interval
        p = np.multiply(_fisher(table), tries).clip(max=1)
        return cls(overlap.astype(np.int64), table[2], effect, odds_ratio, low, p, benjamini_hochberg(p))

    def order(self) -> NDArray[np.int64]:
        """By p, large sets would win; by the odds ratio itself, a few lucky overlaps would."""
        return np.lexsort((self.p, -self.odds_ratio_low, self.q > SIGNIFICANT))

    def row(self, row: int) -> dict[str, Any]:
        return {name: values.item(row) for name, values in vars(self).items()}


def benjamini_hochberg(p: NDArray[Any]) -> NDArray[np.float64]:
    order, q = np.argsort(-p), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q


@kernel
def _fisher(tables: NDArray[np.int64]) -> NDArray[np.float64]:
    """The chance of so large an overlap or a larger. The sum runs away from the mode, so its terms fall."""
    p = np.ones(tables.shape[1])
    for row in range(len(p)):
        a, b, c, d = tables[:, row]
        if a == 0 or d == 0:
            continue
        is_upper = a * d > b * c
        if not is_upper:  # the lower tail is the upper one of the table with its columns swapped
            a, b, c, d = b + 1, a - 1, d - 1, c + 1
        log_first = -math.lgamma(a + b + c + d + 1)
        for margin, cell in ((a + b, a), (c + d, b), (a + c, c), (b + d, d)):
            log_first += math.lgamma(margin + 1) - math.lgamma(cell + 1)
        term = total = 1.0
        while term > 1e-16 * total:
            term *= b * c / ((a + 1) * (d + 1))
            total += term
            a, b, c, d = a + 1, b - 1, c - 1, d + 1
        tail = min(1.0, math.exp(log_first) * total)
        p[row] = tail if is_upper else 1 - tail
    return p
