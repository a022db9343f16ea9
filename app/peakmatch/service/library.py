"""The stored collections, as one caller's queries see them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from peakmatch.analysis.fingerprint import Fingerprint, jaccard
from peakmatch.labels import passes
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.service import collections, heads
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.fingerprints import with_fingerprints
from peakmatch.service.options import parse_filters
from peakmatch.service.queries import Queries
from peakmatch.store.index import IndexKey
from peakmatch.store.tables import Collection, Label, StoredSet
from peakmatch_client.options import NeighborOptions
from peakmatch_client.results import Neighbor

if TYPE_CHECKING:
    from peakmatch.analysis.collection_heads import CollectionHeads


def queries_for(service: Service, caller: Caller) -> Queries:
    """Ask for a new one for each request: it stays with the bundle that was active when it was made."""
    bundle = service.bundle()
    return Queries(bundle, Library(service, caller, bundle))


@dataclass(frozen=True)
class Library:
    service: Service
    caller: Caller
    bundle: Bundle

    def neighbors(self, query: Fingerprint, options: NeighborOptions, k: int) -> list[Neighbor]:
        with self.service.database.read() as session:
            searched = [
                one for one in collections.chosen(session, self.caller, options.collection) if one.revision
            ]
            if not searched:
                return []
            scores = self._nearest(session, searched, query, options, k)
            rows = session.execute(
                with_fingerprints(self.bundle.version).where(StoredSet.pk.in_(scores))
            ).all()
        names, filters = (
            {one.id: one.name for one in searched},
            parse_filters(options.where, self.bundle.schema),
        )
        return [
            Neighbor(
                id=stored.id,
                name=stored.name,
                collection=names[stored.collection_id],
                score=scores[stored.pk],
                jaccard=jaccard(query.profile, Fingerprint.from_bytes(data).profile),
                labels=stored.labels,
            )
            for stored, data in sorted(rows, key=lambda row: row[0].pk)
            if passes(stored.labels, filters)  # it may have been relabelled during the search
        ]

    def _nearest(
        self,
        session: Session,
        searched: list[Collection],
        query: Fingerprint,
        options: NeighborOptions,
        k: int,
    ) -> dict[int, float]:
        species = self.bundle.of(query)
        vector = species.space(options.model, options.by).project(query.vectors[options.model])
        among = (
            self.service.masks.passing(session, parse_filters(options.where, self.bundle.schema))
            if options.where
            else None
        )
        hits: list[tuple[float, int]] = []
        for collection in searched:
            key = IndexKey(collection.id, species.encoder_version, options.model, options.by)
            index = self.service.indexes.current(session, key, len(vector), collection.revision)
            hits += index.search(vector, k, among)
        return {pk: score for score, pk in sorted(hits, key=lambda hit: (-hit[0], hit[1]))[:k]}

    def has_label(self, key: str) -> bool:
        carriers = select(Label.set_pk).join(StoredSet).join(Collection).where(self.caller.readable)
        with self.service.database.read() as session:
            return session.scalar(carriers.where(Label.key == key).limit(1)) is not None

    def heads(self, collection: str, species: SpeciesBundle) -> "CollectionHeads":
        return heads.load_heads(self.service, self.caller, collection, species)
