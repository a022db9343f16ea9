"""The labelled files that a bundle is trained on."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.labels import Schema, extend_schema, shipped_schema
from peakmatch.progress import Progress, in_parallel
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.regions.inference import is_out_of_bounds
from peakmatch.regions.placement import clean, place
from peakmatch.regions.reading import load_bytes, read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch.sheets.reading import SheetRow
from peakmatch.training.reference_genome import ReferenceGenome

EXCLUDE = "exclude"
"""A row with anything in this column, such as the reason, is not trained on."""
_PEAKS_IN_MEMORY = 100_000_000  # About 2 GB. Files past this are read again at each pass.


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    labels: dict[str, str]
    assembly: Assembly
    kept: RegionSet | None

    @cached_property
    def digest(self) -> str:
        """The same for files whose peaks start at the same places."""
        return hashlib.sha256(self.regions().start.tobytes()).hexdigest()

    def regions(self) -> RegionSet:
        if self.kept is not None:
            return self.kept
        return clean(read_peaks(load_bytes(self.path)), self.assembly)[0]


@dataclass(frozen=True, eq=False)
class Corpus:
    samples: list[Sample]
    schema: Schema = field(default_factory=shipped_schema)

    @classmethod
    def read(
        cls,
        rows: Sequence[SheetRow],
        reference: ReferenceGenome,
        *,
        genome: str | None,
        progress: Progress,
        schema: Schema | None = None,
    ) -> Self:
        """Read every file, and give each value one name. `genome` stands in where a row names none."""

        def read(row: SheetRow) -> RegionSet:
            try:
                return _read(row.path, row.genome or genome, reference)
            except InputError as error:
                raise InputError(
                    error.code, f"{row.shown} (line {row.line} of the sheet): {error}"
                ) from error

        samples, room = [], _PEAKS_IN_MEMORY
        schema, labels = extend_schema(schema or shipped_schema(), [row.stated for row in rows])
        files = in_parallel(read, rows, progress, "Reading files")
        for row, own, regions in zip(rows, labels, files, strict=True):
            room -= len(regions)
            samples.append(Sample(row.path, own, regions.assembly, regions if room > 0 else None))
        return cls(samples, schema)

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, rows: Sequence[int] | NDArray[np.int64]) -> Self:
        return type(self)([self.samples[row] for row in rows], self.schema)

    def map[T](self, work: Callable[[RegionSet], T], progress: Progress, description: str) -> Iterator[T]:
        return in_parallel(lambda sample: work(sample.regions()), self.samples, progress, description)

    @property
    def labels(self) -> list[dict[str, str]]:
        return [sample.labels for sample in self.samples]

    def column(self, label: str) -> NDArray[np.str_]:
        return np.array([sample.labels.get(label, "") for sample in self.samples])


def _read(path: Path, genome: str | None, reference: ReferenceGenome) -> RegionSet:
    peaks = read_peaks(load_bytes(path))
    if reference.maps:
        return place(peaks, reference.maps, genome=genome).regions
    if genome is None and len(reference.assemblies) > 1:
        raise InputError("genome_needed", "Give its assembly in a `genome` column.")
    assembly = reference.assemblies[genome_name(genome)] if genome else reference.primary
    regions, repairs = clean(peaks, assembly)
    if is_out_of_bounds(repairs.get("outside_chromosome", 0), len(peaks)):
        raise InputError("genome_mismatch", f"Its peaks lie outside the chromosomes of {assembly.name}.")
    return regions
