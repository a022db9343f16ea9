"""Reading a catalogue of enhancers and promoters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from peakmatch.delimited import read_rows, read_table
from peakmatch.errors import InputError
from peakmatch.regions.reading import MAX_INFLATED_BYTES, load_bytes

_GENE_COLUMNS = ("genes", "gene", "tss_genes", "fantom5_genes")
_BED_COLUMNS = ("chrom", "start", "end", "type")
_BED_TITLES = ("track", "browser")
_PROMOTER = re.compile(r"promoter(?!.?flank)", re.IGNORECASE)


@dataclass(frozen=True)
class Element:
    chromosome: str
    start: int
    end: int
    is_promoter: bool
    genes: list[str]


def read_catalogue(path: Path) -> list[Element]:
    """A table with `chrom`, `start`, `end` and optionally `type` and genes, or a BED file named by type."""
    elements = []
    for line, cells in _rows(load_bytes(path)):
        try:
            elements.append(_element(cells))
        except (KeyError, ValueError) as error:
            raise InputError(
                "bad_catalogue", f"{path}, line {line}: no whole start and end ({error})."
            ) from error
    return elements


def position(text: str) -> int:
    """Spreadsheets add thousands separators and `.0`, and R writes `1e+05`. Their `1.0E+05` is rounded."""
    if not re.fullmatch(r"\d{1,12}(\.0)?|\d{1,3}([, ]\d{3}){1,3}|\d(\.\d+)?e\+0\d", text):
        raise ValueError(f"{text!r} is not a position")
    return round(float(re.sub(r"[, ]", "", text)))


def _rows(data: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    rows = (row for row in read_rows(data, MAX_INFLATED_BYTES) if not row[1][0].startswith(_BED_TITLES))
    first = next(rows, (0, []))
    if len(first[1]) > 2 and first[1][1].isdecimal():
        return ((line, dict(zip(_BED_COLUMNS, cells, strict=False))) for line, cells in chain([first], rows))
    return ((row.line, row.cells) for row in read_table(data, "chrom").rows)


def _element(cells: dict[str, str]) -> Element:
    genes = next((cells[column] for column in _GENE_COLUMNS if column in cells), "")
    return Element(
        cells["chrom"],
        position(cells["start"]),
        position(cells["end"]),
        bool(_PROMOTER.search(cells.get("type", ""))),
        genes.replace(",", " ").split(),
    )
