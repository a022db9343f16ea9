"""How a file's peaks lie towards genes and each other, in terms that hold in any species.

The unit is the covered kilobase, so it matters little how a peak caller cuts or pads its peaks.
"""

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.catalogue import Catalogue
from peakmatch.models.genes import Genes
from peakmatch.regions.region_set import RegionSet

_KB = 1000
_SAMPLE = 4000
_FROM_TSS = np.array([1, 2, 5, 15, 50, 150, 500]) * _KB
_DISTANCE_EDGES = np.r_[-_FROM_TSS[::-1], 0, _FROM_TSS]
_GAP_EDGES = 2 ** np.arange(9)
_BODY_PARTS = 3
_GENE_SIZE = len(_DISTANCE_EDGES) + 1 + _BODY_PARTS

SHAPE_SIZE = _GENE_SIZE + len(_GAP_EDGES) + 1


def shape(catalogue: Catalogue, regions: RegionSet) -> NDArray[np.float32]:
    """`SHAPE_SIZE` shares of the covered kilobases. Compare their square roots.

    First by signed distance to the nearest protein-coding TSS, then in each third of a gene's body (both
    zero without genes), then by the step from the previous covered kilobase. Large files are sampled.
    """
    rows = np.linspace(0, len(regions) - 1, min(len(regions), _SAMPLE)).astype(np.int64)
    previous = np.where(rows > 0, (regions.end[rows - 1] - 1) // _KB, -_KB)
    first = np.maximum(regions.start[rows] // _KB, previous + 1)
    kilobases = np.maximum((regions.end[rows] - 1) // _KB + 1 - first, 0)
    gaps = np.bincount(np.searchsorted(_GAP_EDGES, first - previous), kilobases > 0, len(_GAP_EDGES) + 1)
    gaps[0] += np.maximum(kilobases - 1, 0).sum()
    # One kilobase stands for each peak; the golden ratio spreads the picks evenly along the peaks.
    picked = first + (np.arange(len(rows)) * 0.6180339887 % 1 * kilobases).astype(np.int64)
    genes = catalogue.genes_on(regions.assembly.name).protein_coding
    around = _around_genes(genes, picked * _KB + _KB // 2, kilobases) if len(genes) else np.zeros(_GENE_SIZE)
    return (np.concatenate([around, gaps]) / kilobases.sum()).astype(np.float32)


def _around_genes(genes: Genes, positions: NDArray[np.int64], weights: NDArray[np.int64]) -> np.ndarray:
    distance = np.searchsorted(_DISTANCE_EDGES, genes.nearest_tss(positions)[1])
    host = genes.reaching(positions)
    start, end = genes.start[host], genes.end[host]
    inside = (positions >= start) & (positions < end)
    part = _BODY_PARTS * np.abs(positions - genes.tss[host]) // (end - start)
    by_distance = np.bincount(distance, weights, len(_DISTANCE_EDGES) + 1)
    return np.concatenate([by_distance, np.bincount(part[inside], weights[inside], _BODY_PARTS)])
