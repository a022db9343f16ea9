"""From a column as scanned to values that peaks can be ranked on. No row is ever lost over its signal."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.reading.fields import is_number
from peakmatch.regions.reading.scanner import UNREADABLE

_FEWEST_IDS = 10
_MOST_FIELDS = 40


def rankable(values: NDArray[np.float32]) -> tuple[NDArray[np.float32] | None, int]:
    """The signal, and how many of its values were unreadable. Those get the median; missing ones rank last.

    There is no signal if over a hundredth of the values are unreadable, most are missing or all are equal.
    """
    low, high = values.min(), values.max()
    if low > -1 and high < np.inf:
        return values if low < high else None, 0
    known, unreadable = np.isfinite(values), values == UNREADABLE
    if not (known & (values < 0) & (values != -1)).any():  # among other negative values, -1 is just a value
        known &= values != -1
    count = int(np.count_nonzero(unreadable))
    if count > max(1, len(values) / 100) or 2 * np.count_nonzero(known) < len(values):
        return None, 0
    low, high = values[known].min(), values[known].max()
    if low == high:
        return None, 0
    filled = np.where(known, values, np.where(values == np.inf, high, low))
    if count:
        filled[unreadable] = np.median(values[known])
    return filled, count


def realigned(row: Sequence[str], typical: Sequence[str], column: int, scanned: float) -> float:
    """The signal of a row with a stray or a lost separator.

    The row is laid over a typical one in every way that one gap allows. The best fits must agree.
    """
    extra, kinds = len(row) - len(typical), list(map(_kind, typical))
    if max(len(row), len(typical)) > _MOST_FIELDS:
        return UNREADABLE
    fits: dict[float, set[str]] = {}
    for at in range(min(len(row), len(typical)) + 1):
        laid = [*row[:at], *[""] * -extra, *row[at + max(extra, 0) :]]
        fit = sum(_kind(field) == kind for field, kind in zip(laid, kinds, strict=True))
        fits.setdefault(fit - any(row[at : at + max(extra, 0)]) / 2, set()).add(laid[column])
    value, *others = fits[max(fits)]
    if others:
        return UNREADABLE
    if row[column : column + 1] == [value] and not math.isnan(scanned):
        return scanned
    try:
        return float(value)
    except ValueError:
        return UNREADABLE


def _kind(field: str) -> str:
    return "number" if is_number(field) else "mark" if len(field) == 1 else field and "text"


def are_row_numbers(values: NDArray[np.float32]) -> bool:
    """A fourth column that numbers the peaks is their name."""
    if len(values) < _FEWEST_IDS or values.min() > 1 or values.max() - values.min() != len(values) - 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())
