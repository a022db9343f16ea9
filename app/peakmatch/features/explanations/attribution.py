"""What a score loses when each of a file's regions is removed, all others staying."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import judge
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import Kernel
from peakmatch.models.pooling import pool
from peakmatch.models.universe import Universe, pack, unpack
from peakmatch.regions.region_set import RegionSet


@dataclass(frozen=True, eq=False)
class Attribution:
    universe: Universe
    regions: NDArray[np.int64]
    """The numbers of the file's regions in `universe`."""
    effects: NDArray[np.float64]
    rescore: Callable[[NDArray[np.bool_]], tuple[float, float | None]]
    """The model run afresh on the `regions` that are kept: the score, and any probability."""


def of_prediction(
    bundle: SpeciesBundle, heads: Heads, kernel: Kernel, fingerprint: Fingerprint, key: str, value: str
) -> Attribution:
    """Regions are taken out of the profile; the embeddings and the shape stay as they are."""
    weights, covered = heads.by_label[key].view_weights(value), unpack(fingerprint.profile)
    regions = np.flatnonzero(covered)

    def rescore(kept: NDArray[np.bool_]) -> tuple[float, float | None]:
        left = covered.copy()
        left[regions] = kept
        edited = replace(fingerprint, profile=pack(left))
        score = float((kernel.similarities(edited.inputs) * weights).sum())
        return score, judge(heads, kernel, edited)[key].probability(value)

    effects = kernel.removal_effects(fingerprint.profile, weights).sum(axis=0)
    return Attribution(bundle.universe, regions, effects, rescore)


def of_neighbor(
    bundle: SpeciesBundle, peaks: RegionSet, other: Fingerprint, model: str, by: str
) -> Attribution:
    space, pooled = bundle.space(model, by), pool(bundle.model(model), peaks)
    point = space.project(other.vectors[model])

    def rescore(kept: NDArray[np.bool_]) -> tuple[float, None]:
        return float(space.project(pooled.vector(kept)) @ point), None

    def similarity(vectors: NDArray[np.floating]) -> NDArray[np.float64]:
        """One region in 100,000 moves a score by less than the single precision of `project` can show."""
        points = (vectors.astype(np.float64) - space.centre) @ space.matrix
        return points @ point / np.linalg.norm(points, axis=-1).clip(1e-30)

    whole = similarity(pooled.whole())
    effects = whole - np.concatenate([np.empty(0), *map(similarity, pooled.without_each())])
    return Attribution(bundle.model(model).regions, pooled.regions, effects, rescore)
