"""Queries and their closest references, clustered by the Pearson correlation of their RE-VAE vectors."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError, LimitError
from peakmatch.labels import LabelFilter
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.space import Space, best_rows
from peakmatch_client.biology import HeatMap, Merge, Sample

MAX_SAMPLES = 150


def heat_map(
    bundle: SpeciesBundle,
    queries: list[Sample],
    vectors: NDArray[np.float32],
    k: int,
    filters: list[LabelFilter],
) -> HeatMap:
    """Each query brings its `k` closest references among those that pass the filters."""
    atlas, space = bundle.atlas, Space.pearson(vectors.shape[1])
    points, known = space.project(vectors), space.project(atlas.vectors["re-vae"])
    itself = [atlas.references.ids.equals(query.id) for query in queries if query.id]
    allowed = np.flatnonzero(atlas.references.passing(filters) & ~np.any(itself, axis=0))
    rows = np.unique(allowed[best_rows(points @ known[allowed].T, k)])
    references = (atlas.references[row] for row in rows)
    samples = queries + [
        Sample(name=near.name, id=near.id, query=False, labels=near.labels) for near in references
    ]
    if k and not len(rows):
        raise InputError("bad_filter", "No reference passes the filters.")
    if len(samples) < 2:
        raise InputError("bad_option", "One sample makes no heat map. Add a query, or raise k.")
    if len(samples) > MAX_SAMPLES:
        message = f"A heat map shows {MAX_SAMPLES} samples at most, and this has {len(samples)}. Lower k."
        raise LimitError("too_large", message)
    points = np.concatenate([points, known[rows]])
    pcc = (points.astype(np.float64) @ points.T).clip(-1, 1)
    order, merges = _cluster(pcc)
    shown = pcc[np.ix_(order, order)].round(4).tolist()
    return HeatMap(bundle=bundle.version, samples=[samples[at] for at in order], pcc=shown, merges=merges)


def _cluster(pcc: NDArray[np.float64]) -> tuple[list[int], list[Merge]]:
    """The order of the leaves, and the merges with the samples renumbered in that order."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    tree = linkage(1 - pcc[np.triu_indices(len(pcc), 1)], "average", optimal_ordering=True)
    order = leaves_list(tree)
    number = np.concatenate([np.argsort(order), np.arange(len(pcc), 2 * len(pcc))])
    return order.tolist(), [
        Merge(left=number[int(left)], right=number[int(right)], distance=round(distance, 4))
        for left, right, distance, _ in tree
    ]
