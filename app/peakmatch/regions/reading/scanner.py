"""The compiled parser: a block of lines and the places of its columns in, arrays out.

Nothing here checks bounds. `scan` is safe on any bytes because its text ends with a line end and `PADDING`,
at which every loop stops, and because `Rows` sizes its outputs for the shortest possible lines.
Indices on the hot path are unsigned, which spares numba's handling of negative ones.
The helpers stay in this file since numba's cache notices changes to the caller's file only.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from peakmatch.regions.jit import kernel, popcount

Text = NDArray[np.uint8]
Integers = NDArray[np.int64]
Outputs = tuple[NDArray[np.int32], Integers, Integers, NDArray[np.float32]]

TAB, LF, CR, SPACE, QUOTE, HASH, APOSTROPHE, PLUS, COMMA, MINUS, DOT, ZERO, NINE, COLON, UNDERSCORE = (
    b"\t\n\r \"#'+,-.09:_"
)
LOWER_CASE, LETTER_E, LETTER_I = b" ei"
PADDING = b"\n" * 64
SPARE_FIELDS = 4
"""Room after the fields that are read: one for all the others, and three for the parts of a locus."""
SHORTEST_ROW = len(b"1 2 3\n")
_COORDINATE_DIGITS = 12
LARGEST_COORDINATE = 10**_COORDINATE_DIGITS
ROWS, LINES, NAMES, COLLAPSED, UNEVEN = range(5)
"""What `scan` counts, as indices into its tally. An uneven row has more or fewer fields than the others."""
UNREADABLE = -math.inf
"""The signal of a row whose signal has digits but is no number."""

_WIDE_DIGIT = "\N{FULLWIDTH DIGIT ZERO}".encode()[0]
_LONGEST_NAME = 255
_PADDING_BYTES = len(PADDING)
_WRAPPING = 1 << TAB | 1 << SPACE | 1 << QUOTE | 1 << APOSTROPHE
_STRAND = sum(1 << byte for byte in b" +-*./()")
_POWERS = np.array([float(10**power) for power in range(309)])
_WHOLE_POWERS = 10 ** np.arange(9)
_MIX = np.uint64(0x9E3779B97F4A7C15)
# The helpers allocate nothing, so they need no reference counts; and only `scan` is called from Python.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}
_helper = njit(forceinline=True, **_OPTIONS)
_rare = njit(**_OPTIONS)
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic  # callers omit the typing context


class Columns(NamedTuple):
    """Where a row's values are. A locus such as `chr1:100-200` has one column for all three."""

    separator: int
    """A byte; a space stands for any run of spaces and tabs."""
    chrom: int
    start: int
    end: int
    signal: int = -1
    width: int = 0
    """Fields in a row. Another count means that the signal's column may have moved."""
    base: int = 0
    coordinate_thousands: int = COMMA
    signal_thousands: int = COMMA
    decimal_comma: int = 1
    """Whether a comma in the signal may be its decimal mark."""
    variants: int = 0
    """1 if a row that ends where it starts is the one base at that position, counted from 1."""


def _load(context: Any, builder: Any, signature: Any, args: Any, kind: Any, size: int) -> Any:
    """Load `size` unaligned bytes. Addressing by the last lets NUMBA_BOUNDSCHECK cover them all."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    last = builder.add(args[1], args[1].type(size - 1))
    pointer = cgutils.get_item_pointer(
        context, builder, signature.args[0], array, [last], boundscheck=context.enable_boundscheck
    )
    first = builder.gep(pointer, [args[1].type(1 - size)])
    return builder.load(builder.bitcast(first, kind.as_pointer()), align=1)


@_intrinsic
def _word(_typing: Any, text: Any, at: Any) -> Any:
    """Eight bytes, the first in the lowest place."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load(context, builder, signature, args, ir.IntType(64), 8)

    return types.uint64(text, types.int64), emit


@_intrinsic
def _lowest_bit(_typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit; 64 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(bits), emit


@_intrinsic
def _matches(_typing: Any, text: Any, at: Any, wanted: Any) -> Any:
    """One bit for each of 64 bytes, set where the byte is one of `wanted`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, found = ir.VectorType(ir.IntType(8), 64), ir.IntType(64)(0)
        block = _load(context, builder, signature, args, vector, 64)
        for byte in cgutils.unpack_tuple(builder, args[2]):
            one = builder.insert_element(vector(None), builder.trunc(byte, vector.element), ir.IntType(32)(0))
            many = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), 64)(None))
            found = builder.or_(found, builder.bitcast(builder.icmp_unsigned("==", block, many), found.type))
        # Empty assembly hides where the bits came from. Without AVX-512, LLVM would otherwise do the caller's
        # arithmetic on vectors, which it fills bit by bit: that doubles the time of a row.
        return builder.asm(ir.FunctionType(found.type, [found.type]), "", "=r,0", [found], side_effect=False)

    return types.int64(text, types.int64, wanted), emit


@_helper
def _split(text: Text, at: int, separator: int, edges: Integers) -> tuple[int, int]:
    """Note the bounds of a line's fields; give their count (0 if a quote stays open) and the line's end.

    Between tabs, quotes mean nothing and the fields that no one reads are only counted.
    """
    tabs, runs = separator == TAB, separator == SPACE
    wanted = (separator, TAB if runs else separator, TAB if tabs else QUOTE)
    count, begin, quoted, read = 0, at, False, len(edges) // 2 - SPARE_FIELDS
    while True:
        ends = _matches(text, at, (LF, CR))
        marks = _matches(text, at, wanted) & (ends - 1) & ~ends | ends & -ends
        while marks and not (tabs and count >= read):
            stop = at + _lowest_bit(marks)
            marks &= marks - 1
            if not tabs:
                is_quote = text[np.uint64(stop)] == QUOTE
                quoted ^= is_quote
                if quoted or is_quote:
                    continue
            if stop > begin or not runs:
                slot = np.uint64(2 * (count if count < read else read))
                edges[slot], edges[slot + np.uint64(1)] = begin, stop
                count += 1
            begin = stop + 1
        count += popcount(marks)
        if ends:
            return 0 if quoted else count, at + _lowest_bit(ends)
        at += 64


@_helper
def _bounds(edges: Integers, column: int) -> tuple[int, int]:
    return edges[np.uint64(2 * column)], edges[np.uint64(2 * column + 1)]


@_helper
def _digits(text: Text, at: int) -> tuple[int, int]:
    """The value and count of up to eight digits, read without a branch on each."""
    word = _word(text, at) ^ np.uint64(0x3030303030303030)
    others = ((word + np.uint64(0x7676767676767676)) | word) & np.uint64(0x8080808080808080)
    count = _lowest_bit(others) >> 3
    half = np.uint64(32 - 4 * count)  # a single shift by 64 would be undefined
    word = word << half << half
    word = (word * np.uint64(10 << 8 | 1)) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
    word = (word * np.uint64(100 << 16 | 1)) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
    return int(np.int64((word * np.uint64(10000 << 32 | 1)) >> np.uint64(32))), count


@_helper
def _integer(text: Text, at: int) -> tuple[int, int]:
    """The value and count of up to sixteen digits."""
    value, count = _digits(text, at)
    more, further = _digits(text, at + 8)
    further *= count >> 3
    return value * _WHOLE_POWERS[np.uint64(further)] + more * (count >> 3), count + further


@_rare
def _number(text: Text, low: int, high: int, thousands: int, decimal_comma: int) -> tuple[float, int]:
    """The number between two bounds, or NaN, and the power of ten of its last written digit."""
    at, value, run, total, point, grouped = low, 0.0, 0, 0, -1, False
    negative = text[at] == MINUS
    at += negative or text[at] == PLUS
    while at < high:
        more, count = _digits(text, at)
        value = value * _POWERS[count] + more
        at, run, total = at + count, run + count, total + count
        byte = text[at]
        if at >= high or ZERO <= byte <= NINE:
            continue
        if point >= 0:
            break
        groups = (byte == thousands) | (byte == SPACE) | (byte == APOSTROPHE)
        if groups and value > 0 and (run == 3 or (run < 3 and not grouped)) and _three_digits(text, at + 1):
            grouped = True
        elif byte == DOT or (byte == COMMA and decimal_comma):
            point = total
        else:
            break
        at, run = at + 1, 0
    power = point - total if point >= 0 else 0
    if at < high and text[at] | LOWER_CASE == LETTER_E:
        sign = text[at + 1]
        at += 1 + (sign == MINUS or sign == PLUS)  # noqa: SIM109
        exponent, count = _digits(text, at)
        power += -exponent if sign == MINUS else exponent
        at = at + count if count else -1
    if at != high or total == 0:
        return math.nan, 0
    if power < 0:
        value /= _POWERS[-power if power > -308 else 308]
    elif power > 0:
        value *= _POWERS[power if power < 308 else 308]
    return -value if negative else value, power


@_helper
def _three_digits(text: Text, at: int) -> bool:
    stop = at
    while ZERO <= text[stop] <= NINE:
        stop += 1
    return stop == at + 3


@_rare
def _split_locus(text: Text, edges: Integers, column: int, slots: int) -> None:
    """Note the name, start and end of `chr1:100-200`, `chr1-100-200` or `chr1_100_200` at `slots`.

    A strand may follow, as in `:+` or `(-)`.
    """
    low, high = _field(text, edges, column)
    while high > low + 1 and text[high - 1] < ZERO and _STRAND >> text[high - 1] & 1:
        high -= 1
    high -= high > low and (text[high - 1] == COLON or text[high - 1] == UNDERSCORE)
    for digits in (1, 2):  # R numbers a repeated name: .1, .2
        if (
            high - digits > low
            and text[high - digits - 1] == DOT
            and _digits(text, high - digits)[1] == digits
        ):
            high -= digits + 1
            break
    for slot in range(slots + 2, slots, -1):
        at = high
        while at > low and text[at - 1] != MINUS and text[at - 1] != COLON and text[at - 1] != UNDERSCORE:
            at -= 1
        edges[2 * slot], edges[2 * slot + 1] = at, high
        high = at - (at > low)
    edges[2 * slots], edges[2 * slots + 1] = low, high


@_helper
def _name_index(
    text: Text, low: int, high: int, seed: int, table: NDArray[np.int32], names: Integers, count: int
) -> int:
    """Find or add a name, known by its 64-bit hash. `names` holds each hash and its first bounds."""
    key, at = np.uint64(seed + high - low), low
    while at < high:
        beyond = np.uint64(8 * (at + 8 - high) if at + 8 > high else 0)
        key = (key * _MIX + (_word(text, at) << beyond >> beyond)) * _MIX
        key ^= key >> np.uint64(32)
        at += 8
    slot = key & np.uint64(len(table) - 1)
    while table[slot]:
        if names[np.uint64(table[slot] - 1), 0] == np.int64(key):
            return table[slot] - 1
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    if count == len(names):
        return count - 1
    names[count, 0], names[count, 1], names[count, 2] = np.int64(key), low, high
    table[slot] = count + 1
    return count


@_helper
def _field(text: Text, edges: Integers, column: int) -> tuple[int, int]:
    """A field's bounds without padding and quotes."""
    low, high = _bounds(edges, column)
    while low < high and text[np.uint64(low)] < PLUS and _WRAPPING >> text[low] & 1:
        low += 1
    while low < high and text[np.uint64(high - 1)] < PLUS and _WRAPPING >> text[high - 1] & 1:
        high -= 1
    return low, high


@_helper
def _coordinate(text: Text, edges: Integers, column: int, thousands: int) -> tuple[int, bool, bool]:
    """A position, whether it is a whole number, and whether an exponent stands for its last digits."""
    low, high = _bounds(edges, column)
    plain, count = _integer(text, low)
    if count == high - low and 0 < count <= _COORDINATE_DIGITS:
        return plain, True, False
    low, high = _field(text, edges, column)
    value, power = _number(text, low, high, thousands, np.int64(1))
    whole = np.rint(value)
    if abs(value) < LARGEST_COORDINATE and abs(value - whole) <= abs(value) * 1e-15:
        return int(whole), True, power > 0
    return 0, False, False


@_helper
def _signal(text: Text, edges: Integers, count: int, separator: int, columns: Columns) -> float:
    """A row's signal: NaN if it has none, such as `NA`, and `UNREADABLE` for a garbled number."""
    moved = separator != TAB and (count > columns.width or (count < columns.width and separator == SPACE))
    if moved or not 0 <= columns.signal < count:
        return math.nan
    low, high = _bounds(edges, columns.signal)
    whole, count = _digits(text, low)
    if count == high - low and count:
        return whole
    if text[np.uint64(low + count)] == DOT and count and columns.signal_thousands != DOT:
        fraction, places = _integer(text, low + count + 1)
        if count + 1 + places == high - low:
            return (whole * _POWERS[np.uint64(places)] + fraction) / _POWERS[np.uint64(places)]
    low, high = _field(text, edges, columns.signal)
    value, _ = _number(text, low, high, columns.signal_thousands, columns.decimal_comma)
    if value == value:
        return value
    for at in range(low, high):
        if ZERO <= text[at] <= NINE or text[at] == _WIDE_DIGIT:
            return UNREADABLE
    return math.inf if high - low >= 3 and text[low] | LOWER_CASE == LETTER_I else value


@kernel
def scan(
    text: Text,
    columns: Columns,
    out: Outputs,
    seed: int,
    table: NDArray[np.int32],
    names: Integers,
    tally: Integers,
    rejected: NDArray[np.int32],
    uneven: Integers,
    edges: Integers,
) -> int:
    """Append a block's rows to `out`, and count the other non-empty lines.

    `rejected` gets their numbers, their bounds and the count of rows before them. `uneven` gets the indices
    and bounds of the first uneven rows. `edges` is scratch: the two bounds of each field.
    """
    chroms, starts, ends, signals = out
    row, line, known, others, at = tally[ROWS], tally[LINES], tally[NAMES], 0, np.int64(0)
    last = max(columns.chrom, columns.start, columns.end)
    name_in, start_in, end_in = columns.chrom, columns.start, columns.end
    if name_in == start_in:
        name_in = len(edges) // 2 - 3
        start_in, end_in = name_in + 1, name_in + 2
    while at < len(text) - _PADDING_BYTES:
        line += 1
        separator = columns.separator
        while True:
            count, stop = _split(text, at, separator, edges)
            if count > last or separator != TAB or stop == at:
                break
            separator = SPACE  # a row typed by hand into a file of tabs
        good = count > last and text[np.uint64(at)] != HASH
        if good:
            if name_in != columns.chrom:
                _split_locus(text, edges, columns.chrom, name_in)
            low, high = _field(text, edges, name_in)
            start, has_start, rounded = _coordinate(text, edges, start_in, columns.coordinate_thousands)
            end, has_end, _ = _coordinate(text, edges, end_in, columns.coordinate_thousands)
            signal = _signal(text, edges, count, separator, columns)
            if rounded and start == end:
                tally[COLLAPSED] += 1
            start -= columns.base | (columns.variants & (start == end))
            has_name = 0 < high - low <= _LONGEST_NAME and text[np.uint64(low)] != HASH
            good = has_name and has_start and has_end and start < end
            if good:
                index = _name_index(text, low, high, seed, table, names, known)
                known += index == known
                place = np.uint64(row)
                chroms[place], starts[place], ends[place], signals[place] = index, start, end, signal
                if count != columns.width:
                    odd = tally[UNEVEN]
                    if odd < len(uneven):
                        uneven[odd, 0], uneven[odd, 1], uneven[odd, 2] = row, at, stop
                    tally[UNEVEN] += 1
                row += 1
        if not good and stop > at:
            rejected[others, 0], rejected[others, 1], rejected[others, 2] = line, at, stop
            rejected[others, 3] = row
            others += 1
        at = stop + 1
        if _word(text, stop) & np.uint64(0xFFFF) == np.uint64(LF << 8 | CR):
            at += 1
    tally[ROWS], tally[LINES], tally[NAMES] = row, line, known
    return others
