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
_LOCUS = re.compile(rf"([\w.]+?)[\s:_-]+({_NUMBER})[\s:_-]+({_NUMBER})(?:\s.*)?", re.ASCII)
_NOT_PEAKS = {"Gene Expression", "Antibody Capture", "CRISPR Guide Capture", "Multiplexing Capture"}
_BARCODES = re.compile(
    r"x|0|v1|index|id|name|obs_names|.*barcodes?|(?:cell|sample)s?[\W_]?(?:ids?|names?)?", re.IGNORECASE
)


def locus(name: str) -> Locus | None:
    """From `chr1:100-200`, `chr1-100-200`, `chr1_100_200` or the start of a BED line."""
    if not (match := _LOCUS.fullmatch(name.strip().replace(",", ""))):
        return None
    start, end = int(float(match[2])), int(float(match[3]))
    return (match[1], start, end) if start < end else None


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
    return peaks, np.array([one is not None for one in listed])


def split_rows(data: bytes) -> list[list[str]]:
    return [cells for _, cells in read_rows(data, _MOST_BYTES) if not cells[0].startswith("#")]


def peak_loci(rows: Sequence[list[str]]) -> list[Locus | None]:
    """One for each feature. 10x's genes are None, and any other row but a header must be a peak."""
    if rows and _row_locus(rows[0]) is None and not _NOT_PEAKS.intersection(rows[0]):
        rows = rows[1:]
    loci = [None if _NOT_PEAKS.intersection(row) else _row_locus(row) for row in rows]
    for row, found in zip(rows, loci, strict=True):
        if found is None and not _NOT_PEAKS.intersection(row):
            raise bad_matrix(
                f"The list of peaks has {' '.join(row)[:80]!r}, which is not a chromosome, a start and "
                "a greater end"
            )
    return loci


def _row_locus(row: list[str]) -> Locus | None:
    """R and pandas put a row's number or name first."""
    named_later = len(row) > 3 and not re.fullmatch(_NUMBER, row[1])
    candidates = [row[0], "\t".join(row[1:4] if named_later else row[:3]), *row[1:2]]
    return next(filter(None, map(locus, candidates)), None)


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
