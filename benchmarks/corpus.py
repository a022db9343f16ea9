"""The shipped atlas beside the peak files that it was made from."""

import csv
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.heads import HeadsFit
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.models.heads import Heads
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet


class Corpus:
    def __init__(self, sheet: Path) -> None:
        self.species = Bundle.load(SHIPPED_BUNDLE).first
        self.atlas = self.species.atlas
        with sheet.open() as text:
            self._files = {
                row["sample"]: sheet.with_name(row["file"]) for row in csv.DictReader(text, delimiter="\t")
            }
        self._regions: dict[int, RegionSet] = {}

    def regions(self, row: int) -> RegionSet:
        if row not in self._regions:
            reference = self.atlas.references[row]
            peaks = read_peaks(self._files[reference.name].read_bytes())
            self._regions[row] = place(peaks, self.species.maps, genome=reference.genome).regions
        return self._regions[row]

    def heads_without(self, rows: NDArray[np.bool_]) -> Heads:
        return self._fit.without(self.species.heads, np.flatnonzero(rows))

    @cached_property
    def _fit(self) -> HeadsFit:
        return HeadsFit.behind(self.species.heads, self.atlas, self.species.schema)
