"""Training's interval algebra, by pyranges, which is imported only when it is used."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.assembly import Assembly
from peakmatch.regions.region_set import RegionSet


def tiles(assembly: Assembly) -> RegionSet:
    """Whole 4 kb tiles for a mammal, and shorter ones for a small genome."""
    width = int(np.clip(assembly.span // 500_000, 500, 4000))
    windows = _ranges(assembly, assembly.offsets, assembly.offsets + assembly.sizes).window(width)
    regions = _regions(assembly, windows)
    return regions.take(regions.end - regions.start == width)


def union(sets: Sequence[RegionSet], distance: int = 0) -> RegionSet:
    """What any of the sets covers, joined where at most `distance` apart. They must share an assembly."""
    assembly = sets[0].assembly
    start, end = np.hstack([(regions.start, regions.end) for regions in sets])
    return _regions(assembly, _ranges(assembly, start, end).merge(slack=distance))


def _ranges(assembly: Assembly, start: NDArray[np.int64], end: NDArray[np.int64]) -> Any:
    import pyranges

    return pyranges.from_dict({"Chromosome": assembly.chromosome_of(start), "Start": start, "End": end})


def _regions(assembly: Assembly, ranges: Any) -> RegionSet:
    table = ranges.df.reindex(columns=["Start", "End"])  # An empty result has no columns.
    return RegionSet.sorting(assembly, *table.to_numpy(np.int64).T)
