"""The compiled scanner against plain Python, on lines made to trip it."""

import csv
import math
import re
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from peakmatch.errors import InputError
from peakmatch.regions.reading import read_peaks
from tests.reading.forms import BED3, NARROW, write

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,8})?")
CLEAN_ROWS = 1200

digits = st.text("0123456789", min_size=1, max_size=14)
numbers = st.one_of(
    digits,
    st.builds("{}.{}".format, digits, digits),
    st.builds("{}{}.0e{}".format, st.sampled_from(["", "-", "+"]), digits, st.integers(-9, 9)),
    st.text("0123456789.e+-x", max_size=5),
)
names = st.text("chr12_é", max_size=70)
wrappers = st.sampled_from(["{}", "{}", '"{}"', " {} "])
cells = st.tuples(
    *(st.builds(str.format, wrappers, kind) for kind in (names, numbers, numbers, names, numbers))
)


def value(text):
    """An exact number, or None. Huge exponents are cut to where they no longer matter."""
    if not NUMBER.fullmatch(text):
        return None
    mantissa, _, exponent = text.partition("e")
    return Fraction(mantissa) * Fraction(10) ** max(-300, min(300, int(exponent or 0)))


def expected_row(line, separator):
    name, start, end, _, signal = (cell.strip() for cell in next(csv.reader([line], delimiter=separator)))
    bounds = [value(start), value(end)]
    if not name or any(
        at is None or abs(at) >= 1e12 or abs(at - round(at)) > abs(at) / 10**15 for at in bounds
    ):
        return None
    if round(bounds[0]) >= round(bounds[1]):
        return None
    return name, round(bounds[0]), round(bounds[1]), value(signal)


@settings(max_examples=150)
@given(st.lists(cells, max_size=12), st.sampled_from("\t,"), st.sampled_from(["\n", "\r\n", "\r"]))
def test_rows_agree_with_python(rows, separator, line_end):
    lines = [separator.join(row) for row in rows]
    bounds = [[value(cell.strip('" ')) for cell in row[1:3]] for row in rows if "e" in row[1]]
    assume(sum(start == end for start, end in bounds) < 2)  # more is a file of rounded coordinates
    clean = [separator.join(["chr1", "10000", "20000", "p" * 230, f"{n}.5"]) for n in range(CLEAN_ROWS)]
    expected = [expected_row(line, separator) for line in lines]
    peaks = read_peaks(line_end.join(clean + lines).encode())
    kept = list(filter(None, expected))
    assert len(peaks) == CLEAN_ROWS + len(kept)
    for at, (name, start, end, signal) in enumerate(kept, CLEAN_ROWS):
        assert (peaks.names[peaks.chrom[at]], peaks.start[at], peaks.end[at]) == (name, start, end)
        if signal is not None and 1e-30 < signal < 1e30:
            assert peaks.signal[at] == pytest.approx(float(signal), rel=1e-7, abs=0)
    filled = (bool(line.strip('\t," ')) for line in lines)
    assert peaks.bad_rows == sum(
        is_filled and not row for is_filled, row in zip(filled, expected, strict=True)
    )


seeds = st.sampled_from([b"", write(NARROW), write(BED3, "chr\tstart\tend"), write("{c}:{s}-{e}")])
noise = st.binary(max_size=80) | st.text('\t\n\r ,;"#:-.e019', max_size=80).map(str.encode)


@settings(max_examples=300)
@given(
    seeds, st.sampled_from([b"\t", b",", b" "]), st.lists(st.tuples(st.integers(0, 3000), noise), max_size=4)
)
def test_any_bytes_give_sound_peaks_or_a_refusal(seed, separator, insertions):
    data = seed.replace(b"\t", separator)
    for at, inserted in insertions:
        data = data[:at] + inserted + data[at:]
    try:
        peaks = read_peaks(data)
    except InputError:
        return
    assert (peaks.end > peaks.start).all()
    assert sorted(set(peaks.chrom.tolist())) == list(range(len(peaks.names)))
    assert peaks.signal is None or all(map(math.isfinite, peaks.signal))
