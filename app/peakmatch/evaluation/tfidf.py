"""The region-set2vec paper's tf-idf universes, computed on intervals.

Each base is a term and each file a document. A base that `d` of `n` files cover scores `d log(n / d)`:
its tf-idf summed over the files, highest for bases that are neither rare nor everywhere.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.region_set import RegionSet

MIN_WIDTH = 100


def tfidf_regions(files: Sequence[RegionSet], budgets: Sequence[int]) -> list[RegionSet]:
    """For each budget, that many top bases per chromosome, joined, without pieces under `MIN_WIDTH`.

    Among bases of equal score the leftmost come first. The files must share one assembly.
    """
    assembly, files = files[0].assembly, [regions.merged() for regions in files]
    depths = np.arange(len(files) + 1)
    score_at = depths * np.log(len(files) / depths.clip(1))
    pieces: dict[int, list[NDArray[np.int64]]] = {budget: [] for budget in budgets}
    for offset, size in zip(assembly.offsets, assembly.sizes, strict=True):
        start, width = _ranked_segments(*_coverage(files, offset, offset + size), score_at, max(budgets))
        for budget, found in pieces.items():
            taken = np.minimum(width, budget - (np.cumsum(width) - width))
            found.append(np.stack([start, start + taken])[:, taken > 0])
    joined = [RegionSet.sorting(assembly, *np.hstack(found)).merged() for found in pieces.values()]
    return [regions.take(regions.end - regions.start >= MIN_WIDTH) for regions in joined]


def _coverage(files: Sequence[RegionSet], low: int, high: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The edges of the intervals between `low` and `high`, and how many files cover what follows each."""
    events = []
    for regions in files:
        rows = slice(*np.searchsorted(regions.start, [low, high]))
        events += [
            2 * regions.start[rows] + 1,
            2 * regions.end[rows],
        ]  # The lowest bit tells starts from ends.
    ordered = np.sort(np.concatenate(events))
    return ordered >> 1, np.cumsum(2 * (ordered & 1) - 1)


def _ranked_segments(
    edge: NDArray[np.int64], depth: NDArray[np.int64], score_at: NDArray[np.float64], budget: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Starts and widths, best first, of enough segments to fill the budget."""
    width = np.diff(edge, append=edge[-1:])
    levels = np.argsort(-score_at)
    bases = np.bincount(depth, width, len(score_at))[levels].cumsum()
    lowest = score_at[levels[min(int(np.searchsorted(bases, budget)), len(levels) - 1)]]
    rows = np.flatnonzero(((score_at >= lowest) & (score_at > 0))[depth] & (width > 0))
    rows = rows[np.argsort(-score_at[depth[rows]], kind="stable")]
    return edge[rows], width[rows]
