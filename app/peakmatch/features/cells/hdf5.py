"""AnnData's .h5ad and Cell Ranger's .h5. Only the one matrix and its names are loaded."""

import warnings
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from peakmatch.features.cells.matrix import BLOCK, CellMatrix, Limits, as_levels, bad_matrix, check_counts
from peakmatch.features.cells.names import Locus, as_peaks, locus

_COORDINATES = (
    ("chrom", "chr", "chromosome", "seqnames", "contig"),
    ("start", "chromstart"),
    ("end", "chromend", "stop"),
)


def read_hdf5(path: Path, layer: str | None, limits: Limits) -> CellMatrix:
    with h5py.File(path, "r") as file:
        _require_self_contained(file)
        if all(isinstance(file.get(name), h5py.Group) for name in ("obs", "var")):
            return _h5ad(path, file, layer, limits)
        if "matrix/barcodes" in file:
            return _cell_ranger(file["matrix"], limits)
    raise bad_matrix(
        "This HDF5 file is neither Cell Ranger's peak matrix nor an .h5ad of anndata 0.7 or later"
    )


def _require_self_contained(file: Any) -> None:
    """HDF5 can point at other files, and would read them: on a server, anybody's."""

    def points_away(name: str, link: Any) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        node = file[name]
        return (isinstance(node, h5py.Dataset) and bool(node.external or node.is_virtual)) or None

    if file.visititems_links(points_away):
        raise bad_matrix("This HDF5 file has links, or keeps data in other files. Save it whole")


def _h5ad(path: Path, file: Any, layer: str | None, limits: Limits) -> CellMatrix:
    layers = list(file.get("layers", []))
    if (layer not in layers) if layer else ("X" not in file):
        missing = f"layer {layer!r}" if layer else "X"
        raise bad_matrix(f"The .h5ad has no {missing}. Its layers are: {', '.join(layers) or 'none'}")
    limits.check(other_bytes=_unpacked_bytes(file["obs"]) + _unpacked_bytes(file["var"]))
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        obs, var = anndata.io.read_elem(file["obs"]), anndata.io.read_elem(file["var"])
    node, loci = file["layers"][layer] if layer else file["X"], _loci(var)
    turned = not any(loci) and any(_loci(obs))
    if turned:
        obs, var, loci = var, obs, _loci(obs)
    peaks, is_peak = as_peaks(loci)
    limits.check(cells=len(obs), features=len(var))
    shape = (len(var), len(obs)) if turned else (len(obs), len(var))
    # The output is a copy of the input where it can be, and then a byte for each count is enough.
    stored = _stored(node, shape, np.float32 if turned else np.uint8, limits)
    return CellMatrix((stored.T if turned else stored).tocsr(), obs, peaks, is_peak, None if turned else path)


def _loci(frame: Any) -> list[Locus | None]:
    """From the names or, failing that, from columns. Genes have coordinates too, so names come first."""
    if any(loci := [locus(str(name)) for name in frame.index]):
        return loci
    columns = {str(name).lower(): name for name in frame.columns}
    found = [next((columns[name] for name in names if name in columns), None) for names in _COORDINATES]
    if None in found:
        return loci
    kinds = frame["feature_types"] if "feature_types" in frame else ["Peaks"] * len(frame)
    rows = zip(kinds, *(frame[name] for name in found), strict=True)
    return [locus("\t".join(map(str, row))) if kind == "Peaks" else None for kind, *row in rows]


def _cell_ranger(group: Any, limits: Limits) -> CellMatrix:
    limits.check(other_bytes=_unpacked_bytes(group["features"]) + _unpacked_bytes(group["barcodes"]))
    barcodes, names = (group[name].asstr(errors="replace")[:] for name in ("barcodes", "features/id"))
    peaks, is_peak = as_peaks(map(locus, names))
    limits.check(cells=len(barcodes), features=len(names))
    # Its columns are the cells, so its arrays are those of cells by peaks, row by row.
    counts = _compressed(group, sparse.csr_array, (len(barcodes), len(names)), np.float32, limits)
    return CellMatrix(counts, pd.DataFrame(index=pd.Index(barcodes, dtype=object)), peaks, is_peak)


def _stored(node: Any, shape: tuple[int, int], dtype: Any, limits: Limits) -> Any:
    is_dense = isinstance(node, h5py.Dataset)
    if tuple(node.shape if is_dense else node.attrs["shape"]) != shape:
        raise bad_matrix("The .h5ad's matrix does not have the shape of its obs and var")
    if not is_dense:
        kind = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}[node.attrs["encoding-type"]]
        return _compressed(node, kind, shape, dtype, limits)
    limits.check(entries=node.size)
    rows = max(1, BLOCK // max(1, shape[1]))
    blocks = (_as_counts(node[first : first + rows], dtype) for first in range(0, shape[0], rows))
    return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")


def _compressed(group: Any, kind: Any, shape: tuple[int, int], dtype: Any, limits: Limits) -> Any:
    entries = group["data"].size
    limits.check(entries=entries, other_bytes=group["indptr"].nbytes)
    if group["indices"].shape != (entries,) or not all(
        _is_plain(group[name]) for name in ("data", "indices")
    ):
        raise ValueError("its sparse arrays do not match")
    data, indices = np.empty(entries, dtype), np.empty(entries, np.int32)
    for block in (np.s_[first : first + BLOCK] for first in range(0, entries, BLOCK)):
        data[block], indices[block] = _as_counts(group["data"][block], dtype), group["indices"][block]
    matrix = kind((data, indices, group["indptr"][:].astype(np.int32)), shape=shape)
    matrix.check_format()  # compiled loops trust the indices from here on
    return matrix


def _is_plain(dataset: Any) -> bool:
    return dataset.ndim == 1 and dataset.dtype.kind in "biuf"


def _as_counts(values: Any, dtype: Any) -> Any:
    check_counts(values)
    return as_levels(values) if dtype is np.uint8 else values.astype(dtype)


def _unpacked_bytes(node: Any) -> int:
    if isinstance(node, h5py.Dataset):
        return node.nbytes
    sizes: list[int] = []
    node.visititems(lambda _, inner: sizes.append(getattr(inner, "nbytes", 0)))
    return sum(sizes)
