"""The files of a single-cell matrix: which they are, and how they travel as one."""

import io
import os
import re
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from peakmatch_client.errors import InputError
from peakmatch_client.peaks import MAX_BYTES

Part = Literal["h5ad", "report", "umap"]
PARTS: dict[Part, str] = {"h5ad": "cells.h5ad", "report": "report.html", "umap": "umap.png"}
"""The files that an analysis leaves."""

_PACKED = r"(?:\.gz|\.bz2)?$"
_TEXT = rf"\.(?:bed|tsv|csv|txt){_PACKED}"
# Patterns of file names, the most telling first.
MATRIX = (rf"(?i)\.mtx{_PACKED}",)
PEAKS = (rf"(?i)(?:peaks?|features|regions){_TEXT}", rf"(?i)\.(?:bed|narrowpeak){_PACKED}")
BARCODES = (rf"(?i)barcodes?{_TEXT}", rf"(?i)cells?(?:_?names)?{_TEXT}")


class AnnData(Protocol):
    def write_h5ad(self, filename: Any) -> None: ...


Matrix = str | os.PathLike[str] | bytes | IO[bytes] | AnnData


def is_part_of_matrix(name: str) -> bool:
    return not name.startswith(".") and any(re.search(pattern, name) for pattern in MATRIX + PEAKS + BARCODES)


def as_one_file(cells: Any) -> Any:
    """An AnnData as the bytes of its .h5ad; a folder, or an .mtx with the lists beside it, as a zip."""
    if hasattr(cells, "write_h5ad"):
        with tempfile.TemporaryDirectory() as folder:
            cells.copy().write_h5ad(Path(folder, "cells.h5ad"))  # writing turns text columns into categories
            return Path(folder, "cells.h5ad").read_bytes()
    if not isinstance(cells, str | os.PathLike):
        return cells
    path = Path(os.path.expanduser(cells))  # noqa: PTH111  (Path's raises on `~x`)
    if path.is_dir():
        return _zipped(list(path.iterdir()))
    if path.is_file() and _is_matrix(path):
        return _zipped([path, *(file for file in path.parent.iterdir() if _belongs(file, path))])
    return cells


def sample_prefix(matrix: str) -> str:
    """GEO puts several samples in one folder, each under a prefix."""
    return re.split(r"(?i)matrix|counts?|\.mtx", matrix)[0]


def _is_matrix(path: Path) -> bool:
    return bool(re.search(MATRIX[0], path.name))


def _belongs(path: Path, matrix: Path) -> bool:
    is_plain = re.match("(?i)peak|feature|region|barcode|cell", path.name)
    return not _is_matrix(path) and bool(is_plain or path.name.startswith(sample_prefix(matrix.name)))


def _zipped(paths: list[Path]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compresslevel=1, strict_timestamps=False) as archive:
        for path in (file for file in paths if file.is_file() and is_part_of_matrix(file.name)):
            packed = path.suffix in (".gz", ".bz2")
            if buffer.tell() + path.stat().st_size // (1 if packed else 10) > MAX_BYTES:
                raise InputError("too_large", f"A server takes {MAX_BYTES >> 20} MB. Run this one locally.")
            archive.write(path, path.name, zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
