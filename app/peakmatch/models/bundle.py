"""The bundle: a folder with a JSON manifest and arrays, holding the models, the heads and the atlas."""

import hashlib
import json
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import BundleError, InputError
from peakmatch.models import storage
from peakmatch.models.atlas import Atlas
from peakmatch.models.calibration import Calibration
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import ProfileKernel
from peakmatch.models.re_vae import ReVae
from peakmatch.models.region2vec import Region2Vec
from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.space import Space
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.inference import AssemblyMap
from peakmatch.regions.region_set import RegionSet

T = TypeVar("T")

FORMAT = 1
SHIPPED_BUNDLE = Path(__file__).parents[1] / "data" / "bundle"
MANIFEST = "manifest.json"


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


@dataclass(frozen=True, eq=False)
class Search:
    spaces: dict[str, dict[str, Space]]
    """By model, then by `experiment` or `origin`."""
    pcc: dict[str, Calibration]
    """By label, the calibration of the ranking by PCC."""


class Bundle:
    """A bundle on disk. Each part is read when first used."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest
        self.version: str = manifest["version"]
        self._parts: dict[str, Any] = {}
        self._locks = {name: threading.Lock() for name in manifest["parts"]}
        self._points: dict[tuple[str, str], NDArray[np.float32]] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise BundleError("bundle_too_new", f"The bundle in {path} needs a newer peakmatch.")
            return cls(path, manifest)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BundleError(
                "bundle_missing",
                f"{path} is not a bundle ({error}). Name a folder that `peakmatch train` made.",
            ) from error

    @classmethod
    def write(
        cls, path: Path, parts: dict[str, object], models: dict[str, Model], training: dict[str, Any]
    ) -> Self:
        """Save a bundle. The manifest comes last, so an interrupted write is no bundle at all."""
        path.mkdir(parents=True, exist_ok=True)
        (path / MANIFEST).unlink(missing_ok=True)
        hashes = {}
        for name, part in {**parts, **models}.items():
            data = storage.dump(part)
            _part_path(path, name).write_bytes(data)
            hashes[name] = hashlib.sha256(data).hexdigest()
        manifest = {
            "format": FORMAT,
            "version": hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:12],
            "models": {name: type(model).__name__ for name, model in models.items()},
            "parts": hashes,
            "training": training,
        }
        (path / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        return cls(path, manifest)

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """Read what a search needs on another core meanwhile. A damaged part fails where it is used."""
        with ThreadPoolExecutor(1) as pool:
            if "heads" not in self._parts:
                pool.submit(lambda: (self.genomes, self.catalogue, self.models, self.atlas, self.heads))
            yield

    def _part(self, name: str, kind: type[T]) -> T:
        with self._locks[name]:
            if name not in self._parts:
                self._parts[name] = self._read(name, kind)
        return self._parts[name]

    def _read(self, name: str, kind: type[T]) -> T:
        file = _part_path(self.path, name)
        data = file.read_bytes() if file.is_file() else b""
        if hashlib.sha256(data).hexdigest() != self.manifest["parts"][name]:
            raise BundleError(
                "bundle_damaged", f"{file} is missing or damaged. Restore or rebuild the bundle."
            )
        return storage.load(kind, data)

    def model(self, name: str) -> Model:
        kinds = self.manifest["models"]
        if name not in kinds:
            raise InputError("unknown_model", f"There is no model {name!r}. Choose {' or '.join(kinds)}.")
        return self._part(name, MODEL_KINDS[kinds[name]])

    @property
    def models(self) -> dict[str, Model]:
        return {name: self.model(name) for name in self.manifest["models"]}

    @cached_property
    def genomes(self) -> Genomes:
        return self._part("genomes", Genomes)

    @property
    def assemblies(self) -> dict[str, Assembly]:
        return {name: known.assembly for name, known in self.genomes.maps.items()}

    @property
    def universe(self) -> Universe:
        return self.genomes.universe

    @cached_property
    def catalogue(self) -> Catalogue:
        return self._part("catalogue", Catalogue)

    @cached_property
    def atlas(self) -> Atlas:
        return self._part("atlas", Atlas)

    @cached_property
    def heads(self) -> Heads:
        return self._part("heads", Heads)

    @cached_property
    def kernel(self) -> ProfileKernel:
        return self.heads.kernel(self.atlas.profiles)

    @cached_property
    def search(self) -> Search:
        return self._part("search", Search)

    def space(self, model: str, by: str) -> Space:
        return self.search.spaces[model][by]

    def atlas_points(self, model: str, by: str) -> NDArray[np.float32]:
        if (model, by) not in self._points:
            self._points[model, by] = self.space(model, by).project(self.atlas.vectors[model])
        return self._points[model, by]

    def describe(self) -> dict[str, Any]:
        """What the bundle covers, as JSON."""
        return {
            "version": self.version,
            "genomes": list(self.assemblies),
            "models": [
                {"name": name, "dimensions": model.dimensions, "regions": len(model.regions)}
                for name, model in self.models.items()
            ],
            "references": len(self.atlas.references),
            "labels": {
                label: dict(zip(head.classes, head.references.tolist(), strict=True))
                for label, head in self.heads.by_label.items()
            },
        }


def bundle_version(path: Path) -> str:
    return Bundle.load(path).version


def _part_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors.gz"
