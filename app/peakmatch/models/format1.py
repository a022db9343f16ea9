"""Opening a bundle of format 1, which had one species, no label schema, and a list of references."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.labels import Schema, shipped_schema
from peakmatch.models import cache, storage
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.encoder import Genomes
from peakmatch.models.heads import Heads
from peakmatch.models.references import Reference, References
from peakmatch.models.universe import Profile


@dataclass(frozen=True, eq=False)
class _Atlas:
    references: list[Reference]
    vectors: dict[str, NDArray[np.float32]]
    profiles: Profile
    figures: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class _Unread:
    pass


@dataclass(frozen=True, eq=False)
class _Heads:
    by_label: dict[str, _Unread]


class Format1Bundle(Bundle):
    @cached_property
    def species(self) -> dict[str, SpeciesBundle]:
        genomes = self._shared["genomes"].load(Genomes)
        entry = {
            "encoder": self.version,  # what stores have this bundle's vectors under
            "genomes": list(genomes.maps),
            "models": self.manifest["models"],
            "training": self.manifest["training"],
        }
        return {genomes.species: _Species(self, genomes.species, entry, self._shared)}

    @cached_property
    def schema(self) -> Schema:
        return shipped_schema()


class _Species(SpeciesBundle):
    @cached_property
    def atlas(self) -> Atlas:
        old = self.parts["atlas"].load(_Atlas)
        points = self.search.project(old.vectors)
        return Atlas(References.of(old.references), old.vectors, old.profiles, old.figures, points)

    @cached_property
    def heads(self) -> Heads:
        """Those of format 1 knew no hierarchy, so the same labels are fitted again, once."""
        from peakmatch.fitting.heads import fit_heads

        def refitted() -> Iterator[bytes]:
            labels = list(self.parts["heads"].load(_Heads).by_label)
            return storage.serialized(fit_heads(self.encoder, self.atlas, self.schema, labels))

        return cache.load(Heads, f"{self.version}-heads", refitted)
