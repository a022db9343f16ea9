"""Overlap between a file's peaks and a model's regions. Bookended intervals do not overlap."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.jit import kernel, prefetch
from peakmatch.regions.region_set import RegionSet

_STRIDE = 8
_PAGE = 1 << 15
_AHEAD = 6


class RegionIndex:
    """Numbered regions on one assembly's axis, in any order, ready to be swept with sorted peaks."""

    def __init__(self, start: NDArray[np.int64], end: NDArray[np.int64]) -> None:
        self._number = np.argsort(start, kind="stable")
        self._start, self._end = start[self._number], end[self._number]
        self._reach = np.maximum.accumulate(self._end)
        # For each page of the axis, how many regions end before it: a sweep with few peaks skips them unread.
        self._passed = np.cumsum(np.bincount(self._reach // _PAGE + 1, minlength=1), dtype=np.int32)

    def __len__(self) -> int:
        return len(self._number)

    def covered(self, peaks: RegionSet) -> NDArray[np.bool_]:
        """For each region, whether any peak shares a base with it."""
        hit = np.zeros(len(self), dtype=np.bool_)
        if len(self):
            _mark(*self._arrays, peaks.start, peaks.end, hit)
        return hit

    def central(self, peaks: RegionSet) -> NDArray[np.int64]:
        """For each peak, the region nearest its middle among those that it overlaps, or -1."""
        nearest = np.full(len(peaks), -1, dtype=np.int64)
        _nearest(self._start, self._end, self._reach, self._number, peaks.start, peaks.end, nearest)
        return nearest

    def best_peaks(self, peaks: RegionSet) -> NDArray[np.int64]:
        """For each region, the row of the peak that overlaps it most (the first, on a tie), or -1.

        A peak counts when the overlap is at least half of the peak or half of the region.
        """
        best = np.full(len(self), -1, dtype=np.int64)
        most = np.zeros(len(self), dtype=np.int64)
        _choose(*self._arrays, peaks.start, peaks.end, best, most)
        return best

    @property
    def _arrays(self) -> tuple[NDArray[np.signedinteger], ...]:
        return self._start, self._end, self._reach, self._number, self._passed


@kernel
def count_inside(edges: NDArray[np.int64], positions: NDArray[np.int64]) -> int:
    """How many sorted positions lie in the disjoint intervals whose starts and ends alternate in `edges`."""
    passed = inside = 0
    for position in positions:
        while passed < len(edges) and edges[np.uint64(passed)] <= position:
            passed += 1
        inside += passed & 1
    return inside


@kernel
def _mark(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    reach: NDArray[np.int64],
    number: NDArray[np.int64],
    passed: NDArray[np.int32],
    peak_start: NDArray[np.int64],
    peak_end: NDArray[np.int64],
    hit: NDArray[np.bool_],
) -> None:
    first = swept = 0
    last, last_page = len(start) - 1, len(passed) - 1
    for peak in range(len(peak_start)):
        # Skipping what earlier peaks covered keeps the sweep linear however the peaks nest.
        left, right = max(peak_start[peak], swept), peak_end[peak]
        if right <= left:
            continue
        swept = right
        # Counting a stride at a time spares a wrongly guessed branch for each peak.
        while first + _STRIDE <= last and reach[np.uint64(first + _STRIDE - 1)] <= left:
            first = max(first + _STRIDE, min(passed[np.uint64(min(left // _PAGE, last_page))], last))
            # Peaks that lie so far apart would each wait for the memory of their regions.
            soon = max(left, peak_start[np.uint64(min(peak + _AHEAD, len(peak_start) - 1))])
            offset = 8 * np.int64(passed[np.uint64(min(soon // _PAGE, last_page))])
            for address in (start.ctypes.data, end.ctypes.data, number.ctypes.data, reach.ctypes.data):
                prefetch(np.int64(address) + offset)
            prefetch(np.int64(reach.ctypes.data) + offset + 8 * _STRIDE)
        if first + _STRIDE <= last:
            behind = 0
            for step in range(_STRIDE):
                behind += reach[np.uint64(first + step)] <= left
            first += behind
        region = np.uint64(first)
        while True:
            hit[np.uint64(number[region])] |= (start[region] < right) & (end[region] > left)
            region += np.uint64(1)
            if region > last or start[region] >= right:
                break


@kernel
def _choose(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    reach: NDArray[np.int64],
    number: NDArray[np.int64],
    passed: NDArray[np.int32],
    peak_start: NDArray[np.int64],
    peak_end: NDArray[np.int64],
    best: NDArray[np.int64],
    most: NDArray[np.int64],
) -> None:
    first = settled = 0
    for peak in range(len(peak_start)):
        left, right = peak_start[peak], peak_end[peak]
        first = max(first, passed[min(max(left, 0) // _PAGE, len(passed) - 1)])
        while first < len(start) and reach[first] <= left:
            first += 1
        region = first
        while region < len(start) and start[region] < right:
            if region < settled and start[region] >= left:
                # These lie wholly inside an earlier peak, which no later one can beat.
                region = settled
                continue
            overlap = min(right, end[region]) - max(left, start[region])
            if overlap > most[region] and 2 * overlap >= min(right - left, end[region] - start[region]):
                most[region] = overlap
                best[number[region]] = peak
            region += 1
        settled = max(settled, first)
        while settled < len(start) and reach[settled] <= right:
            settled += 1


@kernel
def _nearest(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    reach: NDArray[np.int64],
    number: NDArray[np.int64],
    peak_start: NDArray[np.int64],
    peak_end: NDArray[np.int64],
    nearest: NDArray[np.int64],
) -> None:
    begun = 0
    for peak in range(len(peak_start)):
        left, right = peak_start[peak], peak_end[peak]
        middle = (left + right) // 2
        while begun < len(start) and start[begun] <= left:
            begun += 1
        after = begun
        if after < len(start) and start[after] <= middle:
            after = int(np.searchsorted(start, middle, side="right"))
        before = after - 1
        while before > 0 and reach[before - 1] == reach[before]:  # of nested regions, the outermost
            before -= 1
        has_before = before >= 0 and end[before] > left
        has_after = after < len(start) and start[after] < right
        if has_before and not (has_after and start[after] - middle < middle + 1 - end[before]):
            nearest[peak] = number[before]
        elif has_after:
            nearest[peak] = number[after]
