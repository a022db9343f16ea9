"""What a sheet calls a sample, and what that name states."""

import re
from collections.abc import Iterator, Mapping

from peakmatch.labels import Hierarchy, column_key

NAME_COLUMNS = ("sample", "sample id", "sample name", "name", "id")
_REPLICATE = re.compile(r"(?i)(?:[\W_](?:r|rep|replicate)|rep|replicate)[\W_]?0*(\d{1,3})$")
_ENDING = re.compile(
    r"(?i)[._](?:peaks?|seacr|macs[23]?|mLb|clN|stringent|relaxed|cut|(?:narrow|broad|gapped)peak"
    r"|bed|bigbed|bb|xls|gz|bgz|bz2|xz|zst)$"
)
_WORD = re.compile(r"[^\W_]+\+?")
_MOST_WORDS, _LONGEST_TERM = 30, 4
_PERTURBATION = re.compile(
    r"(?i)ko|kd|cko|oe|si|sh|sg|null|mut|mutant|het|fl|flox|cre|del|dtag|aid|degron|inh|inhibitor|i"
    r"|knockout|knockdown|depleted|depletion"
)
_PLACE_OR_TIME = re.compile(r"(?i)[a-z]?\d+")
_STEM_CELL_LINES = ("H1", "H7", "H9")
_ORDINARY_WORDS = frozenset(
    {
        "rest",
        "max",
        "mono",
        "mega",
        "sem",
        "rd",
        "pr",
        "ar",
        "er",
        "gr",
        "kelly",
        "mel",
        "enhancer",
        "promoter",
    }
)


def first_column(labels: Mapping[str, str], columns: tuple[str, ...]) -> str | None:
    """The first of `columns` that the labels have, as they spell it."""
    spelt = {column_key(column): column for column in labels}
    return next((spelt[key] for key in map(column_key, columns) if key in spelt), None)


def sample_name(labels: Mapping[str, str]) -> str | None:
    column = first_column(labels, NAME_COLUMNS)
    return labels[column] if column else None


def file_stem(path: str) -> str:
    """A file's name without the endings that peak callers and pipelines add to a sample's."""
    name = re.split(r"[/\\]", path)[-1][-255:]
    while (ending := _ENDING.search(name)) and ending.start():
        name = name[: ending.start()]
    return name


def split_replicate(name: str) -> tuple[str, str | None]:
    """`WT_IP_REP2` and `WT_IP_R2` are replicate 2 of `WT_IP`."""
    found = _REPLICATE.search(name)
    return (name[: found.start()], found[1]) if found and found.start() else (name, None)


def term_in_name(name: str, terms: Hierarchy) -> str | None:
    """The words that spell a term, as `MCF_7` in `MCF_7_ER_rep1`. Two unrelated terms state nothing."""
    found = {terms.find(text) or text: text for text in _spelt_terms(split_replicate(name)[0], terms)}
    narrowest = found.keys() - {broader for term in found for broader in terms.broader(term)}
    return found[narrowest.pop()] if len(narrowest) == 1 else None


def _spelt_terms(name: str, terms: Hierarchy) -> Iterator[str]:
    """The longest first, so that `HeLa-S3` is not `HeLa`. In `EZH2_KO`, EZH2 is no target."""
    words, start = list(_WORD.finditer(name))[:_MOST_WORDS], 0
    while start < len(words):
        ends = range(min(start + _LONGEST_TERM, len(words)), start, -1)
        spans = ((end, name[words[start].start() : words[end - 1].end()]) for end in ends)
        end, text = next((span for span in spans if _spells(span[1], terms)), (start + 1, ""))
        before, after = words[max(0, start - 1) : start], words[end : end + 1]
        perturbed = any(word[0].lower() in ("si", "sh", "sg") for word in before) or any(
            _PERTURBATION.fullmatch(word[0]) for word in after
        )
        is_gene = perturbed and "factor" in terms.broader(terms.find(text) or "")
        if text and not is_gene and not _is_something_else(text, first=start == 0):
            yield text
        start = end


def _spells(text: str, terms: Hierarchy) -> bool:
    """In full: a column's `B` or `beta` may be a kind of cell, but a name's is not."""
    spellings = terms.term(found).spellings if (found := terms.find(text)) else []
    return column_key(text).removesuffix("s") in {column_key(spelt).removesuffix("s") for spelt in spellings}


def _is_something_else(text: str, *, first: bool) -> bool:
    """`T24` is more often a time than a cell line, `H9` a well, and `rest` a state."""
    if _PLACE_OR_TIME.fullmatch(text) and len(text) <= 3:
        return not (first and text in _STEM_CELL_LINES)
    return text.lower() in _ORDINARY_WORDS and not text.isupper()
