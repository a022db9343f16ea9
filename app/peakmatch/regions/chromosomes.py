"""The many spellings of a chromosome's name."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import cast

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


def is_contig(name: str) -> bool:
    """Whether the name is that of an alternate, decoy, unplaced or spiked-in sequence."""
    return bool(_is_contig(chromosome_key(name)))


def match_chromosomes(names: Sequence[str], numbers: Mapping[str, int], species: str | None) -> list[int]:
    """For all the names of one file, the number that each one's key has in `numbers`, or -1.

    A genome's tag, as in `hg19_chr1`, is ignored if it is the only one. Among several, as with a spike-in,
    only that of `species` is.
    """
    if None not in (plain := list(map(numbers.get, map(chromosome_key, names)))):
        return cast(list[int], plain)
    parts = {name: _untagged(name, numbers) for name in dict.fromkeys(names)}
    tags = {tag for tag, key in parts.values() if key in numbers}
    if len(tags) > 1:
        tags = {tag for tag in tags if not tag or re.fullmatch(_GENOMES.get(species or "", ""), tag)}
    keys = {name: key for name, (tag, key) in parts.items() if tag in tags or not tag}
    sex = _numbered_sex_chromosomes(set(keys.values()), numbers)
    found = {name: numbers.get(sex.get(key, key), -1) for name, key in keys.items()}
    return [found.get(name, -1) for name in names]


def _untagged(name: str, numbers: Mapping[str, int]) -> tuple[str, str]:
    """A name's tag ("" if it has none) and key."""
    if (key := chromosome_key(name)) not in numbers:
        for pattern in _TAGGED:
            if match := pattern.fullmatch(key):
                return match["tag"], chromosome_key(match["name"])
    return "", key


def _numbered_sex_chromosomes(keys: set[str], numbers: Mapping[str, int]) -> dict[str, str]:
    """PLINK and MATLAB number X and Y after the autosomes. With an X, or a higher number, it is not that."""
    last = sum(map(str.isdecimal, numbers))
    if last not in (19, 22) or "1" not in keys or keys & {"x", str(last + 3)}:
        return {}
    return {str(last + 1): "x", str(last + 2): "y"}
