"""How alike a file is to each of the heads' landmarks, seen eight ways.

| View | Compares | Mostly tells |
|---|---|---|
| common | which of the regions that most files share are covered | the mark or factor |
| rare | which of the other regions are covered | the cell type |
| loci | the density of those others in runs of 16 regions | the cell type, whatever the assay |
| domains | the density of all regions in runs of 64, about 1 Mb | the tissue |
| arms | the same in runs of 256 | the cell line: copy number shows in any assay |
| region-set2vec, re-vae | the embeddings, by cosine | both |
| shape | how the peaks lie towards genes and each other | the kind of mark, in any cell type |
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.bridge import gaussian, unit
from peakmatch.models.density import Density, run_counts
from peakmatch.models.inputs import Inputs
from peakmatch.models.overlaps import Overlaps
from peakmatch.models.universe import Profile, unpack

PROFILE_VIEWS = ("common", "rare", "loci", "domains", "arms")
MODEL_VIEWS = ("region-set2vec", "re-vae")
VIEWS = (*PROFILE_VIEWS, *MODEL_VIEWS, "shape")


@dataclass(frozen=True, eq=False)
class _Embedded:
    centre: NDArray[np.float32]
    points: NDArray[np.float32]

    def similarities(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.points @ unit(vector[: len(self.centre)] - self.centre)


@dataclass(frozen=True, eq=False)
class Kernel:
    """A view that the landmarks lack, as those of an old bundle lack the shape, gives zeros."""

    overlaps: Overlaps
    densities: list[Density]
    embedded: dict[str, _Embedded]
    shapes: NDArray[np.float32] | None
    """Their square roots."""
    bandwidth: float

    @classmethod
    def of(cls, landmarks: Inputs, word_chromosome: NDArray[np.int64], dimensions: Mapping[str, int]) -> Self:
        """`dimensions` says how many of each model's leading ones to read."""
        overlaps = Overlaps.of(landmarks.profiles)
        counts = zip(_counts(landmarks.profiles, overlaps.common), (16, 64, 256), strict=True)
        embedded = {}
        for model, size in dimensions.items():
            vectors = landmarks.vectors[model][:, :size]
            embedded[model] = _Embedded(vectors.mean(axis=0), unit(vectors - vectors.mean(axis=0)))
        shapes = None if landmarks.shapes is None else np.sqrt(landmarks.shapes)
        bandwidth = 1e-6 + (0 if shapes is None else float(shapes.var(axis=0).sum()))
        densities = [Density.of(runs, word_chromosome, regions) for runs, regions in counts]
        return cls(overlaps, densities, embedded, shapes, bandwidth)

    def similarities(self, file: Inputs) -> NDArray[np.float32]:
        """Shape (views, landmarks)."""
        views = np.zeros((len(VIEWS), len(self.overlaps.in_common)), dtype=np.float32)
        pairs = zip(self.densities, _counts(file.profiles, self.overlaps.common), strict=True)
        views[:2] = self.overlaps.similarities(file.profiles)
        views[2:5] = [density.similarities(counts) for density, counts in pairs]
        for model, embedded in self.embedded.items():
            views[VIEWS.index(model)] = embedded.similarities(file.vectors[model])
        if self.shapes is not None and file.shapes is not None:
            views[-1] = gaussian(np.sqrt(file.shapes), self.shapes, self.bandwidth)
        return views

    def removal_effects(self, profile: Profile, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each covered region, what a weighted sum of the similarities loses if it alone is removed.

        `weights` is (views, landmarks), and the result (profile views, covered regions).
        """
        views = zip(self.densities, _counts(profile, self.overlaps.common), weights[2:5], strict=True)
        loci, *coarse = (density.removal_effects(counts, view) for density, counts, view in views)
        fine = self.overlaps.removal_effects(profile, weights)
        return np.array([*fine, loci * unpack(~self.overlaps.common), *coarse])[:, unpack(profile)]


def _counts(profiles: Profile, common: Profile) -> list[NDArray[np.uint8]]:
    """What each density view counts."""
    return [run_counts(profiles & ~common), *[run_counts(profiles)] * 2]
