"""Settling the assembly, and repairing rows."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peakmatch.errors import InputError
from peakmatch.examples import example_peaks
from peakmatch.regions.assembly import Assembly, known_assemblies
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.placement import clean, place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet

TOY = Assembly("toy", {"chr1": 50, "chr2": 30})
NAMES = ("2", "chr1", "chrUn_x")
row = st.tuples(st.integers(0, 2), st.integers(-5, 55), st.integers(1, 8), st.integers(1, 4))


@given(st.lists(row, max_size=60))
def test_cleaning_clips_sorts_and_keeps_the_strongest_repeat(rows):
    rows = [(1, 0, 50, 9), (0, 0, 30, 8), *rows]
    expected = {}
    for number, start, width, signal in rows:
        name = {0: "chr2", 1: "chr1"}.get(number)
        key = (name, max(start, 0), min(start + width, TOY.lengths.get(name, -9)))
        if key[2] > key[1]:
            expected[key] = max(signal, expected.get(key, 0))
    chrom, start, width, signal = np.array(rows).T.copy()
    peaks = Peaks(NAMES, chrom.astype(np.int32), start, start + width, signal.astype(np.float32))
    regions, repairs = clean(peaks, TOY)
    found = zip(TOY.rows(regions.start, regions.end), regions.signal.tolist(), strict=True)
    assert list(found) == sorted(expected.items())
    assert sum(count for kind, count in repairs.items() if kind != "clipped") == len(rows) - len(expected)


@pytest.fixture(scope="module")
def maps(shipped):
    return shipped.genomes.maps


@pytest.fixture(scope="module", params=["hg19", "hg38"])
def example(request, shipped):
    return request.param, example_peaks(shipped, genome=request.param)


def refusal(peaks, maps, **options):
    with pytest.raises(InputError) as refused:
        place(peaks, maps, **options)
    return refused.value


def scattered(name, count=20_000):
    assembly = known_assemblies()[name]
    start = np.random.default_rng(0).integers(0, assembly.span, count)
    return RegionSet.sorting(assembly, start, start + 1).to_peaks()


def test_the_assembly_is_inferred_and_may_be_declared_by_any_name(example, maps):
    genome, data = example
    alias = {"hg19": " GRCh37.p13", "hg38": "grch38 "}[genome]
    for declared in (None, "", genome.upper(), alias):
        assert place(read_peaks(data), maps, genome=declared).regions.assembly.name == genome


def test_a_declared_assembly_that_the_file_contradicts_is_refused(example, maps):
    genome, data = example
    error = refusal(read_peaks(data), maps, genome={"hg19": "hg38", "hg38": "hg19"}[genome])
    assert error.code == "genome_mismatch"
    assert f"fit {genome}" in error.message


@pytest.mark.parametrize(
    ("name", "said"), [("mm10", "mouse"), ("mm39", "mouse"), ("hg18", "hg18"), ("hs1", "T2T")]
)
@pytest.mark.parametrize("declared", [None, "hg19", "hg38"])
def test_other_assemblies_are_refused_and_named(maps, name, said, declared):
    assert said in refusal(scattered(name), maps, genome=declared).message


def test_another_species_is_known_by_its_chromosomes(maps):
    error = refusal(read_peaks(b"chr2L\t1\t9\nchr3R\t1\t9\nchrX\t5\t9\n"), maps)
    assert (error.code, "chr2L" in error.message) == ("genome_unsupported", True)


def test_a_few_peaks_are_asked_about_and_then_taken_as_declared(maps):
    peaks = read_peaks(b"chr1\t1000000\t1000200\nchr2\t5000000\t5000200\n")
    assert refusal(peaks, maps).code == "genome_undetermined"
    assert len(place(peaks, maps, genome="hg38").regions) == 2


def test_repairs_are_counted_and_strict_mode_refuses_lost_rows(example, maps):
    tail = b"\t.\t0\t.\t1\t-1\t-1\t-1\n"
    data = example[1] + b"chr1\t400000000\t400000100" + tail + b"chr1_KI270706v1_random\t1\t90" + tail
    placement = place(read_peaks(data), maps)
    assert placement.repairs == {"other_contigs": 1, "outside_chromosome": 1}
    assert len(placement.warnings) == 2
    assert refusal(read_peaks(data), maps, strict=True).code == "bad_rows"


@pytest.mark.parametrize("size", [None, 1000, 100])
def test_real_files_get_their_own_assembly_or_none(shared, maps, size):
    decided = 0
    for file in csv.DictReader((shared / "real/files.tsv").read_text().splitlines(), delimiter="\t"):
        peaks = read_peaks((shared / "real" / file["file"]).read_bytes())
        rows = np.random.default_rng(0).permutation(len(peaks))[:size]
        try:
            placement = place(Peaks(peaks.names, peaks.chrom[rows], peaks.start[rows], peaks.end[rows]), maps)
        except InputError:
            continue
        assert placement.regions.assembly.name == file["genome"], file["file"]
        decided += 1
    assert decided >= (5 if size == 100 else 7)
