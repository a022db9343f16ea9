"""When two spellings are the same. The store indexes these keys, so a change here needs a migration."""

import re
import unicodedata
from functools import lru_cache
from itertools import combinations

LENIENT = "\t"
"""Marks a `term_key` among index keys; no `value_key` holds a tab."""
MAX_STEPS = 8

_SEPARATORS = re.compile(r"(?<=\w)(?: - |[-\u2010-\u2013](?=\w)|[ .]+)")
_DECORATION = re.compile(r"^(?:anti|\u03b1|egfp)[-\s_]+|[-\s_](?:human|antibody|cells?|cell[\s_]line)$")
_PLURAL = re.compile(r"(?<=cyte|last|phil|hage|uron|mark|ctor|ptor|itor|line)s$")
_QUANTITY = re.compile(r"[-+]?[\d.,]+(?:$|[\s%a-z\u00b5\u03bc])")


def value_key(text: str) -> str:
    """The one rule for users' values: only letter case and stray spaces do not matter."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


@lru_cache(maxsize=4096)
def column_key(text: str) -> str:
    """A key that `cell_line` and `Cell Line` share. `day 1.5` and `day 15`, or `CD4+` and `CD4-`, do not."""

    def between_digits(match: re.Match[str]) -> str:
        around = match.string[match.start() - 1] + match.string[match.end() : match.end() + 1]
        return match[0] if len(around) == 2 and around.isdigit() else ""

    return _SEPARATORS.sub(between_digits, value_key(text).replace("_", " ").strip(" ."))


def term_key(text: str) -> str:
    """A key that `K562`, `K-562` and `K562 cells` share. Only for looking a value up in a vocabulary."""
    return column_key(_PLURAL.sub("", _DECORATION.sub("", value_key(text))))


def path_steps(value: str) -> list[str]:
    """`T cell > Treg` as its terms, broadest first. `C>T` and `age > 60` are one term each."""
    steps = " ".join(value.split()).split(" > ")
    is_path = 1 < len(steps) <= MAX_STEPS and not any(map(_QUANTITY.match, steps[1:]))
    return steps if is_path else [value.strip()]


@lru_cache(maxsize=4096)
def index_keys(value: str) -> frozenset[str]:
    """Every key by which a filter can find a value: its own, and those of each step of its path."""
    steps = path_steps(value)
    texts = (" > ".join(steps[start:end]) for start, end in combinations(range(len(steps) + 1), 2))
    lenient = {LENIENT + term_key(step) for step in steps if term_key(step) != value_key(step)}
    return frozenset({*map(value_key, texts), *lenient})
