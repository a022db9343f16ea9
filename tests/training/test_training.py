import os
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import Word2Vec
from typer.testing import CliRunner

from peakmatch.analysis.fingerprint import fingerprint
from peakmatch.analysis.predictions import predict
from peakmatch.cli.main import command_line
from peakmatch.errors import InputError
from peakmatch.examples import example_peaks
from peakmatch.models.bundle import Bundle
from peakmatch.models.universe import count
from peakmatch.progress import silently
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus, train
from peakmatch.training.region_set2vec import train_region_set2vec
from peakmatch.training.settings import Word2VecSettings, preset
from tests.tiny_bundle import tiny_settings, write_tiny_sheet


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    return write_tiny_sheet(tmp_path_factory.mktemp("files"))


@pytest.fixture(scope="module")
def bundle(sheet, tmp_path_factory):
    return train(sheet, tmp_path_factory.mktemp("bundle"), tiny_settings(), GenomeFiles()).first


def variant(sheet, name, change):
    path = sheet.with_name(name)
    path.write_text("\n".join(change(sheet.read_text().splitlines())) + "\n")
    return path


def test_the_command_builds_a_bundle_that_recognises_new_files(sheet, shipped, tmp_path):
    result = CliRunner().invoke(command_line(), ["train", str(sheet), "--out", str(tmp_path / "out")])
    assert result.exit_code == 0, result.output
    bundle = Bundle.load(tmp_path / "out").first
    for genome in ("hg19", "hg38"):
        data = example_peaks(shipped, seed=9, genome=genome, target="CTCF", biosample="HeLa-S3")
        labels = {key: one.label for key, one in predict(bundle, fingerprint(bundle, data)).items()}
        assert labels == {"target": "CTCF", "biosample": "HeLa-S3", "tissue": "cervix"}


def test_the_seed_decides_the_bundle(sheet, bundle, tmp_path):
    # The test of resuming shows that the same seed gives the same one.
    assert train(sheet, tmp_path, tiny_settings(seed=1), GenomeFiles()).version != bundle.version


class Interruption(BaseException):
    pass


def test_an_interrupted_run_resumes_unless_a_file_has_changed(sheet, bundle, tmp_path):
    def run(until=None):
        stages = set()

        def progress(steps, description):
            if description == until:
                raise Interruption
            stages.add(description)
            return steps

        with suppress(Interruption):
            train(sheet, tmp_path, tiny_settings(), GenomeFiles(), progress=progress)
        return stages

    assert "Training region-set2vec" in run(until="Training RE-VAE")
    os.utime(sheet.with_name("3.bed"), (0, 0))
    assert "Training region-set2vec" in run(until="Embedding the atlas")
    assert not {"Training region-set2vec", "Training RE-VAE"} & run()
    assert Bundle.load(tmp_path).version == bundle.version
    assert not list(tmp_path.glob(".*"))


def test_a_training_file_gets_the_vectors_that_the_atlas_holds(sheet, bundle):
    found = fingerprint(bundle, sheet.with_name("3.bed").read_bytes())
    for model, vectors in bundle.atlas.vectors.items():
        np.testing.assert_array_equal(found.vectors[model], vectors[2])


def test_word2vec_learns_from_every_token_of_a_large_file(sheet, monkeypatch):
    corpus, reference = read_corpus(sheet, GenomeFiles())
    corpus, trained, real = corpus.take([0, 1]), [], Word2Vec.train

    def counting(model, *arguments, **options):
        model.sample = 0
        trained.append(real(model, *arguments, **options)[0])

    monkeypatch.setattr(Word2Vec, "train", counting)
    settings = Word2VecSettings(dimensions=4, shuffles=1, tokens_per_shuffle=None, fine_tuned=False)
    train_region_set2vec(corpus, reference, reference.tiles, settings, seed=0, progress=silently)
    tokens = [count(reference.tiles.profile(sample.regions())) for sample in corpus.samples]
    assert min(tokens) > 15_000
    assert trained == [sum(tokens)]


def test_the_papers_presets_train(sheet, tmp_path):
    on_hg19 = variant(sheet, "hg19.tsv", lambda lines: [line for line in lines if "hg38" not in line])
    paper = preset("paper")
    bundle = train(
        on_hg19, tmp_path, replace(paper, word2vec=replace(paper.word2vec, shuffles=1)), GenomeFiles()
    ).first
    start, end = bundle.model("region-set2vec").regions.intervals("hg19")
    assert (start[1:] - end[:-1] >= 1000).mean() > 0.999  # all but the neighbours across chromosomes
    latent, losses = bundle.atlas.vectors["re-vae"], bundle.training["re-vae"]
    assert latent.shape == (8, 100)
    assert latent.min() == 0
    assert len(losses["validation_loss"]) == 50
    assert losses["training_loss"][-1] < losses["training_loss"][0]


def test_a_folder_with_other_files_is_left_alone(sheet, tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(InputError, match="other than a bundle"):
        train(sheet, tmp_path, tiny_settings(), GenomeFiles())
    assert (tmp_path / "thesis.txt").read_text() == "precious"


@pytest.mark.parametrize(
    ("change", "labels", "said"),
    [
        (lambda lines: lines[:3], (), "at least 4 files"),
        (lambda lines: [lines[0], lines[1].replace("hg38", "hg19"), *lines[2:]], (), r"1\.bed \(line 2"),
        (lambda lines: lines[:6], ("donor",), "Cannot predict donor"),
    ],
)
def test_a_sheet_that_cannot_be_learned_is_refused(sheet, tmp_path, change, labels, said):
    with pytest.raises(InputError, match=said):
        train(
            variant(sheet, "bad.tsv", change),
            tmp_path,
            replace(tiny_settings(), labels=labels),
            GenomeFiles(),
        )
