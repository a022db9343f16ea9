import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats.contingency import odds_ratio

from peakmatch.features.enrichment import backgrounds, statistics
from peakmatch.models.universe import unpack
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.region_set import RegionSet


@pytest.mark.parametrize("sizes", [(1, 1), (7, 12), (50, 200_000), (3000, 40_000), (150_000, 8000)])
def test_p_q_and_odds_ratios_are_scipys(sizes):
    rng = np.random.default_rng(0)
    share = rng.random(30) ** 3
    overlaps = np.column_stack([rng.binomial(sizes[0], share**0.95), rng.binomial(sizes[1], share)])
    overlaps = np.vstack([overlaps, (0, 0), sizes, (sizes[0], 0), (0, sizes[1])])
    tables = [[[a, sizes[0] - a], [c, sizes[1] - c]] for a, c in overlaps]
    tests = statistics.Tests.of([(*row, 1) for row in overlaps], sizes)
    p = [stats.fisher_exact(table, alternative="greater").pvalue for table in tables]
    assert tests.p == pytest.approx(p, rel=1e-6, abs=1e-300)
    assert tests.q == pytest.approx(stats.false_discovery_control(p), rel=1e-6, abs=1e-300)
    assert np.isfinite([tests.odds_ratio, tests.odds_ratio_low]).all()
    for row, table in enumerate(tables):
        if np.all(table):
            ratio = odds_ratio(table, kind="sample")
            assert tests.odds_ratio[row] == pytest.approx(ratio.statistic)
            assert tests.odds_ratio_low[row] == pytest.approx(ratio.confidence_interval().low, rel=1e-5)


def test_controls_are_weighted_like_the_list_even_where_a_stratum_has_none():
    strata = np.repeat([0, 1, 2], [1000, 100, 10])
    listed = np.zeros(len(strata), dtype=bool)
    listed[:10] = listed[-30:] = True
    weights = statistics.Matching.of(listed, ~listed, strata).weights
    assert not weights[listed].any()
    assert weights[strata == 0].sum() / weights.sum() == pytest.approx(10 / 40)
    assert weights.sum() == pytest.approx(40**2 / (10**2 / 990 + 30**2 / 80))


def promoter_like(species, size, rng):
    """Random regions, of which the much-covered are far likelier."""
    chances = np.exp(backgrounds.coverage_strata(species) / 40)
    rows = rng.choice(len(chances), size, replace=False, p=chances / chances.sum())
    return np.bincount(rows, minlength=len(chances))


def test_packed_counts_are_the_weighted_sums(shipped):
    listed = promoter_like(shipped, 2000, np.random.default_rng(0))
    matching, rows = backgrounds.matched(shipped, listed, np.ones_like(listed)), np.arange(0, 700, 20)
    found = backgrounds.Overlaps([matching])(shipped.atlas.profiles, rows)[:, 0]
    covered = unpack(shipped.atlas.profiles[rows], len(listed))
    assert found[:, 0].tolist() == (covered @ listed).tolist()
    assert found[:, 1] == pytest.approx(covered @ matching.weights, rel=0.005, abs=1)


def test_random_lists_of_much_covered_regions_find_nothing_unless_matching_is_left_out(shipped):
    rng, rows = np.random.default_rng(1), np.arange(len(shipped.atlas.profiles))

    def finds(matching):
        overlaps = backgrounds.Overlaps([matching])(shipped.atlas.profiles, rows)
        return (statistics.Tests.of(overlaps, matching.sizes).q <= 0.05).any()

    lists = [promoter_like(shipped, size, rng) for size in np.geomspace(50, 20_000, 120).astype(int)]
    everything = np.ones_like(lists[0])
    assert sum(finds(backgrounds.matched(shipped, listed, everything)) for listed in lists) <= 0.05 * len(
        lists
    )
    assert finds(backgrounds.as_given(lists[30], everything))


def test_runs_of_neighbours_count_as_fewer_regions(shipped):
    rng, rows, size = np.random.default_rng(3), np.arange(len(shipped.atlas.profiles)), len(shipped.universe)
    corrected = plain = 0
    for _ in range(20):
        listed = np.bincount((rng.integers(size - 8, size=(100, 1)) + np.arange(8)).ravel(), minlength=size)
        matching = backgrounds.matched(shipped, listed, np.ones_like(listed))
        overlaps = backgrounds.Overlaps([matching])(shipped.atlas.profiles, rows)
        corrected += statistics.Tests.of(overlaps, matching.sizes).q.min() <= 0.05
        overlaps[..., 2] = 1
        plain += statistics.Tests.of(overlaps, matching.sizes).q.min() <= 0.05
    assert corrected <= 1 < 10 <= plain


def test_random_probes_of_an_array_with_crowded_islands_find_nothing(shipped):
    rng, rows = np.random.default_rng(2), np.arange(len(shipped.atlas.profiles))
    probes = 1 + 15 * promoter_like(shipped, 20_000, rng)
    matching = backgrounds.as_given(rng.binomial(probes, 0.01), probes)
    overlaps = backgrounds.Overlaps([matching])(shipped.atlas.profiles, rows)
    assert statistics.Tests.of(overlaps, matching.sizes).q.min() > 0.05


intervals = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), min_size=1, max_size=8)


@given(intervals, intervals)
def test_a_peak_is_counted_at_the_overlapping_region_nearest_its_middle(shipped, regions, peaks):
    (start, width), (left, length) = np.array(regions).T, np.array(peaks).T
    listed = RegionSet.sorting(shipped.assemblies["hg19"], left, left + length)
    found = RegionIndex(start, start + width).central(listed)
    for row, low, high, middle in zip(found, listed.start, listed.end, listed.middle, strict=True):
        bases = [set(range(at, at + size)) & set(range(low, high)) for at, size in regions]
        distances = [min((abs(base - middle) for base in shared), default=np.inf) for shared in bases]
        assert (distances[row] == min(distances) < np.inf) if any(bases) else row == -1
