"""A small matrix of three kinds of cell, and the ways to save it."""

import gzip
from dataclasses import dataclass
from functools import cache

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import io, sparse

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle

KINDS = ("K562", "GM12878", "HeLa-S3")


@dataclass(frozen=True)
class Cells:
    counts: np.ndarray
    peaks: list[tuple[str, int, int]]
    barcodes: list[str]
    kinds: list[str]

    def names(self, form="{}:{}-{}"):
        return [form.format(*peak) for peak in self.peaks]

    def anndata(self, names=None, store=sparse.csr_matrix):
        obs = pd.DataFrame({"Kind": categories(self.kinds)}, index=_objects(self.barcodes))
        var = pd.DataFrame(index=_objects(names or self.names()))
        return anndata.AnnData(store(self.counts.astype(np.float32)), obs, var)

    def folder(self, path, *, prefix="", cells_first=False, packed=False, peaks=None, barcodes=None):
        """10x's layout, unless other texts are given for the lists."""
        path.mkdir(exist_ok=True)
        io.mmwrite(
            path / f"{prefix}matrix.mtx", sparse.coo_array(self.counts if cells_first else self.counts.T)
        )
        (path / f"{prefix}peaks.bed").write_bytes((peaks or lines(self.names("{}\t{}\t{}"))).encode())
        (path / f"{prefix}barcodes.tsv").write_bytes((barcodes or lines(self.barcodes)).encode())
        for file in list(path.glob(f"{prefix}*")) if packed else []:
            file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
            file.unlink()
        return path

    def cell_ranger(self, path):
        """A multiome's, with a gene before the peaks."""
        counts = sparse.csc_array(np.c_[np.ones(len(self.counts), int), self.counts].T)
        with h5py.File(path, "w") as file:
            for name in ("data", "indices", "indptr", "shape"):
                file[f"matrix/{name}"] = getattr(counts, name)
            file["matrix/barcodes"] = np.array(self.barcodes, "S")
            file["matrix/features/id"] = np.array(["ENSG00000243485", *self.names()], "S")
        return path


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def categories(texts):
    """Of plain objects, because anndata 0.12 cannot write the strings of pandas 3."""
    return pd.Categorical(texts, _objects(sorted(set(texts))))


def _objects(texts):
    return pd.Index(list(texts), dtype=object)


@cache
def three_kinds():
    """60 cells, whose reads favour the peaks that were drawn from one cell line's open chromatin."""
    rng, bundle, owners = np.random.default_rng(0), Bundle.load(SHIPPED_BUNDLE).first, {}
    for seed, kind in enumerate(KINDS):
        text = example_peaks(bundle, seed=seed, target="open chromatin", biosample=kind, peaks=1500).decode()
        for name, start, end, *_ in map(str.split, text.splitlines()[1:]):
            owners[name, int(start), int(end)] = kind
    kinds = list(KINDS * 20)
    rate = np.where(np.array(kinds)[:, None] == np.array(list(owners.values())), 0.4, 0.04)
    counts = rng.poisson(rate * rng.lognormal(0, 0.4, (len(kinds), 1)))
    return Cells(counts, list(owners), [f"AACG{number:03}-1" for number in range(len(kinds))], kinds)
