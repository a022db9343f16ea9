"""The experiments that a question ranks, from the atlas and collections alike, and their labels' terms."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.delimited import is_missing
from peakmatch.labels import COLUMNS, Schema, extend_schema, hierarchy_of, label_key
from peakmatch.labels.schema import label_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.references import References
from peakmatch.models.universe import Profile
from peakmatch.service.sources import Profiles, is_reference

Measure = Callable[[Profile, NDArray[np.int64]], NDArray[Any]]
Carriers = dict[str, list[int]]
"""The candidates that have each value of one label."""


@dataclass(frozen=True, eq=False)
class Term:
    key: str
    label: str
    id: str | None
    members: NDArray[np.int64]


class Candidates:
    """Numbered in the order of the batches. Of their profiles, only the `measures` are kept."""

    def __init__(self, species: SpeciesBundle, batches: Iterable[Profiles], measure: Measure) -> None:
        self._species = species
        self._batches: list[tuple[str, References, NDArray[np.int64]]] = []
        self._owners: list[str | None] = []
        measures = [measure(species.atlas.profiles, np.empty(0, dtype=np.int64))]
        for batch in batches:
            self._batches.append((batch.collection, batch.references, batch.rows))
            self._owners.append(batch.owner)
            measures.append(measure(batch.profiles, batch.rows))
        self.measures = np.concatenate(measures)
        self._firsts = np.cumsum([0, *(len(rows) for *_, rows in self._batches)])

    def __len__(self) -> int:
        return len(self.measures)

    def described(self, number: int) -> dict[str, Any]:
        """The fields of `peakmatch_client.results.Experiment`."""
        batch = int(np.searchsorted(self._firsts, number, side="right")) - 1
        collection, references, rows = self._batches[batch]
        found = references[rows[number - self._firsts[batch]]]
        names = ("id", "name", "labels", "accession")
        place = {"collection": collection, "owner": self._owners[batch]}
        return place | {name: getattr(found, name) for name in names}

    def terms(self) -> list[Term]:
        """Of the labels that the atlas predicts, and of every label of a collection that is no identifier."""
        labels: dict[str, tuple[str, Carriers]] = {}
        for (collection, references, rows), first in zip(self._batches, self._firsts, strict=False):
            for key, column in references.labels.items():
                if not is_reference(collection) or key in self._species.heads.by_label:
                    _, carriers = labels.setdefault(label_key(key), (label_of(key), {}))
                    for number, code in enumerate(column.codes[rows].tolist(), first):
                        carriers.setdefault(column.values[code], []).append(number)
        return [term for label in labels.values() for term in _terms(self._species.schema, *label)]


def _terms(schema: Schema, key: str, carriers: Carriers) -> list[Term]:
    """Of terms with the same members, only the narrowest is kept."""
    values = [value for value in carriers if value and not is_missing(value)]
    if key not in COLUMNS and all(len(carriers[value]) == 1 for value in values):
        return []
    names = [hierarchy_of(schema, key).find(value) or "" for value in values]
    if not all(names):
        schema, rows = extend_schema(schema, [{key: value} for value in values])
        names = [name for row in rows for name in row.values()]
    hierarchy, under = hierarchy_of(schema, key), defaultdict(list)
    for value, name in zip(values, names, strict=True):
        for term in (name, *hierarchy.broader(name)):
            under[term].append(value)
    broad_first = sorted(under, key=lambda term: len(hierarchy.broader(term)))
    narrowest = {tuple(under[term]): term for term in broad_first}
    return [
        Term(key, term, hierarchy.id(term), np.unique([row for value in some for row in carriers[value]]))
        for some, term in reversed(narrowest.items())
    ]
