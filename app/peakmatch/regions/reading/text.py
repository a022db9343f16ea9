"""Pieces of a text file to blocks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain

from peakmatch.errors import InputError
from peakmatch.regions.reading import limits
from peakmatch.regions.reading.compression import PIECE_BYTES

_INVISIBLE = {"\ufeff": b"", "\u200b": b"", "\u00a0": b" ", "\u202f": b" "}


def marked_encoding(head: bytes) -> str:
    """The encoding that a byte-order mark declares. Without one it is UTF-8: nothing is guessed."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def as_utf8(head: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    pieces, encoding = chain([head], rest), marked_encoding(head)
    if encoding == "utf-8":
        yield from pieces
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(pieces, encoding))
    except UnicodeError:
        raise InputError(
            "bad_encoding",
            f"The file is marked as {encoding.upper()} but is damaged. Save it again as UTF-8.",
        ) from None


def line_blocks(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks that each end with a line end, and never between the CR and LF of one."""
    rest = b""
    for piece in pieces:
        text = rest + piece
        _check_first_line(text)
        cut = text.rfind(b"\n") + 1
        cut = text.rfind(b"\r", cut, -1) + 1 or cut
        rest = text[cut:]
        if cut:
            yield _visible(text[:cut])
    if rest:
        yield _visible(rest + b"\n")


def gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Join the tiny pieces that many small streams give."""
    held, size = [], 0
    for piece in filter(None, pieces):
        held.append(piece)
        size += len(piece)
        if size >= PIECE_BYTES // 2:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)


def _check_first_line(text: bytes) -> None:
    """Pieces are shorter than the limit, so only a line that was carried over can pass it."""
    most = limits.MAX_LINE_BYTES
    if len(text) > most and text.find(b"\n", 0, most + 1) < 0 and text.find(b"\r", 0, most + 1) < 0:
        raise limits.over_limit("line_too_long", f"has a line longer than the limit of {most >> 20} MB")


def _visible(block: bytes) -> bytes:
    """Drop the marks that joined files keep, and the hard spaces of text pasted from a page."""
    if not block.isascii():
        for character, plain in _INVISIBLE.items():
            block = block.replace(character.encode(), plain)
    return block
