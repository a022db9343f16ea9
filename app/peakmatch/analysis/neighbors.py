"""The references of the atlas that a file resembles most."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint, jaccard
from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.space import best_rows
from peakmatch.models.universe import Profile
from peakmatch_client.options import REFERENCE_COLLECTION
from peakmatch_client.results import Neighbor


def atlas_neighbors(
    bundle: SpeciesBundle,
    fingerprint: Fingerprint,
    *,
    model: str,
    by: str,
    k: int,
    filters: list[LabelFilter],
) -> list[Neighbor]:
    """The exact top `k` among the references that pass the filters, best first."""
    scores = bundle.atlas_points(model, by) @ bundle.space(model, by).project(fingerprint.vectors[model])
    return _best(bundle.atlas, scores, k, filters, fingerprint.profile)


def bridged_neighbors(
    bundle: SpeciesBundle,
    other: SpeciesBundle,
    fingerprint: Fingerprint,
    *,
    by: str,
    k: int,
    filters: list[LabelFilter],
) -> list[Neighbor]:
    """The same among the references of another species, which are compared through shared genes."""
    if other.name != "human" or (bridge := bundle.bridge) is None or fingerprint.shape is None:
        message = f"This bundle cannot compare a {bundle.name} file with {other.name} experiments."
        raise InputError("species_unsupported", f"{message} Leave the species option out.")
    scores = bridge.points @ bridge.point(fingerprint.profile, fingerprint.shape, by)
    return _best(other.atlas, scores, k, filters, None)


def _best(
    atlas: Atlas, scores: NDArray[np.float32], k: int, filters: list[LabelFilter], profile: Profile | None
) -> list[Neighbor]:
    passing = np.flatnonzero(atlas.references.passing(filters))
    nearest = {row: atlas.references[row] for row in passing[best_rows(scores[passing], k)].tolist()}
    return [
        Neighbor(
            id=reference.id,
            name=reference.name,
            collection=REFERENCE_COLLECTION,
            score=round(float(scores[row]), 4),
            jaccard=None if profile is None else round(jaccard(profile, atlas.profiles[row]), 4),
            labels=reference.labels,
            accession=reference.accession,
        )
        for row, reference in nearest.items()
    ]
