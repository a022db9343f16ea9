"""The atlas, as a read-only collection. Only the references that an answer shows become objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint, reference_fingerprint
from peakmatch.analysis.neighbors import atlas_neighbors
from peakmatch.labels import LabelFilter, column_key, label_key
from peakmatch.labels.text_search import phrases
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.references import Reference, References
from peakmatch.service import paging
from peakmatch.service.options import parse_filters
from peakmatch.service.sources import Batch, Profiles
from peakmatch_client.options import REFERENCE_COLLECTION, NeighborOptions, SetListing
from peakmatch_client.records import Collection as CollectionRecord
from peakmatch_client.records import RegionSet as RegionSetRecord
from peakmatch_client.results import Neighbor

_CREATED = 0.0  # so that references come before every stored set
_BATCH = 20_000


@dataclass(frozen=True)
class AtlasCollection:
    """The references of every species of a bundle."""

    bundle: Bundle

    def record(self) -> CollectionRecord:
        return CollectionRecord(
            id=REFERENCE_COLLECTION,
            name=REFERENCE_COLLECTION,
            description="The reference atlas of the active bundle.",
            owner=None,
            public=True,
            writable=False,
            region_sets=self.count(),
        )

    def count(self) -> int:
        return sum(map(len, self._references()))

    def label_keys(self) -> list[str]:
        return sorted({key for references in self._references() for key in references.labels})

    def has_label(self, key: str) -> bool:
        return key in map(label_key, self.label_keys())

    def find(self, set_id: str) -> RegionSetRecord | None:
        for references in self._references():
            if (row := references.find(set_id)) is not None:
                return _record(references[row])
        return None

    def ids_named(self, name: str) -> list[str]:
        return [
            references.ids[row]
            for references in self._references()
            for row in np.flatnonzero(references.search_text.contains(column_key(name))).tolist()
            if references.names[row].casefold() == name.casefold()
        ]

    def fingerprints(self, set_ids: Sequence[str]) -> dict[str, Fingerprint]:
        return {
            set_id: reference_fingerprint(species, set_id)
            for species in self.bundle.species.values()
            for set_id in set_ids
            if species.atlas.references.find(set_id) is not None
        }

    def listed(self, listing: SetListing) -> tuple[list[tuple[paging.Position, RegionSetRecord]], int]:
        """In order of their ids. References are always ready, and have no file."""
        if listing.sha256 or listing.status not in (None, "ready"):
            return [], 0
        schema, (created_at, last_id) = self.bundle.schema, paging.start(listing)
        filters, wanted = parse_filters(listing.where, schema), phrases(listing.q or "", schema)
        shown, total = [], 0
        for references in self._references():
            chosen = np.logical_and.reduce([references.passing(filters), *map(references.having, wanted)])
            total += int(chosen.sum())
            ranks = references.ids.codes
            rows = np.flatnonzero(chosen & (ranks >= references.ids.codes_through(last_id)))
            if created_at <= _CREATED:
                shown += [references[row] for row in rows[np.argsort(ranks[rows])][: listing.limit + 1]]
        return [((_CREATED, reference.id), _record(reference)) for reference in shown], total

    def neighbors(
        self, query: Fingerprint, options: NeighborOptions, filters: list[LabelFilter], k: int
    ) -> list[Neighbor]:
        species = self.bundle.of(query)
        return atlas_neighbors(species, query, model=options.model, by=options.by, k=k, filters=filters)

    def profiles(self, species: SpeciesBundle, filters: list[LabelFilter]) -> Iterator[Profiles]:
        references, profiles = species.atlas.references, species.atlas.profiles
        yield Profiles(
            REFERENCE_COLLECTION, references, profiles, np.flatnonzero(references.passing(filters))
        )

    def usual_species(self) -> SpeciesBundle:
        return self.bundle.first

    def vectors(self, species: SpeciesBundle, model: str) -> Iterator[Batch]:
        atlas = species.atlas
        for start in range(0, len(atlas.references), _BATCH):
            vectors = atlas.vectors[model][start : start + _BATCH]
            yield [atlas.references[start + row] for row in range(len(vectors))], vectors

    def _references(self) -> Iterator[References]:
        return (species.atlas.references for species in self.bundle.species.values())


def _record(reference: Reference) -> RegionSetRecord:
    return RegionSetRecord(
        id=reference.id,
        name=reference.name,
        collection=REFERENCE_COLLECTION,
        collection_id=REFERENCE_COLLECTION,
        labels=reference.labels,
        status="ready",
        accession=reference.accession,
    )
