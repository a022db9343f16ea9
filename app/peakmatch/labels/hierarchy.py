"""A label's terms, from broad to narrow."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from peakmatch.labels.keys import term_key, value_key


@dataclass(frozen=True)
class Term:
    name: str
    id: str | None = None
    parents: list[str] = field(default_factory=list)
    """Predictions walk first parents; filters follow all."""
    synonyms: list[str] = field(default_factory=list)
    own: bool = False
    """A user's value, which is never looked up leniently: `P-1A` is not `P1-A`."""

    @property
    def spellings(self) -> list[str]:
        return [self.name, *self.synonyms, *([self.id, self.id.replace(":", "_")] if self.id else [])]


@dataclass(frozen=True)
class Hierarchy:
    terms: list[Term] = field(default_factory=list)

    def find(self, text: str) -> str | None:
        """The name of the term that has this name, synonym or id."""
        return self._exact.get(value_key(text)) or self._lenient.get(term_key(text))

    def term(self, name: str) -> Term:
        """A name that is not in the hierarchy stands alone."""
        return self._by_name.get(name) or Term(name, own=True)

    def id(self, name: str) -> str | None:
        return self.term(name).id

    def path(self, name: str) -> list[str]:
        """The broader terms through first parents, narrowest first."""
        return _reached(name, lambda name: self.term(name).parents[:1])

    def broader(self, name: str) -> list[str]:
        """The broader terms through all parents, nearest first."""
        return _reached(name, lambda name: self.term(name).parents)

    def narrower(self, name: str) -> list[str]:
        """Every term that has this one among its broader terms, nearest first."""
        return _reached(name, lambda name: self._children.get(name, []))

    @cached_property
    def _by_name(self) -> dict[str, Term]:
        return {term.name: term for term in self.terms}

    @cached_property
    def _exact(self) -> dict[str, str]:
        return {value_key(text): term.name for term in self.terms for text in term.spellings}

    @cached_property
    def _lenient(self) -> dict[str, str]:
        return {term_key(text): term.name for term in self.terms if not term.own for text in term.spellings}

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for term in self.terms:
            for parent in term.parents:
                children[parent].append(term.name)
        return dict(children)


def _reached(start: str, following: Callable[[str], Iterable[str]]) -> list[str]:
    order, seen = [start], {start}
    for name in order:
        new = [other for other in following(name) if other not in seen]
        order += new
        seen.update(new)
    return order[1:]
