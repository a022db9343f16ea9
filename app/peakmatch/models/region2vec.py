"""A Region2Vec model imported from geniml, pooled in two stages as geniml does it.

Each peak gets the mean, or the maximum, of the vectors of the regions that it overlaps, or the `unknown`
vector if it overlaps none. The file is the mean of its peaks.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Universe
from peakmatch.regions.jit import kernel
from peakmatch.regions.region_set import RegionSet


@dataclass(frozen=True, eq=False)
class Region2Vec:
    regions: Universe
    """On one assembly, sorted by start."""
    vectors: NDArray[np.float32]
    unknown: NDArray[np.float32]
    max_pooling: bool

    @property
    def label_free_dimensions(self) -> int:
        return self.dimensions

    @property
    def dimensions(self) -> int:
        return len(self.unknown)

    @cached_property
    def _intervals(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        start, end = self.regions.intervals(*self.regions.steps)
        return start, end, np.maximum.accumulate(end)

    def embed(self, peaks: RegionSet) -> NDArray[np.float32]:
        total = np.zeros(self.dimensions)
        unmatched = _pool(*self._intervals, self.vectors, self.max_pooling, peaks.start, peaks.end, total)
        return ((total + unmatched * self.unknown.astype(np.float64)) / max(1, len(peaks))).astype(np.float32)


@kernel
def _pool(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    reach: NDArray[np.int64],
    vectors: NDArray[np.float32],
    max_pooling: bool,
    peak_start: NDArray[np.int64],
    peak_end: NDArray[np.int64],
    total: NDArray[np.float64],
) -> int:
    """Adds the vector of each peak that overlaps a region to `total`, and counts the others."""
    pooled = np.empty(len(total), dtype=np.float32)
    first = unmatched = 0
    for peak in range(len(peak_start)):
        while first < len(start) and reach[first] <= peak_start[peak]:
            first += 1
        pooled[:] = -np.inf if max_pooling else 0
        region, overlaps = first, 0
        while region < len(start) and start[region] < peak_end[peak]:
            if end[region] > peak_start[peak]:
                overlaps += 1
                for column in range(len(total)):
                    value = vectors[region, column]
                    pooled[column] = max(pooled[column], value) if max_pooling else pooled[column] + value
            region += 1
        if overlaps:
            share = 1.0 if max_pooling else 1.0 / overlaps
            for column in range(len(total)):
                total[column] += share * pooled[column]
        else:
            unmatched += 1
    return unmatched
