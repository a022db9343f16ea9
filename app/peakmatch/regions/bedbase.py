"""The identifier that BEDbase gives a file. It follows gtars' reading of the file, not our cleaning."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.jit import kernel
from peakmatch.regions.reading import compression, limits

_TAB, _NEWLINE, _RETURN, _PLUS, _COMMA, _ZERO = b"\t\n\r+,0"
_COMMENTS = (b"#", b"track", b"browser")
_LARGEST = 2**32 - 1
_BATCH = 1 << 16
_NAME_HASH, _NAME_AT, _NAME_END, _START, _END = range(5)


def bedbase_id(data: bytes) -> str | None:
    """The identifier of BED text, compressed or not; None where gtars reads no regions, or past a limit."""
    try:
        names, chrom, start, end = _read(data)
    except (InputError, UnicodeDecodeError):
        return None
    ordered = sorted(names)
    rank = np.argsort([names[name] for name in ordered])[chrom]
    order = np.argsort(rank << 32 | start, kind="stable")
    counts = np.bincount(rank).tolist()
    columns = (
        ((name + b",") * count for name, count in zip(ordered, counts, strict=True)),
        *(_decimal_batches(values[order]) for values in (start, end)),
    )
    return _md5([",".join(map(_md5, columns)).encode() + b","])


def _md5(pieces: Iterable[bytes]) -> str:
    """The hash of the pieces, without the comma that ends the last."""
    digest, held = hashlib.md5(usedforsecurity=False), b""
    for piece in pieces:
        digest.update(held)
        held = piece
    digest.update(held[:-1])
    return digest.hexdigest()


def _decimal_batches(values: NDArray[np.uint32]) -> Iterator[bytes]:
    return (_decimals(values[at : at + _BATCH]).tobytes() for at in range(0, len(values), _BATCH))


def _read(data: bytes) -> tuple[dict[bytes, int], NDArray[np.int32], NDArray[np.uint32], NDArray[np.uint32]]:
    names: dict[bytes, int] = {}
    chroms, spans, total = [], [], 0
    for number, block in enumerate(_blocks(data)):
        rows = np.empty((5, len(block) // len(b"\t0\t0\n") + 1), np.int64)
        count, lines = _scan(np.frombuffer(block, np.uint8), number == 0, rows)
        total += lines
        if count < 0 or total > limits.MAX_ROWS + limits.MAX_OTHER_LINES or len(names) > limits.MAX_NAMES:
            raise _unreadable()
        _, first, inverse = np.unique(rows[_NAME_HASH, :count], return_index=True, return_inverse=True)
        spelled = zip(rows[_NAME_AT, first].tolist(), rows[_NAME_END, first].tolist(), strict=True)
        codes = [names.setdefault(block[at:end], len(names)) for at, end in spelled]
        chroms.append(np.array(codes, np.int32)[inverse])
        spans.append(rows[_START:, :count].astype(np.uint32))
    if not names:
        raise _unreadable()
    start, end = np.concatenate(spans, axis=1)
    return names, np.concatenate(chroms), start, end


def _blocks(data: bytes) -> Iterator[bytes]:
    """Whole lines of UTF-8, each ending in a newline."""
    rest = b""
    for piece in compression.bounded(compression.inflate(data), len(data)):
        text = rest + piece
        cut = text.rfind(b"\n") + 1
        rest = text[cut:]
        if len(rest) > limits.MAX_LINE_BYTES:
            raise _unreadable()
        if cut:
            yield _checked(text[:cut])
    if rest:  # Without a newline, a closing CR stays part of the last field.
        yield _checked(rest + (b"\r\n" if rest.endswith(b"\r") else b"\n"))


def _checked(block: bytes) -> bytes:
    if not block.isascii():
        block.decode()
    return block


def _unreadable() -> InputError:
    return InputError("not_bed", "gtars would not read the file.")


@kernel
def _scan(text: NDArray[np.uint8], opens_file: bool, rows: NDArray[np.int64]) -> tuple[int, int]:
    """Fill `rows`, and count them and the lines. There are -1 rows if any line is malformed."""
    count = lines = at = 0
    while at < len(text):
        line = at
        if not _is_comment(text, at):
            name = 0
            while text[at] != _TAB and text[at] != _NEWLINE:
                name = (name ^ text[at]) * 0x100000001B3 + 1
                at += 1
            name_end = at
            start, at = _field(text, at)
            if text[at] != _TAB:
                return -1, lines
            end, at = _field(text, at)
            if start >= 0 and end >= 0:
                rows[_NAME_HASH, count], rows[_NAME_AT, count], rows[_NAME_END, count] = name, line, name_end
                rows[_START, count], rows[_END, count] = start, end
                count += 1
            elif not (start < 0 and opens_file and line == 0):
                return -1, lines
        while text[at] != _NEWLINE:
            at += 1
        at, lines = at + 1, lines + 1
    return count, lines


@kernel
def _is_comment(text: NDArray[np.uint8], at: int) -> bool:
    for word in _COMMENTS:
        matched = 0
        while matched < len(word) and text[at + matched] == word[matched]:
            matched += 1
        if matched == len(word):
            return True
    return False


@kernel
def _field(text: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """The unsigned 32-bit integer after the tab at `at` (or -1), and where its field ends."""
    if text[at] != _TAB:
        return -1, at
    at += 2 if text[at + 1] == _PLUS else 1
    first, value = at, 0
    while _ZERO <= text[at] <= _ZERO + 9 and value <= _LARGEST:
        value = value * 10 + (int(text[at]) - _ZERO)
        at += 1
    valid = at > first and value <= _LARGEST
    while text[at] != _TAB and text[at] != _NEWLINE:
        valid = valid and text[at] == _RETURN and text[at + 1] == _NEWLINE
        at += 1
    return (value if valid else -1), at


@kernel
def _decimals(values: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Each value in decimal, followed by a comma."""
    text = np.empty(len(values) * 11, np.uint8)
    at = len(text)
    for row in range(len(values) - 1, -1, -1):
        value = int(values[row])
        at -= 1
        text[at] = _COMMA
        while True:
            at -= 1
            text[at] = _ZERO + value % 10
            value //= 10
            if not value:
                break
    return text[at:]
