"""What is known about the genome apart from any experiment: regulatory elements and artefact regions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.genes import Genes
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.overlap import count_inside
from peakmatch.regions.region_set import RegionSet

FIGURES = ("peaks", "median_width", "promoter_share", "exclusion_share")


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Enhancers and promoters with their linked genes, and each assembly's exclusion regions and genes."""

    elements: Universe
    is_promoter: NDArray[np.bool_]
    gene_lines: str
    """One line per element: its linked genes, which may lie far away, comma-separated, best first."""
    exclusion: dict[str, NDArray[np.int64]]
    """Per assembly, the alternating starts and ends of disjoint regions that attract false peaks."""
    annotation: dict[str, Genes] = field(default_factory=dict)
    """Per assembly, where the genes are."""

    def genes_on(self, genome: str) -> Genes:
        return self.annotation.get(genome) or Genes.none()

    def genes_of(self, element: int) -> list[str]:
        return line.split(",") if (line := self._gene_lines[element]) else []

    @cached_property
    def _gene_lines(self) -> list[str]:
        return self.gene_lines.split("\n")

    def figures(self, peaks: RegionSet) -> NDArray[np.float64]:
        """The `FIGURES` of a file. A peak is where its middle is."""
        middles, widths, size = np.sort(peaks.middle), np.sort(peaks.end - peaks.start), len(peaks)
        kinds = (self._promoter_edges(peaks.assembly), self.exclusion[peaks.assembly.name])
        median = (widths[(size - 1) // 2] + widths[size // 2]) / 2
        return np.array([size, median, *(count_inside(edges, middles) / size for edges in kinds)])

    def linked_genes(self, genome: str, start: NDArray[np.int64], end: NDArray[np.int64]) -> list[list[str]]:
        """For each interval, the genes linked to the elements that it overlaps, promoters first."""
        left, right = self.elements.intervals(genome)
        order = np.argsort(left, kind="stable")
        firsts = np.searchsorted(np.maximum.accumulate(right[order]), start, side="right")
        linked = []
        for at, first, last in zip(start, firsts, np.searchsorted(left[order], end), strict=True):
            rows = [row for row in order[first:last].tolist() if right[row] > at]
            rows.sort(key=lambda row: not self.is_promoter[row])
            linked.append(list(dict.fromkeys(gene for row in rows for gene in self.genes_of(row))))
        return linked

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
