"""The references of the atlas that a file resembles most."""

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint, jaccard
from peakmatch.labels import LabelFilter
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.space import best_rows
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
    atlas = bundle.atlas
    scores = bundle.atlas_points(model, by) @ bundle.space(model, by).project(fingerprint.vectors[model])
    passing = np.flatnonzero(atlas.references.passing(filters))
    nearest = {row: atlas.references[row] for row in passing[best_rows(scores[passing], k)].tolist()}
    return [
        Neighbor(
            id=reference.id,
            name=reference.name,
            collection=REFERENCE_COLLECTION,
            score=round(float(scores[row]), 4),
            jaccard=round(jaccard(fingerprint.profile, atlas.profiles[row]), 4),
            labels=reference.labels,
            accession=reference.accession,
        )
        for row, reference in nearest.items()
    ]
