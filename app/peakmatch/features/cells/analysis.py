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
from peakmatch.labels import LabelFilter
from peakmatch.models.bundle import Bundle
from peakmatch.progress import Progress, silently
from peakmatch.regions.assembly import genome_name
from peakmatch_client.cell_results import CellCluster, CellsResult
from peakmatch_client.options import DEFAULT_MODEL

MAX_CLUSTERS = 200


@dataclass(frozen=True)
class Plan:
    name: str
    train: bool
    genome: str | None
    clusters: str | None
    """The column that holds the clusters. With none, they are found."""
    resolution: float
    umap: bool
    k: int
    filters: list[LabelFilter]
    seed: int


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


def analyse(matrix: CellMatrix, bundle: Bundle, plan: Plan, progress: Progress = silently) -> Findings:
    """A cell with no usable peak gets a vector of zeros, and neither a place on the map nor a cluster."""
    clusters = _few(matrix.annotation(plan.clusters)) if plan.clusters else None
    warnings = list(matrix.warnings)
    placed = _place(matrix, bundle, plan, warnings)
    check_filters(bundle.on(placed.regions.assembly.name if placed else None), plan.filters)
    vectors, peak_vectors = _vectors(matrix, placed, bundle, plan, progress)
    usable = _usable(vectors, warnings)
    graph = Graph.of(vectors[usable]) if clusters is None or plan.umap else None
    if graph and clusters is None:
        found = _among_all(graph.clusters(plan.resolution, plan.seed), usable, -1)
        clusters = _few(pd.Categorical.from_codes(found, list(map(str, range(found.max() + 1)))))
    umap = None
    if graph and plan.umap:
        [points] = [graph.umap(plan.seed) for _ in progress([0], "Drawing the UMAP")]
        umap = _among_all(points, usable, np.nan)
    pooled, summaries = _rank(matrix, placed, clusters, bundle, plan, warnings)
    result = CellsResult(
        file=plan.name,
        bundle=bundle.version,
        method="train" if plan.train else "embed",
        genome=placed.regions.assembly.name if placed else None,
        cells=len(vectors),
        peaks=len(matrix.peaks),
        dimensions=vectors.shape[1],
        has_umap=plan.umap,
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


def _place(matrix: CellMatrix, bundle: Bundle, plan: Plan, warnings: list[str]) -> PlacedCells | None:
    """Training needs no assembly, so cells of one that the bundle lacks just go unranked."""
    try:
        placed = PlacedCells.of(matrix, bundle, plan.genome)
    except InputError as error:
        if not plan.train or genome_name(plan.genome or "") in bundle.assemblies:
            raise
        warnings.append(f"The clusters were not ranked against the atlas. {error.message}")
        return None
    if dropped := len(matrix.peaks) - len(placed.regions):
        genome = placed.regions.assembly.name
        warnings.append(f"The bundle cannot use {dropped:,} peaks outside the main chromosomes of {genome}.")
    return placed


def _vectors(
    matrix: CellMatrix, placed: PlacedCells | None, bundle: Bundle, plan: Plan, progress: Progress
) -> tuple[NDArray[np.float32], NDArray[np.float32] | None]:
    if placed and not plan.train:
        return placed.embed(bundle.on(placed.regions.assembly.name).model(DEFAULT_MODEL), progress), None
    from peakmatch.features.cells.training import train_on_cells

    return train_on_cells(matrix, seed=plan.seed, progress=progress)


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
    placed: PlacedCells | None,
    clusters: Any,
    bundle: Bundle,
    plan: Plan,
    warnings: list[str],
) -> tuple[NDArray[np.bool_], list[CellCluster]]:
    overall, pools, summaries = matrix.per_peak(np.ones(len(clusters))), [], []
    ranker = placed and Ranker(
        bundle.on(placed.regions.assembly.name), placed, overall > 0, plan.k, plan.filters
    )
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
