"""A file's layout, worked out from its first block of lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from peakmatch.errors import InputError
from peakmatch.regions.reading import dialects, fields, notation, positions
from peakmatch.regions.reading.fields import Header, Places, is_chromosome, is_filler, is_locus, is_number
from peakmatch.regions.reading.foreign import refuse_foreign_rows
from peakmatch.regions.reading.scanner import Columns

Row = list[str]

_MOST_TITLES = 20
_LINE = re.compile(rb"([^\r\n]*+)(?:\r\n|\r|\n)")
_NEXT_LINE = re.compile(rb"[^\r\n]*+(?>\r\n|\r|\n)" + _LINE.pattern)
_SAMPLE_LINES = 10
_SNIFFED_BYTES = 1 << 13
_two_numbers = re.compile(r"\d\W+\d").search
_is_fraction = re.compile(r"-?\d\.\d*[1-9]|.*[eE]-\d+").fullmatch
_split_thousands = re.compile(r"[1-9]\d{0,2}( \d{3})+ [1-9]\d{0,2}( \d{3})+( |$)").match


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Columns
    typical: tuple[str, ...]
    """The fields of an ordinary row."""
    names: tuple[str, ...]
    """Each column's, as a `Header` has them; "" where it has none."""
    header: Header | None
    titles: frozenset[str]
    """The title and header lines above the rows, which joined files repeat."""
    body_offset: int
    body_line: int
    """The bytes and the lines that come before the rows."""


class _Line(NamedTuple):
    number: int
    end: int
    text: str


def sniff(block: bytes, signal: int | None = None, *, variants: bool = False) -> Layout:
    """`signal` is a column to read in place of the layout's own."""
    comments, top = _top_lines(block)
    if not top:
        raise no_rows()
    sample = [line.text for line in top] + _spread_lines(block, top[-1].end)
    headings = [*sample[: len(top)], *reversed(comments)]
    header = next(filter(None, map(positions.parse_header, headings)), None) if variants else None
    if not (single_bases := variants and positions.reading(sample, header)):
        refuse_foreign_rows([line.text for line in top[:5]])
        header = next(filter(None, map(fields.parse_header, headings)), None)
    separator, places, rows = single_bases or _best_reading(sample, header)
    if not rows:
        raise _unrecognised(top, header)
    titles = _titles(top, separator, places)
    rows = [row for row in rows if not _is_numbering(row)]
    if not rows:
        raise no_rows()
    width = Counter(map(len, rows)).most_common(1)[0][0]
    table: list[dialects.Column] = list(zip(*(row for row in rows if len(row) == width), strict=True))
    names = _names(header, titles, separator, places, width)
    dialect = dialects.identify(table, names, places)
    dialect = dialect if signal is None else dialect._replace(signal=signal)
    _refuse_split_thousands(rows, separator, places)
    columns = _columns(table, separator, places, dialect)._replace(variants=int(variants))
    typical = tuple(column[len(column) // 2] for column in table)
    body = (titles[-1].end, titles[-1].number) if titles else (0, 0)
    above = frozenset(line.text for line in titles)
    return Layout(
        "positions" if single_bases else dialect.name, columns, typical, tuple(names), header, above, *body
    )


def no_rows() -> InputError:
    return InputError(
        "empty_file",
        "The file holds no peaks: it is empty, or has only a header and comments. "
        "Check that peak calling finished and that the file was copied whole.",
    )


def decode(line: bytes) -> str:
    """As much of a line as is needed to tell what it is."""
    return line[:_SNIFFED_BYTES].decode(errors="replace")


def _top_lines(block: bytes) -> tuple[list[str], list[_Line]]:
    """The last comments above the table, and its first lines, to a little past its titles."""
    comments: list[str] = []
    top, numeric = [], 0
    for number, match in enumerate(_LINE.finditer(block), 1):
        text = decode(match[1])
        if not is_filler(text):
            top.append(_Line(number, match.end(), text))
            numeric += bool(_two_numbers(text))
            if numeric == _SAMPLE_LINES or len(top) == _MOST_TITLES + _SAMPLE_LINES:
                break
        elif "#" in text:
            comments = [*comments[-2:], text]
    return comments, top


def _spread_lines(block: bytes, begin: int) -> list[str]:
    """Lines from all over the block, as the first may be odd ones."""
    step = max(1, (len(block) - begin) // _SAMPLE_LINES)
    found = (_NEXT_LINE.match(block, at) for at in range(begin - 1, len(block), step))
    lines = {match.start(1): decode(match[1]) for match in found if match}
    return [line for line in lines.values() if not is_filler(line)]


def _best_reading(sample: list[str], header: Header | None) -> tuple[str, Places, list[Row]]:
    """The separator and columns under which most lines are rows, and those rows."""
    best: tuple[str, Places, list[Row]] = ("\t", (0, 1, 2), [])
    for separator in fields.SEPARATORS:
        if separator != "\t" and not any(separator in line or "\t" in line for line in sample):
            continue
        table = [fields.split(line, separator) for line in sample]
        places, rows = max(_candidates(table, header), key=_chromosomes, default=(best[1], []))
        if len(rows) > len(best[2]):
            best = separator, places, rows
        if len(rows) > 0.9 * len(sample):
            break
    return best


def _candidates(table: list[Row], header: Header | None) -> Iterator[tuple[Places, list[Row]]]:
    """Columns that some rows fit, the likeliest first, with those rows."""
    options = []
    if header:
        chrom, start, end = header.places
        if 2 * sum(len(row) == len(header.names) + 1 for row in table) >= len(table):
            options.append((chrom + 1, start + 1, end + 1))  # R writes no heading above its row names
        options.append(header.places)
    if places := _commonest_places(table):
        options.append((1, 2, 3) if places == (0, 1, 2) and _has_row_names(table) else places)
    for places in dict.fromkeys(options):
        if rows := [row for row in table if _is_row(row, places)]:
            yield places, rows


def _chromosomes(candidate: tuple[Places, list[Row]]) -> int:
    """A title that merely mentions a chromosome, a start and an end loses to the data by this count."""
    (column, _, _), rows = candidate
    return sum(bool(is_chromosome(row[column])) for row in rows)


def _commonest_places(table: list[Row]) -> Places | None:
    votes: dict[Places, int] = {}
    for places in filter(None, map(_locate, table)):
        votes[places] = votes.get(places, 0) + 1
        if 2 * votes[places] > len(table):
            break
    return max(votes, key=votes.__getitem__, default=None)


def _locate(row: Row) -> Places | None:
    """A name and two numbers side by side, after at most an id or row name; or else a locus."""
    if row and is_locus(row[0]) and (name := fields.locus_chromosome(row[0])) and row[1:2] != [name]:
        return 0, 0, 0
    for at in range(len(row) - 2):
        if (at < 2 or row[at][:3].lower() == "chr") and _is_row(row, (at, at + 1, at + 2)):
            are_statistics = any(map(_is_fraction, row[at + 1 : at + 3]))
            if not are_statistics:
                return at, at + 1, at + 2
    loci = (
        at for at, field in enumerate(row) if is_locus(field) and (at < 2 or fields.locus_chromosome(field))
    )
    return next(((at, at, at) for at in loci), None)


def _has_row_names(table: list[Row]) -> bool:
    """In `7 1 100 200`, 7 is a row's name if it never repeats and a chromosome and an interval follow."""
    if any(row[0][:3].lower() == "chr" and _is_row(row, (0, 1, 2)) for row in table if row):
        return False
    rows = [row for row in table if _is_row(row, (0, 1, 2)) and not _is_numbering(row)]
    fitting = {
        row[0]
        for row in rows
        if len(row) > 3 and is_chromosome(row[1]) and row[2].isdecimal() and row[3].isdecimal()
        if int(row[2]) < int(row[3])
    }
    return len(fitting) > max(1, 0.8 * len(rows))


def _is_row(row: Row, places: Places) -> bool:
    chrom, start, end = places
    if len(row) <= max(places):
        return False
    return bool(
        is_locus(row[chrom])
        if chrom == start
        else row[chrom] and is_number(row[start]) and is_number(row[end])
    )


def _is_numbering(row: Row) -> bool:
    """The header that pandas writes over columns without names."""
    numbers = row[1:] if row[0] == "" else row
    return numbers[:3] == ["0", "1", "2"] and numbers == list(map(str, range(len(numbers))))


def _titles(top: list[_Line], separator: str, places: Places) -> list[_Line]:
    """The lines above the first that is a row, or a failed attempt at one."""
    for count, line in enumerate(top[:_MOST_TITLES]):
        row = fields.split(line.text, separator)
        by_hand = separator == "\t" and len(row) == 1 and _is_row(fields.split(line.text, " "), places)
        if (by_hand or _attempts_row(row, places)) and not _is_numbering(row):
            return top[:count]
    return []


def _attempts_row(row: Row, places: Places) -> bool:
    name, start, end = (row[at] if at < len(row) else "" for at in places)
    if places[0] == places[1]:
        return bool(is_locus(name) or (len(name) > 1 and fields.locus_chromosome(name)))
    return bool(is_chromosome(name) or (start and end and (is_number(start) or is_number(end))))


def _names(header: Header | None, titles: list[_Line], separator: str, places: Places, width: int) -> Row:
    """A name for each column: "" where there is none."""
    names: tuple[str, ...] = ()
    if header:
        shift = places[0] - header.places[0]
        if shift in (0, 1) and places == tuple(at + shift for at in header.places):
            names = ("",) * shift + header.names
    elif titles and (separator != " " or places[0] == places[1]):  # R parts a table of loci by spaces
        names = fields.column_names(titles[-1].text, separator)
        is_header = len(names) in (width, width - 1) and sum(map(bool, names)) > 1
        names = ("",) * (width - len(names)) + names if is_header else ()
    return [*names, *[""] * width][:width]


def _columns(
    table: list[dialects.Column], separator: str, places: Places, dialect: dialects.Dialect
) -> Columns:
    chrom, start, end = places
    coordinates = [*table[start], *table[end]]
    if chrom == start:
        loci = (re.sub(rf"{fields.LOCUS_STRAND}$", "", locus) for locus in table[chrom])
        coordinates = [part.strip() for locus in loci for part in re.split("[-_:]", locus)[-2:]]
    thousands = ord(notation.coordinate_thousands(coordinates))
    columns = Columns(ord(separator), *places, -1, len(table), dialect.base, thousands)
    if dialect.signal < 0 or notation.holds_lists(table, dialect.signal):
        return columns
    if not (marks := notation.signal_marks(table[dialect.signal], separator, coordinates)):
        return columns
    return columns._replace(
        signal=dialect.signal, signal_thousands=ord(marks[0]), decimal_comma=int(marks[1])
    )


def _refuse_split_thousands(rows: list[Row], separator: str, places: Places) -> None:
    """`chr1,1,234,567,1,234,900` would pass for the interval from 1 to 234."""
    if separator in ", ":
        split = [row for row in rows if _split_thousands(" ".join(row[places[1] :]))]
        if 2 * len(split) > len(rows):
            raise InputError(
                "ambiguous_number",
                f"In {fields.quoted(separator.join(split[0]))}, one mark separates columns and thousands. "
                "Save the file with no thousands separators.",
            )


def _unrecognised(top: list[_Line], header: Header | None) -> InputError:
    others = [line for line in top if not fields.parse_header(line.text)]
    if not others or (header and len(top) <= _MOST_TITLES and top[-1] not in others):
        return no_rows()
    first = others[0]
    return InputError(
        "unknown_layout",
        f"No chromosome, start and end were found: line {first.number} is {fields.quoted(first.text)}. "
        "Put them in the first three columns, as in BED, or name them chrom, start and end in a header.",
    )
