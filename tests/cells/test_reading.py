import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from scipy import sparse

from peakmatch.errors import InputError, LimitError
from peakmatch.features.cells.matrix import Limits
from peakmatch.features.cells.reading import Source, read_cells
from tests.cells.matrices import categories, lines


def read(path, **options):
    return read_cells(Source(path, **options), Limits())


def h5ad(data, folder):
    data.write_h5ad(folder / "cells.h5ad")
    return folder / "cells.h5ad"


def with_coordinates(cells, folder):
    data = cells.anndata([f"peak{at}" for at in range(len(cells.peaks))])
    chromosomes, data.var["Start"], data.var["End"] = zip(*cells.peaks, strict=True)
    data.var["Chromosome"] = categories(chromosomes)
    return h5ad(data, folder)


def multiome(cells, folder):
    gene = "ENSG1\tMIR1302-2HG\tGene Expression\tchr1\t29553\t30267"
    features = lines([gene, *cells.names("{0}:{1}-{2}\t{0}:{1}-{2}\tPeaks\t{0}\t{1}\t{2}")])
    replace(cells, counts=np.c_[np.ones(60, int), cells.counts]).folder(folder, peaks=features)
    (folder / "peaks.bed").rename(folder / "features.tsv")
    return folder


def among_samples(cells, folder):
    replace(cells, barcodes=cells.barcodes[::-1]).folder(folder, prefix="GSM1_", packed=True)
    return cells.folder(folder, prefix="GSM2_", packed=True) / "GSM2_matrix.mtx.gz"


def from_r(cells, folder):
    peaks = [f'"{at}","{name}",{start},{end}' for at, (name, start, end) in enumerate(cells.peaks, 1)]
    barcodes = [f'"{at}","{barcode}"' for at, barcode in enumerate(cells.barcodes, 1)]
    return cells.folder(
        folder, peaks=lines(['"","seqnames","start","end"', *peaks]), barcodes=lines(['"","x"', *barcodes])
    )


def from_windows(cells, folder):
    peaks = "\ufeff" + "\r\n".join(["chrom;start;end", *cells.names("{};{};{}"), ";;", ""])
    cells.folder(folder, peaks=peaks, barcodes="\r\n".join(["Barcode", *cells.barcodes, "", ""]))
    (folder / "matrix.mtx").write_bytes(
        (folder / "matrix.mtx").read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    )
    return folder


FORMS = {
    "h5ad": lambda cells, to: h5ad(cells.anndata(), to),
    "by columns": lambda cells, to: h5ad(cells.anndata(cells.names("{}-{}-{}"), sparse.csc_matrix), to),
    "dense": lambda cells, to: h5ad(cells.anndata(cells.names("{}_{}_{}"), np.asarray), to),
    "peaks as obs": lambda cells, to: h5ad(cells.anndata().T, to),
    "coordinate columns": with_coordinates,
    "Cell Ranger": lambda cells, to: cells.cell_ranger(to / "filtered.h5"),
    "10x folder": lambda cells, to: cells.folder(to),
    "cells as rows": lambda cells, to: cells.folder(to, cells_first=True, packed=True),
    "names": lambda cells, to: cells.folder(to, peaks=lines(cells.names())) / "matrix.mtx",
    "zip": lambda cells, to: to / shutil.make_archive(to / "x", "zip", to, cells.folder(to / "inner").name),
    "multiome": multiome,
    "among samples": among_samples,
    "barcodes last": lambda cells, to: cells.folder(
        to, barcodes=lines(["Kind,Barcode,", *map("{},{},".format, cells.kinds, cells.barcodes)])
    ),
    "R": from_r,
    "Windows": from_windows,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_same_matrix(cells, tmp_path, form, monkeypatch):
    monkeypatch.setattr("peakmatch.features.cells.matrix_market._PIECE_BYTES", 100_000)
    monkeypatch.setattr("peakmatch.features.cells.hdf5.BLOCK", 10_000)
    matrix = read(FORMS[form](cells, tmp_path))
    peaks = matrix.peaks
    assert (matrix.counts.toarray() == cells.counts).all()
    assert list(zip(np.array(peaks.names)[peaks.chrom], peaks.start, peaks.end, strict=True)) == cells.peaks
    assert list(matrix.obs.index) == cells.barcodes


def test_sums_agree_with_dense_algebra(cells, tmp_path):
    matrix, rng = read(cells.folder(tmp_path)), np.random.default_rng(0)
    by_cell, by_peak, weights = rng.random(60), rng.random(len(cells.peaks)), np.arange(256, dtype=np.float32)
    np.testing.assert_allclose(matrix.per_cell(by_peak, weights), cells.counts @ by_peak, rtol=1e-5)
    np.testing.assert_allclose(matrix.per_peak(by_cell), by_cell @ (cells.counts > 0))


def test_scaled_values_are_refused_and_a_layer_stands_in(cells, tmp_path):
    data = cells.anndata(store=np.asarray)
    data.layers["counts"], data.X = data.X.copy(), data.X - 0.5
    with pytest.raises(InputError, match="negative"):
        read(h5ad(data, tmp_path))
    with pytest.raises(InputError, match="layers are: counts"):
        read(tmp_path / "cells.h5ad", layer="raw")
    assert (read(tmp_path / "cells.h5ad", layer="counts").counts.toarray() == cells.counts).all()


def rewrite(name, change):
    return lambda folder: (folder / name).write_bytes(change((folder / name).read_bytes()))


DAMAGE = {
    "has 61 barcodes": rewrite("barcodes.tsv", lambda text: b"TTTT-1\n" + text),
    "not a chromosome": rewrite("peaks.bed", lambda text: text + b"chr1\t500\t100\n"),
    "declares": rewrite("matrix.mtx", lambda text: text[: text.rindex(b"\n", 0, 5000)]),
    "holds more": rewrite("matrix.mtx", lambda text: text + b"1 1 1\n"),
    "no entry": rewrite("matrix.mtx", lambda text: text + b"1 61 1\n"),
    "Matrix Market": rewrite("matrix.mtx", lambda text: b"a letter"),
    "damaged": rewrite("matrix.mtx", lambda text: b"\x1f\x8b" + text),
    "No list of peaks": lambda folder: (folder / "peaks.bed").unlink(),
    "could be the matrix": lambda folder: shutil.copy(folder / "matrix.mtx", folder / "other.mtx"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_files_that_do_not_fit_are_refused(cells, tmp_path, cause):
    DAMAGE[cause](cells.folder(tmp_path))
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


def test_gene_expression_is_refused(cells, tmp_path):
    with pytest.raises(InputError, match="No feature of the matrix is a peak"):
        read(h5ad(cells.anndata([f"NKX{at}-1" for at in range(len(cells.peaks))]), tmp_path))


def test_an_index_out_of_range_is_refused(cells, tmp_path):
    with h5py.File(h5ad(cells.anndata(), tmp_path), "r+") as file:
        file["X/indices"][5] = 1 << 30
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "cells.h5ad")


@pytest.mark.parametrize("pointer", ["link", "storage"])
def test_hdf5_may_not_point_at_other_files(cells, tmp_path, pointer):
    other = cells.cell_ranger(tmp_path / "other.h5")
    with h5py.File(h5ad(cells.anndata(), tmp_path), "r+") as file:
        if pointer == "link":
            file["uns/other"] = h5py.ExternalLink(other, "matrix")
        else:
            file.create_dataset("uns/other", (10,), "u1", external=[(other, 0, 10)])
    with pytest.raises(InputError, match="other files"):
        read(tmp_path / "cells.h5ad")


@pytest.mark.parametrize("form", ["h5ad", "dense", "Cell Ranger", "10x folder"])
@pytest.mark.parametrize("limit", ["cells", "features", "entries", "other_bytes"])
def test_limits(cells, tmp_path, form, limit):
    with pytest.raises(LimitError):
        read_cells(Source(FORMS[form](cells, tmp_path)), Limits(**{limit: 50}))
