"""What is known about the genome apart from any experiment: regulatory elements and artefact regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.region_set import RegionSet

FIGURES = ("peaks", "median_width", "promoter_share", "exclusion_share")


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Enhancers and promoters with their genes, and each assembly's exclusion regions."""

    elements: Universe
    is_promoter: NDArray[np.bool_]
    gene_lines: str
    """One line per element: its genes, comma-separated, best first."""
    exclusion: dict[str, NDArray[np.int64]]
    """Per assembly, the alternating starts and ends of disjoint regions that attract false peaks."""

    @cached_property
    def genes(self) -> list[list[str]]:
        return [line.split(",") if line else [] for line in self.gene_lines.split("\n")]

    def figures(self, peaks: RegionSet) -> NDArray[np.float64]:
        """The `FIGURES` of a file. A peak is where its middle is."""
        middle = peaks.middle
        middles = RegionIndex(middle, middle + 1)
        edges = (self._promoter_edges(peaks.assembly), self.exclusion[peaks.assembly.name])
        kinds = [RegionSet(peaks.assembly, one[::2].copy(), one[1::2].copy()) for one in edges]
        shares = [np.count_nonzero(middles.covered(kind)) / len(peaks) for kind in kinds]
        return np.array([len(peaks), np.median(peaks.end - peaks.start), *shares])

    def _promoter_edges(self, assembly: Assembly) -> NDArray[np.int64]:
        if assembly.name not in self._edges:
            start, end = self.elements.intervals(assembly.name)
            self._edges[assembly.name] = edges_of(
                RegionSet.sorting(assembly, start[self.is_promoter], end[self.is_promoter])
            )
        return self._edges[assembly.name]

    @cached_property
    def _edges(self) -> dict[str, NDArray[np.int64]]:
        return {}


def edges_of(regions: RegionSet) -> NDArray[np.int64]:
    """The alternating starts and ends of the regions' union."""
    merged = regions.merged()
    return np.column_stack([merged.start, merged.end]).ravel()
