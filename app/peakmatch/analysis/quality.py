"""A file's quality figures, beside those of the references of its predicted target."""

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.labels import PARTIAL_PEAKS, hierarchy_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.catalogue import FIGURES
from peakmatch.models.layout import sample
from peakmatch_client.results import QualityFigure

_FEWEST_PEERS = 5
_MOST_PEERS = 2000  # Of more, a sample gives the range.


def quality(bundle: SpeciesBundle, fingerprint: Fingerprint, target: str | None) -> list[QualityFigure]:
    """Beside the references of a target or a broader term or, with none, of all targets.

    The range runs from their 5th percentile to their 95th; it is None if they are too few to give one.
    """
    atlas = bundle.atlas
    labels, peers = atlas.references.labels, np.ones(len(atlas.figures), dtype=np.bool_)
    if "peaks" in labels:
        peers &= ~labels["peaks"].among(PARTIAL_PEAKS)
    if target is not None:
        terms = hierarchy_of(bundle.schema, "target")
        name = terms.find(target) or target
        peers &= "target" in labels and labels["target"].among({name, *terms.narrower(name)})
    low = high = [None] * len(FIGURES)
    if len(rows := np.flatnonzero(peers)) >= _FEWEST_PEERS:
        ranked = np.sort(atlas.figures[rows[sample(len(rows), _MOST_PEERS)]], axis=0)
        low, high = ranked[[round(share * (len(ranked) - 1)) for share in (0.05, 0.95)]].round(4).tolist()
    figures = zip(FIGURES, fingerprint.figures.round(4).tolist(), low, high, strict=True)
    return [QualityFigure(name=name, value=value, atlas_low=a, atlas_high=b) for name, value, a, b in figures]
