"""Effects against brute force, and the removal test on files that are really edited."""

from dataclasses import replace

import numpy as np
import pytest

from peakmatch.analysis.fingerprint import fingerprint, reference_fingerprint
from peakmatch.errors import InputError, NotFoundError
from peakmatch.features.explanations import attribution
from peakmatch.features.explanations.report import explanation_track
from peakmatch.features.explanations.service import explain_file, explain_set
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.genes import Genes
from peakmatch.models.pooling import pool
from peakmatch.models.universe import Universe, pack, unpack
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch_client.explanations import ExplainOptions, Question
from peakmatch_client.options import PredictOptions, SearchOptions

MODELS = ["region-set2vec", "re-vae"]


def placed(bundle, data, genome=None):
    return place(read_peaks(data), bundle.maps, genome=genome).regions


def test_each_view_loses_what_removing_the_region_takes(shipped, k562):
    file, weights = (
        fingerprint(shipped, k562).inputs,
        shipped.heads.by_label["biosample"].view_weights("K562"),
    )
    covered = unpack(file.profiles)
    effects = shipped.kernel.removal_effects(file.profiles, weights)
    tried = np.random.default_rng(0).choice(effects.shape[1], 30, replace=False)
    files = [
        replace(file, profiles=pack(covered & (np.arange(len(covered)) != region)))
        for region in np.flatnonzero(covered)[tried]
    ]
    scores = np.array([(shipped.kernel.similarities(file) * weights).sum(axis=1) for file in [file, *files]])
    errors = effects[:, tried].T - (scores[:1] - scores[1:])[:, : len(effects)]
    assert (np.abs(errors).max(axis=0) < np.abs(effects[:, tried]).max(axis=1) / 10).all()


@pytest.mark.parametrize("label", ["target", "biosample"])
def test_the_probability_is_the_predictions_own(queries, k562, label):
    found = explain_file(queries, k562, ExplainOptions(label=label))
    predicted = queries.predict(k562, PredictOptions()).predictions[label]
    assert (found.explained.value, found.outcome.probability) == (predicted.label, predicted.probability)


@pytest.mark.parametrize("model", MODELS)
def test_a_neighbour_loses_what_removing_the_region_takes(shipped, hela, model):
    peaks, other = placed(shipped, hela), reference_fingerprint(shipped, shipped.atlas.references[0].id)
    found = attribution.of_neighbor(shipped, peaks, other, model, "origin")
    rows = np.arange(len(found.regions))
    vector = pool(shipped.model(model), peaks).vector(rows >= 0)
    np.testing.assert_allclose(vector, shipped.model(model).embed(peaks), atol=1e-5)
    losses = [found.rescore(rows >= 0)[0] - found.rescore(rows != row)[0] for row in rows[::200]]
    assert np.abs(losses).max() > 1e-4
    np.testing.assert_allclose(found.effects[::200], losses, atol=3e-6)


def scores_after_editing(queries, data, **question):
    """What predict or search says of the file: whole, without its track, and without random regions."""
    bundle, peaks = queries.bundle, placed(queries.bundle, data)
    genome = peaks.assembly.name
    size = explain_file(queries, data, ExplainOptions(**question)).covered // 8
    found = explain_file(queries, data, ExplainOptions(**question, top=size))
    what, universe = found.explained, bundle.first.model(question.get("model", MODELS[0])).regions
    drawn = np.random.default_rng(0).choice(np.flatnonzero(universe.covered(peaks)), size, replace=False)
    random = RegionSet.sorting(peaks.assembly, *(edge[drawn] for edge in universe.intervals(genome)))

    def score(removed):
        left = peaks.take(~RegionIndex(peaks.start, peaks.end).covered(removed)).to_bed()
        answer = queries.search(left, SearchOptions.of(model=question.get("model"), genome=genome, k=1000))
        if what.id:
            return next(one.score for one in answer.neighbors if one.id == what.id)
        return sum(one.probability for one in answer.predictions[what.key].ranking if one.label == what.value)

    whole = score(random.take(drawn[:0]))
    assert whole == pytest.approx(found.outcome.score if what.id else found.outcome.probability, abs=2e-4)
    return whole, score(placed(bundle, explanation_track(found), genome)), score(random)


QUESTIONS = [{"label": key} for key in ("target", "biosample", "tissue")]
QUESTIONS += [{"neighbor": "3", "model": model} for model in MODELS]


@pytest.mark.parametrize("question", QUESTIONS, ids=str)
def test_removing_the_track_hurts_far_more_than_removing_random_regions(queries, k562, question):
    whole, driving, random = scores_after_editing(queries, k562, **question)
    assert whole - driving > max(0.1, 5 * (whole - random))


@pytest.mark.parametrize("question", QUESTIONS[1::2], ids=str)
def test_the_same_on_a_real_file_that_the_atlas_lacks(queries, shared, question):
    data = (shared / "real" / "HepG2_ELF1.no-chr-prefix.bed.gz").read_bytes()
    whole, driving, random = scores_after_editing(queries, data, **question)
    assert whole - driving > max(0.1, 10 * (whole - random))


@pytest.mark.parametrize("typed", ["biosample=HeLa-S3", " Biosample = hela s3", "helas3"])
def test_a_chosen_class_in_any_spelling(queries, k562, typed):
    found = explain_file(queries, k562, ExplainOptions(label=typed, top=200))
    listed = next(one for one in found.removals if one.regions == 200)
    assert (found.explained.key, found.explained.value) == ("biosample", "HeLa-S3")
    assert listed.driving.score < listed.random.score - 0.05 < 0.2


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"label": "tisue"}, "Did you mean 'tissue'"),
        ({"label": "biosample=K526"}, "K562"),
        ({"label": "tissue", "neighbor": "1"}, "not both"),
        ({"model": "re-vae"}, "Name one"),
        ({"neighbor": "nobody"}, "no region set"),
        ({"labels_from": "lab"}, "no collection"),
    ],
)
def test_refusals_name_the_cause(queries, k562, question, message):
    with pytest.raises((InputError, NotFoundError), match=message):
        explain_file(queries, k562, ExplainOptions(**question))


def test_a_reference_has_predictions_to_explain_but_no_peaks(queries):
    name = next(
        one.name for one in queries.bundle.first.atlas.references if one.labels.get("biosample") == "K562"
    )
    assert explain_set(queries, name, Question(label="biosample")).explained.value == "K562"
    with pytest.raises(NotFoundError, match="no peak files"):
        explain_set(queries, name, Question(neighbor="1"))


@pytest.mark.parametrize("question", [QUESTIONS[0], *QUESTIONS[3:]], ids=str)
def test_a_file_of_one_peak_is_explained_with_a_warning(shipped, queries, question):
    start, end = (edge[:1] for edge in shipped.model("re-vae").regions.intervals("hg38"))
    data = RegionSet(shipped.assemblies["hg38"], start, end).to_bed()
    found = explain_file(queries, data, ExplainOptions(**question, genome="hg38"))
    assert "Few peaks" in found.input.warnings[0]
    assert np.isfinite([found.outcome.score, *(one.effect for one in found.regions)]).all()


def test_linked_genes_are_those_of_overlapping_elements():
    assembly = Assembly("toy", {"a": 200_000, "b": 200_000})
    b = int(assembly.offsets[1])
    elements = {
        (1000, 9000): "LONG,SHARED",
        (2000, 2100): "PROMOTER,SHARED",
        (20_000, 20_100): "",
        (199_000, 199_900): "EDGE",
    }
    universe = Universe.of({"toy": tuple(np.array(list(elements)).T)})
    catalogue = Catalogue(universe, np.arange(4) == 1, "\n".join(elements.values()), {})
    expected = {
        (2050, 2060): ["PROMOTER", "SHARED", "LONG"],
        (8000, 8100): ["LONG", "SHARED"],
        (9000, 9100): [],
        (20_000, 20_100): [],
        (b, b + 100): [],
    }
    assert catalogue.linked_genes("toy", *np.array(list(expected)).T) == list(expected.values())


def test_the_nearest_gene_is_as_far_as_a_search_of_all_genes_finds():
    assembly, rng = Assembly("toy", {"a": 50_000, "b": 50_000, "bare": 50_000}), np.random.default_rng(0)
    left = np.sort(rng.integers(0, 40_000, 40) + assembly.offsets[rng.integers(0, 2, 40)])
    right, forward = left + rng.choice([50, 500, 9000], 40, p=[0.5, 0.4, 0.1]), rng.random(40) < 0.5
    genes = Genes([str(row) for row in range(40)], left, right, forward, forward)
    start = rng.integers(0, 49_000, 600) + assembly.offsets[rng.integers(0, 3, 600)]
    for at, symbol, distance in zip(start, *genes.nearest(assembly, start, start + 300), strict=True):
        own = np.flatnonzero(left // 50_001 == at // 50_001)
        gaps = {str(row): max(0, left[row] - (at + 300) + 1, at - right[row] + 1) for row in own}
        assert distance == gaps.get(symbol) == min(gaps.values(), default=None)
