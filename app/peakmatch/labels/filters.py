"""When two spellings are one label, and filters on labels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from peakmatch.errors import InputError


def label_key(text: str) -> str:
    """The form under which `K562`, `K-562` and `k562 ` are equal.

    A `+`, and a `-` that ends a word, tell cell populations apart (`CD4+`, `CD4-`), so they stay.
    """
    return re.sub(r"[\s_.]+|(?<=\w)-(?=\w)", "", text.casefold().replace(" - ", ""))


@dataclass(frozen=True)
class LabelFilter:
    """`tissue=blood` keeps the sets with that label; `biosample!=K562` leaves them out."""

    key: str
    value: str
    negated: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([^=]*?)(!?)=(.*)", text, re.DOTALL)
        if match is None or not label_key(match[1]) or not label_key(match[3]):
            raise InputError("bad_filter", f"The filter {text!r} is not KEY=VALUE or KEY!=VALUE.")
        return cls(label_key(match[1]), label_key(match[3]), negated=bool(match[2]))


def passes(labels: Mapping[str, str], filters: list[LabelFilter]) -> bool:
    """Several `=` filters on one key are alternatives; everything else must hold together."""
    have = {(label_key(key), label_key(value)) for key, value in labels.items()}
    hits = [one for one in filters if (one.key, one.value) in have]
    wanted = {one.key for one in filters if not one.negated}
    return not any(one.negated for one in hits) and wanted == {one.key for one in hits}
