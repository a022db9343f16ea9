"""A label's terms, from broad to narrow."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from peakmatch.labels.keys import path_steps, term_key, value_key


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
        """The name of the term that has this name, synonym or id, or that this path leads to."""
        if found := self._spelt(text):
            return found
        *above, last = map(self._spelt, path_steps(text))
        return last if last and set(above) <= set(self.broader(last)) else None

    def meaning(self, text: str) -> str:
        """A key that two values share exactly if they are the same value."""
        return value_key(self.find(text) or text)

    def term(self, name: str) -> Term:
        """A name that is not in the hierarchy stands alone."""
        return self._by_name.get(name) or Term(name, own=True)

    def id(self, name: str) -> str | None:
        return self.term(name).id

    def path(self, name: str) -> list[str]:
        """The broader terms through first parents, narrowest first."""
        return reached(name, lambda name: self.term(name).parents[:1])

    def broader(self, name: str) -> list[str]:
        """The broader terms through all parents, nearest first."""
        return reached(name, lambda name: self.term(name).parents)

    def narrower(self, name: str) -> list[str]:
        """Every term that has this one among its broader terms, nearest first."""
        return reached(name, lambda name: self._children.get(name, []))

    def _spelt(self, text: str) -> str | None:
        return self._exact.get(value_key(text)) or self._lenient.get(term_key(text))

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


def reached(start: str, following: Callable[[str], Iterable[str]]) -> list[str]:
    """Every name that steps lead to, nearest first."""
    order, seen = [start], {start}
    for name in order:
        new = [other for other in following(name) if other not in seen]
        order += new
        seen.update(new)
    return order[1:]
