"""Write a large synthetic .h5ad, a block of cells at a time, to measure `peakmatch cells` on.

synthetic_cells.py OUT.h5ad [CELLS]

150,000 peaks lie in the shipped bundle's regions. A cell has a median of about 3,500 open, half drawn from
the peaks of one of 12 open-chromatin references and half from those of all 12.
"""

import sys

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.models.universe import unpack

PEAKS, TYPES, BLOCK = 150_000, 12, 1000


def write(path: str, cells: int) -> None:
    rng, bundle = np.random.default_rng(0), Bundle.load(SHIPPED_BUNDLE).first
    references = rng.choice(np.flatnonzero(bundle.atlas.column("target") == "open chromatin"), TYPES, False)
    covered = unpack(bundle.atlas.profiles[references], len(bundle.universe))
    regions = np.sort(np.argsort(-covered.sum(axis=0))[:PEAKS])
    own = [np.flatnonzero(row) for row in covered[:, regions]]
    anybody, kinds = np.concatenate(own), rng.integers(TYPES, size=cells)
    start, end = (bounds[regions] for bounds in bundle.universe.intervals("hg38"))
    rows = bundle.assemblies["hg38"].rows((start + end) // 2 - 250, (start + end) // 2 + 250)
    var = pd.DataFrame(index=pd.Index([f"{name}:{left}-{right}" for name, left, right in rows], dtype=object))
    obs = pd.DataFrame({"kind": kinds}, index=pd.Index([f"cell{at}" for at in range(cells)], dtype=object))

    def cell(kind: int) -> np.ndarray:
        half = int(1830 * rng.lognormal(0, 0.5))
        return np.unique(np.concatenate([rng.choice(own[kind], half), rng.choice(anybody, half)]))

    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        anndata.io.write_elem(file, "obs", obs)
        anndata.io.write_elem(file, "var", var)
        anndata.io.write_elem(file, "X", sparse.csr_matrix((0, PEAKS), dtype=np.float32))
        for first in range(0, cells, BLOCK):
            opened = [cell(kind) for kind in kinds[first : first + BLOCK]]
            indices, indptr = np.concatenate(opened), np.cumsum([0, *map(len, opened)])
            block = sparse.csr_matrix(
                (np.ones(len(indices), np.float32), indices, indptr), (len(opened), PEAKS)
            )
            anndata.io.sparse_dataset(file["X"]).append(block)
        print(f"{cells:,} cells, {file['X/data'].size:,} values")


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
