"""Each cluster's pooled peaks, against the atlas."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint_regions
from peakmatch.analysis.neighbors import atlas_neighbors
from peakmatch.errors import InputError
from peakmatch.features.cells.matrix import CellMatrix
from peakmatch.features.cells.naming import name_pool
from peakmatch.features.cells.placed import PlacedCells
from peakmatch.labels import LabelFilter, label_key
from peakmatch.models.bundle import SpeciesBundle
from peakmatch_client.options import DEFAULT_MODEL
from peakmatch_client.results import Neighbor, Prediction

MAX_POOLED_PEAKS = 100_000
_SPACE = "origin"


def check_filters(bundle: SpeciesBundle, filters: list[LabelFilter]) -> None:
    keys = bundle.atlas.references.labels
    misspelt = {rule.key for rule in filters} - set(map(label_key, keys))
    if misspelt or (filters and not bundle.atlas.references.passing(filters).any()):
        raise InputError(
            "bad_filter", f"The filters match no reference. The atlas has: {', '.join(sorted(keys))}."
        )


def pooled_peaks(
    matrix: CellMatrix, members: NDArray[np.bool_], overall: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Which peaks stand for a cluster, given in how many of all cells each peak is open.

    Every peak is open in some cell of a large cluster, so it keeps those that take at least as large a share
    of its signal as of everyone's; past the limit, the most open of them.
    """
    cells = matrix.per_peak(members)
    cells[cells * overall.sum() < overall * cells.sum()] = 0
    shuffled = np.random.default_rng(0).permutation(len(cells))  # Ties must not favour chr1.
    cells[shuffled[np.argsort(-cells[shuffled], kind="stable")[MAX_POOLED_PEAKS:]]] = 0
    return cells > 0


@dataclass(frozen=True)
class Ranking:
    predictions: dict[str, Prediction] = field(default_factory=dict)
    neighbors: list[Neighbor] = field(default_factory=list)
    contrast: list[Neighbor] = field(default_factory=list)
    """The references nearest to what sets the pool apart."""
    doubts: list[str] = field(default_factory=list)


class Ranker:
    def __init__(
        self,
        bundle: SpeciesBundle,
        placed: PlacedCells,
        is_open: NDArray[np.bool_],
        k: int,
        filters: list[LabelFilter],
    ) -> None:
        self._bundle, self._placed, self._k, self._filters = bundle, placed, k, filters
        listed = placed.regions_of(is_open)
        self._background, self._listed = (
            bundle.model(DEFAULT_MODEL).embed(listed),
            bundle.universe.profile(listed),
        )

    def rank(self, pool: NDArray[np.bool_]) -> Ranking:
        """Every pool inherits the leanings of the matrix's list of peaks. Only `neighbors` keeps them."""
        regions = self._placed.regions_of(pool)
        if not self._bundle.universe.covered(regions).any():
            return Ranking(doubts=["No pooled peak overlaps the model's regions."])
        try:
            found = fingerprint_regions(self._bundle, regions)
        except InputError as error:
            return Ranking(doubts=[error.message])
        difference = found.vectors[DEFAULT_MODEL] - self._background
        apart = replace(
            found, vectors={DEFAULT_MODEL: self._bundle.space(DEFAULT_MODEL, _SPACE).centre + difference}
        )
        contrast = self._nearest(apart) if difference.any() else []
        return Ranking(
            name_pool(self._bundle, self._listed, found), self._nearest(found), contrast, found.doubts
        )

    def _nearest(self, found: Fingerprint) -> list[Neighbor]:
        return atlas_neighbors(
            self._bundle, found, model=DEFAULT_MODEL, by=_SPACE, k=self._k, filters=self._filters
        )
