"""Genome assemblies, their many names, and the single axis that their chromosomes are laid on."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.chromosomes import chromosome_key, match_chromosomes

_GENOME_ALIASES = {
    "grch37": "hg19",
    "b37": "hg19",
    "hs37d5": "hg19",
    "grch38": "hg38",
    "b38": "hg38",
    "ncbi36": "hg18",
    "t2t": "hs1",
    "chm13": "hs1",
    "t2t-chm13": "hs1",
    "ncbi37": "mm9",
    "grcm38": "mm10",
    "grcm39": "mm39",
}


@lru_cache(maxsize=64)
def genome_name(text: str) -> str:
    """The usual name of an assembly: `GRCh38`, `GRCh38.p14` and `HG38` are all `hg38`."""
    name = re.sub(r"\.p\d+$", "", text.strip().lower())
    return _GENOME_ALIASES.get(name, name)


@dataclass(frozen=True, eq=False)
class Assembly:
    """Chromosomes laid end to end on one axis, a base apart so that no interval touches the next one."""

    name: str
    lengths: dict[str, int]
    species: str | None = None

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array(list(self.lengths.values()), dtype=np.int64)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Where each chromosome begins on the axis."""
        return np.cumsum(self.sizes + 1) - self.sizes - 1

    @cached_property
    def span(self) -> int:
        return int(self.offsets[-1] + self.sizes[-1])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {chromosome_key(name): number for number, name in enumerate(self.lengths)}

    def find(self, names: Iterable[str]) -> NDArray[np.int64]:
        """The chromosome number of each of a file's names, or -1 for a contig that this assembly lacks."""
        species = known_assemblies().get(self.name, self).species
        return np.array(match_chromosomes(list(names), self._numbers, species), dtype=np.int64)

    def chromosome_of(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The chromosome number of each position on the axis."""
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def rows(self, start: NDArray[np.int64], end: NDArray[np.int64]) -> list[tuple[str, int, int]]:
        """Intervals of the axis as BED rows: chromosome, start, end."""
        numbers = self.chromosome_of(start)
        names, origin = np.array(list(self.lengths))[numbers], self.offsets[numbers]
        return list(zip(names.tolist(), (start - origin).tolist(), (end - origin).tolist(), strict=True))


@cache
def known_assemblies() -> dict[str, Assembly]:
    """The human and mouse assemblies that peakmatch can name, whether or not a bundle serves them."""
    table = json.loads((files("peakmatch") / "data" / "assemblies.json").read_bytes())
    return {name: Assembly(name, **entry) for name, entry in table.items()}
