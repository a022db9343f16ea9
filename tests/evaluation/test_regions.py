import subprocess

import numpy as np
import pytest

from peakmatch.evaluation.alterations import ALTERATIONS, perturbed, scattered, with_artefacts
from peakmatch.evaluation.representations import move_to
from peakmatch.evaluation.tfidf import tfidf_regions
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.placement import clean
from peakmatch.regions.region_set import RegionSet

SMALL = Assembly("small", {"chr1": 20_000, "chr2": 9_000, "chr3": 500})


def bedtools(*arguments):
    return subprocess.run(["bedtools", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("seed", range(3))
def test_tfidf_on_intervals_equals_tfidf_base_by_base(tmp_path, seed):
    rng, files = np.random.default_rng(seed), []
    (tmp_path / "sizes").write_text("".join(f"{name}\t{size}\n" for name, size in SMALL.lengths.items()))
    covering = 0
    for _ in range(8):
        start = np.r_[rng.integers(0, 19_000, 12), SMALL.offsets[1] + rng.integers(0, 8000, 4)]
        files.append(RegionSet.sorting(SMALL, start, start + rng.integers(1, 1000, 16)))
        (tmp_path / "one.bed").write_bytes(files[-1].to_bed())
        lines = bedtools("genomecov", "-d", "-i", tmp_path / "one.bed", "-g", tmp_path / "sizes").splitlines()
        covering = covering + np.array([not line.endswith("\t0") for line in lines])
    scores = np.split(covering * np.log(8 / covering.clip(1)), np.cumsum(SMALL.sizes)[:-1])

    budgets = [700, 3000, 50_000]
    for budget, found in zip(budgets, tfidf_regions(files, budgets), strict=True):
        expected = []
        for name, score in zip(SMALL.lengths, scores, strict=True):
            kept = (np.argsort(np.argsort(-score, kind="stable")) < budget) & (score > 0)
            runs = np.flatnonzero(np.diff(np.r_[0, kept, 0])).reshape(-1, 2).tolist()
            expected += [(name, start, end) for start, end in runs if end - start >= 100]
        assert expected
        assert SMALL.rows(found.start, found.end) == expected


def test_moved_peaks_cover_the_same_tiles_in_the_other_assembly(tiny):
    corpus, reference = tiny
    regions = next(one.regions() for one in corpus.samples if one.assembly.name == "hg38")
    moved = move_to(reference.assemblies["hg19"], regions, reference.tiles)
    before, after = reference.tiles.covered(regions), reference.tiles.covered(moved)
    assert moved.assembly.name == "hg19"
    assert (before & after).sum() / (before | after).sum() > 0.995


def test_perturbations_change_the_stated_share(tiny):
    regions, rng = tiny[0].samples[0].regions(), np.random.default_rng(0)
    for change, kept, size in [("add", 1, 1.3), ("drop", 0.7, 0.7), ("shift", 0.7, 1)]:
        changed = perturbed(regions, rng, **{change: 0.3})
        assert len(changed) / len(regions) == pytest.approx(size, abs=0.001)
        assert np.isin(regions.start, changed.start).mean() == pytest.approx(kept, abs=0.005)


def test_alterations_do_what_their_names_say(tiny):
    regions = tiny[0].samples[0].regions()
    altered = {name: alter(regions, np.random.default_rng(0)) for name, alter in ALTERATIONS.items()}
    assert altered["top 25%"].signal.min() == pytest.approx(np.quantile(regions.signal, 0.75), abs=0.02)
    assert altered["signal removed"].signal is None
    assert set(altered["summits"].end - altered["summits"].start) == {1}
    assert len(set(regions.to_peaks().chrom) - set(altered["3 chromosomes missing"].to_peaks().chrom)) == 3


def test_made_up_files_are_valid_and_as_described(tiny):
    corpus, reference = tiny
    regions, rng = corpus.samples[0].regions(), np.random.default_rng(0)
    artefacts = with_artefacts(regions, reference.catalogue.exclusion[regions.assembly.name], rng)
    assert reference.catalogue.figures(artefacts)[-1] == pytest.approx(0.6, abs=0.02)
    wide = RegionSet(SMALL, np.array([0]), np.array([5000]))
    assert set(clean(scattered(wide, 500, rng).to_peaks(), SMALL)[1]) <= {"repeated"}
