"""What each stage of training does to the vectors."""

from dataclasses import replace

import numpy as np
import pytest

from peakmatch.examples import example_peaks
from peakmatch.models.universe import pack
from peakmatch.progress import silently
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import read_peaks
from peakmatch.training import examples
from peakmatch.training.corpus import Corpus
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus
from peakmatch.training.region_fitting import ProfileFeatures
from peakmatch.training.region_set2vec import train_region_set2vec
from peakmatch.training.settings import Word2VecSettings
from peakmatch.training.word2vec import fit_word2vec
from tests.tiny_bundle import TARGETS, tiny_settings, write_tiny_sheet


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return read_corpus(write_tiny_sheet(tmp_path_factory.mktemp("files")), GenomeFiles())


def trained(tiny, corpus=None, **changes):
    settings, tiles = replace(tiny_settings().word2vec, **changes), tiny[1].tiles.take(np.arange(30_000))
    return train_region_set2vec(corpus or tiny[0], tiny[1], tiles, settings, seed=0, progress=silently)


def relabelled(corpus, change):
    return Corpus([replace(sample, labels=change(sample.labels)) for sample in corpus.samples])


def test_word2vec_at_the_default_rate_overrules_a_wrong_start():
    rng, topic = np.random.default_rng(0), np.arange(400) % 2
    documents = [rng.choice(np.flatnonzero(topic == row % 2), 100, replace=False) for row in range(2000)]
    start = rng.normal(0, 0.1, (400, 8)).astype(np.float32)
    frequency, lengths = np.bincount(np.concatenate(documents)), np.full(2000, 100)
    settings = Word2VecSettings(dimensions=8)
    vectors = fit_word2vec(documents.__getitem__, lengths, frequency, start, settings, rng, 0, silently)
    side = (vectors - vectors.mean(axis=0)) @ (vectors[topic == 1].mean(axis=0) - vectors.mean(axis=0))
    assert ((side > 0) == topic).mean() > 0.99


def test_the_trained_vectors_are_not_their_start(tiny):
    corpus, tiles = tiny[0].take(np.tile(np.arange(16), 20)), tiny[1].tiles.take(np.arange(2000))
    default = Word2VecSettings(dimensions=8, fine_tuned=False)
    start, after = (
        train_region_set2vec(corpus, tiny[1], tiles, settings, seed=0, progress=silently).vectors.matrix()
        for settings in (replace(default, shuffles=0), default)
    )
    unexplained = after - start @ np.linalg.lstsq(start, after)[0]
    assert np.linalg.norm(unexplained) > 0.3 * np.linalg.norm(after)


def test_only_the_trailing_dimensions_depend_on_labels(tiny):
    labelled, blind = trained(tiny), trained(tiny, relabelled(tiny[0], lambda _: {}))
    assert labelled.label_free_dimensions == blind.dimensions == 16 < labelled.dimensions
    np.testing.assert_array_equal(labelled.vectors.codes[:, :16], blind.vectors.codes)


def test_selected_sites_teach_origin_but_not_target(tiny):
    corpus = relabelled(tiny[0], lambda labels: labels | {"peaks": "specific"})
    model = trained(tiny, corpus)
    assert (model.target_dimensions, model.origin_dimensions) == (0, 7)


def test_a_new_files_target_dimensions_are_nearest_to_its_targets(tiny, shipped):
    model, corpus = trained(tiny), tiny[0]
    columns = slice(model.label_free_dimensions, -model.origin_dimensions)
    known = np.array([model.embed(sample.regions())[columns] for sample in corpus.samples])
    known /= np.linalg.norm(known, axis=1, keepdims=True)
    for target in TARGETS:
        peaks = read_peaks(example_peaks(shipped, seed=5, genome="hg19", target=target, biosample="K562"))
        vector = model.embed(clean(peaks, shipped.assemblies["hg19"])[0].strongest(0.5))[columns]
        assert set(corpus.column("target")[np.argsort(-known @ vector)[:4]]) == {target}


def test_ridge_vectors_pool_to_what_ridge_regression_predicts():
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    covered = rng.random((30, 9000)) < rng.random(9000) / 2
    features = ProfileFeatures(np.array([pack(row) for row in covered]), 30, 9000, silently)
    shares, goals, rows = (
        covered / covered.sum(axis=1, keepdims=True),
        rng.normal(size=(20, 2)),
        np.arange(20),
    )
    usual = shares.mean(axis=0)
    dense = (shares - usual) / np.sqrt(usual + 1 / np.median(covered.sum(axis=1)) / 50)
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    expected = Ridge(0.3, fit_intercept=False).fit(dense[rows], goals).predict(dense)
    pooled = shares @ features.ridge(rows, goals, {1: 1.0})
    np.testing.assert_allclose(pooled / features.lengths({1: 1.0})[:, None], expected, atol=1e-3)


def test_every_label_is_among_the_examples_of_a_large_sheet():
    labels = [{"target": "CTCF", "biosample": "K562"}] * 20_000
    labels += [{"target": f"factor {number}", "biosample": "K562"} for number in range(500)]
    labels += [{"target": "CTCF", "biosample": f"line {number}"} for number in range(500)]
    rows = examples.choose_examples(labels, np.random.default_rng(0))
    assert len(rows) == examples.MAX_EXAMPLES
    assert set(range(20_000, 21_000)) <= set(rows.tolist())
