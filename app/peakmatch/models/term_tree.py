"""A label's values and their broader terms, as arrays that sum evidence upward."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

ROOT = 0


@dataclass(frozen=True, eq=False)
class TermTree:
    """Nodes in depth-first order, after a nameless root. The leaves are the values that references have.

    Evidence comes in columns, one or more for each value. Node n holds columns `first[n]` up to `last[n]`.
    """

    names: list[str]
    parent: NDArray[np.int64]
    first: NDArray[np.int64]
    last: NDArray[np.int64]

    @classmethod
    def of(cls, values: Sequence[str], path: Callable[[str], list[str]]) -> tuple[Self, NDArray[np.int64]]:
        """The tree over columns with these values, and each column's place in its order.

        `path` gives a value's broader terms, narrowest first. A value that is also a broader term of
        another becomes a leaf under the term of its own name.
        """
        paths = {value: (*reversed(path(value)), value) for value in set(values)}
        broader = {term for terms in paths.values() for term in terms[:-1]}
        paths = {value: (*terms, value) if value in broader else terms for value, terms in paths.items()}
        order = sorted(range(len(values)), key=lambda column: paths[values[column]])
        spans: dict[tuple[str, ...], list[int]] = {}
        for place, column in enumerate(order):
            terms = paths[values[column]]
            for depth in range(len(terms) + 1):
                spans.setdefault(terms[:depth], [place, place])[1] = place + 1
        number = {terms: node for node, terms in enumerate(spans)}
        first, last = np.array(list(spans.values())).T
        parent = np.array([number[terms[:-1]] for terms in spans])
        return cls([terms[-1] if terms else "" for terms in spans], parent, first, last), np.argsort(order)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        return np.bincount(self.parent, minlength=len(self)) == 0

    @cached_property
    def leaves(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.is_leaf)

    @cached_property
    def leaf_of_column(self) -> NDArray[np.int64]:
        return np.repeat(self.leaves, (self.last - self.first)[self.leaves])

    @cached_property
    def nodes(self) -> dict[str, int]:
        """By name. Of a term and its own leaf, the term."""
        return {name: node for node, name in reversed(list(enumerate(self.names))) if node != ROOT}

    @cached_property
    def levels(self) -> list[NDArray[np.int64]]:
        """The nodes below the root, by depth."""
        depth = [0]
        for parent in self.parent[1:].tolist():
            depth.append(depth[parent] + 1)
        return [np.flatnonzero(np.equal(depth, level)) for level in range(1, max(depth) + 1)]

    def path(self, node: int) -> list[int]:
        """The node and those above it, without the root."""
        return [] if node == ROOT else [node, *self.path(int(self.parent[node]))]

    def members(self, node: int) -> list[str]:
        return sorted(set(self._values[self.first[node] : self.last[node]]))

    def holds(self, columns: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Shape (columns, nodes)."""
        return (self.first <= columns[:, None]) & (columns[:, None] < self.last)

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (..., columns) to (..., nodes)."""
        return self._reduce(np.add, values)

    def maxima(self, values: NDArray[Any]) -> NDArray[Any]:
        return self._reduce(np.maximum, values)

    def _reduce(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        padded = np.concatenate([values, values[..., :1]], axis=-1)
        return operation.reduceat(padded, self._bounds, axis=-1)[..., ::2]

    @cached_property
    def _values(self) -> list[str]:
        """Each column's."""
        return [self.names[leaf] for leaf in self.leaf_of_column.tolist()]

    @cached_property
    def _bounds(self) -> NDArray[np.int64]:
        return np.column_stack([self.first, self.last]).ravel()
