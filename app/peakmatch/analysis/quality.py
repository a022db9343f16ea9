"""A file's quality figures, beside those of the references of its predicted target."""

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.catalogue import FIGURES
from peakmatch_client.results import Prediction, QualityFigure


def quality(
    bundle: SpeciesBundle, fingerprint: Fingerprint, predictions: dict[str, Prediction]
) -> list[QualityFigure]:
    """The range runs from the references' 5th percentile to their 95th; it is None if there are none."""
    atlas = bundle.atlas
    peers = atlas.figures
    if "target" in predictions:
        peers = peers[atlas.column("target") == predictions["target"].label]
    low = high = [None] * len(FIGURES)
    if len(peers):
        low, high = np.quantile(peers, [0.05, 0.95], axis=0, method="nearest").round(4).tolist()
    figures = zip(FIGURES, fingerprint.figures.round(4).tolist(), low, high, strict=True)
    return [QualityFigure(name=name, value=value, atlas_low=a, atlas_high=b) for name, value, a, b in figures]
