"""The shipped models against the same sums in plain numpy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import distance

from peakmatch.analysis.fingerprint import jaccard
from peakmatch.examples import example_peaks
from peakmatch.models.universe import count, members, pack, unpack
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks


@pytest.fixture(scope="module")
def peaks(shipped):
    return place(read_peaks(example_peaks(shipped)), shipped.genomes.maps).regions


def test_a_file_is_the_mean_of_the_regions_that_it_covers(shipped, peaks):
    model = shipped.model("region-set2vec")
    start, end = model.regions.intervals("hg38")
    covered = np.searchsorted(peaks.start, end) > np.searchsorted(np.sort(peaks.end), start, side="right")
    expected = model.vectors.matrix()[covered].mean(axis=0, dtype=np.float64)
    np.testing.assert_allclose(model.embed(peaks), expected, atol=1e-6)


def test_re_vae_ignores_the_scale_of_the_signal_and_can_do_without_it(shipped, peaks):
    model = shipped.model("re-vae")
    vector = model.embed(peaks)
    np.testing.assert_array_equal(model.embed(replace(peaks, signal=peaks.signal * 1024)), vector)
    assert 0.9 < np.corrcoef(model.embed(replace(peaks, signal=None)), vector)[0, 1] < 1


def test_re_vae_searches_by_pearson_correlation(shipped, peaks):
    vector, space = shipped.model("re-vae").embed(peaks), shipped.space("re-vae", "experiment")
    expected = np.corrcoef(vector, shipped.atlas.vectors["re-vae"])[0, 1:]
    found = shipped.atlas_points("re-vae", "experiment") @ space.project(vector)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_kernel_and_jaccard_count_bits_as_scipy_counts_booleans(shipped, peaks):
    profile, common = shipped.universe.profile(peaks), unpack(shipped.kernel.overlaps.common)
    views = np.array(shipped.kernel.overlaps.similarities(profile))
    for anchor in (0, 100, 500):
        other = shipped.atlas.profiles[shipped.heads.landmarks[anchor]]
        mine, theirs = unpack(profile).astype(float), unpack(other).astype(float)
        assert views[0, anchor] == pytest.approx(1 - distance.correlation(mine[common], theirs[common]), 1e-4)
        assert views[1, anchor] == pytest.approx(1 - distance.cosine(mine[~common], theirs[~common]), 1e-4)
        assert jaccard(profile, other) == pytest.approx(1 - distance.jaccard(mine, theirs))


def test_profiles_are_counted_and_listed_as_their_booleans_are():
    bits = np.random.default_rng(0).random((2, 3, 200)) < 0.3
    profiles = np.array([[pack(row) for row in rows] for rows in bits])
    assert count(profiles[:, ::2]).tolist() == bits[:, ::2].sum(axis=-1).tolist()
    assert count(profiles[:0]).shape == (0, 3)
    assert members(profiles[1, 2]).tolist() == np.flatnonzero(bits[1, 2]).tolist()


def test_a_vector_pooled_from_the_profile_is_the_models_own(shipped, peaks):
    for name, vector in shipped.vectors(peaks, shipped.universe.profile(peaks)).items():
        assert vector.tolist() == shipped.model(name).embed(peaks).tolist()
    assert not shipped.universe.equals(shipped.model("re-vae").regions)


@pytest.mark.parametrize("size", [300, 301])
def test_the_figures_place_each_peak_by_its_middle(shipped, peaks, size):
    catalogue, rng = shipped.catalogue, np.random.default_rng(0)
    promoters = np.column_stack(catalogue.elements.intervals("hg38"))[catalogue.is_promoter]
    kinds = promoters[promoters[:, 1] > 0], catalogue.exclusion["hg38"].reshape(-1, 2)
    edges = np.concatenate([rng.choice(kind.ravel(), size) for kind in kinds])
    middle = rng.choice(edges, size) + rng.integers(-1, 2, size)
    half = rng.integers(1, 50_000, size)
    figures = catalogue.figures(peaks.sorting(peaks.assembly, middle - half, middle + half))
    inside = [((kind[:, :1] <= middle) & (middle < kind[:, 1:])).any(axis=0).mean() for kind in kinds]
    assert figures.tolist() == pytest.approx([size, np.median(2 * half), *inside])
