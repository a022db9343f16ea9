"""Search, predict and embed: the same code behind HTTP, the command line and `import peakmatch`."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from peakmatch.analysis import predictions
from peakmatch.analysis.fingerprint import Fingerprint, embed, fingerprint
from peakmatch.analysis.neighbors import atlas_neighbors
from peakmatch.analysis.quality import quality
from peakmatch.errors import InputError, NotFoundError
from peakmatch.labels import column_key
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle, bundle_version
from peakmatch.service.options import parse_filters
from peakmatch.settings import Settings
from peakmatch_client.options import (
    HEAD_INPUTS,
    REFERENCE_COLLECTION,
    EmbedOptions,
    NeighborOptions,
    PredictionOptions,
    PredictOptions,
    ReadOptions,
    SearchOptions,
)
from peakmatch_client.results import EmbedResult, Neighbor, PredictResult, SearchResult

if TYPE_CHECKING:
    from peakmatch.service.core import Service
    from peakmatch.service.library import Library

UNNAMED = "upload"


def is_reference(collection: str) -> bool:
    return collection.casefold() == REFERENCE_COLLECTION


def no_collection(name: str) -> NotFoundError:
    return NotFoundError("collection_not_found", f"There is no collection {name!r} that you may read.")


@dataclass(frozen=True)
class Subject:
    """What a question is about: a file just read, a stored set or a reference."""

    name: str
    fingerprint: Fingerprint
    id: str | None = None


@dataclass(frozen=True)
class Queries:
    """Answers from one bundle and, where there is a store, the collections that one caller may read."""

    bundle: Bundle
    library: "Library | None" = None

    def embed(self, data: bytes, options: EmbedOptions) -> EmbedResult:
        model = options.model
        report, vector = embed(self.bundle, data, model=model, genome=options.genome, strict=options.strict)
        name, version = options.name or UNNAMED, self.bundle.version
        return EmbedResult(file=name, bundle=version, model=model, input=report, vector=vector.tolist())

    def predict(self, data: bytes, options: PredictOptions) -> PredictResult:
        return self.predictions(self.read(data, options), options)

    def search(self, data: bytes, options: SearchOptions) -> SearchResult:
        return self.neighbors(self.read(data, options), options)

    def read(self, data: bytes, options: ReadOptions) -> Subject:
        found = fingerprint(self.bundle, data, genome=options.genome, strict=options.strict)
        return Subject(options.name or UNNAMED, found)

    def predictions(self, subject: Subject, options: PredictionOptions) -> PredictResult:
        found = subject.fingerprint
        species = self.bundle.of(found)
        labels = predictions.predict(species, found, method=options.method, target=options.target)
        figures = quality(species, found, labels)
        if options.labels_from is not None and not is_reference(options.labels_from):
            if options.method != "head" or options.target is not None:
                raise InputError("bad_option", "labels_from goes with neither method=pcc nor target.")
            if self.library is None:
                raise no_collection(options.labels_from)
            labels = self.library.heads(options.labels_from, species).predict(species, found)
        return PredictResult(
            file=subject.name,
            bundle=self.bundle.version,
            model="re-vae" if options.method == "pcc" else HEAD_INPUTS,
            input=found.input,
            predictions=labels,
            quality=figures,
        )

    def neighbors(self, subject: Subject, options: NeighborOptions) -> SearchResult:
        """The subject's predictions and neighbours. It is never its own neighbour."""
        self._check_filter_keys(options)
        found = [*self._in_atlas(subject, options), *self._in_store(subject, options)]
        best = sorted((one for one in found if one.id != subject.id), key=lambda one: -one.score)
        answer = dict(self.predictions(subject, options)) | {"model": options.model}
        return SearchResult(**answer, neighbors=best[: options.k])

    def _in_atlas(self, subject: Subject, options: NeighborOptions) -> list[Neighbor]:
        if options.collection and not any(map(is_reference, options.collection)):
            return []
        k = options.k + (subject.id is not None)
        model, by, filters = options.model, options.by, parse_filters(options.where, self.bundle.schema)
        species = self.bundle.of(subject.fingerprint)
        return atlas_neighbors(species, subject.fingerprint, model=model, by=by, k=k, filters=filters)

    def _in_store(self, subject: Subject, options: NeighborOptions) -> list[Neighbor]:
        if self.library is not None:
            return self.library.neighbors(subject.fingerprint, options, options.k + (subject.id is not None))
        if named := [name for name in options.collection if not is_reference(name)]:
            raise no_collection(named[0])
        return []

    def _check_filter_keys(self, options: NeighborOptions) -> None:
        """A misspelt key in `KEY!=VALUE` would otherwise leave nothing out, and nobody would notice."""
        if not options.where:
            return
        atlas_keys = {
            key for species in self.bundle.species.values() for key in species.atlas.references.labels
        }
        for key in {one.key for one in parse_filters(options.where)} - set(map(column_key, atlas_keys)):
            if self.library is None or not self.library.has_label(key):
                known = ", ".join(sorted(atlas_keys))
                raise InputError("bad_filter", f"No region set has a label {key!r}. The atlas has: {known}.")


def local_queries(settings: Settings | None = None) -> Queries:
    """Queries in this process, as the keyless local user. Nothing is created on disk.

    A store answers with its active bundle, as its server would. Naming another bundle in the settings
    leaves the store's collections out, since their vectors cannot be compared with that bundle's.
    """
    settings = settings or Settings.load()
    if settings.has_store:
        from peakmatch.service.access import LOCAL
        from peakmatch.service.library import queries_for

        service = _service(settings)
        active = service.state().active_bundle
        if active is not None and (settings.bundle is None or bundle_version(settings.bundle) == active):
            return queries_for(service, LOCAL)
    path = settings.bundle or SHIPPED_BUNDLE
    return Queries(_bundle(path, bundle_version(path)))


@lru_cache(maxsize=1)  # the version is in the key because a folder can be trained into again
def _bundle(path: Path, _version: str) -> Bundle:
    return Bundle.load(path)


@lru_cache(maxsize=1)
def _service(settings: Settings) -> "Service":
    from peakmatch.service.core import Service

    return Service(settings)
