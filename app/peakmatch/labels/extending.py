"""Users' values as terms. A value written as a path, `T cell > Treg`, also names its broader terms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from peakmatch.labels.hierarchy import Hierarchy, Term, reached
from peakmatch.labels.keys import column_key, path_steps, value_key
from peakmatch.labels.schema import Schema, hierarchy_of


def extend_schema(
    schema: Schema, rows: Sequence[Mapping[str, str]], *, as_typed: bool = False
) -> tuple[Schema, list[dict[str, str]]]:
    """The schema with the terms that the rows' paths add, and the rows with one name for each key and value.

    The first spelling names a new value. A known term keeps its name and its first parent, unless
    `as_typed`: then the rows' spellings and paths come first, as a collection's own predictions need.
    A step that has different parents (`B cell > naive`, `T cell > naive`) is named together with its parent.
    """
    columns = {column_key(label): label for label in schema}
    labelled = [
        {columns.setdefault(column_key(key), key): value for key, value in row.items() if value.strip()}
        for row in rows
    ]
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for row in labelled:
        for column, value in row.items():
            values[column][value] = None
    extended, names = dict(schema), {}
    for column, typed in values.items():
        growing = _Growing(hierarchy_of(schema, column), typed, as_typed)
        names[column] = growing.names
        if (hierarchy := growing.hierarchy()).terms:
            extended[column] = hierarchy
    return extended, [{column: names[column][value] for column, value in row.items()} for row in labelled]


class _Growing:
    """One label's terms while values are added. They go by their `Hierarchy.meaning`."""

    def __init__(self, known: Hierarchy, values: Iterable[str], as_typed: bool) -> None:
        self._known, self._as_typed = known, as_typed
        self._typed: dict[str, str] = {}
        self._parents = {
            value_key(term.name): [value_key(parent) for parent in term.parents] for term in known.terms
        }
        self._placed: set[str] = set()
        paths = {value: path_steps(value) for value in values}
        self._ambiguous = self._with_several_parents(paths.values())
        self.names = {value: self._name(self._add(steps)) for value, steps in paths.items()}

    def hierarchy(self) -> Hierarchy:
        """Values outside every path are left out: they would only stand alone."""
        known = {value_key(term.name): term for term in self._known.terms}
        terms = []
        for key, parents in self._parents.items():
            name = self._name(key)
            term = known.get(key) or Term(name, own=True)
            synonyms = term.synonyms if name == term.name else [term.name, *term.synonyms]
            terms.append(replace(term, name=name, parents=list(map(self._name, parents)), synonyms=synonyms))
        return Hierarchy(terms)

    def _name(self, key: str) -> str:
        known = self._known.find(key)
        return self._typed[key] if known is None or (self._as_typed and key in self._typed) else known

    def _is_known_below(self, parent: str, step: str) -> bool:
        return self._known.find(f"{parent} > {step}") is not None

    def _with_several_parents(self, paths: Iterable[list[str]]) -> set[str]:
        parents: dict[str, set[str]] = defaultdict(set)
        for term in self._known.terms:
            if term.own:
                parents[value_key(term.name)].update(map(value_key, term.parents[:1]))
        for parent, step in (pair for steps in paths for pair in pairwise(steps)):
            parents[self._known.meaning(step)].add(self._known.meaning(parent))
        return {key for key, found in parents.items() if len(found) > 1}

    def _add(self, steps: list[str]) -> str:
        parent, qualified = self._note(steps[0]), False
        for step in steps[1:]:
            above = self._name(parent)
            qualified |= self._known.meaning(step) in self._ambiguous and not self._is_known_below(
                above, step
            )
            key = self._note(f"{above} > {step}" if qualified or self._is_qualified(above, step) else step)
            self._link(key, parent)
            parent = key
        return parent

    def _is_qualified(self, parent: str, step: str) -> bool:
        return value_key(f"{parent} > {step}") in self._parents

    def _note(self, text: str) -> str:
        key = self._known.meaning(text)
        self._typed.setdefault(key, text)
        return key

    def _link(self, key: str, parent: str) -> None:
        """A link that would close a circle is not made."""
        self._parents.setdefault(parent, [])
        parents = self._parents.setdefault(key, [])
        if key in self._placed or key == parent or self._is_above(key, parent):
            return
        if self._as_typed:
            self._placed.add(key)
            self._parents[key] = list(dict.fromkeys([parent, *parents]))
        elif not self._is_above(parent, key):
            parents.append(parent)

    def _is_above(self, key: str, other: str) -> bool:
        return key in reached(other, self._parents.__getitem__)
