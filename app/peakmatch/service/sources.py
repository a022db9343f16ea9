"""What can be read of any collection, be it the atlas or one in the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.errors import NotFoundError
from peakmatch.labels import LabelFilter
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.references import References
from peakmatch.models.universe import Profile
from peakmatch.service.paging import Position
from peakmatch_client.options import REFERENCE_COLLECTION, NeighborOptions, SetListing
from peakmatch_client.records import RegionSet as RegionSetRecord
from peakmatch_client.results import Neighbor

Batch = tuple[Sequence[Any], NDArray[np.float32]]
"""Things with an id, a name and labels, and their vectors."""


@dataclass(frozen=True)
class Subject:
    """What a question is about: a file just read, a stored set or a reference."""

    name: str
    fingerprint: Fingerprint
    id: str | None = None


@dataclass(frozen=True)
class Profiles:
    """Some sets of one collection. Only the `rows` count, so that the atlas's profiles need no copy."""

    collection: str
    references: References
    profiles: Profile
    rows: NDArray[np.int64]
    owner: str | None = None


class SetSource(Protocol):
    def count(self) -> int: ...

    def has_label(self, key: str) -> bool:
        """Whether any set has a label with this `label_key`."""

    def find(self, set_id: str) -> RegionSetRecord | None: ...

    def fingerprints(self, set_ids: Sequence[str]) -> dict[str, Fingerprint]:
        """Of those that are here and ready."""

    def listed(self, listing: SetListing) -> tuple[list[tuple[Position, RegionSetRecord]], int]:
        """At least a page of sets and one more, if there are so many, and the number on all pages."""

    def neighbors(
        self, query: Fingerprint, options: NeighborOptions, filters: list[LabelFilter], k: int
    ) -> list[Neighbor]:
        """The nearest `k` sets of the query's species."""

    def profiles(self, species: SpeciesBundle, filters: list[LabelFilter]) -> Iterator[Profiles]:
        """Of every ready set of the species that passes the filters."""

    def usual_species(self) -> SpeciesBundle:
        """The one that is meant when none is named."""

    def vectors(self, species: SpeciesBundle, model: str) -> Iterator[Batch]: ...


def is_reference(collection: str) -> bool:
    return collection.casefold() == REFERENCE_COLLECTION


def no_collection(name: str) -> NotFoundError:
    return NotFoundError("collection_not_found", f"There is no collection {name!r} that you may read.")


def no_set(set_id: str) -> NotFoundError:
    return NotFoundError("region_set_not_found", f"There is no region set {set_id!r} that you may read.")
