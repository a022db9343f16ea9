"""What a line, a field or a column name looks like. The layout is worked out from these."""

import re
from typing import NamedTuple

FILLER = r"[ \t,;|\"\x1a]*+(?:#[^\r\n]*|```\w*|(?i:track|browser)(?:[ \t][^\r\n]*)?)?"
"""A line that is neither a row nor a mistake: empty cells, a comment, a code fence or a track line."""
is_filler = re.compile(FILLER).fullmatch
NUMBER = r"[-+]?(?:\d++(?:[,.' ]\d++)*+\.?|[.,]\d++)(?:[eE][-+]?\d+)?"
is_number = re.compile(NUMBER, re.ASCII).fullmatch
_POSITION = r"(?:\d{1,3}(?:[,.]\d{3})+|\d++(?:\.\d+)?(?:[eE]\+\d+)?)"
LOCUS_STRAND = r"(?:[:_/ ][-+*.]| ?\([-+*.]\)|[-+])"
is_locus = re.compile(rf"[^\s,;]+[:_-] ?{_POSITION} ?[-_:] ?{_POSITION}{LOCUS_STRAND}?", re.ASCII).fullmatch
is_chromosome = re.compile(
    r"(?:chr)?(?:[1-9]\d?[ablr]?|[xymwz]|mt|[ivx]{1,5})|chr(?:\w{1,2}_|un)\S*|(?:n[ctw]_|gl|ki)\d+\.\d+", re.I
).fullmatch

Places = tuple[int, int, int]
"""The columns of chromosome, start and end."""

SEPARATORS = "\t,;| "
_WRAPPING = " \t\"'"
_LONGEST_FIELD = 300
_MOST_NAMES = 100
_FIELD = {
    **{mark: re.compile(rf'(?:^|(?<=[{mark}]))(?:"[^"]*"?|[^"{mark}])*+') for mark in ",;|"},
    " ": re.compile(r'(?:"[^"]*"?|[^" \t])++'),
}
_START, _END = "(?:start|begin)", "(?:end|stop)"
_CHROM = "(?:chr|chrom|chromosome|seqnames?|seqid|contig|scaffold)"
is_chromosome_name = re.compile(rf"x?{_CHROM}(?:name|id)?").fullmatch
_ROLES = [
    # The usual names first, so that `start` wins over `gene_start`.
    (re.compile(rf"x?{_CHROM}"), re.compile(rf"{_CHROM}(?:name|id|hg\d+)|(?:peak|region){_CHROM}")),
    *(
        (
            re.compile(rf"(?:chr|chrom|peak|region)?{edge}"),
            re.compile(rf"{edge}.*|(?!thick|block|tx|cds|gene).*{edge}"),
        )
        for edge in (_START, _END)
    ),
]
_may_be_header = re.compile(_START).search


class Header(NamedTuple):
    names: tuple[str, ...]
    """In lower case, with only letters and digits."""
    places: Places


def split(line: str, separator: str) -> list[str]:
    """A line's fields without padding and quotes, cut where the scanner cuts them."""
    if len(line) <= _LONGEST_FIELD and separator == "\t" and not (" " in line or '"' in line or "'" in line):
        return line.split("\t")
    if separator == "\t" or (separator != " " and '"' not in line):
        fields = line.split(separator)
    else:
        fields = _FIELD[separator].findall(line)
    return [field.strip(_WRAPPING)[:_LONGEST_FIELD] for field in fields]


def column_names(line: str, separator: str) -> tuple[str, ...]:
    names = split(line.lstrip("# "), separator)[:_MOST_NAMES]
    return tuple(re.sub(r"[\W_]", "", name.lower()) for name in names)


def parse_header(line: str) -> Header | None:
    """The header that names a chromosome, a start and an end, in any order, if the line is one."""
    if not _may_be_header(line.lower()):
        return None
    for separator in SEPARATORS:
        names = column_names(line, separator)
        chrom, start, end = (
            next((at for pattern in role for at, name in enumerate(names) if pattern.fullmatch(name)), -1)
            for role in _ROLES
        )
        if len({chrom, start, end, -1}) == 4:
            return Header(names, (chrom, start, end))
    return None


def locus_chromosome(field: str) -> str:
    """The text before a locus's first mark, if it names a chromosome."""
    name = re.split("[:_-]", field, maxsplit=1)[0]
    return name if is_chromosome(name) else ""


def quoted(line: str) -> str:
    """Part of a line, fit to be shown in a message."""
    return repr(line[:80].replace("\t", " ")) + ("..." if len(line) > 80 else "")
