"""Describing a file by the genes that two species share, so that one species' atlas can answer for the other.

Below, the file is a mouse's and the atlas is human.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, unpack
from peakmatch.models.weights import RegionWeights

Floats = NDArray[np.float32]

_GENE_WEIGHT = 0.3  # Beside the shape, for the target; chosen on human studies.


@dataclass(frozen=True, eq=False)
class GeneMap:
    """How one species' regions lie towards the shared genes."""

    promoter_region: NDArray[np.int32]
    """For each gene, the region that holds its TSS."""
    has_promoter: NDArray[np.bool_]
    distal_gene: NDArray[np.int32]
    """For each region, the gene whose TSS is nearest; one past the last gene for a region that has none."""

    def views(self, profile: Profile) -> Floats:
        """Two rows: whether each gene's promoter is covered, and the root of its covered distal regions."""
        covered, genes = unpack(profile, len(self.distal_gene)), len(self.promoter_region)
        distal = np.bincount(self.distal_gene[np.flatnonzero(covered)], minlength=genes + 1)[:genes]
        return np.array([covered[self.promoter_region] & self.has_promoter, np.sqrt(distal)], np.float32)


@dataclass(frozen=True, eq=False)
class GeneScaling:
    """What is usual for each gene in one species. Rows are those of `GeneMap.views`."""

    usual: Floats
    """Of unit length."""
    scale: Floats

    def standardise(self, views: Floats) -> Floats:
        """For one file or a stack. Each loses as much of `usual` as it has, so its depth does not matter."""
        views = unit(views)
        return unit(less_usual(views, self.usual) * self.scale)


@dataclass(frozen=True, eq=False)
class Description:
    """One file, or a stack of them, in terms that both species share. Gene views have unit length."""

    promoters: Floats
    distal: Floats
    shape: Floats
    """The square roots of `shape`."""


@dataclass(frozen=True, eq=False)
class HumanHeads:
    """What the human atlas teaches about a description. Each method takes one file or a stack."""

    landmarks: Floats
    """Shapes that a file's own is compared with, by a Gaussian kernel."""
    bandwidth: float
    whitening: Floats
    """Makes the dot products of those comparisons approximate the kernel itself (Nystrom's method)."""
    origin: Floats
    """Maps the distal view to a space in which files of one biosample, whatever their target, are close."""
    weights: dict[str, Floats]

    def inputs(self, label: str, file: Description) -> Floats:
        if label == "tissue":
            return file.distal
        shape = gaussian(file.shape, self.landmarks, self.bandwidth) @ self.whitening
        return np.concatenate([_GENE_WEIGHT * file.promoters, _GENE_WEIGHT * file.distal, shape], axis=-1)

    def scores(self, label: str, file: Description) -> Floats:
        return self.inputs(label, file) @ self.weights[label]

    def point(self, file: Description, origin_share: float = 1, target_share: float = 1) -> Floats:
        """Two parts, of these lengths: the genes that the file is active near, and its target's scores."""
        origin, target = unit(file.distal @ self.origin), unit(self.scores("target", file))
        return np.concatenate([origin_share * origin, target_share * target], axis=-1)


@dataclass(frozen=True, eq=False)
class Bridge:
    genes: GeneMap
    """The mouse's, like `scaling`."""
    scaling: GeneScaling
    bases: list[RegionWeights]
    """For each gene view, the principal axes of the human atlas."""
    heads: HumanHeads
    classes: dict[str, dict[str, int]]
    """The human atlas's values of `target` and of `tissue`, and how many independent groups have each."""
    points: Floats
    """The human references, by atlas row."""

    def describe(self, profile: Profile, shape: Floats) -> Description:
        views = self.scaling.standardise(self.genes.views(profile))
        rows = np.arange(views.shape[1])
        promoters, distal = (basis.combine(rows, view) for basis, view in zip(self.bases, views, strict=True))
        return Description(unit(promoters), unit(distal), np.sqrt(shape))

    def scores(self, profile: Profile, shape: Floats) -> dict[str, Floats]:
        """By label, a ridge score for each of its `classes`, learned from human labels alone."""
        file = self.describe(profile, shape)
        return {label: self.heads.scores(label, file) for label in self.classes}

    def point(self, profile: Profile, shape: Floats, by: str) -> Floats:
        """Its dot product with a row of `points` is their similarity by `origin` or `experiment`."""
        shares = (1, 0) if by == "origin" else (0.5, 0.5)
        return self.heads.point(self.describe(profile, shape), *shares)


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def less_usual(views: Floats, usual: Floats) -> Floats:
    along: Floats = (views * usual).sum(axis=-1, keepdims=True)
    return views - along * usual


def gaussian(shapes: Floats, landmarks: Floats, bandwidth: float) -> Floats:
    squares = (shapes**2).sum(axis=-1, keepdims=True) - 2 * shapes @ landmarks.T + (landmarks**2).sum(axis=1)
    return np.exp(-squares / bandwidth)
