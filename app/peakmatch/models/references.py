"""The names and labels of an atlas's references, in columns, so that 100,000 open at once."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray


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
        return self.value(self.codes[row])

    def value(self, code: int) -> str:
        return self.text[self.bounds[code] : self.bounds[code + 1]].tobytes().decode()

    @cached_property
    def values(self) -> list[str]:
        """The distinct texts, by code."""
        text, bounds = self.text.tobytes(), self.bounds.tolist()
        return [text[start:end].decode() for start, end in pairwise(bounds)]

    def texts(self) -> NDArray[np.str_]:
        """Each reference's text."""
        return np.array(self.values)[self.codes]

    def codes_through(self, text: str) -> int:
        """How many distinct texts sort before `text` or equal it."""
        return bisect_right(range(len(self.bounds) - 1), text, key=self.value)

    def equals(self, text: str) -> NDArray[np.bool_]:
        code = self.codes_through(text) - 1
        return self.codes == (code if self.value(code) == text else -1)

    def where(self, test: Callable[[str], bool]) -> NDArray[np.bool_]:
        """Which references pass a test, which is asked once of each distinct text."""
        return np.array([test(value) for value in self.values])[self.codes]


@dataclass(frozen=True, eq=False)
class References:
    """Reads as a list of `Reference`, each made when it is asked for."""

    ids: Column
    names: Column
    accessions: Column
    genomes: Column
    has_signal: NDArray[np.bool_]
    labels: dict[str, Column]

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
