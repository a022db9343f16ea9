"""Nearest-neighbour label accuracy of our cell vectors, beside TF-IDF with LSI.

cell_accuracy.py MATRIX LABEL_COLUMN

Every method sees all cells, unlabelled. Ours was chosen by the scores of cells 0, 2, 4 and so on of the
matrix in docs/single-cell.md, so the odd cells are also scored on their own.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.neighbors import NearestNeighbors

from peakmatch.features.cells.matrix import CellMatrix, Limits
from peakmatch.features.cells.placed import PlacedCells
from peakmatch.features.cells.reading import Source, read_cells
from peakmatch.features.cells.training import train_on_cells
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.progress import silently

VOTERS = (1, 5, 15)


def accuracies(vectors: NDArray[np.floating], labels: NDArray[np.int64]) -> list[float]:
    """Each cell gets the commonest label of its nearest others by cosine; a tie goes to the nearer."""
    nearest = NearestNeighbors(metric="cosine").fit(vectors).kneighbors(None, max(VOTERS), False)
    votes = ([Counter(row[:k]).most_common(1)[0][0] for row in labels[nearest]] for k in VOTERS)
    return [float(np.mean(chosen == labels)) for chosen in votes]


def lsi_variants(matrix: CellMatrix) -> Iterator[tuple[str, NDArray[np.floating]]]:
    """Signac's default weighting, log(1 + 10,000 TF IDF), and Cusanovich's, TF log(1 + IDF)."""
    for kind, counts in (("binary", (matrix.counts > 0).astype(float)), ("counts", matrix.counts)):
        term = sparse.diags_array(1 / counts.sum(axis=1).clip(1)) @ counts
        inverse = counts.shape[0] / counts.sum(axis=0).clip(1)
        weighted = {
            "Signac": (term @ sparse.diags_array(1e4 * inverse)).log1p(),
            "Cusanovich": term @ sparse.diags_array(np.log1p(inverse)),
        }
        for name, values in weighted.items():
            axes = TruncatedSVD(50, algorithm="arpack", random_state=0).fit_transform(values)
            for first, last in ((1, 30), (2, 30), (2, 50)):
                yield f"LSI: {name}, {kind}, axes {first}-{last}", axes[:, first - 1 : last]


def methods(matrix: CellMatrix) -> Iterator[tuple[str, NDArray[np.floating]]]:
    bundle = Bundle.load(SHIPPED_BUNDLE).first
    for seed in range(3):
        yield f"peakmatch, trained, seed {seed}", train_on_cells(matrix, seed=seed, progress=silently)[0]
    placed = PlacedCells.of(matrix, bundle, None)
    yield f"peakmatch, bundle {bundle.version}", placed.embed(bundle.model("region-set2vec"), silently)
    yield from lsi_variants(matrix)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        cells = read_cells(Source(Path(sys.argv[1])), Limits(), Path(scratch))
    labels = cells.annotation(sys.argv[2]).codes
    print("method", *(f"{part} k={k}" for part in ("odd", "all") for k in VOTERS), sep="\t")
    for method, vectors in methods(cells):
        print(
            method,
            *(
                f"{one:.3f}"
                for one in [*accuracies(vectors[1::2], labels[1::2]), *accuracies(vectors, labels)]
            ),
            sep="\t",
        )
