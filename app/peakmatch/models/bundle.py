"""The bundle: a folder with a manifest, a label schema, and each species' encoder, atlas and heads.

Each part is read when first used. docs/training.md describes the files.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import BundleError, InputError
from peakmatch.labels import Schema
from peakmatch.models import cache, storage
from peakmatch.models.atlas import Atlas
from peakmatch.models.bridge import Bridge
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.encoder import MODEL_KINDS, Encoder, Genomes, Model, Search
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import Kernel
from peakmatch.models.parts import SUFFIX, Part
from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.space import Space
from peakmatch.models.universe import Profile, Universe
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.regions.inference import AssemblyMap
from peakmatch.regions.region_set import RegionSet

FORMAT = 2
SHIPPED_BUNDLE = Path(__file__).parents[1] / "data" / "bundle"
MANIFEST = "manifest.json"


class Placed(Protocol):
    """A fingerprint, or anything else that knows its assembly."""

    @property
    def genome(self) -> str: ...


class Bundle:
    def __init__(self, path: Path, manifest: dict[str, Any], *, cached: bool = True) -> None:
        self.path, self.manifest, self.cached = path, manifest, cached
        self.version: str = manifest["version"]

    @staticmethod
    def load(path: Path, *, cached: bool = True) -> Bundle:
        """`cached=False` keeps a short-lived bundle out of the cache, and in memory."""
        from peakmatch.models.format1 import Format1Bundle

        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise BundleError("bundle_too_new", f"The bundle in {path} needs a newer peakmatch.")
            bundle = (Format1Bundle if manifest["format"] == 1 else Bundle)(path, manifest, cached=cached)
            bundle.species  # noqa: B018
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BundleError(
                "bundle_missing",
                f"{path} is not a bundle ({error}). Name a folder that `peakmatch train` made.",
            ) from error
        return bundle

    @cached_property
    def species(self) -> dict[str, SpeciesBundle]:
        return {
            name: SpeciesBundle(self, name, entry, self._parts(entry["parts"], f"{entry['prefix']}."))
            for name, entry in self.manifest["species"].items()
        }

    @cached_property
    def schema(self) -> Schema:
        return self._shared["schema"].load(Schema)

    @cached_property
    def _shared(self) -> dict[str, Part]:
        return self._parts(self.manifest["parts"])

    def _parts(self, hashes: Mapping[str, str], prefix: str = "") -> dict[str, Part]:
        return {
            name: Part(self.path / f"{prefix}{name}{SUFFIX}", sha256, self.cached)
            for name, sha256 in hashes.items()
        }

    @property
    def parts(self) -> list[Part]:
        """Every file but the manifest."""
        own = (part for species in self.species.values() for part in species.parts.values())
        return list({part.path: part for part in (*self._shared.values(), *own)}.values())

    @property
    def first(self) -> SpeciesBundle:
        """The species that a question is about when nothing names one."""
        return next(iter(self.species.values()))

    @property
    def encoders(self) -> list[str]:
        return [species.encoder_version for species in self.species.values()]

    @cached_property
    def maps(self) -> dict[str, AssemblyMap]:
        """The assemblies of all species, for telling which one a file is on."""
        return {name: known for species in self.species.values() for name, known in species.maps.items()}

    @property
    def assemblies(self) -> dict[str, Assembly]:
        return {name: known.assembly for name, known in self.maps.items()}

    def on(self, genome: str | None) -> SpeciesBundle:
        """The species of an assembly; with none named, the first."""
        if not genome:
            return self.first
        for species in self.species.values():
            if genome_name(genome) in species.entry["genomes"]:
                return species
        served = ", ".join(self.assemblies)
        raise InputError("genome_unsupported", f"This bundle serves {served}, not {genome!r}.")

    def named(self, species: str | None) -> SpeciesBundle:
        """With none named, the first."""
        if species and species.lower() not in self.species:
            served = " and ".join(self.species)
            raise InputError("species_unsupported", f"This bundle serves {served}, not {species!r}.")
        return self.species[species.lower()] if species else self.first

    def of(self, fingerprint: Placed) -> SpeciesBundle:
        return self.on(fingerprint.genome)

    def describe(self) -> dict[str, Any]:
        """What the bundle covers, as JSON. `models` and `labels` are those of the first species."""
        species = {name: species.describe() for name, species in self.species.items()}
        return {
            "version": self.version,
            "genomes": list(self.assemblies),
            "models": species[self.first.name]["models"],
            "references": sum(about["references"] for about in species.values()),
            "labels": species[self.first.name]["labels"],
            "species": species,
        }


@dataclass(eq=False)
class SpeciesBundle:
    """One species' encoder, atlas and heads. Its vectors compare only with those of the same encoder."""

    bundle: Bundle
    name: str
    entry: dict[str, Any]
    """Its section of the manifest."""
    parts: dict[str, Part]

    @property
    def version(self) -> str:
        """That of the whole bundle."""
        return self.bundle.version

    @property
    def encoder_version(self) -> str:
        return self.entry["encoder"]

    @property
    def training(self) -> dict[str, Any]:
        return self.entry["training"]

    @property
    def schema(self) -> Schema:
        return self.bundle.schema

    def on(self, genome: str | None) -> Self:
        """Itself, so that a file can be read under one species as under a whole bundle."""
        return self

    def model(self, name: str) -> Model:
        kinds = self.entry["models"]
        if name not in kinds:
            raise InputError("unknown_model", f"There is no model {name!r}. Choose {' or '.join(kinds)}.")
        return self.parts[name].load(MODEL_KINDS[kinds[name]])

    @property
    def models(self) -> dict[str, Model]:
        return {name: self.model(name) for name in self.entry["models"]}

    def vectors(self, peaks: RegionSet, profile: Profile) -> dict[str, NDArray[np.float32]]:
        """Each model's. `profile` is that of the peaks, and spares a model on the same regions its sweep."""
        pooled = self._on_universe
        return {
            name: pooled[name].mean(profile) if name in pooled else model.embed(peaks)
            for name, model in self.models.items()
        }

    @cached_property
    def _on_universe(self) -> dict[str, RegionSet2Vec]:
        return {
            name: model
            for name, model in self.models.items()
            if isinstance(model, RegionSet2Vec) and model.regions.equals(self.universe)
        }

    @cached_property
    def genomes(self) -> Genomes:
        return self.parts["genomes"].load(Genomes)

    @property
    def maps(self) -> dict[str, AssemblyMap]:
        return self.genomes.maps

    @property
    def assemblies(self) -> dict[str, Assembly]:
        return {name: known.assembly for name, known in self.maps.items()}

    @property
    def universe(self) -> Universe:
        return self.genomes.universe

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.parts["catalogue"].load(Catalogue)

    @cached_property
    def search(self) -> Search:
        return self.parts["search"].load(Search)

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.genomes, self.catalogue, self.search, self.models)

    @cached_property
    def atlas(self) -> Atlas:
        return self.parts["atlas"].load(Atlas)

    @cached_property
    def heads(self) -> Heads:
        return self.parts["heads"].load(Heads)

    @cached_property
    def kernel(self) -> Kernel:
        """Cached like a part: working it out takes far longer than an answer."""
        if not self.bundle.cached:
            return self.heads.kernel(self.atlas.inputs)
        key = f"{self.parts['heads'].sha256}-kernel-3"
        return cache.load(Kernel, key, lambda: storage.serialized(self.heads.kernel(self.atlas.inputs)))

    @property
    def bridge(self) -> Bridge | None:
        """From this species to the human atlas."""
        return self.heads.bridge

    def space(self, model: str, by: str) -> Space:
        return self.search.spaces[model][by]

    def atlas_points(self, model: str, by: str) -> NDArray[np.float32]:
        return self.atlas.points[model][by]

    def describe(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder_version,
            "genomes": list(self.assemblies),
            "models": [
                {"name": name, "dimensions": model.dimensions, "regions": len(model.regions)}
                for name, model in self.models.items()
            ],
            "references": len(self.atlas.references),
            "labels": {label: head.references for label, head in self.heads.by_label.items()},
        }


def bundle_version(path: Path) -> str:
    return Bundle.load(path).version
