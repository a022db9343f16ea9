"""A matrix's peaks on an assembly of a bundle, so that a cell or a cluster is a peak file."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.cells.matrix import CellMatrix
from peakmatch.models.bundle import Bundle
from peakmatch.models.encoder import Model
from peakmatch.progress import Progress, in_parallel
from peakmatch.regions.inference import infer_assembly
from peakmatch.regions.region_set import RegionSet

_TELLING_PEAKS = 50_000
_CELLS_PER_STEP = 500


@dataclass(frozen=True, eq=False)
class PlacedCells:
    matrix: CellMatrix
    regions: RegionSet
    """The peaks that lie on the assembly."""
    rows: NDArray[np.int64]
    """Each column's row in `regions`, or -1."""

    @classmethod
    def of(cls, matrix: CellMatrix, bundle: Bundle, genome: str | None) -> Self:
        """The most open peaks tell the assembly, which works for a matrix of tiles too."""
        peaks = matrix.peaks
        best = np.argsort(-matrix.per_peak(np.ones(len(matrix.obs))), kind="stable")[:_TELLING_PEAKS]
        telling = replace(peaks, chrom=peaks.chrom[best], start=peaks.start[best], end=peaks.end[best])
        assembly = infer_assembly(telling, bundle.maps, genome).assembly
        number = assembly.find(peaks.names)[peaks.chrom]
        start = peaks.start + assembly.offsets[number]
        end = np.minimum(peaks.end, assembly.sizes[number]) + assembly.offsets[number]
        columns = np.flatnonzero((number >= 0) & (start < end))
        columns = columns[np.lexsort((end[columns], start[columns]))]
        rows = np.full(len(peaks), -1)
        rows[columns] = np.arange(len(columns))
        return cls(matrix, RegionSet(assembly, start[columns], end[columns]), rows)

    def regions_of(self, columns: NDArray[Any]) -> RegionSet:
        rows = self.rows[columns]
        return self.regions.take(np.sort(rows[rows >= 0], kind="stable"))

    def embed(self, model: Model, progress: Progress) -> NDArray[np.float32]:
        """Each cell's vector is the one that a BED file of its open peaks would get."""
        vectors = np.zeros((len(self.matrix.obs), model.dimensions), dtype=np.float32)

        def step(first: int) -> None:
            for cell in range(first, min(first + _CELLS_PER_STEP, len(vectors))):
                if len(regions := self.regions_of(self.matrix.open_peaks(cell))):
                    vectors[cell] = model.embed(regions)

        steps = range(0, len(vectors), _CELLS_PER_STEP)
        list(in_parallel(step, steps, progress, "Embedding cells"))
        return vectors
