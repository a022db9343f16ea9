"""From rows as read to a clean region set: the assembly is settled, and every repair is counted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.inference import AssemblyMap, infer_assembly
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.region_set import RegionSet

_ROW_BITS = 24  # The reader's limit on rows is below 2**24.
_WARNINGS = {
    "bad_rows": "Dropped {rows} that could not be read or had end <= start (first at line {lines}).",
    "other_contigs": "Dropped {rows} on alternate, decoy or unplaced contigs.",
    "outside_chromosome": "Dropped {rows} wholly outside a chromosome.",
    "clipped": "Clipped {rows} to a chromosome's ends.",
    "repeated": "Dropped {rows} that repeated an interval; the strongest of each was kept.",
}


@dataclass(frozen=True)
class Placement:
    regions: RegionSet
    fit: float
    """The z-score of `Evidence.fit`."""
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
    return Placement(regions, evidence.fit, repairs, warnings)


def clean(peaks: Peaks, assembly: Assembly) -> tuple[RegionSet, dict[str, int]]:
    """The peaks on `assembly`, clipped, sorted and distinct, and how many rows each repair touched."""
    numbers = assembly.find(peaks.names)
    chrom = peaks.chrom.astype(np.intp)
    size = np.where(numbers >= 0, assembly.sizes[numbers], 0).take(chrom)
    offset = assembly.offsets[numbers].take(chrom)
    repairs = {"bad_rows": peaks.bad_rows}
    if peaks.start.min() >= 0 and (peaks.end <= size).all():
        regions = RegionSet(assembly, peaks.start + offset, peaks.end + offset, peaks.signal)
    else:
        start, end = peaks.start.clip(0, size), peaks.end.clip(0, size)
        kept = end > start
        repairs["other_contigs"] = int(np.count_nonzero(size == 0))
        repairs["outside_chromosome"] = int(np.count_nonzero(~kept & (size > 0)))
        repairs["clipped"] = int(np.count_nonzero(kept & (end - start < peaks.end - peaks.start)))
        regions = RegionSet(assembly, start + offset, end + offset, peaks.signal).take(kept)
    if not len(regions):
        raise InputError("no_peaks", f"No peak lies on the chromosomes of {assembly.name}.")
    distinct = _sorted_distinct(regions)
    repairs["repeated"] = len(regions) - len(distinct)
    if distinct.signal is not None and distinct.signal.min() == distinct.signal.max():
        distinct = replace(distinct, signal=None)
    return distinct, {kind: count for kind, count in repairs.items() if count}


def _sorted_distinct(regions: RegionSet) -> RegionSet:
    if (regions.start[1:] > regions.start[:-1]).all():
        return regions
    # Sorting values that carry their row number is several times quicker than an argsort.
    keys = (regions.start << _ROW_BITS) | np.arange(len(regions))
    keys.sort()
    order, start = keys & ((1 << _ROW_BITS) - 1), keys >> _ROW_BITS
    same_start = start[1:] == start[:-1]
    if not same_start.any():
        return regions.take(order)
    tied = np.r_[same_start, False] | np.r_[False, same_start]
    ties = regions.take(order[tied])
    weakness = () if ties.signal is None else (-ties.signal,)
    order[tied] = order[tied][np.lexsort((*weakness, ties.end, ties.start))]
    end = regions.end[order]
    return regions.take(order[np.r_[True, ~same_start | (end[1:] != end[:-1])]])


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
