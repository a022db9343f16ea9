"""Searching names and labels for words, which may name terms."""

from collections.abc import Mapping
from dataclasses import dataclass

from peakmatch.labels.filters import LabelFilter, term_keys
from peakmatch.labels.keys import column_key
from peakmatch.labels.schema import Schema, label_key

_MOST_WORDS_OF_A_TERM = 10


@dataclass(frozen=True)
class Phrase:
    """Found where all its words occur, or where a label holds the term that they name."""

    words: list[str]
    filters: list[LabelFilter]


def search_text(name: str, labels: Mapping[str, str]) -> str:
    """What a phrase's words are looked for in."""
    return "\t".join(column_key(text) for text in (name, *labels.values()))


def phrases(query: str, schema: Schema) -> list[Phrase]:
    """The longest runs of words that name a term, and the other words singly. A set must have them all."""
    words, found = query.split(), []
    while words:
        for length in range(min(len(words), _MOST_WORDS_OF_A_TERM), 0, -1):
            if filters := _filters(" ".join(words[:length]), schema):
                break
        found.append(Phrase([column_key(word) for word in words[:length]], filters))
        words = words[length:]
    return found


def _filters(text: str, schema: Schema) -> list[LabelFilter]:
    return [
        LabelFilter(label_key(label), text, term_keys=keys)
        for label, hierarchy in schema.items()
        if (keys := term_keys(hierarchy, text))
    ]
