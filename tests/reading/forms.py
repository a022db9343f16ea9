"""One small set of peaks, and what reading it must give."""

import random

import numpy as np
import pytest

from peakmatch.errors import InputError
from peakmatch.regions.reading import read_peaks


def make_rows(count, seed=0):
    """Chromosome, start, end and signal, with round positions among them."""
    rng = random.Random(seed)
    starts = [100_000, 127_000_000, 0, *(rng.randrange(150_000_000) for _ in range(count - 3))]
    names = ["chr1", "chr2", "chr17", "chrX"]
    return [
        (rng.choice(names), start, start + rng.randrange(150, 900), round(rng.uniform(1, 2000), 5))
        for start in starts
    ]


ROWS = make_rows(40)
BED3 = "{c}\t{s}\t{e}"
NARROW = "{c}\t{s}\t{e}\tpeak_{i}\t{score}\t.\t{v}\t{i}.5\t-1\t70"


def write(template, header=None, rows=ROWS):
    """`n` is the bare chromosome, `s1` the 1-based start, `w` the width and `i` the row's number."""
    lines = [
        template.format(c=c, n=c[3:], s=s, s1=s + 1, e=e, w=e - s, v=v, i=i, score=i * 37 % 1000)
        for i, (c, s, e, v) in enumerate(rows, 1)
    ]
    return "".join(f"{line}\n" for line in ([header] if header else []) + lines).encode()


def intervals(peaks):
    names = ("chr" + peaks.names[index].removeprefix("chr") for index in peaks.chrom)
    return list(zip(names, peaks.start.tolist(), peaks.end.tolist(), strict=True))


def assert_reads(data, *, signal=True, rows=ROWS):
    peaks = read_peaks(data, strict=True)
    assert intervals(peaks) == [row[:3] for row in rows]
    assert (peaks.bad_rows, peaks.bad_lines) == (0, ())
    assert intervals(read_peaks(data, variants=True)) == intervals(peaks)
    if signal:
        assert peaks.signal.tolist() == np.float32([row[3] for row in rows]).tolist()
    else:
        assert peaks.signal is None
    return peaks


def refusal(data, code, **options):
    with pytest.raises(InputError) as caught:
        read_peaks(data, **options)
    assert caught.value.code == code, caught.value.message
    return caught.value
