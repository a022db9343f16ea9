"""What is known about the genome apart from any experiment: regulatory elements and artefact regions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.genes import Genes
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.region_set import RegionSet

FIGURES = ("peaks", "median_width", "promoter_share", "exclusion_share")
MAX_GENE_DISTANCE = 50_000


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

    @cached_property
    def genes(self) -> list[list[str]]:
        return [self.genes_of(element) for element in range(len(self._gene_lines))]

    def genes_of(self, element: int) -> list[str]:
        return line.split(",") if (line := self._gene_lines[element]) else []

    @cached_property
    def _gene_lines(self) -> list[str]:
        return self.gene_lines.split("\n")

    def figures(self, peaks: RegionSet) -> NDArray[np.float64]:
        """The `FIGURES` of a file. A peak is where its middle is."""
        middle = peaks.middle
        middles = RegionIndex(middle, middle + 1)
        edges = (self._promoter_edges(peaks.assembly), self.exclusion[peaks.assembly.name])
        kinds = [RegionSet(peaks.assembly, one[::2].copy(), one[1::2].copy()) for one in edges]
        shares = [np.count_nonzero(middles.covered(kind)) / len(peaks) for kind in kinds]
        return np.array([len(peaks), np.median(peaks.end - peaks.start), *shares])

    def genes_near(
        self, assembly: Assembly, start: NDArray[np.int64], end: NDArray[np.int64]
    ) -> list[tuple[list[str], int | None]]:
        """For each interval, the genes of the elements that it overlaps (promoters first), at distance 0.

        Failing that, those of the nearest element within `MAX_GENE_DISTANCE`; a bookended one is at 1.
        """
        left, right = self.elements.intervals(assembly.name)
        named = np.flatnonzero([bool(line) for line in self._gene_lines])
        named = named[np.argsort(left[named], kind="stable")]
        origin = assembly.offsets[chromosome := assembly.chromosome_of(start)]
        low = np.maximum(start - MAX_GENE_DISTANCE, origin)
        high = np.minimum(end + MAX_GENE_DISTANCE, origin + assembly.sizes[chromosome])
        firsts = np.searchsorted(np.maximum.accumulate(right[named]), low, side="right")
        found: list[tuple[list[str], int | None]] = []
        for at, (first, last) in enumerate(zip(firsts, np.searchsorted(left[named], high), strict=True)):
            rows = named[first:last]
            distance = (np.maximum(left[rows] - end[at], start[at] - right[rows]) + 1).clip(0)
            found.append(self._nearest_genes(rows, distance) if len(rows) else ([], None))
        return found

    def _nearest_genes(self, rows: NDArray[np.int64], distance: NDArray[np.int64]) -> tuple[list[str], int]:
        least = int(distance.min())
        nearest = sorted(rows[distance == least].tolist(), key=lambda row: not self.is_promoter[row])
        return list(dict.fromkeys(gene for row in nearest for gene in self.genes_of(row))), least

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
