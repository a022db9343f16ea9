"""Each cluster's pooled peaks, against the atlas."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint_regions
from peakmatch.analysis.neighbors import atlas_neighbors
from peakmatch.errors import InputError
from peakmatch.features.cells.matrix import CellMatrix
from peakmatch.features.cells.placed import PlacedCells
from peakmatch.labels import LabelFilter, column_key
from peakmatch.models.bundle import SpeciesBundle
from peakmatch_client.options import DEFAULT_MODEL
from peakmatch_client.results import Neighbor

MAX_POOLED_PEAKS = 100_000
_SPACE = "origin"


def check_filters(bundle: SpeciesBundle, filters: list[LabelFilter]) -> None:
    keys = bundle.atlas.references.labels
    misspelt = {one.key for one in filters} - set(map(column_key, keys))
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
        self._background = bundle.model(DEFAULT_MODEL).embed(placed.regions_of(is_open))

    def rank(self, pool: NDArray[np.bool_]) -> tuple[list[Neighbor], list[Neighbor], list[str]]:
        """The references nearest to the pool; those nearest to what sets it apart; and any doubts.

        Every pool inherits the leanings of the matrix's list of peaks. The second ranking takes them out.
        """
        regions = self._placed.regions_of(pool)
        if not self._bundle.universe.covered(regions).any():
            return [], [], ["No pooled peak overlaps the model's regions."]
        try:
            found = fingerprint_regions(self._bundle, regions)
        except InputError as error:
            return [], [], [error.message]
        difference = found.vectors[DEFAULT_MODEL] - self._background
        apart = replace(
            found, vectors={DEFAULT_MODEL: self._bundle.space(DEFAULT_MODEL, _SPACE).centre + difference}
        )
        return self._nearest(found), self._nearest(apart) if difference.any() else [], found.doubts

    def _nearest(self, found: Fingerprint) -> list[Neighbor]:
        return atlas_neighbors(
            self._bundle, found, model=DEFAULT_MODEL, by=_SPACE, k=self._k, filters=self._filters
        )
