"""The experiments that a question ranks, from the atlas and collections alike, and their labels' terms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.delimited import is_missing
from peakmatch.features.enrichment.statistics import Tests
from peakmatch.labels import COLUMNS, Hierarchy, column_key, extend_schema, hierarchy_of
from peakmatch.labels.schema import label_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.references import References
from peakmatch.models.universe import Profile
from peakmatch.service.sources import Profiles, is_reference
from peakmatch_client.enrichment import EnrichedTerm

Measure = Callable[[Profile, NDArray[np.int64]], NDArray[Any]]


class Candidates:
    """Numbered in the order of the batches. Of their profiles, only the `measures` are kept."""

    def __init__(self, species: SpeciesBundle, batches: Iterable[Profiles], measure: Measure) -> None:
        self._species = species
        self._batches: list[tuple[str, References, NDArray[np.int64]]] = []
        measures = [measure(species.atlas.profiles, np.empty(0, dtype=np.int64))]
        for batch in batches:
            self._batches.append((batch.collection, batch.references, batch.rows))
            measures.append(measure(batch.profiles, batch.rows))
        self.measures = np.concatenate(measures)
        self._firsts = np.cumsum([0, *(len(rows) for *_, rows in self._batches)])

    def __len__(self) -> int:
        return len(self.measures)

    def described(self, number: int) -> dict[str, Any]:
        """The fields of `peakmatch_client.enrichment.Experiment`."""
        batch = int(np.searchsorted(self._firsts, number, side="right")) - 1
        collection, references, rows = self._batches[batch]
        found = references[rows[number - self._firsts[batch]]]
        names = ("id", "name", "labels", "accession")
        return {"collection": collection} | {name: getattr(found, name) for name in names}

    def terms(self) -> "Terms":
        """Of the labels that the atlas predicts, and of every label of a collection that is no identifier."""
        labels: dict[str, _Label] = {}
        for (collection, references, rows), first in zip(self._batches, self._firsts, strict=False):
            for key, column in references.labels.items():
                if not is_reference(collection) or key in self._species.heads.by_label:
                    label = labels.setdefault(column_key(label_of(key)), _Label(label_of(key), len(self)))
                    label.add(first, column.codes[rows], column.values)
        return Terms([label.grouped(self._species) for label in labels.values() if not label.is_identifier])


@dataclass(frozen=True, eq=False)
class _Groups:
    """One label's terms. Each candidate has a value, and each value is under some terms."""

    key: str
    hierarchy: Hierarchy
    codes: NDArray[np.int64]
    members: dict[str, list[int]]

    def sums(self, amounts: NDArray[Any]) -> list[float]:
        by_value = np.bincount(self.codes, weights=amounts).tolist()
        return [sum(by_value[code] for code in codes) for codes in self.members.values()]


class _Label:
    def __init__(self, key: str, size: int) -> None:
        self._key, self._values, self._codes = key, {"": 0}, np.zeros(size, dtype=np.int64)

    def add(self, first: int, codes: NDArray[np.int32], values: list[str]) -> None:
        numbers = np.zeros(len(values), dtype=np.int64)
        for code in np.unique(codes).tolist():
            if not is_missing(values[code]):
                numbers[code] = self._values.setdefault(values[code], len(self._values))
        self._codes[first : first + len(codes)] += numbers[codes] * (self._codes[first:][: len(codes)] == 0)

    @property
    def is_identifier(self) -> bool:
        return self._key not in COLUMNS and len(self._values) > np.count_nonzero(self._codes)

    def grouped(self, species: SpeciesBundle) -> _Groups:
        """Of terms with the same members, only the narrowest is kept."""
        schema, key, values = species.schema, self._key, list(self._values)[1:]
        names = [hierarchy_of(schema, key).find(value) or "" for value in values]
        if not all(names):
            schema, rows = extend_schema(schema, [{key: value} for value in values])
            names = [name for row in rows for name in row.values()]
        hierarchy, present = hierarchy_of(schema, key), set(np.unique(self._codes).tolist())
        members = defaultdict(list)
        for code, name in enumerate(names, 1):
            for term in (name, *hierarchy.broader(name)) if code in present else ():
                members[term].append(code)
        broad_first = sorted(members, key=lambda term: len(hierarchy.broader(term)))
        narrowest = {tuple(members[term]): term for term in broad_first}
        return _Groups(key, hierarchy, self._codes, {term: members[term] for term in narrowest.values()})


class Terms:
    def __init__(self, groups: list[_Groups]) -> None:
        self._groups = groups
        self._terms = [(group, name) for group in groups for name in group.members]
        self.sizes = np.array([size for group in groups for size in group.sums(np.ones(len(group.codes)))])

    def sums(self, amounts: NDArray[Any]) -> NDArray[np.float64]:
        """Each column of the candidates' amounts, added up within each term."""
        return np.array([[s for group in self._groups for s in group.sums(column)] for column in amounts.T]).T

    def best(self, tests: Tests, k: int) -> list[EnrichedTerm]:
        """The first `k` of each label that overlap at all, best first."""
        found, taken = [], Counter[str]()
        for row in tests.order().tolist():
            group, name = self._terms[row]
            if taken[group.key] < k and tests.overlap[row]:
                taken[group.key] += 1
                about = {"key": group.key, "label": name, "id": group.hierarchy.id(name)}
                found.append(EnrichedTerm(**about, references=self.sizes[row], **tests.row(row)))
        return found
