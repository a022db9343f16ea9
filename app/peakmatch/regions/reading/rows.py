"""The rows of a file as they are scanned, block by block, and the account of lines that were not rows."""

import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.reading import fields, limits, scanner
from peakmatch.regions.reading.layout import Layout, decode, no_rows
from peakmatch.regions.reading.scanner import COLLAPSED, LINES, NAMES, ROWS, UNEVEN
from peakmatch.regions.reading.signal import are_row_numbers, rankable, realigned

_LISTED_LINES = 5
_MOST_UNEVEN = 200
_MOST_EMPTY = 100_000
_CLOSELY_READ = 1000
"""Only so many odd lines are tested for being a header, which is slow."""
_HASH_SEED = random.getrandbits(62)  # so that no file can be made of names that collide


class Rows:
    def __init__(self, layout: Layout, *, expected: int, strict: bool, note_empty: bool) -> None:
        self._layout, self._strict = layout, strict
        self._most_empty = _MOST_EMPTY if note_empty else 0
        self._out = _allocate(min(expected, limits.MAX_ROWS))
        self._tally = np.zeros(5, np.int64)
        self._tally[LINES] = layout.body_line
        self._names: list[str] = []
        self._name_table = np.zeros(1 << (limits.MAX_NAMES + 1).bit_length(), np.int32)
        self._name_keys = np.empty((limits.MAX_NAMES + 1, 3), np.int64)
        columns = layout.columns
        read = max(columns.chrom, columns.start, columns.end, columns.signal) + 1
        self._edges = np.empty(2 * (read + scanner.SPARE_FIELDS), np.int64)
        self._uneven = np.empty((_MOST_UNEVEN, 3), np.int64)
        self._uneven_lines: list[tuple[int, str]] = []
        self._titles = set(layout.titles)
        self._others = self._other_bytes = self._bad = 0
        self._bad_lines: list[int] = []
        self._empty: list[tuple[int, str, int, int]] = []
        self._first_bad = ""

    def add(self, block: bytes) -> None:
        assert block.endswith(scanner.PADDING)
        self._reserve(len(block) // scanner.SHORTEST_ROW + 1)
        text = np.frombuffer(block, np.uint8)
        rejected = np.empty((len(block) // 2 + 1, 4), np.int32)
        count = scanner.scan(
            text,
            self._layout.columns,
            self._out,
            _HASH_SEED,
            self._name_table,
            self._name_keys,
            self._tally,
            rejected,
            self._uneven,
            self._edges,
        )
        for _, low, high in self._name_keys[len(self._names) : self._tally[NAMES]].tolist():
            self._names.append(block[low:high].decode(errors="backslashreplace"))
        for row, low, high in self._uneven[len(self._uneven_lines) : self._tally[UNEVEN]].tolist():
            self._uneven_lines.append((row, decode(block[low:high])))
        self._others += count
        for number, low, high, place in rejected[:count].tolist():
            self._other_bytes += high - low
            self._judge(number, place, decode(block[low:high]))
        self._check_limits()

    @property
    def values(self) -> NDArray[np.float32]:
        """The signal's column as it was scanned."""
        return self._out[3][: self._tally[ROWS]]

    def finish(self) -> Peaks:
        count = int(self._tally[ROWS])
        too_many_bad = self._bad * 10 > count + self._bad
        # Rounding makes most starts equal their ends. In an exact export, only the odd summit does that.
        if self._tally[COLLAPSED] > (0 if too_many_bad else max(1, count / 1000)):
            raise InputError(
                "rounded_coordinates",
                "The coordinates were rounded to a few digits, as in 1.27E+08, so peaks start and end at the "
                "same place. Export the original again with these columns formatted as whole numbers.",
            )
        if too_many_bad:
            raise self._too_many_bad(f"{self._bad:,} of {count + self._bad:,}")
        if not count:
            raise no_rows()
        chrom, start, end, values = (array[:count] for array in self._out)
        name = self._layout.name
        signal, unread = self._signal(values)
        if name == "bedGraph" and signal is not None and are_row_numbers(signal):
            name, signal = "BED", None
        dropped = self._bad, tuple(self._bad_lines)
        return Peaks(
            tuple(self._names), chrom, start, end, signal, name, *dropped, unread, tuple(self._empty)
        )

    def _signal(self, values: NDArray[np.float32]) -> tuple[NDArray[np.float32] | None, int]:
        """A few uneven rows are slips. Many are the file's habit, and are read by position."""
        columns = self._layout.columns
        if columns.signal < 0:
            return None, 0
        if self._tally[UNEVEN] <= min(_MOST_UNEVEN, max(1, len(values) / 100)):
            for row, line in self._uneven_lines:
                values[row] = realigned(
                    _split(line, columns), self._layout.typical, columns.signal, values[row]
                )
        return rankable(values)

    def _reserve(self, more: int) -> None:
        count = self._tally[ROWS]
        if count + more > len(self._out[0]):
            old, self._out = self._out, _allocate(min(8 * count, limits.MAX_ROWS) + 2 * more)
            for source, target in zip(old, self._out, strict=True):
                target[:count] = source[:count]

    def _judge(self, number: int, place: int, line: str) -> None:
        if fields.is_filler(line) or line in self._titles:
            return
        if self._bad + len(self._titles) < _CLOSELY_READ and (header := fields.parse_header(line)):
            if self._layout.header not in (None, header):
                raise InputError(
                    "mixed_layouts",
                    f"Line {number} starts a table with other columns: {fields.quoted(line)}. "
                    "Send each table as a file of its own.",
                )
            self._titles.add(line)
            return
        self._bad += 1
        if self._bad <= self._most_empty and (interval := _empty_interval(line, self._layout.columns)):
            self._empty.append((place, *interval))
        if len(self._bad_lines) < _LISTED_LINES:
            self._bad_lines.append(number)
        if self._bad == 1:
            self._first_bad = f"line {number} ({fields.quoted(line)}) {_fault(line, self._layout.columns)}"
        if self._strict:
            raise InputError(
                "bad_row", f"Strict mode: {self._first_bad}. Correct it, or turn strict mode off to drop it."
            )

    def _check_limits(self) -> None:
        limits.check_rows(self._tally[ROWS] + self._bad)
        if self._bad * 10 > limits.MAX_ROWS:
            raise self._too_many_bad(f"Over {limits.MAX_ROWS // 10:,}")
        if (
            self._others > limits.MAX_OTHER_LINES
            or self._other_bytes > limits.MAX_OTHER_BYTES
            or self._tally[LINES] > 3 * limits.MAX_ROWS
        ):
            raise limits.over_limit("too_many_lines", "has too many lines that are not peaks")
        if len(self._names) > limits.MAX_NAMES:
            raise limits.over_limit("too_many_names", f"names more than {limits.MAX_NAMES:,} chromosomes")

    def _too_many_bad(self, share: str) -> InputError:
        return InputError(
            "too_many_bad_rows",
            f"{share} rows cannot be read, which is more than a tenth. First, {self._first_bad}. "
            "Correct those rows, or export the peaks again.",
        )


def _allocate(rows: int) -> tuple[NDArray[Any], ...]:
    """One allocation, which malloc reuses for the next file. Room that is never written costs no memory."""
    start, end, narrow = np.empty((3, rows), np.int64)
    return narrow.view(np.int32)[:rows], start, end, narrow.view(np.float32)[rows:]


def _split(line: str, columns: scanner.Columns) -> list[str]:
    row = fields.split(line, chr(columns.separator))
    return fields.split(line, " ") if len(row) == 1 and columns.separator == scanner.TAB else row


def _empty_interval(line: str, columns: scanner.Columns) -> tuple[str, int, int] | None:
    """The name, start and end of a row whose only fault is that it does not end after its start."""
    row = _split(line, columns)
    name, start, end = (
        row[at] if at < len(row) else "" for at in (columns.chrom, columns.start, columns.end)
    )
    if not (name and start.isdecimal() and end.isdecimal()):
        return None
    first = int(start) - columns.base
    return (name, first, int(end)) if int(end) <= first < scanner.LARGEST_COORDINATE else None


def _fault(line: str, columns: scanner.Columns) -> str:
    row = _split(line, columns)
    if columns.chrom == columns.start:
        return "is not a locus such as chr1:100-200, with its end after its start"
    if len(row) <= max(columns.chrom, columns.start, columns.end) or not row[columns.chrom]:
        return "lacks a chromosome, start or end"
    start, end = row[columns.start], row[columns.end]
    if not (start.isdecimal() and end.isdecimal()):
        return "needs whole numbers for its start and end, with the end after the start"
    if int(end) <= int(start) - columns.base:
        return "does not end after its start"
    if int(end) >= scanner.LARGEST_COORDINATE:
        return "ends beyond any chromosome"
    return "has an unclosed quote, or an endless name"
