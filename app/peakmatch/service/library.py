"""The store's collections, as queries read them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.orm import Session

from peakmatch.analysis.fingerprint import Fingerprint, jaccard
from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter, Schema, column_keys, extend_schema, passes
from peakmatch.labels.text_search import phrases
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.references import Reference, References
from peakmatch.service import collections, heads, paging, region_sets
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.fingerprints import with_fingerprints
from peakmatch.service.options import parse_filters
from peakmatch.service.sources import Batch, Profiles
from peakmatch.store import labelling
from peakmatch.store.index import RAW_SPACE, IndexKey, as_matrix
from peakmatch.store.paging import fetch_page
from peakmatch.store.tables import Collection, Embedding, Label, StoredSet
from peakmatch_client.options import NeighborOptions, SetListing
from peakmatch_client.records import RegionSet as RegionSetRecord
from peakmatch_client.results import Neighbor

if TYPE_CHECKING:
    from peakmatch.analysis.collection_heads import CollectionHeads

MAX_PROFILES = 20_000
_PROFILES_AT_ONCE = 1000


@dataclass(frozen=True)
class Library:
    """What one caller may read."""

    service: Service
    caller: Caller
    bundle: Bundle

    def open(self, names: Sequence[str]) -> StoredCollections:
        with self.service.database.read() as session:
            return StoredCollections(
                self.service, self.bundle, collections.chosen(session, self.caller, names)
            )

    def heads(self, collection: str, species: SpeciesBundle) -> CollectionHeads:
        return heads.load_heads(self.service, self.caller, collection, species)


@lru_cache(maxsize=16)  # a new set changes no revision until it is embedded
def _own_schemas(
    service: Service, bundle: Bundle, revisions: tuple[tuple[str, int], ...], _newest_set: int | None
) -> dict[str, Schema]:
    with service.database.read() as session:
        paths = labelling.stated_paths(session, list(dict(revisions)))
    return {found: extend_schema(bundle.schema, rows)[0] for found, rows in paths.items()}


@dataclass(frozen=True)
class StoredCollections:
    """Some collections, read as one."""

    service: Service
    bundle: Bundle
    members: list[Collection]

    @property
    def _inside(self) -> ColumnElement[bool]:
        return StoredSet.collection_id.in_([collection.id for collection in self.members])

    def _by_schema(self) -> list[tuple[StoredCollections, Schema]]:
        """A path places its terms for its whole collection, and for no other."""
        with self.service.database.read() as session:
            newest = session.scalar(select(func.max(StoredSet.pk)))
        revisions = tuple((member.id, member.revision) for member in self.members)
        own = _own_schemas(self.service, self.bundle, revisions, newest)
        plain = replace(self, members=[member for member in self.members if member.id not in own])
        extended = [
            (replace(self, members=[member]), own[member.id]) for member in self.members if member.id in own
        ]
        return [(plain, self.bundle.schema), *extended]

    def _labelled(self, conditions: Callable[[Schema], list[ColumnElement[bool]]]) -> ColumnElement[bool]:
        return or_(*(and_(part._inside, *conditions(schema)) for part, schema in self._by_schema()))

    def count(self) -> int:
        with self.service.database.read() as session:
            return session.execute(select(func.count()).where(self._inside)).scalar_one()

    def has_label(self, key: str) -> bool:
        carriers = select(Label.set_pk).join(StoredSet).where(self._inside, Label.key.in_(column_keys(key)))
        with self.service.database.read() as session:
            return session.scalar(carriers.limit(1)) is not None

    def find(self, set_id: str) -> RegionSetRecord | None:
        query = region_sets.described(self.bundle.version).where(StoredSet.id == set_id, self._inside)
        with self.service.database.read() as session:
            return next(map(region_sets.record, session.execute(query).all()), None)

    def fingerprints(self, set_ids: Sequence[str]) -> dict[str, Fingerprint]:
        query = with_fingerprints(self.bundle.version).where(StoredSet.id.in_(set_ids))
        ids = {collection.id for collection in self.members}
        with self.service.database.read() as session:
            rows = session.execute(query).all()
        return {
            stored.id: Fingerprint.from_bytes(data) for stored, data in rows if stored.collection_id in ids
        }

    def listed(self, listing: SetListing) -> tuple[list[tuple[paging.Position, RegionSetRecord]], int]:
        """Oldest first."""
        whole = region_sets.described(self.bundle.version)
        # Paging first and joining afterwards reads a hundred rows, and not a million.
        pks = whole.with_only_columns(StoredSet.pk) if listing.status else select(StoredSet.pk)
        pks = pks.where(self._inside, *self._conditions(listing))
        with self.service.database.read() as session:
            found, total = fetch_page(session, pks, StoredSet, paging.start(listing), listing.limit)
            rows = session.execute(whole.where(StoredSet.pk.in_([pk for (pk,) in found]))).all()
        return [((row[0].created_at, row[0].id), region_sets.record(row)) for row in rows], total

    def _conditions(self, listing: SetListing) -> list[ColumnElement[bool]]:
        def asked(schema: Schema) -> list[ColumnElement[bool]]:
            words = map(labelling.having, phrases(listing.q or "", schema))
            return [*labelling.passing(parse_filters(listing.where, schema)), *words]

        conditions = [self._labelled(asked)] if listing.where or listing.q else []
        exact = ((region_sets.STATUS, listing.status), (StoredSet.sha256, listing.sha256))
        return conditions + [column == value for column, value in exact if value is not None]

    def neighbors(
        self, query: Fingerprint, options: NeighborOptions, filters: list[LabelFilter], k: int
    ) -> list[Neighbor]:
        found = []
        for part, schema in self._by_schema() if filters else [(self, {})]:
            found += part._neighbors(query, options, [rule.widened(schema) for rule in filters], k)
        return sorted(found, key=lambda neighbor: -neighbor.score)[:k]

    def _neighbors(
        self, query: Fingerprint, options: NeighborOptions, filters: list[LabelFilter], k: int
    ) -> list[Neighbor]:
        filled = {collection.id: collection for collection in self.members if collection.revision}
        if not filled:
            return []
        with self.service.database.read() as session:
            scores = self._nearest(session, query, options, filters, k)
            found = with_fingerprints(self.bundle.version).where(
                StoredSet.pk.in_(scores), Embedding.encoder == self.bundle.of(query).encoder_version
            )
            rows = session.execute(found.order_by(StoredSet.pk)).all()
        return [
            Neighbor(
                id=stored.id,
                name=stored.name,
                collection=filled[stored.collection_id].name,
                owner=filled[stored.collection_id].owner,
                score=scores[stored.pk],
                jaccard=jaccard(query.profile, Fingerprint.from_bytes(data).profile),
                labels=stored.labels,
            )
            for stored, data in rows
            # It may have been moved or relabelled during the search.
            if stored.collection_id in filled and passes(stored.labels, filters)
        ]

    def _nearest(
        self,
        session: Session,
        query: Fingerprint,
        options: NeighborOptions,
        filters: list[LabelFilter],
        k: int,
    ) -> dict[int, float]:
        species = self.bundle.of(query)
        vector = species.space(options.model, options.by).project(query.vectors[options.model])
        among = self.service.masks.passing(session, filters) if filters else None
        hits: list[tuple[float, int]] = []
        for collection in self.members:
            if collection.revision:
                key = IndexKey(collection.id, species.encoder_version, options.model, options.by)
                index = self.service.indexes.current(session, key, len(vector), collection.revision)
                hits += index.search(vector, k, among)
        return {pk: score for score, pk in sorted(hits, key=lambda hit: (-hit[0], hit[1]))[:k]}

    def profiles(self, species: SpeciesBundle, filters: list[LabelFilter]) -> Iterator[Profiles]:
        """Each is read from its fingerprint, so their number has a limit."""
        passing = self._labelled(lambda schema: labelling.passing([rule.widened(schema) for rule in filters]))
        ready = with_fingerprints(self.bundle.version).where(
            Embedding.encoder == species.encoder_version, passing
        )
        with self.service.database.read() as session:
            beyond = ready.where(self._inside).with_only_columns(StoredSet.pk).offset(MAX_PROFILES).limit(1)
            if session.scalar(beyond) is not None:
                raise InputError(
                    "too_many_sets",
                    f"This compares at most {MAX_PROFILES:,} stored sets. Choose fewer with the collection "
                    "option (the atlas is `reference`) or with a filter.",
                )
            for collection in self.members:
                query = ready.where(StoredSet.collection_id == collection.id).order_by(StoredSet.pk)
                for rows in session.execute(
                    query.execution_options(yield_per=_PROFILES_AT_ONCE)
                ).partitions():
                    yield _profiles(collection, [(row[0], Fingerprint.from_bytes(row[1])) for row in rows])

    def usual_species(self) -> SpeciesBundle:
        """The only one that the sets are of. To choose among several would leave sets out unseen."""
        ready = select(Embedding.set_pk).join(StoredSet).where(self._inside, Embedding.input.is_not(None))
        with self.service.database.read() as session:
            held = [
                species
                for species in self.bundle.species.values()
                if session.scalar(ready.where(Embedding.encoder == species.encoder_version).limit(1))
            ]
        if len(held) > 1:
            names = " and ".join(species.name for species in held)
            message = f"The collection has {names} sets, whose vectors do not compare. Name one as species."
            raise InputError("species_needed", message)
        return held[0] if held else self.bundle.first

    def vectors(self, species: SpeciesBundle, model: str) -> Iterator[Batch]:
        for collection in self.members:
            query = IndexKey(collection.id, species.encoder_version, model, RAW_SPACE).vectors()
            query = query.add_columns(StoredSet.id, StoredSet.name, StoredSet.labels).order_by(StoredSet.pk)
            with self.service.database.read() as session:
                for rows in session.execute(query.execution_options(yield_per=20_000)).partitions():
                    yield rows, as_matrix([row[1] for row in rows])


def _profiles(collection: Collection, sets: list[tuple[StoredSet, Fingerprint]]) -> Profiles:
    references = References.of(
        Reference(stored.id, stored.name, stored.labels, None, found.genome, found.input.has_signal)
        for stored, found in sets
    )
    profiles = np.array([found.profile for _, found in sets])
    return Profiles(collection.name, references, profiles, np.arange(len(sets)), collection.owner)
