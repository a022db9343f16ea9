"""Matrix Market text, read twice in pieces so that only the finished sparse matrix is ever in memory."""

import bz2
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self, cast

import numpy as np
from isal import igzip
from numpy.typing import NDArray
from scipy import sparse
from scipy.io import mmread

from peakmatch.features.cells.matrix import bad_matrix, check_counts
from peakmatch.regions.jit import kernel

_PIECE_BYTES = 16 << 20
_LONGEST_LINE = 1 << 16
_MOST_COMMENTS = 1000
_BANNER = re.compile(rb"%%?matrixmarket\s+matrix\s+coordinate\s+(integer|real|double|pattern)\s+general")


def open_text(path: Path) -> IO[bytes]:
    """Judged by content: browsers unpack files without renaming them."""
    with path.open("rb") as file:
        magic = file.read(3)
    if magic.startswith(b"\x1f\x8b"):
        return cast("IO[bytes]", igzip.open(path, "rb"))
    return bz2.open(path) if magic == b"BZh" else path.open("rb")


@dataclass(frozen=True)
class MatrixMarket:
    path: Path
    shape: tuple[int, int]
    entries: int
    _has_values: bool
    _header_lines: int

    @classmethod
    def open(cls, path: Path) -> Self:
        with open_text(path) as file:
            if not (banner := _BANNER.search(file.readline(_LONGEST_LINE).lower())):
                raise bad_matrix(
                    f"{path.name} is not an .h5ad, an .h5mu, a 10x .h5 or a Matrix Market (.mtx) file, "
                    "nor an archive of one. From R or from fragments, export sparse counts by peak first"
                )
            for number in range(2, _MOST_COMMENTS):
                sizes = file.readline(_LONGEST_LINE).split()
                if len(sizes) == 3 and all(map(bytes.isdigit, sizes)):
                    rows, columns, entries = map(int, sizes)
                    return cls(path, (rows, columns), entries, banner[1] != b"pattern", number)
        raise bad_matrix(f"{path.name} has no line that gives its rows, columns and entries")

    def read(self, *, transposed: bool) -> Any:
        """As a CSR array of float32."""
        shape = self.shape[::-1] if transposed else self.shape
        lengths = np.zeros(shape[0], dtype=np.int64)
        for rows, _, _ in self._pieces(transposed):
            lengths += np.bincount(rows, minlength=shape[0])
        indptr = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
        indices, data = np.empty(self.entries, np.int32), np.empty(self.entries, np.float32)
        free = indptr[:-1].copy()
        for piece in self._pieces(transposed):
            _file_by_row(*piece, free, indices, data)
        return sparse.csr_array((data, indices, indptr), shape=shape)

    def _pieces(self, transposed: bool) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        seen = blank = 0
        with open_text(self.path) as file:
            for _ in range(self._header_lines):
                file.readline(_LONGEST_LINE)
            while seen <= self.entries and blank < 2 and (text := file.read(_PIECE_BYTES)):
                piece = self._parse(text + file.readline(_LONGEST_LINE))
                check_counts(piece.data)
                seen, blank = seen + piece.nnz, blank + (piece.nnz < len(text) // 1000)
                if seen <= self.entries:
                    yield (piece.col, piece.row, piece.data) if transposed else (*piece.coords, piece.data)
        if seen != self.entries:
            raise bad_matrix(
                f"{self.path.name} declares {self.entries:,} entries but holds "
                f"{'more' if seen > self.entries else f'{seen:,}'}. Download or copy it again"
            )

    def _parse(self, text: bytes) -> Any:
        text = text.strip() + b"\n"
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        lines = np.count_nonzero(np.diff(ends, prepend=-1) > 3)  # the shortest entry is `1 1`
        kind = "real" if self._has_values else "pattern"
        header = f"%%MatrixMarket matrix coordinate {kind} general\n{self.shape[0]} {self.shape[1]} {lines}\n"
        try:
            return mmread(io.BytesIO(header.encode() + text), spmatrix=False)
        except (ValueError, OverflowError) as error:
            reason = str(error).partition(": ")[2] or error
            raise bad_matrix(f"{self.path.name} has a line that is no entry of it ({reason})") from None


@kernel
def _file_by_row(
    rows: NDArray[Any],
    columns: NDArray[Any],
    values: NDArray[Any],
    free: NDArray[np.int32],
    indices: NDArray[np.int32],
    data: NDArray[np.float32],
) -> None:
    for entry in range(len(rows)):
        place = free[rows[entry]]
        indices[place], data[place] = columns[entry], values[entry]
        free[rows[entry]] += 1
