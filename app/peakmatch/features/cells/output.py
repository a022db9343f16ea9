"""The files that an analysis leaves: an .h5ad for scanpy, a report and a picture of the map."""

import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from peakmatch.features.cells.analysis import Findings
from peakmatch.features.cells.matrix import CellMatrix
from peakmatch.features.cells.report import write_page
from peakmatch_client.cell_files import PARTS

_CLUSTER = "peakmatch_cluster"


def write_outputs(matrix: CellMatrix, findings: Findings, folder: Path) -> None:
    path = folder / PARTS["h5ad"]
    if matrix.h5ad:
        shutil.copyfile(matrix.h5ad, path)
    else:
        _write_counts(matrix, path)
    with h5py.File(path, "r+") as file:
        _add_findings(file, matrix, findings)
    write_page(findings, folder / PARTS["report"], folder / PARTS["umap"])


def _write_counts(matrix: CellMatrix, path: Path) -> None:
    peaks = matrix.peaks
    chrom = pd.Categorical.from_codes(peaks.chrom, peaks.names)
    names = [f"{name}:{start}-{end}" for name, start, end in zip(chrom, peaks.start, peaks.end, strict=True)]
    var = pd.DataFrame({"chrom": chrom, "start": peaks.start, "end": peaks.end}, index=names)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")  # pooled samples repeat barcodes
        cells = anndata.AnnData(csr_matrix(matrix.counts), _storable(matrix.obs), _storable(var))
    cells.write_h5ad(path, convert_strings_to_categoricals=False)


def _storable(frame: Any) -> Any:
    """Text as categories of plain objects, which every version of anndata can read and write."""
    columns = {
        name: values.array if pd.api.types.is_numeric_dtype(values) else _categories(values.array)
        for name, values in frame.items()
    }
    return pd.DataFrame(columns, index=pd.Index(frame.index, dtype=object))


def _categories(values: Any) -> Any:
    found = pd.Categorical(values)
    return pd.Categorical.from_codes(found.codes, pd.Index(list(map(str, found.categories)), dtype=object))


def _add_findings(file: Any, matrix: CellMatrix, findings: Findings) -> None:
    def per_feature(values: NDArray[Any] | None) -> NDArray[Any] | None:
        if values is None or matrix.h5ad is None:
            return values
        spread = np.zeros((len(matrix.is_peak), values.shape[1]), dtype=values.dtype)
        spread[matrix.is_peak] = values
        return spread

    obsm = {"X_peakmatch": findings.vectors, "X_peakmatch_umap": findings.umap}
    _set(file, "obsm", obsm if "obsm/X_umap" in file else obsm | {"X_umap": findings.umap})
    varm = {"peakmatch_vectors": findings.peak_vectors, "peakmatch_pooled": findings.pooled}
    _set(file, "varm", {name: per_feature(values) for name, values in varm.items()})
    _set(file, "uns", {"peakmatch": findings.result.model_dump_json()})
    _set(file, "obs", {_CLUSTER: _categories(findings.clusters)})
    order = dict.fromkeys([*file["obs"].attrs["column-order"], _CLUSTER])
    file["obs"].attrs["column-order"] = list(order)


def _set(file: Any, group: str, elements: Mapping[str, Any]) -> None:
    """None removes what an earlier run left."""
    if group not in file:
        anndata.io.write_elem(file, group, {})
    for name, value in elements.items():
        if name in file[group]:
            del file[group][name]
        if value is not None:
            anndata.io.write_elem(file[group], name, value)
