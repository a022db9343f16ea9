"""The changed rows of a differential table, as DESeq2, DiffBind, edgeR, limma and their like write it."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.features.enrichment.statistics import benjamini_hochberg
from peakmatch.regions.reading import fields
from peakmatch.regions.reading.reader import column_names, read_column

# Column names are in lower case, with only letters and digits.
_SIGNED = re.compile(
    r".*(?:log2?(?:fold|fc|ratio)|l2fc).*|lfc|fold|mvalue|.*(?:methdiff|diffmeth|deltabeta|betadiff).*"
)
_RATIO = re.compile(r"fc|foldchange")
_ADJUSTED = re.compile(r".*(?:p(?:val(?:ue)?s?)?adj|(?:adj|adjusted|corrected)p|fdr).*|q(?:val(?:ue)?s?)?")
_UNADJUSTED = re.compile(r"p|.*pval(?:ue)?s?")
_SPREAD = re.compile(r".*(?:se|stderr)|num.*")


@dataclass(frozen=True, eq=False)
class Changes:
    """Masks over a table's rows."""

    up: NDArray[np.bool_]
    down: NDArray[np.bool_]
    note: str

    @property
    def unchanged(self) -> NDArray[np.bool_]:
        return ~(self.up | self.down)


def read_changes(data: bytes, column: str | None, fdr: float) -> Changes | None:
    """None for a plain list. `column` names the fold change; `none` makes any table a plain list."""
    if column and column.lower() == "none":
        return None
    names = column_names(data)
    if (at := _named(names, column) if column else _found(names)) is None:
        return None
    change = read_column(data, at)
    is_signed = _SIGNED.fullmatch(names[at]) and (names[at] != "fold" or "conc" in names)  # as DiffBind's is
    if not is_signed and not (change < 0).any():
        if not column and not (change < 1).any():
            return None  # a peak caller's enrichment over its control
        change = change - 1
    if not np.isfinite(change).any():
        raise InputError("bad_column", f"The column {names[at]!r} has no numbers to split the table by.")
    passing, rule = _significant(data, names, at, fdr)
    up, down = passing & (change > 0), passing & (change < 0)
    if not (up | down).any():
        raise InputError(
            "nothing_changed",
            f"None of the table's {len(change):,} rows{rule} goes up or down. "
            "Raise the fdr option, or set the fold change option to none to test all rows.",
        )
    counts = f"{np.count_nonzero(up):,} go up and {np.count_nonzero(down):,} down"
    pooled = " All its clusters are tested as one list: give one cluster's rows to test it alone."
    return Changes(up, down, f"Of the rows{rule}, {counts} by {names[at]}.{pooled * ('cluster' in names)}")


def _named(names: tuple[str, ...], column: str) -> int:
    if not (wanted := "".join(fields.column_names(column, "\t"))) or wanted not in names:
        known = ", ".join(filter(None, names)) or "no header"
        raise InputError("bad_column", f"The table has no column {column!r}. It has: {known}.")
    return names.index(wanted)


def _found(names: tuple[str, ...]) -> int | None:
    """csaw's `num.up.logFC` counts windows, and `log2FoldChangeSE` is no fold change either."""
    for pattern in (_SIGNED, _RATIO):
        found = [
            at for at, name in enumerate(names) if pattern.fullmatch(name) and not _SPREAD.fullmatch(name)
        ]
        if len(found) > 1:
            raise InputError(
                "ambiguous_column",
                f"The table has several fold changes: {', '.join(names[at] for at in found)}. "
                "Name one as the fold change option, or none.",
            )
        if found:
            return found[0]
    return None


def _significant(
    data: bytes, names: tuple[str, ...], change: int, fdr: float
) -> tuple[NDArray[np.bool_], str]:
    """Which rows pass, and the rule in words. Without a p-value, all do."""
    for pattern in (_ADJUSTED, _UNADJUSTED) if fdr < 1 else ():
        if (at := _beside(names, change, pattern)) is None:
            continue
        p = read_column(data, at)
        known = (p >= 0) & (p <= 1)
        if (p > 1).any() or not known.any():
            raise InputError(
                "bad_column",
                f"The column {names[at]!r} does not hold p-values between 0 and 1. "
                "Keep only the changed rows, and set the fdr option to 1.",
            )
        if pattern is _UNADJUSTED:
            p[known] = benjamini_hochberg(p[known])
        adjusted = "" if pattern is _ADJUSTED else ", once adjusted,"
        return known & (p <= np.float32(fdr)), f" with {names[at]}{adjusted} <= {fdr:g}"
    return np.array(True), ""


def _beside(names: tuple[str, ...], change: int, pattern: re.Pattern[str]) -> int | None:
    """Of several contrasts' columns: the one named most like the fold change, then the next after it."""

    def likeness(at: int) -> tuple[int, bool, int]:
        shared = SequenceMatcher(None, names[at], names[change]).find_longest_match().size
        return shared, at > change, -abs(at - change)

    return max((at for at, name in enumerate(names) if pattern.fullmatch(name)), key=likeness, default=None)
