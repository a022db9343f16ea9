import json
from dataclasses import replace

import anndata
import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import peakmatch
from tests.cells.matrices import KINDS, lines


@pytest.fixture
def run(cli, tmp_path):
    def analyse(path, *options):
        done = cli("cells", path, "--out", tmp_path / "out", "--no-umap", "--json", *options)
        assert done.status == 0, done.err
        return done.objects[0], anndata.read_h5ad(tmp_path / "out" / "cells.h5ad")

    return analyse


def nearest_label_accuracy(vectors, labels):
    nearest = NearestNeighbors(metric="cosine").fit(vectors).kneighbors(None, 1, False)[:, 0]
    return np.mean(np.asarray(labels)[nearest] == np.asarray(labels))


def test_a_cell_gets_the_vector_of_its_own_bed_file(cells, run, tmp_path):
    result, written = run(cells.folder(tmp_path / "in"), "--no-train")
    assert (result["genome"], result["method"], result["cells"]) == ("hg38", "embed", 60)
    for cell in (0, 59):
        bed = lines(np.array(cells.names("{}\t{}\t{}"))[cells.counts[cell] > 0]).encode()
        np.testing.assert_allclose(
            written.obsm["X_peakmatch"][cell], peakmatch.embed(bed, genome="hg38").vector
        )
    assert (written.X.toarray() == cells.counts).all()
    assert (list(written.obs_names), list(written.var_names)) == (cells.barcodes, cells.names())


def test_clusters_are_ranked_as_their_pooled_peaks_would_be(cells, run, tmp_path):
    cells.anndata().write_h5ad(tmp_path / "in.h5ad")
    result, written = run(tmp_path / "in.h5ad", "--clusters", "kind", "-k", 3, "--where", "target!=CTCF")
    assert [cluster["name"] for cluster in result["clusters"]] == sorted(KINDS)
    for cluster, pool in zip(result["clusters"], written.varm["peakmatch_pooled"].T, strict=True):
        bed = lines(np.array(cells.names("{}\t{}\t{}"))[pool]).encode()
        searched = peakmatch.search(bed, by="origin", k=3, where="target!=CTCF")
        assert cluster["neighbors"] == [one.model_dump() for one in searched.neighbors]
        assert cluster["neighbors"][0]["labels"]["biosample"] == cluster["name"]
        assert cluster["name"] in [one["labels"]["biosample"] for one in cluster["contrast"]]


def test_training_finds_the_kinds_and_leaves_the_input_alone(cells, run, tmp_path):
    """The input is a multiome with an empty cell, and has results of its own."""
    counts = np.c_[np.arange(60), cells.counts * (np.arange(60) > 0)[:, None]]
    data = replace(cells, counts=counts).anndata(["GATA1", *cells.names()])
    data.layers["own"], data.obsm["X_umap"] = data.X * 2, np.ones((60, 2))
    data.write_h5ad(tmp_path / "in.h5ad")
    before = (tmp_path / "in.h5ad").read_bytes()
    result, written = run(tmp_path / "in.h5ad")

    assert (tmp_path / "in.h5ad").read_bytes() == before
    assert (written.layers["own"].toarray() == 2 * counts).all()
    assert (written.obsm["X_umap"] == 1).all()
    assert json.loads(written.uns["peakmatch"]) == result
    clusters = written.obs["peakmatch_cluster"]
    assert adjusted_rand_score(cells.kinds[1:], clusters[1:]) == 1
    assert clusters.isna().tolist() == [True] + [False] * 59
    assert any("no usable peak" in warning for warning in result["warnings"])
    weights = np.log1p(counts[1:, 1:])
    means = weights @ written.varm["peakmatch_vectors"][1:] / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(written.obsm["X_peakmatch"][1:], means, atol=1e-5)


def test_word2vec_learns_the_kinds_from_a_start_that_knows_nothing(cells, run, tmp_path, monkeypatch):
    """Noise at right angles to every cell, so that word2vec alone can tell the cells apart."""
    noise = np.random.default_rng(0).normal(0, 0.1, (len(cells.peaks), 30))
    spanned = np.linalg.qr(np.log1p(cells.counts.T)).Q
    start = (noise - spanned @ (spanned.T @ noise)).astype(np.float32)
    monkeypatch.setattr("peakmatch.features.cells.training._svd_vectors", lambda *_: start)
    _, written = run(cells.folder(tmp_path / "in"))
    assert nearest_label_accuracy(written.obsm["X_peakmatch"], cells.kinds) > 0.95


@pytest.mark.parametrize("name", ["genome_prefix.h5", "genome_prefix_dash.h5ad", "row_numbers_no_chr.zip"])
def test_other_spellings_of_chromosomes_are_placed(shared, run, name):
    result, _ = run(shared / "faults" / f"cells_{name}", "--no-train")
    assert (result["cells"], result["peaks"], result["genome"], result["warnings"]) == (60, 3000, "hg19", [])


def test_another_species_can_be_trained_on_but_not_embedded(cells, run, cli, tmp_path):
    folder = cells.folder(tmp_path / "in", peaks=lines(cells.names("chr2L\t{1}\t{2}")))
    assert "another species" in cli("cells", folder, "--out", tmp_path / "out", "--no-train").err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in"]
    result, written = run(folder, "--train")
    assert (result["genome"], result["clusters"][0]["neighbors"]) == (None, [])
    assert nearest_label_accuracy(written.obsm["X_peakmatch"], cells.kinds) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--clusters", "type"], "no column 'type'"),
        (["--where", "tisue!=blood"], "match no reference"),
        (["--genome", "hg19"], "declared as hg19"),
        (["--out", "."], "already exists"),
    ],
)
def test_refusals(cells, cli, tmp_path, options, cause):
    done = cli("cells", cells.folder(tmp_path / "in"), "--out", tmp_path / "out", *options)
    assert (done.status, cause in done.err) == (1, True), done.err


def test_the_missing_extra_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("peakmatch.features.cells.find_spec", lambda name: None)
    assert '".[cells]"' in cli("cells", tmp_path, "--out", tmp_path / "out").err


@pytest.mark.filterwarnings("ignore:Observation names are not unique")
def test_real_cells_are_no_worse_than_with_lsi(shared, run):
    _, written = run(shared / "single-cell")
    counts, labels = (written.X > 0).toarray(), written.obs["label"]
    tfidf = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True) * len(counts) / counts.sum(axis=0))
    lsi = TruncatedSVD(30, algorithm="arpack", random_state=0).fit_transform(sparse.csr_array(tfidf))[:, 1:]
    assert nearest_label_accuracy(written.obsm["X_peakmatch"], labels) >= nearest_label_accuracy(lsi, labels)


def test_the_umap_keeps_kinds_apart_and_their_names_stay_text(cells, cli, tmp_path):
    names = [kind.replace("K562", "<b>$K_$") for kind in cells.kinds[:24]]
    rows = lines(["barcode\tkind", *map("\t".join, zip(cells.barcodes, names, strict=False))])
    folder = replace(cells, counts=cells.counts[:24]).folder(tmp_path / "in", barcodes=rows)
    done = cli("cells", folder, "--out", tmp_path / "out", "--clusters", "kind")
    assert done.status == 0, done.err
    points = anndata.read_h5ad(tmp_path / "out" / "cells.h5ad").obsm["X_umap"]
    nearest = NearestNeighbors().fit(points).kneighbors(None, 1, False)[:, 0]
    assert [names[at] for at in nearest] == names
    assert (tmp_path / "out" / "umap.png").read_bytes().startswith(b"\x89PNG")
    assert ">&lt;b&gt;$K_$</td>" in (tmp_path / "out" / "report.html").read_text()
