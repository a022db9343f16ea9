import gzip
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import anndata
import h5py
import hdf5plugin
import numpy as np
import pytest
from scipy import sparse

from peakmatch.errors import InputError, LimitError
from peakmatch.features.cells.matrix import Limits
from peakmatch.features.cells.reading import Source, read_cells
from tests.cells.matrices import categories, lines


def read(path, limits=None, **options):
    with tempfile.TemporaryDirectory() as scratch:
        return read_cells(Source(path, **options), limits or Limits(), Path(scratch))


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


def from_snapatac2(cells, folder):
    with h5py.File(h5ad(cells.anndata(), folder), "r+") as file:
        values = file["X"].pop("data")[:]
        file["X"].create_dataset("data", data=values, **hdf5plugin.Blosc(cname="zstd"))
    return folder / "cells.h5ad"


def mudata(cells, folder):
    genes = cells.anndata([f"GENE{at}" for at in range(len(cells.peaks))])
    with h5py.File(folder / "cells.h5mu", "w") as file:
        for name, part in {"mod": {"atac": cells.anndata(), "rna": genes}, "obs": genes.obs[::-1]}.items():
            anndata.io.write_elem(file, name, part)
    return folder / "cells.h5mu"


def new(folder):
    folder.mkdir()
    return folder


def gzipped(path):
    path.write_bytes(gzip.compress(path.read_bytes(), 1))
    return path


def archived(folder, form):
    return Path(shutil.make_archive(folder.parent / "x", form, folder.parent, folder.name))


FORMS = {
    "SnapATAC2": from_snapatac2,
    "MuData": mudata,
    "gzipped h5ad": lambda cells, to: gzipped(h5ad(cells.anndata(), to)),
    "zipped h5": lambda cells, to: archived(cells.cell_ranger(new(to / "in") / "a.h5").parent, "zip"),
    "10x tar": lambda cells, to: archived(cells.folder(to / "in"), "gztar"),
    "row names and numbers": lambda cells, to: cells.folder(
        to, peaks=lines(f"{at}\tpeak{at}\t{name}" for at, name in enumerate(cells.names("{}\t{}\t{}\t9e9")))
    ),
    "h5ad": lambda cells, to: h5ad(cells.anndata(), to),
    "by columns": lambda cells, to: h5ad(cells.anndata(cells.names("{}-{}-{}"), sparse.csc_matrix), to),
    "dense": lambda cells, to: h5ad(cells.anndata(cells.names("{}_{}_{}"), np.asarray), to),
    "peaks as obs": lambda cells, to: h5ad(cells.anndata().T, to),
    "coordinate columns": with_coordinates,
    "Cell Ranger": lambda cells, to: cells.cell_ranger(to / "filtered.h5"),
    "10x folder": lambda cells, to: cells.folder(to),
    "cells as rows": lambda cells, to: cells.folder(to, cells_first=True, packed=True),
    "names": lambda cells, to: cells.folder(to, peaks=lines(cells.names())) / "matrix.mtx",
    "zip": lambda cells, to: archived(cells.folder(to / "in"), "zip"),
    "multiome": multiome,
    "among samples": among_samples,
    "barcodes last": lambda cells, to: cells.folder(
        to,
        barcodes=lines(["Kind,Barcode,", *map("{},{},".format, cells.kinds, cells.barcodes, strict=True)]),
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


@pytest.mark.parametrize(
    ("row", "chromosome"),
    [
        ("{at},1,{start},{end}", "1"),
        ("1,{start},{end},999999999", "1"),
        ("scaffold_12\t{start}\t{end}", "scaffold_12"),
        ("chrUn-gl000220-{start}-{end}", "chrUn-gl000220"),
        ("GRCh37-chr1:{start}-{end}", "GRCh37-chr1"),
        ("chr1:{start}-{end}:+", "chr1"),
        ("b'chr1:{start}-{end}'", "chr1"),
        ("chr1-{start}-{end}-1", "chr1"),
        ("chr1;{start:_};{end:_}", "chr1"),
        ("chr1.{start}.{end}", "chr1"),
    ],
)
def test_spellings_of_peaks(cells, tmp_path, row, chromosome):
    rows = (row.format(at=at, start=start, end=end) for at, (_, start, end) in enumerate(cells.peaks))
    text = re.sub(r"(?<=\d)_(?=\d)", " ", lines(rows))
    peaks = read(cells.folder(tmp_path, peaks=text)).peaks
    assert peaks.names == (chromosome,)
    assert list(zip(peaks.start, peaks.end, strict=True)) == [peak[1:] for peak in cells.peaks]


def test_raw_counts_keep_the_peaks_that_were_filtered_out(cells, tmp_path):
    data = cells.anndata()
    data.raw = data
    matrix = read(h5ad(data[:, :100].copy(), tmp_path), layer="raw")
    assert (matrix.counts.toarray() == cells.counts).all()
    assert matrix.h5ad is None


@pytest.mark.parametrize("form", ["h5ad", "gzipped h5ad", "dense", "Cell Ranger", "10x folder", "zip"])
def test_a_small_file_that_declares_billions_of_values_is_refused_unread(cells, tmp_path, form):
    declared = 1_900_000_000
    if form in ("10x folder", "zip"):
        path = cells.folder(tmp_path / "in")
        header = f"%%MatrixMarket matrix coordinate integer general\n50000 50000 {declared}\n1 1 1\n"
        (path / "matrix.mtx").write_text(header)
    else:
        path = FORMS[form.removeprefix("gzipped ")](cells, tmp_path)
        with h5py.File(path, "r+") as file:
            sparse_parts = [f"{'X' if 'X' in file else 'matrix'}/{name}" for name in ("data", "indices")]
            for name in ["X"] if form == "dense" else sparse_parts:
                del file[name]
                shape = (declared // 1000, 1000) if form == "dense" else (declared,)
                file.create_dataset(name, shape, "i4", chunks=True, fillvalue=1)
    packed = archived(path, "zip") if form == "zip" else gzipped(path) if "gzipped" in form else path
    with pytest.raises(LimitError, match="declares 1,900,000,000"):
        read(packed)


@pytest.mark.parametrize("form", ["zip", "10x tar", "gzipped h5ad"])
def test_unpacking_stops_at_the_limit(cells, tmp_path, form):
    with pytest.raises(LimitError, match="unpacks to over"):
        read(FORMS[form](cells, tmp_path), Limits(entries=1000))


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
        read(h5ad(cells.anndata([f"tRNA-Ala{at}-1-2" for at in range(len(cells.peaks))]), tmp_path))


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
        read(FORMS[form](cells, tmp_path), Limits(**{limit: 50}))
