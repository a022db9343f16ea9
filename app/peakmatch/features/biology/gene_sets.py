"""Sets of genes to test against: the shipped GTEx sets, a deTS table, or a GMT file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import dropwhile, islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.delimited import Row, is_missing, read_rows
from peakmatch.errors import InputError, LimitError

SHIPPED = "gtex_tissue_genes.gmt.gz"
SPECIFIC_SHARE = 0.05
BACKGROUND = "background"
MAX_BYTES = 32 << 20
MAX_LINES = 100_000
MAX_SCORES = 5_000_000

_NUMERIC = re.compile(r"\W{0,2}\d[\d.,]*(e[-+]?\d+)?\W?", re.IGNORECASE)
_AS_FLOAT = str.maketrans(",\u2212", ".-")


@dataclass(frozen=True, eq=False)
class GeneSets:
    sets: dict[str, frozenset[str]]
    background: frozenset[str] | None
    """All genes that could have been in a set. None where the file does not say."""

    @classmethod
    def of_scores(cls, genes: Sequence[str], tissues: Sequence[str], scores: NDArray[np.float64]) -> Self:
        """deTS's rule: a tissue's genes score strictly above its 95th percentile. NaN is background only."""
        specific = scores > np.nanquantile(scores, 1 - SPECIFIC_SHARE, axis=0)
        symbols = np.array(genes, dtype=object)
        sets = {tissue: frozenset(symbols[rows]) for tissue, rows in zip(tissues, specific.T, strict=True)}
        return cls(sets, frozenset(genes))

    def spelt_as(self, symbols: Iterable[str]) -> Self:
        """With each symbol in the letter case that it has among `symbols`: human GATA1 as mouse Gata1."""
        spelling = {symbol.upper(): symbol for symbol in sorted(symbols)}

        def respelt(genes: frozenset[str]) -> frozenset[str]:
            return frozenset(spelling.get(gene.upper(), gene) for gene in genes)

        sets = {name: respelt(genes) for name, genes in self.sets.items()}
        return type(self)(sets, self.background and respelt(self.background))

    def to_gmt(self, description: str) -> str:
        sets = self.sets | ({BACKGROUND: self.background} if self.background else {})
        return "".join("\t".join([name, description, *sorted(genes)]) + "\n" for name, genes in sets.items())


@cache
def shipped_gene_sets() -> GeneSets:
    return read_gene_sets((files("peakmatch") / "data" / SHIPPED).read_bytes())


def read_gene_sets(data: bytes) -> GeneSets:
    """A table of scores with a row for each gene and a column for each tissue, or a GMT file."""
    rows = _rows(data)
    if 2 * sum(_has_scores(cells) for _, cells in rows) >= len(rows):
        return GeneSets.of_scores(*_table(rows))
    return _gmt(rows)


def read_table_of_genes(data: bytes) -> tuple[list[str], list[str], NDArray[np.float64]]:
    """The genes, the tissues, and the values (genes, tissues) of a table with a header."""
    return _table(_rows(data))


def _rows(data: bytes) -> list[Row]:
    rows = list(islice(read_rows(data, MAX_BYTES), MAX_LINES + 1))
    if len(rows) > MAX_LINES:
        raise LimitError("too_large", f"The gene sets are past the limit of {MAX_LINES:,} lines.")
    rows = [(line, cells) for line, cells in rows if not (cells[0].startswith("#") and len(cells) < 3)]
    if not rows:
        raise _bad("The file of gene sets is empty.")
    return rows


def _has_scores(cells: list[str]) -> bool:
    """A GMT set's second cell, its description, may be a number too."""
    first = [cell for cell in cells[1:8] if not is_missing(cell)]
    return any(map(_NUMERIC.fullmatch, cells[2:8])) or (bool(first) and all(map(_NUMERIC.fullmatch, first)))


def _table(rows: list[Row]) -> tuple[list[str], list[str], NDArray[np.float64]]:
    width = max(len(cells) for _, cells in rows) - 1
    if width * len(rows) > MAX_SCORES:
        raise LimitError("too_large", f"The table is past the limit of {MAX_SCORES:,} scores.")
    (_, header), *body = dropwhile(lambda row: len(row[1]) < min(2, width), rows)  # titles
    if _has_scores(header) or not body:
        raise _bad("A table of scores needs a header of tissue names, and a GMT file needs gene symbols.")
    tissues = header[-width:]  # R writes no heading above the genes
    if len(header) not in (width, width + 1) or not all(tissues):
        raise _bad(f"The table has {width} columns of scores, but its header does not name each.")
    genes = [cells[0] for _, cells in body]
    _refuse_repeats(tissues, "tissue")
    _refuse_repeats(genes, "gene")
    scores = np.array([_scores(line, cells[1:], width) for line, cells in body])
    if (empty := np.isnan(scores).all(axis=0)).any():
        raise _bad(f"The column {tissues[empty.argmax()][:80]!r} has no scores.")
    return genes, tissues, scores


def _scores(line: int, cells: list[str], width: int) -> list[float]:
    try:
        values = [np.nan if is_missing(cell) else float(cell.translate(_AS_FLOAT)) for cell in cells]
    except ValueError as error:
        raise _bad(f"Line {line} has a score that is no number ({str(error)[:120]}).") from None
    if np.inf in values or -np.inf in values:
        raise _bad(f"Line {line} has an infinite score.")
    return values + [np.nan] * (width - len(values))


def _gmt(rows: list[Row]) -> GeneSets:
    for line, cells in rows:
        if len(cells) < 3:
            raise _bad(f"Line {line} is neither a gene's scores nor a GMT set (name, description, genes).")
    _refuse_repeats([cells[0] for _, cells in rows], "set")
    sets = {cells[0]: frozenset(filter(None, cells[2:])) for _, cells in rows}
    background = next((sets.pop(name) for name in list(sets) if name.lower() == BACKGROUND), None)
    if not sets:
        raise _bad("The file has a background, but no gene set.")
    return GeneSets(sets, background)


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise _bad(f"The {what} {name[:80]!r} is there twice. Rename or remove one.")
        seen.add(name)


def _bad(message: str) -> InputError:
    return InputError("bad_gene_sets", message)
