"""The lists of a matrix's peaks and barcodes. Only their order ties them to it: no row may be lost."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from peakmatch.delimited import read_rows
from peakmatch.features.cells.matrix import bad_matrix
from peakmatch.regions.peaks import Peaks

Locus = tuple[str, int, int]

_MOST_BYTES = 1 << 30
_NUMBER = r"\d{1,11}(?:\.0)?|\d(?:\.\d+)?[eE]\+?0?\d"  # R writes 100000 as 1e+05
_BOUNDS = rf"[\s:_-]+({_NUMBER})[\s:_-]+({_NUMBER})"
_LOCI = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"([^\s:]+)\s+({_NUMBER})\s+({_NUMBER})(?:\s.*)?",
        rf"(?:b')?([\w.|-]+?){_BOUNDS}(?:[:_(][+*.-]\)?)?'?(?:\s.*)?",
        rf"([\w.|-]+?){_BOUNDS}[.-]\d{{1,3}}",  # a repeated name, made unique by R or by anndata
        r"(chr\w+)\.(\d{1,11})\.(\d{1,11})",  # R's make.names
    )
]
_GROUPED = re.compile(r"\d{1,3}(?:\s\d{3})+")  # 1 051 394
_LAYOUTS = [slice(first, first + width) for first in range(5) for width in (1, 3)]
"""Where a row may have its peak: as a name, or as three columns."""
_TELLING_ROWS = 200
_NOT_PEAKS = {"Gene Expression", "Antibody Capture", "CRISPR Guide Capture", "Multiplexing Capture"}
_BARCODES = re.compile(
    r"x|0|v1|index|id|name|obs_names|.*barcodes?|(?:cell|sample)s?[\W_]?(?:ids?|names?)?", re.IGNORECASE
)


def locus(name: str) -> Locus | None:
    """From `chr1:100-200`, `chr1-100-200`, `chr1_100_200` or the start of a BED line."""
    text = name.strip().replace(",", "")
    for pattern in _LOCI:
        if match := pattern.fullmatch(text):
            start, end = int(float(match[2])), int(float(match[3]))
            is_gene = "-" in match[1] and end < 100  # such as tRNA-Ala-AGC-1-2
            if start < end and not is_gene:
                return match[1], start, end
    return None


def as_peaks(loci: Iterable[Locus | None]) -> tuple[Peaks, NDArray[np.bool_]]:
    """The features that are peaks, and which those are."""
    listed = list(loci)
    if not any(listed):
        raise bad_matrix(
            "No feature of the matrix is a peak. Name the peaks like chr1:100-200, or give them the columns "
            "chrom, start and end. Gene expression and gene activity cannot be used"
        )
    chromosomes, start, end = zip(*filter(None, listed), strict=True)
    chrom, names = pd.factorize(np.array(chromosomes, dtype=object))
    peaks = Peaks(tuple(names), chrom.astype(np.int32), np.array(start), np.array(end), layout="matrix")
    return peaks, np.array([found is not None for found in listed])


def split_rows(data: bytes) -> list[list[str]]:
    return [cells for _, cells in read_rows(data, _MOST_BYTES) if not cells[0].startswith("#")]


def peak_loci(rows: Sequence[list[str]]) -> list[Locus | None]:
    """One for each feature. 10x's genes are None, and any other row but a header must be a peak."""
    columns, loci = _peak_columns([row for row in rows if _NOT_PEAKS.isdisjoint(row)]), list[Locus | None]()
    for number, row in enumerate(rows):
        if not _NOT_PEAKS.isdisjoint(row):
            loci.append(None)
        elif found := _row_locus(row[columns]):
            loci.append(found)
        elif number:
            raise bad_matrix(
                f"The list of peaks has {' '.join(row)[:80]!r}, which is not a chromosome, a start and "
                "a greater end"
            )
    return loci


def _row_locus(cells: list[str]) -> Locus | None:
    return locus("\t".join("".join(cell.split()) if _GROUPED.fullmatch(cell) else cell for cell in cells))


def _peak_columns(rows: Sequence[list[str]]) -> slice:
    """Those that read as the most peaks, on the fewest chromosomes: row numbers look like chromosomes too."""
    telling = rows[:: max(1, len(rows) // _TELLING_ROWS)]

    def fit(columns: slice) -> tuple[int, int]:
        loci = list(filter(None, (_row_locus(row[columns]) for row in telling)))
        return len(loci), -len({chrom for chrom, _, _ in loci})

    return max(_LAYOUTS, key=fit)


def barcode_table(rows: Sequence[list[str]]) -> Any:
    """A DataFrame indexed by the barcodes. Further columns annotate the cells."""
    width = max(map(len, rows), default=1)
    header = [""] * width
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # R gives the row names no heading
        header[1 : len(rows[1])], rows = rows[0], rows[1:]
    elif rows and (not rows[0][0] or _BARCODES.fullmatch(rows[0][0]) or any(map(_names_barcodes, rows[0]))):
        header[: len(rows[0])], rows = rows[0], rows[1:]
    at = _barcode_column(header, rows)
    header = [
        name.replace("/", "_") or f"column{number}" for number, name in enumerate(header, 1)
    ]  # for HDF5
    if len(set(header)) < width:
        raise bad_matrix("Two columns of the list of barcodes have the same name")
    table = pd.DataFrame(rows, columns=header, dtype=object)
    table = table.set_axis(pd.Index(table.pop(header[at]).tolist(), dtype=object))
    return table.mask(table.isin(["", "NA"])).dropna(axis="columns", how="all")


def _names_barcodes(heading: str) -> bool:
    return "barcode" in heading.lower()


def _barcode_column(header: list[str], rows: Sequence[list[str]]) -> int:
    """The first, unless it holds row numbers, or its heading says that it is something else."""
    if all(row[0].isdecimal() for row in rows) and len(header) > 1 and _BARCODES.fullmatch(header[1]):
        return 1
    return next((at for at, name in enumerate(header) if header[0] and _names_barcodes(name)), 0)
