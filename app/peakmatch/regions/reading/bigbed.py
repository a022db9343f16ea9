"""bigBed to BED text, following the tables in the supplement of Kent et al. 2010.

The records are streamed in file order and their index is ignored, so that no size claimed by a damaged
file is ever allocated.
"""

import re
import struct
from collections.abc import Iterator
from functools import partial

from isal import igzip_lib

from peakmatch.regions.reading import limits
from peakmatch.regions.reading.compression import damaged, slices, streams

BYTE_ORDER = {b"\xeb\xf2\x89\x87": "<", b"\x87\x89\xf2\xeb": ">"}
_RECORD = re.compile(rb"(.{12})([^\0]*)\0", re.DOTALL)
_LONGEST_NAME = 256


def bed_text(data: bytes) -> Iterator[bytes]:
    try:
        yield from _lines(data, BYTE_ORDER[data[:4]])
    except struct.error, KeyError, ValueError, OverflowError:
        raise damaged("bigBed", truncated=not data.endswith(data[:4])) from None


def _lines(data: bytes, order: str) -> Iterator[bytes]:
    names_at, data_at, index_at, packed = struct.unpack_from(order + "8xQQQ20xI", data)
    names = _chromosomes(data, order, names_at)
    (left,) = struct.unpack_from(order + "Q", data, data_at)
    limits.check_rows(left)
    body = data[data_at + 8 : names_at if data_at < names_at < index_at else index_at]
    zlib_stream = partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_ZLIB)
    position = struct.Struct(order + "III").unpack
    rest = b""
    for piece in streams(body, "bigBed", zlib_stream, igzip_lib.IsalError) if packed else slices(body):
        rest += piece
        records = _RECORD.findall(rest, 0, rest.rfind(b"\0") + 1)
        rest = rest[sum(13 + len(tail) for _, tail in records) :]
        left -= len(records)
        if left < 0 or len(rest) > limits.MAX_LINE_BYTES:
            raise ValueError("endless records")
        lines = []
        for head, tail in records:
            chrom, start, end = position(head)
            lines.append(b"%b\t%d\t%d\t%b\n" % (names[chrom], start, end, tail))
        yield from slices(b"".join(lines))
    if left or rest:
        raise ValueError("records missing")


def _chromosomes(data: bytes, order: str, tree_at: int) -> dict[int, bytes]:
    """Walk the B+ tree of chromosome names."""
    (width,) = struct.unpack_from(order + "8xI", data, tree_at)
    names, nodes, seen = {}, [tree_at + 32], 0
    while nodes:
        at = nodes.pop()
        is_leaf, count = struct.unpack_from(order + "BxH", data, at)
        seen += count
        if seen > 2 * limits.MAX_NAMES or width > _LONGEST_NAME:
            raise ValueError("endless tree")
        item = struct.Struct(f"{order}{width}s{'I4x' if is_leaf else 'Q'}")
        for index in range(count):
            name, value = item.unpack_from(data, at + 4 + index * item.size)
            if is_leaf:
                names[value] = name.rstrip(b"\0")
            else:
                nodes.append(value)
    return names
