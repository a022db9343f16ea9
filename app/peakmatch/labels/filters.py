"""Filters on labels. A filter for a term also finds its synonyms, its id and every narrower term."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from peakmatch.errors import InputError
from peakmatch.labels.hierarchy import Hierarchy
from peakmatch.labels.keys import LENIENT, column_key, index_keys, term_key, value_key
from peakmatch.labels.schema import Schema, label_key, shipped_schema


@dataclass(frozen=True)
class LabelFilter:
    """`tissue=blood` keeps the sets with that label; `biosample!=K562` leaves them out."""

    key: str
    """A `label_key`."""
    value: str
    negated: bool = False
    term_keys: frozenset[str] = frozenset()
    """The index keys that a vocabulary adds to the value's own."""

    @classmethod
    def parse(cls, text: str, schema: Schema | None = None) -> Self:
        """Without a bundle's schema, values are read in the shipped one."""
        stated, value = split_pair(text) or ("", "")
        key = stated.removesuffix("!")
        if not column_key(key) or not value_key(value):
            raise InputError("bad_filter", f"The filter {text!r} is not KEY=VALUE or KEY!=VALUE.")
        rule = cls(label_key(key), value.strip(), key != stated)
        return rule.widened(shipped_schema() if schema is None else schema)

    def widened(self, schema: Schema) -> Self:
        """It also finds what this schema puts under its value."""
        more = (
            term_keys(terms, self.value) for label, terms in schema.items() if label_key(label) == self.key
        )
        return replace(self, term_keys=self.term_keys.union(*more))

    @cached_property
    def index_keys(self) -> frozenset[str]:
        return self.term_keys | {value_key(self.value)}

    def finds(self, labels: Mapping[str, str]) -> bool:
        """Whether the labels hold the value, be the filter negated or not."""
        values = (value for key, value in labels.items() if label_key(key) == self.key)
        return any(not self.index_keys.isdisjoint(index_keys(value)) for value in values)


def split_pair(text: str) -> tuple[str, str] | None:
    r"""The two sides of `KEY=VALUE`. In the key, `\=` stands for `=` and `\\` for `\`."""
    match = re.fullmatch(r"((?:\\[\\=]|[^=])*+)=(.*)", text, re.DOTALL)
    return (re.sub(r"\\([\\=])", r"\1", match[1]), match[2]) if match else None


def passes(labels: Mapping[str, str], filters: Sequence[LabelFilter]) -> bool:
    """Several `=` filters on one key are alternatives; everything else must hold together."""
    hits = [rule for rule in filters if rule.finds(labels)]
    wanted = {rule.key for rule in filters if not rule.negated}
    return not any(rule.negated for rule in hits) and wanted == {rule.key for rule in hits}


def term_keys(hierarchy: Hierarchy, text: str) -> frozenset[str]:
    """The index keys of the term that the text names, and of its narrower terms."""
    if (name := hierarchy.find(text)) is None:
        return frozenset()
    terms = [hierarchy.term(member) for member in (name, *hierarchy.narrower(name))]
    own = {value_key(spelling) for term in terms if term.own for spelling in term.spellings}
    lenient = {term_key(spelling) for term in terms if not term.own for spelling in term.spellings}
    return frozenset({*own, *lenient, *(LENIENT + key for key in lenient)})
