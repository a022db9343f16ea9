"""All that turns a species' peak file into a fingerprint and points to search with."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.atlas import BySpace
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.re_vae import ReVae
from peakmatch.models.region2vec import Region2Vec
from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.space import Space
from peakmatch.models.universe import Universe
from peakmatch.regions.inference import AssemblyMap
from peakmatch.regions.region_set import RegionSet


class Model(Protocol):
    @property
    def regions(self) -> Universe: ...

    @property
    def dimensions(self) -> int: ...

    @property
    def label_free_dimensions(self) -> int:
        """How many leading dimensions were fitted without labels. Heads may read only these."""

    def embed(self, peaks: RegionSet) -> NDArray[np.float32]: ...


MODEL_KINDS: dict[str, type[Model]] = {kind.__name__: kind for kind in (RegionSet2Vec, ReVae, Region2Vec)}


@dataclass(frozen=True, eq=False)
class Genomes:
    maps: dict[str, AssemblyMap]
    universe: Universe
    """The regions that profiles, and so heads and Jaccard overlaps, are made of."""

    @property
    def species(self) -> str:
        """`human` or `mouse`. A user's own genome goes by the name of its first assembly."""
        assembly = next(iter(self.maps.values())).assembly
        return assembly.species or assembly.name


@dataclass(frozen=True, eq=False)
class Search:
    spaces: dict[str, dict[str, Space]]
    """By model, then by `experiment` or `origin`."""

    def project(self, vectors: dict[str, NDArray[np.float32]]) -> BySpace:
        """Each model's vector, or matrix of them, in each of its spaces."""
        return {
            model: {by: space.project(values) for by, space in self.spaces[model].items()}
            for model, values in vectors.items()
        }


@dataclass(frozen=True, eq=False)
class Encoder:
    genomes: Genomes
    catalogue: Catalogue
    search: Search
    models: dict[str, Model]
