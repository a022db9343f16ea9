import bz2
import gzip

import pytest
from gtars.models import RegionSet
from hypothesis import given
from hypothesis import strategies as st

from peakmatch.regions.bedbase import bedbase_id

FOUR_ROWS = b"chr2\t100\t200\nchr10\t5\t50\nchr1\t1000\t1500\nchr1\t200\t300\n"
FOUR_ROWS_ID = "528a4e9f93525a6db682b706325cb42c"


def by_gtars(path):
    try:
        return RegionSet(str(path)).identifier
    except RuntimeError, ValueError:
        return None


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (FOUR_ROWS, FOUR_ROWS_ID),
        (gzip.compress(FOUR_ROWS, mtime=0), FOUR_ROWS_ID),
        (bz2.compress(FOUR_ROWS), FOUR_ROWS_ID),
        (b"chrom\tstart\tend\n#x\ntrack y\n" + FOUR_ROWS.replace(b"\n", b"\r\n"), FOUR_ROWS_ID),
        (b"chr1\t10\t30\nchr1\t10\t20\n", "060d6823107e12536a1b88179004c4e2"),
        (b"chr1\t10\t20\nchr1\t10\t30", "0d76a0aa9c29d27b76505fe1c964f295"),
        (FOUR_ROWS.replace(b"chr", b""), "e3c43680e478a6d16f83894e864910ed"),
        (b"", None),
        (FOUR_ROWS.replace(b"\t", b" "), FOUR_ROWS_ID),
        (gzip.compress(FOUR_ROWS, mtime=0)[:-9], None),
        (FOUR_ROWS * 5 + b"chr1\tNA\t2\n", None),
        (FOUR_ROWS + b"chr1\t-1\t2\n", None),
        (FOUR_ROWS + b"chr1\t1\t4294967296\n", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_known_identifiers(data, expected):
    assert bedbase_id(data) == expected


def test_an_endless_line_has_no_identifier():
    assert bedbase_id(gzip.compress(b"chr1\t1\t2\t" + b"x" * (4 << 20))) is None


NAMES = st.sampled_from(["chr1", "chr10", "chr2", "1", "é", "chrUn"])
NUMBERS = st.sampled_from(["0", "7", "10", "007", "4294967295"])
ROWS = st.builds("{}\t{}\t{}{}".format, NAMES, NUMBERS, NUMBERS, st.sampled_from(["", "\t", "\tpeak\t5"]))


@given(st.sampled_from(["chrom\tstart\tend", "# note", "track a"]), st.lists(ROWS, max_size=8))
def test_agrees_with_gtars_through_ties_and_empty_intervals(tmp_path_factory, first, rows):
    path = tmp_path_factory.getbasetemp() / "drawn.bed"
    ordinary = ["chr1\t7\t20", "chr2\t10\t15"] * 20
    path.write_bytes("\n".join([first, *ordinary, *rows, *ordinary]).encode())
    assert bedbase_id(path.read_bytes()) == by_gtars(path) is not None


def test_agrees_with_gtars_on_real_files(shared):
    paths = sorted((shared / "real").glob("*.gz"))
    expected = [by_gtars(path) for path in paths]
    assert [bedbase_id(path.read_bytes()) for path in paths] == expected
    assert any(expected)
