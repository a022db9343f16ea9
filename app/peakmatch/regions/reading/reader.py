"""The one reader of peak files: inflate, cut into blocks of lines, work out the layout, scan."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.reading import bigbed, compression, fields, limits, scanner, text
from peakmatch.regions.reading.foreign import refuse_foreign_opening
from peakmatch.regions.reading.layout import sniff
from peakmatch.regions.reading.rows import Rows

_PREAMBLE = re.compile(rf"(?:{fields.FILLER}[\r\n]++)*+".encode())
_SAMPLE_BYTES = 1 << 14


def read_peaks(
    data: bytes, *, strict: bool = False, note_empty: bool = False, variants: bool = False
) -> Peaks:
    """Read a peak file in any layout and compression, judging by its content alone.

    Unreadable rows are dropped and counted, up to a tenth of the file; `strict` allows none.
    `note_empty` fills `Peaks.empty_rows`.
    `variants` also takes VCF, a position without an end, and a start equal to its end, each as one base.
    Raises InputError, which is a LimitError when the file is past a limit of size.
    """
    peaks = _scan(data, None, strict=strict, note_empty=note_empty, variants=variants).finish()
    return replace(peaks, layout="bigBed") if _is_bigbed(data) else peaks


def column_names(data: bytes) -> tuple[str, ...]:
    """Of regions or variants. In lower case, with only letters and digits; "" where there is none."""
    return sniff(_blocks(data, variants=True)[0], variants=True).names


def read_column(data: bytes, column: int) -> NDArray[np.float32]:
    """A column's number in each row that `read_peaks` gives with `variants`, or NaN."""
    values = _scan(data, column, strict=False, note_empty=False, variants=True).values
    if (unreadable := values == scanner.UNREADABLE).mean() > 0.01:
        raise InputError(
            "bad_column",
            f"Column {column + 1} has {unreadable.sum():,} numbers that cannot be read. Write them as -1.5.",
        )
    return np.where(unreadable, np.float32("nan"), values)


def _scan(data: bytes, signal: int | None, *, strict: bool, note_empty: bool, variants: bool) -> Rows:
    head, blocks = _blocks(data, variants=variants)
    layout = sniff(head, signal, variants=variants)
    expected = (len(data) + 2 * len(head)) // scanner.SHORTEST_ROW
    rows = Rows(layout, expected=expected, strict=strict, note_empty=note_empty)
    rows.add(head[layout.body_offset :])
    for block in blocks:
        rows.add(block)
    return rows


def _blocks(data: bytes, *, variants: bool) -> tuple[bytes, Iterator[bytes]]:
    """The block of lines that shows the layout, and the others."""
    limits.check_sent_size(len(data))
    content = bigbed.bed_text(data) if _is_bigbed(data) else compression.inflate(data)
    pieces = text.gathered(compression.bounded(content, len(data)))
    opening = next(pieces)
    refuse_foreign_opening(opening, variants=variants)
    blocks = text.line_blocks(text.as_utf8(opening, pieces))
    return _past_preamble(blocks), blocks


def _is_bigbed(data: bytes) -> bool:
    return data[:4] in bigbed.BYTE_ORDER


def _past_preamble(blocks: Iterator[bytes]) -> bytes:
    """As many blocks as it takes to reach well into the rows."""
    head, preamble = b"", 0
    for block in blocks:
        head = head.removesuffix(scanner.PADDING) + block
        if match := _PREAMBLE.match(head, preamble, len(head) - len(scanner.PADDING)):
            preamble = match.end()
        if preamble > limits.MAX_PREAMBLE_BYTES:
            raise limits.over_limit(
                "too_many_lines",
                f"opens with over {limits.MAX_PREAMBLE_BYTES >> 20} MB of comments or blank lines",
            )
        if len(head) - preamble > _SAMPLE_BYTES:
            break
    return head
