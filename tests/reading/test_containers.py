"""Compression, bigBed, paths, and the limits on size."""

import bz2
import gzip
import lzma
import os
import struct
import threading
import tracemalloc
import zlib
from compression import zstd
from pathlib import Path

import pytest

from peakmatch.errors import InputError, LimitError
from peakmatch.regions.reading import MAX_LINE_BYTES, MAX_SENT_BYTES, limits, load_bytes, read_peaks
from tests.reading.forms import NARROW, assert_reads, make_rows, refusal, write

ROWS = make_rows(8000)
TEXT = write(NARROW, rows=ROWS)
PACKERS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
packers = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


def bgzip_block(data):
    body = zlib.compress(data, wbits=-15)
    head = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return head + body + struct.pack("<II", zlib.crc32(data), len(data))


@packers
def test_every_member_is_read(pack):
    assert_reads(pack(TEXT), rows=ROWS)
    assert_reads(pack(TEXT[:1]) + pack(b"") + pack(TEXT[1:9999]) + pack(TEXT[9999:]), rows=ROWS)


@packers
def test_damage_is_refused_in_any_member(pack):
    whole = pack(TEXT)
    flipped = whole[:200] + bytes(255 - byte for byte in whole[200:210]) + whole[210:]
    for before in (b"", whole):
        refusal(before + whole[: len(whole) // 2], "truncated_file")
        refusal(before + whole[:-2], "truncated_file")
        refusal(before + flipped, "corrupt_file")


def test_bgzip_needs_its_closing_block():
    blocks = b"".join(bgzip_block(TEXT[at : at + 60_000]) for at in range(0, len(TEXT), 60_000))
    assert_reads(blocks + bgzip_block(b""), rows=ROWS)
    refusal(blocks, "truncated_file")


@pytest.fixture
def bigbed():
    """`make_rows(2000)`, sorted, as pybigtools 0.3 wrote them."""
    return Path(__file__).with_name("peaks.bb").read_bytes()


def test_bigbed(bigbed):
    assert assert_reads(bigbed, rows=sorted(make_rows(2000))).layout == "bigBed"
    refusal(bigbed[: len(bigbed) // 3], "truncated_file")


def test_a_damaged_bigbed_is_refused_or_unharmed(bigbed):
    (names_at,) = struct.unpack_from("<Q", bigbed, 8)
    for at in [*range(4, 64, 3), *range(names_at, names_at + 36, 3), 5000]:
        try:
            assert len(read_peaks(bigbed[:at] + b"\xff" + bigbed[at + 1 :])) == 2000
        except InputError:
            continue


def refused_in_little_memory(data, code):
    read_peaks(TEXT)  # compile outside the measurement
    tracemalloc.start()
    try:
        assert isinstance(refusal(data, code), LimitError)
        assert tracemalloc.get_traced_memory()[1] < 40 << 20
    finally:
        tracemalloc.stop()


@packers
@pytest.mark.parametrize(("byte", "code"), [(b"\0", "line_too_long"), (b"\n", "too_many_lines")])
def test_bombs(pack, byte, code):
    refused_in_little_memory(pack(byte * (1 << 20)) * 3000, code)


@packers
def test_inflation_is_limited(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INFLATED_BYTES", 64 << 20)
    refused_in_little_memory(pack(b"chr1\t1\t2\t" + b"x" * 500_000 + b"\n") * 200, "too_large_inflated")


def test_the_longest_line():
    line = b"chr1\t1\t2\t".ljust(MAX_LINE_BYTES, b"x")
    assert len(read_peaks(TEXT + line + b"\n" + TEXT)) == 2 * len(ROWS) + 1
    refused_in_little_memory(TEXT + line + b"x\n" + TEXT, "line_too_long")


@pytest.mark.parametrize(
    ("limit", "code", "data"),
    [
        ("MAX_ROWS", "too_many_rows", lambda count: b"chr1\t1\t2\n" * count),
        ("MAX_NAMES", "too_many_names", lambda count: b"".join(b"s%d\t1\t2\n" % n for n in range(count))),
        ("MAX_OTHER_LINES", "too_many_lines", lambda count: b"chr1\t1\t2\n" + b"#\n" * count),
        ("MAX_OTHER_BYTES", "too_many_lines", lambda count: b"chr1\t1\t2\n" + b"#" * count),
        ("MAX_STREAMS", "too_many_streams", lambda count: zstd.compress(b"chr1\t1\t2\n") * count),
    ],
)
def test_counts_are_limited(limit, code, data, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    read_peaks(data(1000))
    refusal(data(1001), code)
    refusal(data(50_000), code)


def test_a_file_too_large_is_not_read(tmp_path):
    path = tmp_path / "sparse.bed"
    path.touch()
    os.truncate(path, MAX_SENT_BYTES + 1)
    with pytest.raises(LimitError, match="256 MB"):
        load_bytes(path)


@pytest.mark.parametrize(
    ("name", "code"), [("absent.bed", "file_not_found"), (".", "not_a_file"), ("a\0b", "unreadable_file")]
)
def test_paths_that_cannot_be_read(tmp_path, name, code):
    with pytest.raises(InputError) as caught:
        load_bytes(tmp_path / name)
    assert caught.value.code == code


def test_a_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[TEXT])
    writer.start()
    assert load_bytes(pipe) == TEXT
    writer.join()
