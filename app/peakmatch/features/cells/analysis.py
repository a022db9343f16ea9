"""From a matrix to its cells' vectors, clusters and map, and each cluster's nearest references."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from peakmatch.errors import InputError, LimitError
from peakmatch.features.cells.graph import Graph
from peakmatch.features.cells.matrix import CellMatrix
from peakmatch.features.cells.placed import PlacedCells
from peakmatch.features.cells.ranking import Ranker, Ranking, check_filters, pooled_peaks
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.progress import Progress, silently
from peakmatch.regions.assembly import genome_name
from peakmatch.service.options import parse_filters
from peakmatch_client.cell_results import CellCluster, CellOptions, CellsResult
from peakmatch_client.options import DEFAULT_MODEL
from peakmatch_client.peaks import UNNAMED

MAX_CLUSTERS = 200


@dataclass(frozen=True, eq=False)
class Findings:
    result: CellsResult
    vectors: NDArray[np.float32]
    clusters: Any
    """A pandas Categorical."""
    pooled: NDArray[np.bool_]
    """Peaks by clusters."""
    umap: NDArray[np.float32] | None
    peak_vectors: NDArray[np.float32] | None


def analyse(
    matrix: CellMatrix, bundle: Bundle, options: CellOptions, progress: Progress = silently
) -> Findings:
    """A cell with no usable peak gets a vector of zeros, and neither a place on the map nor a cluster."""
    clusters = _few(matrix.annotation(options.clusters)) if options.clusters else None
    warnings, filters = list(matrix.warnings), parse_filters(options.where, bundle.schema)
    placed = _place(matrix, bundle, options, warnings)
    genome = placed.regions.assembly.name if placed else None
    check_filters(species := bundle.on(genome), filters)
    vectors, peak_vectors = _vectors(matrix, placed, species, options, progress)
    usable = _usable(vectors, warnings)
    graph = Graph.of(vectors[usable]) if clusters is None or options.umap else None
    if graph and clusters is None:
        found = _among_all(graph.clusters(options.resolution, options.seed), usable, -1)
        clusters = _few(pd.Categorical.from_codes(found, list(map(str, range(found.max() + 1)))))
    umap = None
    if graph and options.umap:
        [points] = [graph.umap(options.seed) for _ in progress([0], "Drawing the UMAP")]
        umap = _among_all(points, usable, np.nan)
    overall = matrix.per_peak(np.ones(len(vectors)))
    ranker = Ranker(species, placed, overall > 0, options.k, filters) if placed else None
    pooled, summaries = _rank(matrix, overall, clusters, ranker, warnings)
    result = CellsResult(
        file=options.name or UNNAMED,
        bundle=bundle.version,
        method="train" if options.train else "embed",
        genome=genome,
        cells=len(vectors),
        peaks=len(matrix.peaks),
        dimensions=vectors.shape[1],
        has_umap=options.umap,
        warnings=warnings,
        clusters=summaries,
    )
    return Findings(result, vectors, clusters, pooled, umap, peak_vectors)


def _few(clusters: Any) -> Any:
    if not 0 < len(clusters.categories) <= MAX_CLUSTERS:
        raise LimitError(
            "too_many_clusters",
            f"There are {len(clusters.categories):,} clusters, and 1 to {MAX_CLUSTERS} can be ranked. "
            "Name another column, or lower the resolution.",
        )
    return clusters


def _place(
    matrix: CellMatrix, bundle: Bundle, options: CellOptions, warnings: list[str]
) -> PlacedCells | None:
    """Training needs no assembly, so cells of one that the bundle lacks just go unranked."""
    try:
        placed = PlacedCells.of(matrix, bundle, options.genome)
    except InputError as error:
        if not options.train or genome_name(options.genome or "") in bundle.assemblies:
            raise
        warnings.append(f"The clusters were not ranked against the atlas. {error.message}")
        return None
    if dropped := len(matrix.peaks) - len(placed.regions):
        genome = placed.regions.assembly.name
        warnings.append(f"The bundle cannot use {dropped:,} peaks outside the main chromosomes of {genome}.")
    return placed


def _vectors(
    matrix: CellMatrix,
    placed: PlacedCells | None,
    species: SpeciesBundle,
    options: CellOptions,
    progress: Progress,
) -> tuple[NDArray[np.float32], NDArray[np.float32] | None]:
    if placed and not options.train:
        return placed.embed(species.model(DEFAULT_MODEL), progress), None
    from peakmatch.features.cells.training import train_on_cells

    return train_on_cells(matrix, seed=options.seed, progress=progress)


def _usable(vectors: NDArray[np.float32], warnings: list[str]) -> NDArray[np.bool_]:
    usable = np.asarray(vectors.any(axis=1))
    if usable.sum() < 4:
        raise InputError("no_overlap", "Hardly any cell has a peak in the model's regions.")
    if empty := int((~usable).sum()):
        warnings.append(f"{empty:,} of the cells have no usable peak, so their vectors are zero.")
    return usable


def _among_all(values: NDArray[Any], usable: NDArray[np.bool_], missing: float) -> NDArray[Any]:
    spread = np.full((len(usable), *values.shape[1:]), missing, dtype=values.dtype)
    spread[usable] = values
    return spread


def _rank(
    matrix: CellMatrix,
    overall: NDArray[np.float64],
    clusters: Any,
    ranker: Ranker | None,
    warnings: list[str],
) -> tuple[NDArray[np.bool_], list[CellCluster]]:
    pools, summaries = [], []
    for code, name in enumerate(clusters.categories):
        members = clusters.codes == code
        pools.append(pool := pooled_peaks(matrix, members, overall))
        found = ranker.rank(pool) if ranker else Ranking()
        warnings += [f"Cluster {name}: {doubt}" for doubt in found.doubts]
        sizes = {"cells": members.sum(), "pooled_peaks": pool.sum()}
        contrast = [] if members.all() else found.contrast
        summaries.append(
            CellCluster(
                name=name,
                predictions=found.predictions,
                neighbors=found.neighbors,
                contrast=contrast,
                **sizes,
            )
        )
    return np.column_stack(pools), summaries
