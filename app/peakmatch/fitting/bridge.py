"""Fitting the bridge from two species' regions, genes and atlases. No peak file is read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.classes import independent_groups, label_columns
from peakmatch.labels import PARTIAL_PEAKS
from peakmatch.models.atlas import Atlas
from peakmatch.models.bridge import (
    Bridge,
    Description,
    Floats,
    GeneMap,
    GeneScaling,
    HumanHeads,
    gaussian,
    less_usual,
    unit,
)
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.genes import Genes
from peakmatch.models.universe import Profile, Universe
from peakmatch.models.weights import RegionWeights

_DISTAL = (3_000, 300_000)  # From a TSS to a region's middle.
_AXES = (48, 256)  # Of the promoter view and the distal view.
_LANDMARKS = 128
_SAMPLE = 1500
_BATCH = 500
_PENALTY = 1.0
_MIN_GENES = 1000


@dataclass(frozen=True, eq=False)
class Side:
    """One species. `shapes` has the `shape` of each reference of the atlas."""

    universe: Universe
    catalogue: Catalogue
    atlas: Atlas
    shapes: Floats

    @property
    def genome(self) -> str:
        return next(iter(self.universe.steps))

    @property
    def genes(self) -> Genes:
        return self.catalogue.genes_on(self.genome).protein_coding


def fit_bridge(human: Side, mouse: Side) -> Bridge | None:
    """None without enough shared genes, or without human targets and tissues.

    The mouse's labels are not learned: its tissues only balance what counts as usual for a gene.
    """
    symbols = [symbol for symbol in human.genes.symbols if mouse.genes.row(symbol) is not None]
    whole = ~np.isin(human.atlas.column("peaks"), PARTIAL_PEAKS)
    values = {
        "target": np.where(whole, human.atlas.column("target"), ""),
        "tissue": human.atlas.column("tissue"),
    }
    labelled = all((column != "").any() for column in values.values())
    if len(symbols) < _MIN_GENES or not labelled or not len(mouse.shapes):
        return None
    genes, mouse_genes = _gene_map(human, symbols), _gene_map(mouse, symbols)
    scaling, sample = _scaling(human.atlas, genes)
    bases = [_principal_axes(sample[:, view], axes) for view, axes in enumerate(_AXES)]
    described = _describe(human.atlas.profiles, human.shapes, genes, scaling, bases)
    heads, columns = _unfitted_heads(described, human.atlas), label_columns(human.atlas.references, ())
    classes = {label: _groups(column, independent_groups(label, columns)) for label, column in values.items()}
    inputs = {label: heads.inputs(label, described) for label in values}
    if (copies := human.atlas.copies) and copies.inputs.shapes is not None:
        # The shape depends on the peak caller and the depth, so targets are learned from altered copies too.
        altered = _describe(copies.inputs.profiles, copies.inputs.shapes, genes, scaling, bases)
        inputs["target"] = np.concatenate([inputs["target"], heads.inputs("target", altered)])
        values["target"] = np.concatenate([values["target"], values["target"][copies.file]])
    for label, column in values.items():
        heads.weights[label] = _ridge(inputs[label], column)
    mouse_scaling, _ = _scaling(mouse.atlas, mouse_genes)
    return Bridge(mouse_genes, mouse_scaling, bases, heads, classes, heads.point(described))


def _gene_map(side: Side, symbols: list[str]) -> GeneMap:
    genes, (start, end) = side.genes, side.universe.intervals(side.genome)
    rows = np.array([genes.row(symbol) for symbol in symbols])
    tss = genes.tss[rows]
    region = (np.searchsorted(start, tss, side="right") - 1).clip(0)
    shared = np.full(len(genes), len(symbols), dtype=np.int32)
    shared[rows] = np.arange(len(symbols))
    nearest, distance = genes.nearest_tss((start + end) // 2)
    distal = (np.abs(distance) >= _DISTAL[0]) & (np.abs(distance) <= _DISTAL[1])
    holds_tss = (start[region] <= tss) & (tss < end[region])
    return GeneMap(region.astype(np.int32), holds_tss, np.where(distal, shared[nearest], len(symbols)))


def _evenly(rows: int, most: int) -> NDArray[np.int64]:
    return np.linspace(0, rows - 1, min(rows, most)).astype(np.int64)


def _balance(values: NDArray[np.str_]) -> Floats:
    """Weights of mean 1, under which a value of n files counts as the root of n."""
    _, member, sizes = np.unique(values, return_inverse=True, return_counts=True)
    weights = sizes[member] ** -0.5
    return (weights / weights.mean()).astype(np.float32)


def _scaling(atlas: Atlas, genes: GeneMap) -> tuple[GeneScaling, Floats]:
    """Also the standardised views of the references that it was fitted on."""
    rows = _evenly(len(atlas.profiles), _SAMPLE)
    views = unit(np.array([genes.views(atlas.profiles[row]) for row in rows]))
    weights = _balance(atlas.column("tissue")[rows]) / len(rows)
    usual = unit(np.einsum("f,fvg->vg", weights, views))
    residuals = less_usual(views, usual)
    variance: NDArray[Any] = np.tensordot(weights, residuals**2, 1)
    # The added variance keeps genes that are hardly ever covered from being blown up.
    scaling = GeneScaling(usual, (variance + variance.mean(axis=1, keepdims=True) / 2 + 1e-12) ** -0.5)
    return scaling, unit(residuals * scaling.scale)


def _principal_axes(views: Floats, most: int) -> RegionWeights:
    return RegionWeights.quantise(views.T @ _whitening(views @ views.T, most), steps_per_deviation=4)


def _whitening(gram: Floats, most: int) -> Floats:
    """The leading eigenvectors, each divided by the root of its eigenvalue."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > 1e-5 * values[-1])[::-1][:most]
    return (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)


def _describe(
    profiles: Profile, shapes: Floats, genes: GeneMap, scaling: GeneScaling, bases: list[RegionWeights]
) -> Description:
    matrices = [basis.matrix() for basis in bases]
    batches = []
    for first in range(0, len(profiles), _BATCH):
        views = scaling.standardise(np.array([genes.views(row) for row in profiles[first : first + _BATCH]]))
        batches.append([unit(views[:, view] @ matrix) for view, matrix in enumerate(matrices)])
    promoters, distal = (np.concatenate(view) for view in zip(*batches, strict=True))
    return Description(promoters, distal, np.sqrt(shapes))


def _unfitted_heads(described: Description, atlas: Atlas) -> HumanHeads:
    landmarks = described.shape[_evenly(len(described.shape), _LANDMARKS)]
    bandwidth = max(2 * float(described.shape.var(axis=0).sum()), 1e-6)  # The mean squared distance.
    whitening = _whitening(gaussian(landmarks, landmarks, bandwidth), _LANDMARKS)
    origin = _within_group_whitening(described.distal, atlas.column("biosample"))
    return HumanHeads(landmarks, bandwidth, whitening, origin, {})


def _within_group_whitening(points: Floats, groups: NDArray[np.str_]) -> Floats:
    """Shrinks the directions in which the members of a group differ."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    residuals = (points - (_sums(points, member, len(sizes)) / sizes[:, None])[member])[groups != ""]
    values, vectors = np.linalg.eigh(residuals.T @ residuals)
    return (vectors / np.sqrt(values.clip(0) + values.mean() + 1e-6)).astype(np.float32)


def _groups(values: NDArray[np.str_], group: NDArray[np.int64]) -> dict[str, int]:
    return {value: len(set(group[values == value])) for value in sorted(set(values.tolist()) - {""})}


def _ridge(inputs: Floats, values: NDArray[np.str_]) -> Floats:
    """Weights for the sorted values, with no intercept. A file with no value is left out."""
    inputs, (classes, member) = inputs[values != ""], np.unique(values[values != ""], return_inverse=True)
    gram = inputs.T @ inputs + _PENALTY * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, _sums(inputs, member, len(classes)).T).astype(np.float32)


def _sums(rows: Floats, member: NDArray[np.int64], groups: int) -> Floats:
    sums = np.zeros((groups, rows.shape[1]), dtype=np.float32)
    np.add.at(sums, member, rows)
    return sums
