"""The names and labels of an atlas's references, in columns, so that 100,000 open at once."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.labels import LabelFilter, label_key
from peakmatch.labels.keys import index_keys
from peakmatch.labels.text_search import Phrase, search_text


@dataclass(frozen=True)
class Reference:
    id: str
    name: str
    labels: dict[str, str]
    accession: str | None
    genome: str
    has_signal: bool


@dataclass(frozen=True, eq=False)
class Column:
    """A text for each reference, stored as a number among the distinct texts."""

    codes: NDArray[np.int32]
    text: NDArray[np.uint8]
    """The distinct texts in order, end to end. The first is always the empty one."""
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        number = {text: code for code, text in enumerate(sorted({"", *texts}))}
        encoded = [text.encode() for text in number]
        return cls(
            np.array([number[text] for text in texts], dtype=np.int32),
            np.frombuffer(b"".join(encoded), dtype=np.uint8),
            np.cumsum([0, *map(len, encoded)]),
        )

    def __getitem__(self, row: int) -> str:
        return self.value(self.codes.item(row))

    def value(self, code: int) -> str:
        return str(self.text.data[self.bounds.item(code) : self.bounds.item(code + 1)], "utf-8")

    @cached_property
    def values(self) -> list[str]:
        """The distinct texts, by code."""
        text, bounds = self.text.tobytes(), self.bounds.tolist()
        return [text[start:end].decode() for start, end in pairwise(bounds)]

    def texts(self) -> NDArray[np.str_]:
        """Each reference's text."""
        return np.array(self.values)[self.codes]

    def distinct(self, rows: NDArray[np.bool_]) -> set[str]:
        """The texts that these references have."""
        return {self.values[code] for code in np.flatnonzero(np.bincount(self.codes[rows])).tolist()}

    def codes_through(self, text: str) -> int:
        """How many distinct texts sort before `text` or equal it."""
        return bisect_right(range(len(self.bounds) - 1), text, key=self.value)

    def equals(self, text: str) -> NDArray[np.bool_]:
        code = self.codes_through(text) - 1
        return self.codes == (code if self.value(code) == text else -1)

    def among(self, texts: Container[str]) -> NDArray[np.bool_]:
        return np.array([value in texts for value in self.values])[self.codes]

    def indexed_by(self, keys: Iterable[str]) -> NDArray[np.bool_]:
        """Which references have a text with one of these `index_keys`."""
        return np.isin(self.codes, [code for key in keys for code in self._index.get(key, ())])

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for code, value in enumerate(self.values[1:], 1):
            for key in index_keys(value):
                index[key].append(code)
        return index

    def contains(self, word: str) -> NDArray[np.bool_]:
        """Which references have the word in their text. Texts must end in a sign that no word has."""
        wanted = word.encode()
        if not wanted:
            return np.ones(len(self.codes), dtype=np.bool_)
        starts = np.flatnonzero(self.text[: max(0, len(self.text) - len(wanted) + 1)] == wanted[0])
        for offset, byte in enumerate(wanted[1:], 1):
            starts = starts[self.text[starts + offset] == byte]
        return np.isin(self.codes, np.searchsorted(self.bounds, starts, side="right") - 1)


@dataclass(frozen=True, eq=False)
class References:
    """Reads as a list of `Reference`, each made when it is asked for."""

    ids: Column
    names: Column
    accessions: Column
    genomes: Column
    has_signal: NDArray[np.bool_]
    labels: dict[str, Column]
    search_text: Column
    """What text search looks through, worked out when the atlas is made."""

    @classmethod
    def of(cls, references: Iterable[Reference]) -> Self:
        listed = list(references)
        keys = dict.fromkeys(key for reference in listed for key in reference.labels)
        return cls(
            Column.of([reference.id for reference in listed]),
            Column.of([reference.name for reference in listed]),
            Column.of([reference.accession or "" for reference in listed]),
            Column.of([reference.genome for reference in listed]),
            np.array([reference.has_signal for reference in listed], dtype=np.bool_),
            {key: Column.of([reference.labels.get(key, "") for reference in listed]) for key in keys},
            Column.of(
                [search_text(f"{ref.name} {ref.accession or ''}", ref.labels) + "\n" for ref in listed]
            ),
        )

    def __len__(self) -> int:
        return len(self.has_signal)

    def __iter__(self) -> Iterator[Reference]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Reference:
        labels = {key: value for key, column in self.labels.items() if (value := column[row])}
        accession, has_signal = self.accessions[row] or None, bool(self.has_signal[row])
        return Reference(self.ids[row], self.names[row], labels, accession, self.genomes[row], has_signal)

    def find(self, reference_id: str) -> int | None:
        return next(iter(np.flatnonzero(self.ids.equals(reference_id)).tolist()), None)

    def found_by(self, filters: Iterable[LabelFilter]) -> NDArray[np.bool_]:
        """Which references any of the filters `finds`."""
        found = np.zeros(len(self), dtype=np.bool_)
        for rule in filters:
            for key, column in self.labels.items():
                if label_key(key) == rule.key:
                    found |= column.indexed_by(rule.index_keys)
        return found

    def passing(self, filters: Sequence[LabelFilter]) -> NDArray[np.bool_]:
        """`peakmatch.labels.passes` for every reference."""
        passing = ~self.found_by(rule for rule in filters if rule.negated)
        for key in {rule.key for rule in filters if not rule.negated}:
            passing &= self.found_by(rule for rule in filters if rule.key == key and not rule.negated)
        return passing

    def having(self, phrase: Phrase) -> NDArray[np.bool_]:
        """The references in which the phrase is found. An accession counts as a part of the name."""
        words = [self.search_text.contains(word) for word in phrase.words]
        return np.logical_and.reduce(words) | self.found_by(phrase.filters)
