"""What the shipped bundle says, and when it declines to."""

from dataclasses import replace

import numpy as np
import pytest

import peakmatch
from peakmatch.analysis.fingerprint import fingerprint, reference_fingerprint
from peakmatch.analysis.predictions import judge, predictions
from peakmatch.errors import InputError
from peakmatch.examples import example_peaks
from peakmatch.fitting.heads import HeadsFit
from peakmatch.regions.region_set import RegionSet


@pytest.fixture(scope="module")
def example(shipped):
    return example_peaks(shipped)


def verdicts(result):
    return {key: (one.label, one.confident) for key, one in result.predictions.items()}


def reasons(data, **options):
    predictions = peakmatch.predict(data, **options).predictions.values()
    assert not any(one.confident for one in predictions)
    return " ".join(one.reason for one in predictions)


def test_the_name_of_a_file_has_no_say(example):
    result = peakmatch.predict(example, name="HepG2_CTCF_liver.bed")
    assert verdicts(result) == {
        "target": ("H3K4me3", True),
        "biosample": ("K562", True),
        "tissue": ("blood", True),
    }
    assert result.predictions == peakmatch.predict(example).predictions


def test_the_order_of_rows_has_no_say(example):
    lines = example.splitlines(keepends=True)[1:]
    shuffled = b"".join(lines[row] for row in np.random.default_rng(0).permutation(len(lines)))
    assert peakmatch.search(shuffled) == peakmatch.search(example)


def test_a_tiny_file_is_never_confident(shipped):
    assert "Few peaks" in reasons(example_peaks(shipped, peaks=400), genome="hg38")


def test_random_intervals_are_never_confident(shipped):
    assembly = shipped.assemblies["hg38"]
    start = np.random.default_rng(0).integers(0, assembly.span, 30_000)
    assert "random" in reasons(RegionSet.sorting(assembly, start, start + 300).to_bed(), genome="hg38")


def test_one_chromosome_tells_no_cell_type(shipped):
    rows = example_peaks(shipped, peaks=40_000).splitlines(keepends=True)
    result = peakmatch.predict(b"".join(row for row in rows if row.startswith(b"chr1\t")), genome="hg38")
    withheld = [label for label, found in result.predictions.items() if "chr1 only" in (found.reason or "")]
    assert withheld == ["biosample", "tissue"]
    assert not any(result.predictions[label].answer for label in withheld)


def test_promoters_of_an_annotation_are_never_confident(shipped):
    genes = shipped.catalogue.genes_on("hg38").protein_coding
    start = genes.tss - np.where(genes.forward, 1500, 500)
    promoters = RegionSet.sorting(shipped.assemblies["hg38"], start, start + 2000)
    assert "fixed distance from genes" in reasons(promoters.to_bed(), genome="hg38")


def test_a_file_of_mostly_artefacts_is_never_confident(shipped):
    edges, rng = shipped.catalogue.exclusion["hg38"].reshape(-1, 2), np.random.default_rng(0)
    start = rng.integers(*edges[rng.integers(0, len(edges), 8000)].T)
    artefacts = RegionSet.sorting(shipped.assemblies["hg38"], start, start + 1, np.ones(8000, np.float32))
    assert "exclusion regions" in reasons(
        example_peaks(shipped, peaks=5000) + artefacts.to_bed(), genome="hg38"
    )


@pytest.mark.parametrize("target", [None, "h3k4me3"])
def test_pcc_ranks_a_tissue_by_its_best_reference(shipped, example, target):
    pcc = np.corrcoef(peakmatch.embed(example, model="re-vae").vector, shipped.atlas.vectors["re-vae"])[0, 1:]
    tissues = shipped.atlas.column("tissue")
    if target:
        tissues[shipped.atlas.column("target") != "H3K4me3"] = ""
    best = sorted(((pcc[tissues == name].max(), name) for name in set(tissues) - {""}), reverse=True)[:10]
    ranking = peakmatch.predict(example, method="pcc", target=target).predictions["tissue"].ranking
    assert [one.label for one in ranking] == [name for _, name in best]
    assert [one.pcc for one in ranking] == pytest.approx([value for value, _ in best], abs=1e-4)


def test_an_unknown_target_is_refused(example):
    with pytest.raises(InputError, match="no reference with the target"):
        peakmatch.predict(example, target="H9K9me9")


def test_filters_give_the_best_of_the_references_that_pass(example):
    everything = peakmatch.search(example, k=1000).neighbors
    passing = [
        one
        for one in everything
        if one.labels["target"] in ("CTCF", "H3K27ac") and one.labels.get("biosample") != "K562"
    ]
    where = ["Target=ctcf", "target=H3K27ac", "biosample!=K-562"]
    assert peakmatch.search(example, k=20, where=where).neighbors == passing[:20]


def test_probability_never_rises_from_broad_to_narrow(example):
    for prediction in peakmatch.predict(example).predictions.values():
        path = [prediction, *prediction.broader]
        assert len(path) > 1
        assert [term.probability for term in path] == sorted(term.probability for term in path)
        assert all(prediction.label in term.members for term in prediction.broader)


@pytest.fixture(scope="module")
def fit(shipped):
    return HeadsFit.behind(shipped.heads, shipped.atlas, shipped.schema)


@pytest.mark.parametrize(
    ("label", "value", "family"),
    [
        ("biosample", "GM12891", "lymphoblastoid line"),
        ("biosample", "H9", "pluripotent cell"),
        ("target", "RAD21", "CTCF and cohesin"),
        ("target", "RING1", "Polycomb"),
    ],
)
def test_an_unseen_value_gets_its_family_and_no_sibling(shipped, fit, label, value, family):
    rows = np.flatnonzero(shipped.atlas.column(label) == value)
    heads = fit.without(shipped.heads, rows)
    files = [reference_fingerprint(shipped, shipped.atlas.references[row].id) for row in rows]
    found = [predictions(judge(heads, shipped.kernel, file))[label] for file in files]
    assert not any(prediction.confident for prediction in found)
    named = [any(term.confident and term.label == family for term in one.broader) for one in found]
    assert np.mean(named) >= 0.5


def test_a_mouse_line_is_named_only_if_it_is_a_cancer_line(shipped):
    mouse = shipped.bundle.named("mouse")
    for value, answer in (("MEL", "MEL"), ("ES-E14", "pluripotent cell")):
        file = reference_fingerprint(mouse, f"ref-mouse-mouse_{value}_H3K4me3_1")
        biosample = predictions(judge(mouse.heads, mouse.kernel, file))["biosample"]
        assert (biosample.label, biosample.answer.label) == (value, answer)


def test_a_value_that_only_humans_have_is_not_explained_by_mouse_regions(shipped):
    with pytest.raises(InputError, match="Only human references"):
        peakmatch.explain(example_peaks(shipped.bundle, genome="mm10"), label="tissue=cervix")


def test_a_misspelt_option_gets_a_suggestion(example):
    with pytest.raises(InputError, match="Did you mean 'k'"):
        peakmatch.search(example, kk=3)


def test_three_references_make_no_usual_range(shipped):
    result = peakmatch.predict(example_peaks(shipped.bundle, genome="mm10", target="H3K27me3"))
    assert (result.predictions["target"].label, result.predictions["target"].references) == ("H3K27me3", 3)
    assert all(figure.atlas_low is None for figure in result.quality)


def test_unseen_microglia_are_not_called_blood(shipped, fit):
    rows = np.flatnonzero(shipped.atlas.column("biosample") == "microglia")
    heads = fit.without(shipped.heads, rows)
    for row in rows:
        file = reference_fingerprint(shipped, shipped.atlas.references[row].id)
        answer = predictions(judge(heads, shipped.kernel, file))["tissue"].answer
        assert answer is None or answer.label in ("brain", "nervous system")


@pytest.mark.parametrize("model", ["region-set2vec", "re-vae"])
def test_each_embedding_has_a_say(shipped, example, model):
    file = fingerprint(shipped, example)
    other = shipped.atlas.vectors[model][shipped.atlas.column("target") == "CTCF"][0]
    before, after = (
        judge(shipped.heads, shipped.kernel, edited)["target"].probability("CTCF")
        for edited in (file, replace(file, vectors=file.vectors | {model: other}))
    )
    assert after > 1.05 * before
