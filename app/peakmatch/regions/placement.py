"""From rows as read to a clean region set: the assembly is settled, and every repair is counted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.inference import AssemblyMap, infer_assembly
from peakmatch.regions.jit import kernel
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.region_set import RegionSet

_ROW_BITS = 24  # The reader's limit on rows is below 2**24.
_WARNINGS = {
    "bad_rows": "Dropped {rows} that could not be read or had end <= start (first at line {lines}).",
    "other_contigs": "Dropped {rows} on alternate, decoy or unplaced contigs.",
    "outside_chromosome": "Dropped {rows} wholly outside a chromosome.",
    "unread_signal": "The signal of {rows} could not be read, and counts as the median.",
    "clipped": "Clipped {rows} to a chromosome's ends.",
    "repeated": "Dropped {rows} that repeated an interval; the strongest of each was kept.",
}


@dataclass(frozen=True)
class Placement:
    regions: RegionSet
    fit: float
    """`Evidence.strength`: how unlike random intervals the peaks are on this assembly."""
    repairs: dict[str, int]
    warnings: list[str]


def place(
    peaks: Peaks, maps: Mapping[str, AssemblyMap], *, genome: str | None = None, strict: bool = False
) -> Placement:
    """Put `peaks` on the declared or inferred assembly. Raises InputError when that cannot be done."""
    evidence = infer_assembly(peaks, maps, genome.strip() or None if genome else None)
    regions, repairs = clean(peaks, evidence.assembly)
    if strict and "outside_chromosome" in repairs:
        raise InputError(
            "bad_rows",
            f"Strict mode: {_rows(repairs['outside_chromosome'])} outside the chromosomes of "
            f"{evidence.assembly.name}. Remove them, or leave strict mode off to have them dropped.",
        )
    lines = ", ".join(map(str, peaks.bad_lines))
    warnings = [_WARNINGS[kind].format(rows=_rows(count), lines=lines) for kind, count in repairs.items()]
    return Placement(regions, evidence.strength, repairs, warnings)


def clean(peaks: Peaks, assembly: Assembly) -> tuple[RegionSet, dict[str, int]]:
    """The peaks on `assembly`, clipped, sorted and distinct, and how many rows each repair touched."""
    numbers = assembly.find(peaks.names)
    size = np.where(numbers >= 0, assembly.sizes[numbers], 0)
    start, end = np.empty(len(peaks), dtype=np.int64), np.empty(len(peaks), dtype=np.int64)
    other, outside, clipped = _lay_on_axis(
        peaks.chrom, peaks.start, peaks.end, size, assembly.offsets[numbers], start, end
    )
    repairs = {
        "bad_rows": peaks.bad_rows,
        "other_contigs": other,
        "outside_chromosome": outside,
        "unread_signal": peaks.unread_signals,
        "clipped": clipped,
    }
    regions = RegionSet(assembly, start, end, None if peaks.signal is None else peaks.signal.copy())
    if other or outside:
        regions = regions.take(end > start)
    if not len(regions):
        raise InputError("no_peaks", f"No peak lies on the chromosomes of {assembly.name}.")
    distinct = _sorted_distinct(regions)
    repairs["repeated"] = len(regions) - len(distinct)
    if distinct.signal is not None and distinct.signal.min() == distinct.signal.max():
        distinct = replace(distinct, signal=None)
    return distinct, {kind: count for kind, count in repairs.items() if count}


@kernel
def _lay_on_axis(
    chrom: NDArray[np.int32],
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    size: NDArray[np.int64],
    offset: NDArray[np.int64],
    axis_start: NDArray[np.int64],
    axis_end: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Counts rows on contigs of size 0, outside their chromosome (both come out empty), and clipped."""
    other = outside = clipped = 0
    for row in range(len(chrom)):
        length = size[chrom[row]]
        left, right = max(start[row], 0), min(end[row], length)
        axis_start[row], axis_end[row] = left + offset[chrom[row]], right + offset[chrom[row]]
        if length == 0:
            other += 1
        elif right <= left:
            outside += 1
        elif right - left < end[row] - start[row]:
            clipped += 1
    return other, outside, clipped


def _sorted_distinct(regions: RegionSet) -> RegionSet:
    """May reorder the arrays of `regions` in place."""
    if not (regions.start[1:] >= regions.start[:-1]).all():
        # Sorting values that carry their row number is several times quicker than an argsort.
        keys = regions.start << _ROW_BITS
        keys |= np.arange(len(regions))
        keys.sort()
        keys &= (1 << _ROW_BITS) - 1
        regions = regions.take(keys)
    same_start = np.flatnonzero(regions.start[1:] == regions.start[:-1])
    if not len(same_start):
        return regions
    tied = np.union1d(same_start, same_start + 1)
    ties = regions.take(tied)
    weakness = () if ties.signal is None else (-ties.signal,)
    ties = ties.take(np.lexsort((*weakness, ties.end, ties.start)))
    regions.end[tied] = ties.end
    if regions.signal is not None:
        regions.signal[tied] = ties.signal
    distinct = np.ones(len(regions), dtype=np.bool_)
    distinct[same_start + 1] = regions.end[same_start] != regions.end[same_start + 1]
    return regions.take(distinct)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
