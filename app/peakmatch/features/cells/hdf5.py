"""AnnData's .h5ad, MuData's .h5mu and Cell Ranger's .h5. Only the one matrix and its names are loaded."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import anndata
import h5py
import hdf5plugin  # noqa: F401  (registers Blosc and Zstandard, which SnapATAC2 compresses with)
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
        if "mod" in file:
            return _mudata(file, layer, limits)
        if all(isinstance(file.get(name), h5py.Group) for name in ("obs", "var")):
            return _anndata(file, layer, limits, path)
        if "matrix/barcodes" in file:
            return _cell_ranger(file["matrix"], limits)
    raise bad_matrix(
        "This HDF5 file is neither Cell Ranger's peak matrix, an .h5mu, nor an .h5ad of anndata 0.7 or later"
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


def _mudata(file: Any, layer: str | None, limits: Limits) -> CellMatrix:
    """The one modality that has peaks, with the annotations that all modalities share."""
    limits.check(other_bytes=_unpacked_bytes(*(modality["var"] for modality in file["mod"].values())))
    loci = {
        name: _loci(_frame(modality["var"], limits), named=True) for name, modality in file["mod"].items()
    }
    with_peaks = [name for name, found in loci.items() if 2 * sum(map(bool, found)) > len(found)]
    if len(with_peaks) != 1:
        raise bad_matrix(
            f"This MuData file has peaks in {len(with_peaks)} of its modalities ({', '.join(loci)}). "
            "Save the one to use as an .h5ad"
        )
    matrix, shared = _anndata(file["mod"][with_peaks[0]], layer, limits, None), _frame(file["obs"], limits)
    if not shared.index.is_unique:
        return matrix
    shared = shared[shared.columns.difference(matrix.obs.columns)].reindex(matrix.obs.index)
    return replace(matrix, obs=matrix.obs.assign(**{name: shared[name].array for name in shared}))


def _anndata(group: Any, layer: str | None, limits: Limits, path: Path | None) -> CellMatrix:
    """`path` is the file, if `group` is the whole of it."""
    node, obs, var = _layer(group, layer), _frame(group["obs"], limits), _frame(group["var"], limits)
    if node.parent == group.get("raw"):
        raw_var = _frame(group["raw/var"], limits)
        var, path = raw_var, path if raw_var.index.equals(var.index) else None
    loci = _loci(var)
    turned = not any(loci) and any(_loci(obs))
    if turned:
        obs, var, loci, path = var, obs, _loci(obs), None
    peaks, is_peak = as_peaks(loci)
    limits.check(cells=len(obs), features=len(var))
    shape = (len(var), len(obs)) if turned else (len(obs), len(var))
    # The output is a copy of the input where it can be, and then a byte for each count is enough.
    stored = _stored(node, shape, np.uint8 if path else np.float32, limits)
    return CellMatrix((stored.T if turned else stored).tocsr(), obs, peaks, is_peak, path)


def _layer(group: Any, layer: str | None) -> Any:
    nodes = {"X": group.get("X"), "raw": group.get("raw/X"), **group.get("layers", {})}
    # anndata saves a missing matrix as a dataset without a shape.
    saved = {name: node for name, node in nodes.items() if node is not None and getattr(node, "shape", True)}
    if (layer or "X") not in saved:
        missing = f"layer {layer!r}" if layer else "X, the matrix of cells by peaks"
        layers = ", ".join(name for name in saved if name != "X") or "none"
        raise bad_matrix(f"The file has no {missing}. Its layers are: {layers}")
    return saved[layer or "X"]


def _frame(node: Any, limits: Limits) -> Any:
    limits.check(other_bytes=_unpacked_bytes(node))
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        return anndata.io.read_elem(node)


def _loci(frame: Any, *, named: bool = False) -> list[Locus | None]:
    """From the names or, failing that, from columns. Genes have coordinates too, so names come first."""
    if any(loci := [locus(str(name)) for name in frame.index]) or named:
        return loci
    columns = {str(name).lower(): name for name in frame.columns}
    found = [next((columns[name] for name in names if name in columns), None) for names in _COORDINATES]
    if None in found:
        return loci
    kinds = frame["feature_types"] if "feature_types" in frame else ["Peaks"] * len(frame)
    rows = zip(kinds, *(frame[name] for name in found), strict=True)
    return [locus("\t".join(map(str, row))) if kind == "Peaks" else None for kind, *row in rows]


def _cell_ranger(group: Any, limits: Limits) -> CellMatrix:
    limits.check(other_bytes=_unpacked_bytes(group["features"], group["barcodes"]))
    barcodes, names = (group[name].asstr(errors="replace")[:] for name in ("barcodes", "features/id"))
    peaks, is_peak = as_peaks(map(locus, names))
    limits.check(cells=len(barcodes), features=len(names))
    # Its columns are the cells, so its arrays are those of cells by peaks, row by row.
    counts = _compressed(group, sparse.csr_array, (len(barcodes), len(names)), np.float32, limits)
    return CellMatrix(counts, pd.DataFrame(index=pd.Index(barcodes, dtype=object)), peaks, is_peak)


def _stored(node: Any, shape: tuple[int, int], dtype: Any, limits: Limits) -> Any:
    is_dense = isinstance(node, h5py.Dataset)
    limits.check(dense_entries=node.size if is_dense else 0)
    if tuple(node.shape if is_dense else node.attrs["shape"]) != shape:
        raise bad_matrix("The .h5ad's matrix does not have the shape of its obs and var")
    if not is_dense:
        kind = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}[node.attrs["encoding-type"]]
        return _compressed(node, kind, shape, dtype, limits)
    rows = max(1, BLOCK // max(1, shape[1]))
    blocks = []
    for first in range(0, shape[0], rows):
        blocks.append(sparse.csr_array(_as_counts(node[first : first + rows], dtype)))
        limits.check(entries=sum(block.nnz for block in blocks))
    return sparse.vstack(blocks, format="csr")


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


def _unpacked_bytes(*nodes: Any) -> int:
    sizes = [node.nbytes for node in nodes if isinstance(node, h5py.Dataset)]
    for group in (node for node in nodes if isinstance(node, h5py.Group)):
        group.visititems(lambda _, inner: sizes.append(getattr(inner, "nbytes", 0)))
    return sum(sizes)
