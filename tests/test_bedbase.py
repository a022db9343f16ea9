import bz2
import gzip

import pytest
from gtars.models import RegionSet
from hypothesis import given, settings
from hypothesis import strategies as st

from peakmatch.regions.bedbase import bedbase_id

FOUR_ROWS = b"chr2\t100\t200\nchr10\t5\t50\nchr1\t1000\t1500\nchr1\t200\t300\n"
FOUR_ROWS_ID = "528a4e9f93525a6db682b706325cb42c"


def by_gtars(path):
    try:
        return RegionSet(str(path)).identifier
    except (RuntimeError, ValueError):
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
        (FOUR_ROWS.replace(b"\t", b" "), None),
        (gzip.compress(FOUR_ROWS, mtime=0)[:-9], None),
        (FOUR_ROWS + b"chr1\t1\t2\t\xff\n", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_known_identifiers(data, expected):
    assert bedbase_id(data) == expected


def test_an_endless_line_has_no_identifier():
    assert bedbase_id(gzip.compress(b"chr1\t1\t2\t" + b"x" * (4 << 20))) is None


NAMES = st.sampled_from(
    ["chr1", "chr10", "chr2", "1", "", "é", "\ufeffchr1", "track", "trac", "#", "browser"]
)
NUMBERS = st.sampled_from(
    ["0", "7", "10", "+7", "007", "4294967295"] * 12 + ["4294967296", "-1", "", "+", "1e3"]
)
ROWS = st.tuples(NAMES, NUMBERS, NUMBERS, st.sampled_from(["", "\t", "\tpeak\t5"])).map(
    "{0[0]}\t{0[1]}\t{0[2]}{0[3]}".format
)
LINES = st.one_of(ROWS, ROWS.map(str.lower), st.sampled_from(["", "chrom\tstart\tend", "a\tb", "# note"]))


@settings(max_examples=200)
@given(
    LINES,
    st.lists(ROWS, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n", "\r", "\n\n"]),
)
def test_agrees_with_gtars(tmp_path_factory, first, rows, newline, ending):
    path = tmp_path_factory.getbasetemp() / "drawn.bed"
    path.write_bytes((newline.join([first, *rows]) + ending).encode())
    assert bedbase_id(path.read_bytes()) == by_gtars(path)


def test_agrees_with_gtars_on_real_files(shared):
    paths = sorted((shared / "real").glob("*.gz"))
    expected = [by_gtars(path) for path in paths]
    assert [bedbase_id(path.read_bytes()) for path in paths] == expected
    assert any(expected)
