"""The many spellings of a chromosome's name."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

_HUMAN = [*map(str, range(1, 23)), "x", "y"]
_MOUSE = [*map(str, range(1, 20)), "x", "y"]
_ALIASES = {
    **dict.fromkeys(["mt", "nc_012920", "nc_001807", "j01415", "nc_005089", "ay172335"], "m"),
    **{f"nc_{1 + i:06}": name for i, name in enumerate(_HUMAN)},
    **{f"cm{663 + i:06}": name for i, name in enumerate(_HUMAN)},
    **{f"nc_{60925 + i:06}": name for i, name in enumerate(_HUMAN)},
    **{f"nc_{67 + i:06}": name for i, name in enumerate(_MOUSE)},
    **{f"cm{994 + i:06}": name for i, name in enumerate(_MOUSE)},
}
_WRAPPING = re.compile(
    r"""^(?:[\[(]?[bu]?['"]|.*\|(?:ref|gb)\|)?(?:(?:chromosome|chrom|chr)[ _.]?)*"""
    r"""|(?:\.0+|\.fa|\.fasta)?['"\]),|]*$"""
)
_GENOMES = {"human": r"hg\d\d|grch3\d|human|hs", "mouse": r"mm\d\d?|grcm3\d|mouse|mm"}
_GENOME = "|".join(_GENOMES.values())
_TAGGED = [
    re.compile(pattern)
    for pattern in (
        r"(?P<tag>.+?)[_.:|#-]+(?P<name>chr.+)",
        rf"(?P<tag>{_GENOME})[_.:|#-]+(?P<name>.+)",
        rf"(?P<name>.+?)[_.:|#-]+(?P<tag>{_GENOME})",
        r"(?P<tag>hs|mm|ch)(?P<name>\d+|[xy])",  # Circos
    )
]
_is_contig = re.compile(
    r"^(?:un|m$|(?:gl|ki|jh|kn|n[ctw]_)\d)|[\W_](?:random|alt|hap\d|fix|decoy|patch|chr)|ebv|hla|hs37d5|hschr"
).search


@lru_cache(maxsize=4096)
def chromosome_key(name: str) -> str:
    """The form under which `chr1`, `Chr01`, `1`, `1.0`, `b'chr1'` and `NC_000001.10` are equal."""
    key = _WRAPPING.sub("", name.lower()) or name
    return _ALIASES.get(key.partition(".")[0], key.lstrip("0") or key)


@lru_cache(maxsize=4096)
def is_chromosome_like(name: str) -> bool:
    """Whether the name is that of some species' chromosome (`chr2L`, `25`), and not of an unplaced contig."""
    return bool(re.fullmatch(r"\d+[a-z]?|[ivx]+|[wz]", chromosome_key(name)))


def is_contig(name: str) -> bool:
    """Whether the name is that of an alternate, decoy, unplaced or spiked-in sequence."""
    return bool(_is_contig(chromosome_key(name)))


def match_chromosomes(names: Sequence[str], numbers: Mapping[str, int], species: str | None) -> list[int]:
    """For all the names of one file, the number that each one's key has in `numbers`, or -1.

    A genome's tag, as in `hg19_chr1`, is ignored if it is the only one. Among several, as with a spike-in,
    only that of `species` is.
    """
    keys = list(map(chromosome_key, names))
    unknown = set(keys).difference(numbers)
    if tagged := {key: parts for key in unknown if (parts := _split_tag(key))}:
        tags = {tag for tag, key in tagged.values() if key in numbers}
        if len(tags) > 1 or not unknown.issuperset(keys):
            tags = {tag for tag in tags if re.fullmatch(_GENOMES.get(species or "", ""), tag)}
        untagged = {key: rest for key, (tag, rest) in tagged.items() if tag in tags}
        keys = [untagged.get(key, key) for key in keys]
    if unknown and (sex := _numbered_sex_chromosomes(set(keys), numbers)):
        keys = [sex.get(key, key) for key in keys]
    return [numbers.get(key, -1) for key in keys]


@lru_cache(maxsize=4096)
def _split_tag(key: str) -> tuple[str, str] | None:
    """A key's tag, if it has one, and the key of the rest."""
    match = next(filter(None, (pattern.fullmatch(key) for pattern in _TAGGED)), None)
    return (match["tag"], chromosome_key(match["name"])) if match else None


def _numbered_sex_chromosomes(keys: set[str], numbers: Mapping[str, int]) -> dict[str, str]:
    """PLINK and MATLAB number X and Y after the autosomes. With an X, or a higher number, it is not that."""
    last = sum(map(str.isdecimal, numbers))
    if last not in (19, 22) or "1" not in keys or keys & {"x", str(last + 3)}:
        return {}
    return {str(last + 1): "x", str(last + 2): "y"}
