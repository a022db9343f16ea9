"""Reading a catalogue of enhancers and promoters."""

from dataclasses import dataclass
from pathlib import Path

from peakmatch.errors import InputError
from peakmatch.regions.reading import load_bytes
from peakmatch.sheets.reading import read_table

_GENE_COLUMNS = ("genes", "gene", "tss_genes", "fantom5_genes", "nearest_coding_gene")


@dataclass(frozen=True)
class Element:
    chromosome: str
    start: int
    end: int
    is_promoter: bool
    genes: list[str]


def read_catalogue(path: Path) -> list[Element]:
    """A table with `chrom`, `start` and `end` (as in BED), and optionally `type` and genes."""
    elements = []
    for row in read_table(load_bytes(path), "chrom").rows:
        try:
            elements.append(_element(row.cells))
        except (KeyError, ValueError) as error:
            raise InputError(
                "bad_catalogue", f"{path}, line {row.line}: no whole start and end ({error})."
            ) from error
    return elements


def _element(cells: dict[str, str]) -> Element:
    genes = next((cells[column] for column in _GENE_COLUMNS if column in cells), "")
    return Element(
        cells["chrom"],
        int(cells["start"]),
        int(cells["end"]),
        "promoter" in cells.get("type", "").lower(),
        genes.replace(",", " ").split(),
    )
