"""Pieces of a text file to blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from peakmatch.errors import InputError
from peakmatch.regions.reading import limits
from peakmatch.regions.reading.compression import PIECE_BYTES
from peakmatch.regions.reading.scanner import PADDING

_INVISIBLE = {"\ufeff": b"", "\u200b": b"", "\u00a0": b" ", "\u202f": b" ", "\u2212": b"-"}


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
    """Whole lines, never cut between a CR and its LF, followed by the scanner's `PADDING`."""
    rest = b""
    for piece in pieces:
        _check_line(rest, piece)
        cut = piece.rfind(b"\n") + 1
        cut = piece.rfind(b"\r", cut, -1) + 1 or cut
        if cut or (piece and rest.endswith(b"\r")):
            yield _visible(b"".join((rest, memoryview(piece)[:cut], PADDING)))
            rest = b""
        rest += piece[cut:]
    if rest:
        yield _visible(rest + b"\n" + PADDING)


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


def _check_line(begun: bytes, piece: bytes) -> None:
    """Pieces are shorter than the limit, so only a line that began earlier can pass it."""
    most = limits.MAX_LINE_BYTES
    if len(begun) + len(piece) > most and not re.search(rb"[\r\n]", (begun + piece)[: most + 1]):
        raise limits.over_limit("line_too_long", f"has a line longer than the limit of {most >> 20} MB")


def _visible(block: bytes) -> bytes:
    """Drop the marks that joined files keep, and the typography of text pasted from a page."""
    if not block.isascii():
        for character, plain in _INVISIBLE.items():
            block = block.replace(character.encode(), plain)
    return block
