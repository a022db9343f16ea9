"""Search, predict and embed: the same code behind HTTP, the command line and `import peakmatch`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from peakmatch.analysis import predictions
from peakmatch.analysis.fingerprint import embed, fingerprint
from peakmatch.analysis.neighbors import bridged_neighbors
from peakmatch.analysis.quality import quality
from peakmatch.errors import ConflictError, InputError
from peakmatch.labels import LabelFilter
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle, bundle_version
from peakmatch.service import paging
from peakmatch.service.atlas import AtlasCollection
from peakmatch.service.options import parse_filters
from peakmatch.service.sources import SetSource, Subject, is_reference, no_collection, no_set
from peakmatch.settings import Settings
from peakmatch_client.options import (
    BRIDGE_MODEL,
    HEAD_INPUTS,
    EmbedOptions,
    NeighborOptions,
    PredictionOptions,
    PredictOptions,
    ReadOptions,
    SearchOptions,
    SetListing,
)
from peakmatch_client.paging import Page
from peakmatch_client.records import RegionSet as RegionSetRecord
from peakmatch_client.results import EmbedResult, PredictResult, SearchResult

if TYPE_CHECKING:
    from peakmatch.service.access import Caller
    from peakmatch.service.core import Service
    from peakmatch.service.library import Library

UNNAMED = "upload"


@dataclass(frozen=True)
class Queries:
    """Answers from one bundle and, where there is a store, the collections that one caller may read."""

    bundle: Bundle
    library: Library | None = None

    @property
    def atlas(self) -> AtlasCollection:
        return AtlasCollection(self.bundle)

    def sources(self, names: Sequence[str] = ()) -> list[SetSource]:
        """The named collections or, with no names, all that the caller may read. The atlas comes first."""
        stored = [name for name in names if not is_reference(name)]
        if stored and self.library is None:
            raise no_collection(stored[0])
        sources: list[SetSource] = [] if names and len(stored) == len(names) else [self.atlas]
        return [*sources, self.library.open(stored)] if self.library and (stored or not names) else sources

    def list_sets(self, listing: SetListing) -> Page[RegionSetRecord]:
        """The atlas is listed only when it is named."""
        sources = self.sources(listing.collection)[0 if listing.collection else 1 :]
        found = [source.listed(listing) for source in sources]
        entries = sorted((entry for entries, _ in found for entry in entries), key=lambda entry: entry[0])
        return paging.page(entries, sum(total for _, total in found), listing)

    def get_set(self, set_id: str) -> RegionSetRecord:
        return self._locate(set_id)[1]

    def subject(self, set_id: str) -> Subject:
        """A stored set or a reference, ready for `neighbors` and other analyses."""
        source, record = self._locate(set_id)
        if record.error is not None:
            raise ConflictError("not_embedded", f"This set could not be embedded: {record.error.message}")
        if record.status == "pending":
            raise ConflictError(
                "not_ready", f"This set is still being embedded. Wait for job {record.job_id}."
            )
        if (found := source.fingerprints([set_id]).get(set_id)) is None:
            raise no_set(set_id)
        return Subject(record.name, found, set_id)

    def _locate(self, set_id: str) -> tuple[SetSource, RegionSetRecord]:
        for source in self.sources():
            if record := source.find(set_id):
                return source, record
        raise no_set(set_id)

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
        judgements = predictions.judge_file(species, found, method=options.method, target=options.target)
        mixture = predictions.mixture_of(judgements)
        if options.labels_from is not None and not is_reference(options.labels_from):
            if options.method != "head" or options.target is not None:
                raise InputError("bad_option", "labels_from goes with neither method=pcc nor target.")
            if self.library is None:
                raise no_collection(options.labels_from)
            judgements = self.library.heads(options.labels_from, species).judge(species, found, judgements)
        labels = predictions.predictions(judgements)
        target = labels["target"].answer if "target" in labels else None
        figures = quality(species, found, target.label if target else None)
        return PredictResult(
            file=subject.name,
            bundle=self.bundle.version,
            model="re-vae" if options.method == "pcc" else HEAD_INPUTS,
            input=found.input,
            predictions=labels,
            quality=figures,
            mixture=mixture,
        )

    def neighbors(self, subject: Subject, options: NeighborOptions) -> SearchResult:
        """The subject's predictions and neighbours. It is never its own neighbour."""
        filters, k = self.filters(options.where), options.k + (subject.id is not None)
        own, sources = self.bundle.of(subject.fingerprint), self.sources(options.collection)
        wanted = self.bundle.named(options.species or own.name)
        if wanted is own:
            model: str = options.model
            found = [
                neighbor
                for source in sources
                for neighbor in source.neighbors(subject.fingerprint, options, filters, k)
                if neighbor.id != subject.id
            ]
        elif all(map(is_reference, options.collection)):
            model = BRIDGE_MODEL
            found = bridged_neighbors(own, wanted, subject.fingerprint, by=options.by, k=k, filters=filters)
        else:
            raise InputError("bad_option", "Only the atlas can be searched for another species' experiments.")
        best = sorted(found, key=lambda neighbor: -neighbor.score)
        answer = dict(self.predictions(subject, options)) | {"model": model}
        return SearchResult(**answer, neighbors=best[: options.k])

    def filters(self, where: list[str]) -> list[LabelFilter]:
        """A misspelt key in `KEY!=VALUE` would leave nothing out, and nobody would notice."""
        filters = parse_filters(where, self.bundle.schema) if where else []
        for key in {rule.key for rule in filters}:
            if not any(source.has_label(key) for source in self.sources()):
                known = ", ".join(self.atlas.label_keys())
                raise InputError("bad_filter", f"No region set has a label {key!r}. The atlas has: {known}.")
        return filters


def queries_for(service: Service, caller: Caller) -> Queries:
    """Ask for a new one for each request: it stays with the bundle that was active when it was made."""
    from peakmatch.service.library import Library

    bundle = service.bundle()
    return Queries(bundle, Library(service, caller, bundle))


def local_queries(settings: Settings | None = None) -> Queries:
    """Queries in this process, as the keyless local user. Nothing is created on disk.

    A store answers with its active bundle, as its server would. Naming a bundle with other encoders in
    the settings leaves the store's collections out, since their vectors cannot be compared with its own.
    """
    settings = settings or Settings.load()
    if settings.has_store and (service := local_service(settings)).state().active_bundle:
        from peakmatch.service.access import LOCAL

        stored = queries_for(service, LOCAL)
        if settings.bundle is None or bundle_version(settings.bundle) == stored.bundle.version:
            return stored
        named = _bundle(settings.bundle, bundle_version(settings.bundle))
        return Queries(named, stored.library if named.encoders == stored.bundle.encoders else None)
    path = settings.bundle or SHIPPED_BUNDLE
    return Queries(_bundle(path, bundle_version(path) if settings.bundle else "shipped"))


@lru_cache(maxsize=1)  # the version is in the key because a folder can be trained into again
def _bundle(path: Path, _version: str) -> Bundle:
    return Bundle.load(path)


@lru_cache(maxsize=1)
def local_service(settings: Settings) -> Service:
    from peakmatch.service.core import Service

    return Service(settings)
