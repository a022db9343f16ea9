"""Which caller or program wrote a table, and so where its signal is and what its starts count from."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from peakmatch.regions.reading.fields import NUMBER, Places, is_locus, is_number

Column = Sequence[str]

_SIGNAL_NAMES = [
    re.compile(pattern)
    for pattern in (
        "signalvalue",
        "foldenrichment|foldenrich",
        "normalizedtagcount",
        "signal|totalsignal|enrichment|foldchange|datavalue",
    )
]
_SCORE_NAME = re.compile("score|peakscore|value|height|pileup|tags|counts?|coverage|intensity")
_is_unnamed = re.compile(r"(?:v|x|col|column|field|unnamed)?\d*").fullmatch
# pyranges gives narrowPeak's columns the names of BED's.
_fits_signal = re.compile("thickstart|f[ce]|fold.*|.*(?:signal|enrich).*").fullmatch
_is_number_or_missing = re.compile(rf"{NUMBER}|\W*(?:n/?a|nan|null|none|inf|infinity)?\W*", re.I).fullmatch
_is_strand = re.compile(r"[-+.*]?|NA").fullmatch
_is_colour = re.compile(r"\d+,\d+,\d+").fullmatch
_is_position = re.compile(r"[0-9]{1,15}").fullmatch


class Dialect(NamedTuple):
    name: str
    signal: int = -1
    base: int = 0


def identify(table: list[Column], names: Sequence[str], places: Places) -> Dialect:
    """Judge sampled columns, with a name for each ("" without a header)."""
    chrom, start, end = places
    after = range(end + 1, len(table))
    name, base = _origin(table, names, places)
    named = [(at, n) for at, n in enumerate(names) if n]
    signal = next((at for known in _SIGNAL_NAMES for at, n in named if known.fullmatch(n)), -1)
    if name == "GRanges":  # its own width and strand stand before the file's other columns
        after = after[2:] if len(after) > 1 and _most(_is_strand, table[after[1]]) else after[1:]
    shape, offset = _shape(table[start], table[end], [table[at] for at in after])
    if name == "HOMER":
        offset = 1
    elif name == "MACS xls":
        offset = {6: 3, 7: 4}.get(len(after), -1)  # broad peaks have no summit
    elif shape == "bedGraph" and _excess(table[start], table[end], table[after[0]]) == 0:
        shape, offset = "BED", -1  # the fourth column is the length
    elif (chrom + 1, chrom + 2) != (start, end):
        shape, offset = "loci" if chrom == start else "table", -1
    placed = after[offset] if 0 <= offset < len(after) else -1
    if (
        signal < 0
        and placed >= 0
        and (_is_unnamed(names[placed]) or (shape.endswith("Peak") and _fits_signal(names[placed])))
    ):
        signal = placed
    if signal < 0:
        signal = next((at for at, n in named if _SCORE_NAME.fullmatch(n)), -1)
    return Dialect(name or shape, signal if signal >= 0 and _is_numeric(table[signal]) else -1, base)


def _origin(table: list[Column], names: Sequence[str], places: Places) -> tuple[str, int]:
    """The name of a program that counts from 1, if one wrote this, and the number of a first base."""
    chrom, start, end = places
    lengths = next((at for at, name in enumerate(names) if name in ("width", "length")), end + 1)
    excess = _excess(table[start], table[end], table[lengths]) if lengths < len(table) else None
    if _is_nf_core_saf(table, names):
        return "table", 0
    if excess == 0 and not _is_unnamed(names[lengths]):
        return "", 0
    if "foldenrichment" in names and {"length", "abssummit"} & set(names):
        return "MACS xls", 1
    if names[chrom].startswith("seqname"):
        return "GRanges" if "width" in names else "table", 1
    following = table[end + 1 :]
    if excess == 1 and len(following) in (6, 7) and all(map(is_number, following[1])):
        return "MACS xls", 1
    if excess == 1 and (names[lengths] or (len(following) > 1 and _most(_is_strand, following[1]))):
        return "GRanges" if lengths == end + 1 else "table", 1
    return ("HOMER", 1) if places == (1, 2, 3) and _is_homer(table, names) else ("", 0)


def _is_nf_core_saf(table: list[Column], names: Sequence[str]) -> bool:
    """nf-core copies the starts of its consensus BED into its SAF, and featureCounts keeps them."""
    is_saf = names[0] == "geneid" or (len(table) == 5 and not any(names))
    return is_saf and all(name.startswith("Interval_") for name in table[0])


def _is_homer(table: list[Column], names: Sequence[str]) -> bool:
    """An id, the interval and a strand. featureCounts' SAF is the same."""
    if len(table) < 5:
        return False
    if any(names):
        return names[4] == "strand" and (names[0].startswith(("peakid", "geneid")) or "cmd" in names[0])
    return all(table[0]) and not all(map(_is_position, table[0])) and set(table[4]) <= {"+", "-"}


def _excess(starts: Column, ends: Column, lengths: Column) -> int | None:
    """By how much a column exceeds `end - start`, if that is the same in every row of plain numbers."""
    found = [
        int(length) - int(end) + int(start)
        for start, end, length in zip(starts, ends, lengths, strict=True)
        if _is_position(length) and _is_position(start) and _is_position(end)
    ]
    return next((excess for excess in (0, 1) if found.count(excess) > 0.8 * len(found)), None)


def _shape(starts: Column, ends: Column, rest: list[Column]) -> tuple[str, int]:
    """The member of the BED family with these columns after its third, and which of them is the signal."""
    while rest and not any(rest[-1]):
        rest = rest[:-1]
    if len(rest) == 1 and _most(is_number, rest[0]):
        return "bedGraph", 0
    if len(rest) == 3 and _most(is_locus, rest[2]) and _most(is_number, rest[0]):
        return "SEACR", 0
    if len(rest) < 2 or (len(rest) > 2 and not _most(_is_strand, rest[2])):
        return "BED", -1
    if len(rest) >= 6 and _is_drawn(starts, ends, rest):
        return ("gappedPeak", 9) if len(rest) >= 12 and all(map(_is_numeric, rest[9:12])) else ("BED", 1)
    if len(rest) >= 6 and all(map(_is_numeric, rest[3:6])):
        return "broadPeak" if len(rest) == 6 else "narrowPeak", 3
    return "BED", 1


def _is_drawn(starts: Column, ends: Column, rest: list[Column]) -> bool:
    """Whether columns 7 to 9 are BED's thick part and colour rather than ENCODE's statistics."""

    def drawn(start: str, end: str, low: str, high: str, colour: str) -> bool:
        if _is_colour(colour) or (low, high) == (start, end):
            return True
        if {low, high, colour} <= {"0", "."}:
            return len(rest) != 7  # ten columns are narrowPeak far more often than BED10
        if not (_is_position(low) and _is_position(high) and _is_position(start) and _is_position(end)):
            return False
        return int(low) <= int(high) and (int(start) <= int(low) <= int(end) or int(low) > 100_000)

    others = (row for row in zip(starts, ends, *rest[3:6], strict=True) if not drawn(*row))
    return not _more_than((len(starts) - 1) // 5, others)  # so over four in five are drawn


def _is_numeric(column: Column) -> bool:
    return _most(_is_number_or_missing, column)


def _most(test: Callable[[str], object], column: Column) -> bool:
    return _more_than(len(column) // 2, filter(test, column))


def _more_than(count: int, found: Iterator[Any]) -> bool:
    """It looks no further than it must."""
    return next(islice(found, count, None), None) is not None
