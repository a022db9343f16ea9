"""gtars' tokenizer is the oracle here; benchmarks/geniml_import.py compares with geniml itself."""

import gzip
import subprocess

import numpy as np
import pytest
import torch
from gtars.models import Region
from gtars.tokenizers import Tokenizer

from peakmatch.models.bundle import Bundle
from peakmatch.regions.assembly import known_assemblies
from peakmatch.training import settings
from tests.atlases.genomes import TISSUES, tissue_files, tissue_peaks
from tests.servers import PEAKMATCH, environment
from tests.tiny_bundle import tiny_settings

LENGTHS = dict(list(known_assemblies()["hg38"].lengths.items())[:3])
QUERY = tissue_peaks(LENGTHS, "brain", 99) + b"chr5\t1000\t2000\n"
OLD_SPECIALS = [f"chr{name}\t0\t0" for name in ("UNK", "PAD", "MASK", "EOS", "BOS", "CLS", "SEP")]


def bed_rows(data):
    return sorted({(c, int(start), int(end)) for c, start, end in map(str.split, data.decode().splitlines())})


@pytest.fixture
def model(tmp_path):
    """An unsorted universe with nested, bookended and repeated regions, and a contig that we drop."""
    rng, folder = np.random.default_rng(0), tmp_path / "model"
    sites = bed_rows(b"".join(tissue_peaks(LENGTHS, tissue, 50) for tissue in TISSUES))
    lines = [
        f"{name}\t{start + shift}\t{start + shift + width}"
        for name, start, _ in sites
        for shift, width in ((0, 150), (100, 700), (120, 10), (400, 50))
        if rng.random() < 0.6
    ]
    lines = [*rng.permutation([*lines, *lines[:200]]), "chrUn_KI270302v1\t0\t100"]
    folder.mkdir()
    (folder / "universe.bed").write_text("\n".join(lines) + "\n")
    weights = rng.normal(size=(len(set(lines)) + 7, 24)).astype(np.float32)
    torch.save({"projection.weight": torch.from_numpy(weights)}, folder / "checkpoint.pt")
    (folder / "config.yaml").write_text(f"embedding_dim: 24\nvocab_size: {len(weights)}\n")
    return folder


def expected(model, pool=np.mean):
    tokenizer = Tokenizer(str(model / "universe.bed"))
    weights = torch.load(model / "checkpoint.pt")["projection.weight"].numpy()
    tokens = [tokenizer([Region(*row, None)])["input_ids"] for row in bed_rows(QUERY)]
    return np.mean([pool(weights[ids], axis=0) for ids in tokens], axis=0, dtype=np.float64)


@pytest.fixture
def imported(cli, tmp_path, monkeypatch):
    def run(*arguments):
        done = cli("import-geniml", *arguments, "--genome", "GRCh38", "--out", tmp_path / "bundle")
        assert done.status == 0, done.err
        monkeypatch.setenv("PEAKMATCH_BUNDLE", str(tmp_path / "bundle"))
        return cli("embed", "-", "--genome", "hg38", "--json", stdin=QUERY).objects[0]["vector"]

    return run


@pytest.mark.parametrize("pool", [np.mean, np.max])
def test_vectors_are_pooled_as_geniml_pools(model, imported, pool):
    with (model / "config.yaml").open("a") as config:
        config.write(f"pooling_method: {pool.__name__}\n")
    np.testing.assert_allclose(imported(model), expected(model, pool), atol=1e-6)


def test_an_old_export_with_its_special_tokens_in_the_universe(model, imported):
    vector, universe = expected(model), model / "universe.bed"
    text = universe.read_text() + "\n".join(OLD_SPECIALS)
    universe.with_suffix(".bed.gz").write_bytes(gzip.compress(text.encode()))
    universe.unlink()
    np.testing.assert_allclose(imported(model), vector, atol=1e-6)


def test_a_sheet_makes_it_searchable(model, imported, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "TrainingSettings", tiny_settings)
    files = tissue_files(LENGTHS)
    for name, (_, peaks) in files.items():
        (tmp_path / name).write_bytes(peaks)
    rows = [f"{name},{tissue}" for name, (tissue, _) in files.items()]
    (tmp_path / "sheet.csv").write_text("\n".join(["file,tissue", *rows]))
    np.testing.assert_allclose(imported(model, "--sheet", tmp_path / "sheet.csv"), expected(model), atol=1e-6)
    [answer] = cli("search", "-", "--genome", "hg38", "-k", 3, "--json", stdin=QUERY).objects
    assert [one["labels"]["tissue"] for one in answer["neighbors"]] == ["brain"] * 3


def test_without_a_sheet_it_searches_what_is_added(model, imported, cli):
    imported(model)
    assert cli("add", "-", "--genome", "hg38", stdin=tissue_peaks(LENGTHS, "brain", 1)).status == 0
    [answer] = cli("search", "-", "--genome", "hg38", "--json", stdin=QUERY).objects
    assert (answer["predictions"], [one["name"] for one in answer["neighbors"]]) == ({}, ["stdin"])


class RunsCode:
    def __reduce__(self):
        return print, ("ran",)


DAMAGE = {
    "--universe": lambda model: (model / "universe.bed").unlink(),
    "another model's universe": lambda model: (model / "universe.bed").write_text("chr1\t0\t100\n"),
    "Line 1 of universe.bed": lambda model: (model / "universe.bed").write_text("chrom\tstart\tend\n"),
    "not a plain Region2Vec": lambda model: torch.save(RunsCode(), model / "checkpoint.pt"),
    "damaged": lambda model: (model / "checkpoint.pt").write_text("version https://git-lfs.github.com\n"),
    "only mean and max": lambda model: (model / "config.yaml").write_text("pooling_method: sum\n"),
    "outside": lambda model: (model / "universe.bed").write_text(
        (model / "universe.bed").read_text().replace("chr1\t", "chr21\t")
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_broken_model_is_refused(model, cli, tmp_path, cause):
    DAMAGE[cause](model)
    done = cli("import-geniml", model, "--genome", "hg38", "--out", tmp_path / "bundle")
    assert (done.status, done.out) == (1, "")
    assert cause in done.err
    assert not (tmp_path / "bundle").exists()


def test_a_name_on_a_hub(model, host, tmp_path):
    """In a process of its own, because huggingface_hub reads its settings when it is imported."""
    for file in model.iterdir():
        for revision in ("main", host.commit):
            host.files[f"/lab/r2v/resolve/{revision}/{file.name}"] = file.read_bytes()
    hub = {"HF_ENDPOINT": host.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    hub["HF_HUB_ETAG_TIMEOUT"] = "10"
    command = [*PEAKMATCH, "import-geniml", "lab/r2v", "--genome", "hg38", "--out", tmp_path / "bundle"]
    done = subprocess.run(command, env=environment(tmp_path / "home") | hub, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    bundle = Bundle.load(tmp_path / "bundle").first
    assert bundle.training["imported_from"] == "lab/r2v"
    assert bundle.model("region-set2vec").dimensions == 24
