"""Compressed bytes to inflated pieces, each small enough to be parsed while it is in the cache."""

import bz2
import io
import lzma
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from isal import igzip, igzip_lib

from peakmatch.errors import InputError
from peakmatch.regions.reading import limits

PIECE_BYTES = 1 << 18
_FEED_BYTES = 1 << 14
_XZ_MEMORY = 160 << 20  # `xz -9` needs 65 MB; a header can ask for 4 GB
_PADDING = re.compile(rb"\0*")


def inflate(data: bytes) -> Iterator[bytes]:
    """The content of plain, gzip, bz2, xz or zstd bytes, through every member."""
    if data.startswith(b"\x1f\x8b"):
        return _gzip(data)
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", data):
        return streams(data, "bz2", bz2.BZ2Decompressor, OSError)
    if data.startswith(b"\xfd7zXZ\0"):
        return streams(data, "xz", partial(lzma.LZMADecompressor, memlimit=_XZ_MEMORY), lzma.LZMAError)
    if re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", data):  # pzstd opens with a skippable frame
        from compression import zstd

        return streams(data, "zstd", zstd.ZstdDecompressor, zstd.ZstdError)
    return slices(data)


def slices(data: bytes) -> Iterator[bytes]:
    return (data[at : at + PIECE_BYTES] for at in range(0, len(data), PIECE_BYTES))


def bounded(pieces: Iterator[bytes], sent: int) -> Iterator[bytes]:
    """The same pieces, up to the size that `sent` bytes may inflate to."""
    limit = min(limits.MAX_INFLATED_BYTES, max(limits.MAX_SENT_BYTES, sent * limits.MAX_INFLATION))
    total = 0
    for piece in pieces:
        total += len(piece)
        if total > limit:
            raise limits.over_limit(
                "too_large_inflated", f"inflates to more than {limit >> 20} MB, the limit for its size"
            )
        yield piece


def damaged(kind: str, *, truncated: bool) -> InputError:
    code, state = ("truncated_file", "is cut short") if truncated else ("corrupt_file", "is corrupt")
    return InputError(code, f"The {kind} file {state}, so peaks are missing. Download or copy it again.")


def _gzip(data: bytes) -> Iterator[bytes]:
    try:
        with igzip.IGzipFile(fileobj=io.BytesIO(data)) as file:
            yield from iter(partial(file.read, PIECE_BYTES), b"")
    except (EOFError, OSError, igzip_lib.IsalError) as error:  # type: ignore[misc]  # isal's stubs
        raise damaged("gzip", truncated=isinstance(error, EOFError)) from None
    # bgzip closes with an empty member: the only sign of a file that was cut between two members.
    if data[3] & 4 and data[12:14] == b"BC" and not data.endswith(bytes(4)):
        raise damaged("bgzip", truncated=True)


def streams(data: bytes, kind: str, new: Callable[[], Any], failure: Any) -> Iterator[bytes]:
    """Inflate streams that follow one another.

    `bz2.open` and `lzma.open` would take a damaged later stream for the end of the file.
    """
    at = 0
    for _ in range(limits.MAX_STREAMS):
        stream = new()
        while not stream.eof:
            feed = data[at : at + _FEED_BYTES] if stream.needs_input else b""
            at += len(feed)
            try:
                piece = stream.decompress(feed, PIECE_BYTES)
            except failure:
                raise damaged(kind, truncated=False) from None
            if at == len(data) and not (feed or piece or stream.eof):
                raise damaged(kind, truncated=True)
            yield piece
        at -= len(stream.unused_data)
        at = padding.end() if (padding := _PADDING.match(data, at)) else at
        if at == len(data):
            return
    raise limits.over_limit("too_many_streams", f"holds more than {limits.MAX_STREAMS:,} {kind} streams")
