"""Lists of variants, which give one position where a peak has a start and an end."""

import re

from peakmatch.regions.reading import fields
from peakmatch.regions.reading.fields import Header, Places

_is_position_name = re.compile(
    r"(?:chr|chrom|gen|snp)?(?:pos|position|start)(?:bp|hg\d+|(?:b|grch)\d+)?|bp|basepairlocation|mapinfo"
).fullmatch


def parse_header(line: str) -> Header | None:
    """A header with an end, or else one with a chromosome and a position, which is its own end."""
    if header := fields.parse_header(line):
        return header
    for separator in fields.SEPARATORS:
        names = fields.column_names(line, separator)
        chrom, position = (
            next((at for at, name in enumerate(names) if fits(name)), -1)
            for fits in (fields.is_chromosome_name, _is_position_name)
        )
        if -1 not in (chrom, position):
            return Header(names, (chrom, position, position))
    return None


def reading(sample: list[str], header: Header | None) -> tuple[str, Places, list[list[str]]] | None:
    """The separator, columns and rows, if most lines have a position and nothing that could be an end."""
    if header and header.places[1] != header.places[2]:
        return None
    are_ids = not any(re.search(r'[\s,;"]', line) for line in sample)  # such as 1:12345:A:G
    chrom, position, _ = header.places if header else (0, 1, 1)
    for separator in ":_" if are_ids else fields.SEPARATORS:
        table = [fields.split(line, separator) for line in sample]
        named = [row for row in table if header or (row and not _is_place(row[0]))]
        for shift, candidates in enumerate((table, named)):  # an id, or a row name with no heading, may lead
            rows = [row for row in candidates if _is_variant(row[shift:], chrom, position)]
            if 2 * len(rows) >= len(table):
                return separator, (chrom + shift, position + shift, position + shift), rows
    return None


def _is_place(field: str) -> bool:
    return bool(fields.is_chromosome(field) or fields.is_locus(field))


def _is_variant(row: list[str], chrom: int, position: int) -> bool:
    if len(row) <= max(chrom, position) or not (
        fields.is_chromosome(row[chrom]) and row[position].isdecimal()
    ):
        return False
    try:
        return not float(row[position + 1].replace(",", "")) >= int(row[position])
    except IndexError, ValueError:
        return True
