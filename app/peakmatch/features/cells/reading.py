"""Any saved form of a cells-by-peaks matrix, told by its content."""

import re
import tarfile
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
from isal import igzip_lib

from peakmatch.errors import InputError, LimitError
from peakmatch.features.cells import names
from peakmatch.features.cells.hdf5 import read_hdf5
from peakmatch.features.cells.matrix import CellMatrix, Limits, bad_matrix
from peakmatch.features.cells.matrix_market import MatrixMarket, open_text
from peakmatch.features.cells.unpacking import unpacked
from peakmatch_client.cell_files import BARCODES, MATRIX, PEAKS, is_part_of_matrix, sample_prefix

MIN_CELLS = 10
_DAMAGE: tuple[Any, ...] = (
    *(OSError, EOFError, LookupError, TypeError, ValueError, AttributeError, NotImplementedError),
    *(zlib.error, zipfile.BadZipFile, tarfile.TarError, igzip_lib.IsalError),
)


@dataclass(frozen=True)
class Source:
    """An .h5ad, an .h5mu, a 10x .h5, an .mtx or its folder; or any of these packed."""

    path: Path
    peaks: Path | None = None
    barcodes: Path | None = None
    layer: str | None = None


def read_cells(source: Source, limits: Limits, scratch: Path) -> CellMatrix:
    """What is packed is unpacked into the empty folder `scratch`, which must outlast the matrix."""
    for path in filter(None, (source.path, source.peaks, source.barcodes)):
        if not path.exists():
            raise InputError("file_not_found", f"There is no file {str(path)!r}. Check the path.")
    try:
        limits = replace(limits, saved_bytes=_saved_bytes(source.path))
        return _tidy(_read(replace(source, path=unpacked(source.path, scratch, limits)), limits))
    except _DAMAGE as error:  # h5py and anndata raise all of these
        reason = getattr(error, "strerror", None) or error
        raise bad_matrix(f"The matrix is damaged or cannot be read ({reason})") from error
    except MemoryError:
        raise LimitError("too_large", "The matrix does not fit in memory. Filter or split it.") from None


def _saved_bytes(given: Path) -> int:
    paths = list(given.iterdir()) if given.is_dir() else [given]
    return sum(path.stat().st_size for path in paths if path.is_file())


def _read(source: Source, limits: Limits) -> CellMatrix:
    if source.path.is_file() and h5py.is_hdf5(source.path):
        if source.peaks or source.barcodes:
            raise InputError("bad_option", "An HDF5 file has its own peaks and barcodes. Name neither.")
        return read_hdf5(source.path, source.layer, limits)
    if source.layer:
        raise InputError("bad_option", "Only an .h5ad or an .h5mu has layers.")
    return _three_files(source, limits)


def _three_files(source: Source, limits: Limits) -> CellMatrix:
    path = _find(source.path, MATRIX, "", "matrix (.mtx)") if source.path.is_dir() else source.path
    matrix = MatrixMarket.open(path)
    limits.check(features=max(matrix.shape), entries=matrix.entries)
    peak_list = source.peaks or _find(path.parent, PEAKS, path.name, "list of peaks")
    barcode_list = source.barcodes or _find(path.parent, BARCODES, path.name, "list of barcodes")
    loci = names.peak_loci(_rows(peak_list, limits))
    obs = names.barcode_table(_rows(barcode_list, limits))
    if sorted(matrix.shape) != sorted((len(loci), len(obs))):
        raise bad_matrix(
            f"{path.name} is {matrix.shape[0]:,} by {matrix.shape[1]:,}, but {peak_list.name} has "
            f"{len(loci):,} features and {barcode_list.name} has {len(obs):,} barcodes"
        )
    limits.check(cells=len(obs))
    peaks, is_peak = names.as_peaks(loci)
    warnings = ["The matrix is square. Its rows were taken for the peaks, as 10x saves them."]
    counts = matrix.read(transposed=matrix.shape[0] == len(loci))
    return CellMatrix(counts, obs, peaks, is_peak, warnings=warnings if len(loci) == len(obs) else [])


def _find(folder: Path, patterns: tuple[str, ...], matrix: str, what: str) -> Path:
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and is_part_of_matrix(path.name)]
    for start in (sample_prefix(matrix), ""):
        for pattern in patterns:
            found = [path for path in files if path.name.startswith(start) and re.search(pattern, path.name)]
            if len(found) > 1:
                raise bad_matrix(f"Both {found[0].name} and {found[1].name} could be the {what}. Name one")
            if found:
                return found[0]
    raise bad_matrix(
        f"No {what} was found. Keep matrix.mtx, peaks.bed and barcodes.tsv in one folder or zip, "
        "or name the lists with --peaks and --barcodes"
    )


def _rows(path: Path, limits: Limits) -> list[list[str]]:
    with open_text(path) as file:
        data = file.read(limits.other_bytes + 1)
    lines = max(data.count(b"\n"), data.count(b"\r"))
    replace(limits, saved_bytes=path.stat().st_size).check(other_bytes=len(data), features=lines - 1)
    return names.split_rows(data)


def _tidy(matrix: CellMatrix) -> CellMatrix:
    if others := int((~matrix.is_peak).sum()):
        note = f"Left out {others:,} features that are not peaks."
        matrix = replace(matrix, counts=matrix.counts[:, matrix.is_peak], warnings=[*matrix.warnings, note])
    if repeats := int(matrix.obs.index.duplicated().sum()):
        note = f"{repeats:,} of the cells repeat another's name. All are kept, in the order given."
        matrix = replace(matrix, warnings=[*matrix.warnings, note])
    matrix.counts.sum_duplicates()
    matrix.counts.eliminate_zeros()
    if (usable := int((matrix.depth > 0).sum())) < MIN_CELLS:
        raise bad_matrix(f"Only {usable} cells have an open peak, and it takes {MIN_CELLS}")
    return matrix
