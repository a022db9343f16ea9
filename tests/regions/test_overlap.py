"""Interval algebra against bedtools."""

import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from peakmatch.regions.assembly import Assembly
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet

pytestmark = pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools on PATH")

TOY = Assembly("toy", {"chrA": 200, "chrB": 200})
interval = st.tuples(st.integers(0, 1), st.integers(0, 199), st.integers(1, 120))
intervals = st.lists(interval, min_size=1, max_size=25) | st.lists(interval, min_size=40, max_size=80)


def on_axis(rows):
    chromosome, start, width = np.array(rows).T
    return start + TOY.offsets[chromosome], np.minimum(start + width, 200) + TOY.offsets[chromosome]


def numbered(assembly, start, end):
    return "".join(f"{c}\t{s}\t{e}\t{n}\n" for n, (c, s, e) in enumerate(assembly.rows(start, end)))


@pytest.fixture(scope="module")
def bedtools(tmp_path_factory):
    other = tmp_path_factory.mktemp("bedtools") / "b.bed"

    def run(*words, first, second=None):
        if second is not None:
            other.write_text(second)
            words += ("-a", "-", "-b", other)
        done = subprocess.run(["bedtools", *words], input=first, capture_output=True, text=True, check=True)
        return [line.split("\t") for line in done.stdout.splitlines()]

    return run


def best_by_bedtools(bedtools, start, end, peaks):
    rule = ("intersect", "-e", "-f", "0.5", "-F", "0.5", "-wo")
    first, second = numbered(peaks.assembly, start, end), numbered(peaks.assembly, peaks.start, peaks.end)
    found = [(int(row[8]), -int(row[7]), int(row[3])) for row in bedtools(*rule, first=first, second=second)]
    best = np.full(len(start), -1)
    for _, peak, region in sorted(found):
        best[region] = -peak
    return best.tolist()


@given(intervals, intervals)
@example([(0, 10, 10)], [(0, 0, 10), (0, 20, 10)])
@example([(0, 199, 1), (1, 0, 1)], [(0, 150, 120)])
def test_a_region_is_covered_when_a_peak_shares_a_base(bedtools, regions, peaks):
    (start, end), peaks = on_axis(regions), RegionSet.sorting(TOY, *on_axis(peaks))
    rows = bedtools(
        "intersect", "-u", first=numbered(TOY, start, end), second=numbered(TOY, peaks.start, peaks.end)
    )
    assert np.flatnonzero(RegionIndex(start, end).covered(peaks)).tolist() == [int(row[3]) for row in rows]


@given(intervals, intervals)
@example([(0, 10, 10)], [(0, 15, 100)])
@example([(0, 10, 11)], [(0, 16, 100)])
def test_the_best_peak_overlaps_most_and_by_half_of_either(bedtools, regions, peaks):
    (start, end), peaks = on_axis(regions), RegionSet.sorting(TOY, *on_axis(peaks))
    assert RegionIndex(start, end).best_peaks(peaks).tolist() == best_by_bedtools(bedtools, start, end, peaks)


@given(intervals, intervals, st.integers(1, 100_000))
def test_overlaps_are_the_same_at_any_scale(regions, peaks, scale):
    def found(times):
        index = RegionIndex(*(edge * times for edge in on_axis(regions)))
        placed = RegionSet.sorting(TOY, *(edge * times for edge in on_axis(peaks)))
        return index.covered(placed).tolist(), index.best_peaks(placed).tolist()

    assert found(scale) == found(1)


def test_best_peaks_of_a_real_file_on_the_real_catalogue(bedtools, shared, shipped):
    data = (shared / "real/HeLa-S3_H3K27ac.broadPeak.gz").read_bytes()
    peaks, elements = clean(read_peaks(data), shipped.assemblies["hg19"])[0], shipped.catalogue.elements
    expected = best_by_bedtools(bedtools, *elements.intervals("hg19"), peaks)
    assert max(expected) > 10_000
    assert elements.index("hg19").best_peaks(peaks).tolist() == expected


@given(intervals, st.integers(0, 30))
def test_merging_never_crosses_chromosomes(bedtools, peaks, distance):
    peaks = RegionSet.sorting(TOY, *on_axis(peaks))
    merged = peaks.merged(distance)
    rows = bedtools("merge", "-d", str(distance), "-i", "-", first=numbered(TOY, peaks.start, peaks.end))
    assert TOY.rows(merged.start, merged.end) == [(c, int(s), int(e)) for c, s, e in rows]
