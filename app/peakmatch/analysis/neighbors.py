"""The references of the atlas that a file resembles most."""

from itertools import islice

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint, jaccard
from peakmatch.labels import LabelFilter, passes
from peakmatch.models.bundle import SpeciesBundle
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
    ranked = np.argsort(-scores, kind="stable")
    passing = (row for row in ranked if not filters or passes(atlas.references[row].labels, filters))
    return [
        Neighbor(
            id=atlas.references[row].id,
            name=atlas.references[row].name,
            collection=REFERENCE_COLLECTION,
            score=round(float(scores[row]), 4),
            jaccard=round(jaccard(fingerprint.profile, atlas.profiles[row]), 4),
            labels=atlas.references[row].labels,
            accession=atlas.references[row].accession,
        )
        for row in islice(passing, k)
    ]
