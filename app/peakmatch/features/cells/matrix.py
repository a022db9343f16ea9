"""Cells by peaks, always sparse. A peak with any count is open."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError, LimitError
from peakmatch.regions.jit import kernel
from peakmatch.regions.peaks import Peaks

BLOCK = 1 << 24
"""How many values are converted at a time."""
_MOST_PER_BYTE = 30
"""Real matrices compress to about a byte for each value that is not zero."""
_MOST_ZEROS_PER_BYTE = 1000
_BYTES_PER_ENTRY = 30
_ALL_ALIKE = np.ones(256, dtype=np.float32)


@dataclass(frozen=True)
class Limits:
    cells: int = 2_000_000
    features: int = 10_000_000
    entries: int = 2_000_000_000
    other_bytes: int = 1 << 30
    """Of names and annotations, once unpacked."""
    saved_bytes: int | None = None
    """The size of the input as it was given. What no real file of that size holds is refused unread."""

    def check(
        self,
        *,
        cells: int = 0,
        features: int = 0,
        entries: int = 0,
        dense_entries: int = 0,
        other_bytes: int = 0,
    ) -> None:
        for size, most, what, per_byte in (
            (cells, self.cells, "cells", _MOST_PER_BYTE),
            (features, self.features, "peaks", _MOST_PER_BYTE),
            (entries, self.entries, "stored values", _MOST_PER_BYTE),
            (dense_entries, self.entries, "stored values", _MOST_ZEROS_PER_BYTE),
            (other_bytes, self.other_bytes, "bytes of names and annotations", _MOST_PER_BYTE),
        ):
            if size > most:
                raise LimitError(
                    "too_large", f"The matrix has over {most:,} {what}, the limit here. Filter or split it."
                )
            if self.saved_bytes is not None and size > BLOCK + per_byte * self.saved_bytes:
                raise LimitError(
                    "too_large",
                    f"The matrix declares {size:,} {what}, which is too many for its {self.saved_bytes:,} "
                    "bytes. It may be cut short or damaged: save or download it again.",
                )

    def check_unpacked(self, size: int) -> None:
        plausible = 4 * BLOCK + _MOST_ZEROS_PER_BYTE * (self.saved_bytes or size) // 2
        if size > (most := min(_BYTES_PER_ENTRY * self.entries, plausible)):
            raise LimitError(
                "too_large", f"The file unpacks to over {most:,} bytes. Give one filtered, sparse matrix."
            )


@dataclass(frozen=True, eq=False)
class CellMatrix:
    counts: Any
    """A CSR array with no stored zeros."""
    obs: Any
    """A DataFrame of the cells' annotations, indexed by barcode."""
    peaks: Peaks
    is_peak: NDArray[np.bool_]
    """Which of the input's features the columns are. A multiome's genes are left out."""
    h5ad: Path | None = None
    """The input, if results can be added to a copy of it."""
    warnings: list[str] = field(default_factory=list)

    @property
    def depth(self) -> NDArray[np.int64]:
        """How many peaks are open in each cell."""
        return np.diff(self.counts.indptr).astype(np.int64)

    def open_peaks(self, cell: int) -> NDArray[np.int64]:
        return self.counts.indices[self.counts.indptr[cell] : self.counts.indptr[cell + 1]]

    def per_cell(self, peak_values: NDArray[Any], weights: NDArray[Any] = _ALL_ALIKE) -> NDArray[np.float64]:
        """For each cell, the sum of the values of its open peaks, each times the weight of its count."""
        sums = np.zeros(self.counts.shape[0])
        _gather(*self._arrays, weights, peak_values.astype(np.float32), sums)
        return sums

    def per_peak(self, cell_values: NDArray[Any], weights: NDArray[Any] = _ALL_ALIKE) -> NDArray[np.float64]:
        """For each peak, the sum of the values of the cells in which it is open, weighted likewise."""
        sums = np.zeros(self.counts.shape[1])
        _scatter(*self._arrays, weights, cell_values.astype(np.float64), sums)
        return sums

    @cached_property
    def _arrays(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.uint8]]:
        return self.counts.indptr, self.counts.indices, as_levels(self.counts.data)

    def annotation(self, column: str) -> Any:
        """A column of `obs`, whatever its letter case, as a pandas Categorical of text."""
        names = {str(name).casefold(): name for name in self.obs.columns}
        if (name := column if column in self.obs.columns else names.get(column.casefold())) is None:
            known = ", ".join(map(str, self.obs.columns)) or "none"
            raise InputError("missing_column", f"The cells have no column {column!r}. They have: {known}.")
        values = self.obs[name].astype("category").array.remove_unused_categories()
        return values.rename_categories(list(map(str, values.categories)))


def as_levels(counts: NDArray[Any]) -> NDArray[np.uint8]:
    """Rounded up, and 255 at most."""
    if counts.dtype == np.uint8:
        return counts
    levels = np.empty(counts.shape, dtype=np.uint8)
    for block in (np.s_[first : first + BLOCK] for first in range(0, len(counts), BLOCK)):
        levels[block] = np.ceil(counts[block].astype(np.float32).clip(max=255))
    return levels


def bad_matrix(reason: str) -> InputError:
    return InputError("bad_matrix", f"{reason}.")


def check_counts(values: NDArray[Any]) -> None:
    if values.dtype.kind not in "biuf" or (values.size and not 0 <= values.min() <= values.max() < np.inf):
        raise bad_matrix(
            "The matrix has negative or missing values, so it does not hold counts. If it was scaled, "
            "give the raw counts: in an .h5ad, name their layer, or `raw`, with the layer option"
        )


@kernel
def _gather(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    levels: NDArray[np.uint8],
    weights: NDArray[np.float32],
    values: NDArray[np.float32],
    sums: NDArray[np.float64],
) -> None:
    for cell in range(len(sums)):
        total = 0.0
        for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):  # unsigned: no wrap-around
            total += weights[levels[entry]] * values[np.uint32(indices[entry])]
        sums[cell] = total


@kernel
def _scatter(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    levels: NDArray[np.uint8],
    weights: NDArray[np.float32],
    values: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    for cell in range(len(values)):
        value = values[cell]
        if value != 0:
            for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):
                sums[np.uint32(indices[entry])] += weights[levels[entry]] * value
