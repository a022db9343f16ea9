"""Which assembly a file's coordinates belong to: known from evidence, or asked for, never guessed.

Two kinds of evidence count. A peak past a chromosome's end or inside an assembly gap is impossible.
And in the right assembly peaks sit on bins where known peaks are denser than in the bins around them,
while any other assembly moves them by kilobases to megabases, onto ordinary bins.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly, genome_name, known_assemblies
from peakmatch.regions.chromosomes import chromosome_key, is_contig
from peakmatch.regions.peaks import Peaks

BIN = 2048
GAP = -128
"""The contrast of a bin that lies wholly inside an assembly gap."""

_SAMPLE = 3000
_LOCUS = 32_768  # Peaks this close together are one piece of evidence.
_CHROMOSOME_LIKE = re.compile(r"\d+[a-z]?|[ivx]+|[wz]")


@dataclass(frozen=True, eq=False)
class AssemblyMap:
    """An assembly and, for each `BIN` of its axis, how much denser peaks are there than nearby."""

    assembly: Assembly
    contrast: NDArray[np.int8]


@dataclass(frozen=True)
class Evidence:
    """How well some peaks suit one assembly."""

    assembly: Assembly
    peaks: int
    beyond: int
    """Peaks past their chromosome's end, or on a chromosome that the species lacks."""
    in_gaps: int
    loci: int
    fit: float
    """A z-score: standard normal for intervals placed at random, up to sqrt(`loci`) for real peaks."""

    @property
    def fits(self) -> bool:
        # Related assemblies agree over about a tenth of the genome, so a wrong one's fit grows with size too.
        return self.fit >= 3.5 + 0.2 * self.loci**0.5

    @property
    def out_of_bounds(self) -> bool:
        return is_out_of_bounds(self.beyond, self.peaks)

    @property
    def impossible(self) -> int:
        return self.beyond + self.in_gaps


def is_out_of_bounds(beyond: int, peaks: int) -> bool:
    """Whether this many peaks past the chromosomes' ends are too many to be stray rows."""
    return beyond >= max(3, peaks / 1000) or beyond > peaks / 10


def infer_assembly(peaks: Peaks, maps: Mapping[str, AssemblyMap], declared: str | None) -> Evidence:
    """The evidence for the assembly that `peaks` are on.

    Raises InputError for an assembly outside `maps`, a declared one that the coordinates contradict,
    and an undeclared one that cannot be told.
    """
    served = " and ".join(maps)
    if declared is not None and genome_name(declared) not in maps:
        raise InputError(
            "genome_unsupported",
            f"This bundle serves {served}, not {declared!r}. Lift the file over, or train a bundle for it.",
        )
    _require_known_chromosomes(peaks, maps)
    sample = _sample(peaks)
    evidence = [_weigh(peaks, sample, one) for one in maps.values()]
    if sum(one.fits for one in evidence) != 1:
        # Broad marks fit loosely; it takes all their peaks to tell by bounds and gaps.
        evidence = [_weigh(peaks, slice(None), one) for one in maps.values()]
    decided = _decide(evidence)
    if declared is not None:
        stated = evidence[list(maps).index(genome_name(declared))]
        return _confirm(peaks, stated, decided, maps)
    if decided is not None:
        return decided
    if all(one.out_of_bounds for one in evidence):
        raise InputError(
            "genome_unsupported",
            f"{_likeness(peaks, maps)}: peaks lie outside the chromosomes of {served}, which this bundle "
            "serves. Lift the file over, or train a bundle for its assembly.",
        )
    raise InputError(
        "genome_undetermined",
        f"The assembly cannot be told from these {len(peaks):,} peaks. "
        f"Give it as the genome option ({' or '.join(maps)}).",
    )


def _require_known_chromosomes(peaks: Peaks, maps: Mapping[str, AssemblyMap]) -> None:
    known = np.any([one.assembly.find(peaks.names) >= 0 for one in maps.values()], axis=0)
    if known.all():
        return
    foreign = _foreign(peaks, known)
    strange = ~known & ~foreign & ~np.array([is_contig(name) for name in peaks.names])
    counts = np.bincount(peaks.chrom, minlength=len(known))
    for suspects, advice in (
        (foreign, "Is this another species?"),
        (strange, "Check that this is the column of chromosomes, and write them as chr1 or 1."),
        (~known & ~known.any(), "Only the main chromosomes count."),
    ):
        if suspects.any() and counts[suspects].sum() >= counts[known].sum():
            shown = ", ".join(repr(peaks.names[i][:30]) for i in np.flatnonzero(suspects)[:3])
            raise InputError(
                "genome_unsupported",
                f"The peaks are on chromosomes that {' and '.join(maps)} lack ({shown}). {advice}",
            )


def _foreign(peaks: Peaks, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which names are another species' chromosomes (`chr2L`, `25`), not just unplaced contigs."""
    like = [bool(_CHROMOSOME_LIKE.fullmatch(chromosome_key(name))) for name in peaks.names]
    return np.array(like) & ~known


def _sample(peaks: Peaks) -> NDArray[np.int64] | slice:
    """About `_SAMPLE` rows, picked by a hash of their start so that row order does not matter."""
    if len(peaks) <= _SAMPLE:
        return slice(None)
    hashes = peaks.start.astype(np.uint32)
    hashes *= np.uint32(0x9E3779B1)
    return np.flatnonzero(hashes < (_SAMPLE << 32) // len(peaks))


def _bounds(
    peaks: Peaks, rows: NDArray[np.int64] | slice, assembly: Assembly
) -> tuple[NDArray[np.int64], NDArray[np.bool_], int]:
    """The rows' chromosome numbers, which of them start inside it, and how many are beyond the assembly."""
    numbers = assembly.find(peaks.names)
    chrom = peaks.chrom[rows]
    number = numbers[chrom]
    inside = (number >= 0) & (peaks.start[rows] < assembly.sizes[number])
    counted = (numbers >= 0) | _foreign(peaks, numbers >= 0)
    return number, inside, int(np.count_nonzero(counted[chrom] & ~inside))


def _weigh(peaks: Peaks, rows: NDArray[np.int64] | slice, known: AssemblyMap) -> Evidence:
    assembly = known.assembly
    number, inside, beyond = _bounds(peaks, rows, assembly)
    middle = np.clip((peaks.start[rows] + peaks.end[rows]) // 2, 0, assembly.sizes[number] - 1)
    positions = np.sort((middle + assembly.offsets[number])[inside])
    contrast = known.contrast[positions // BIN]
    first_of_locus = np.diff(positions // _LOCUS, prepend=-1) > 0
    scores = contrast[first_of_locus & (contrast != GAP)].astype(np.int64)
    if len(scores) > _SAMPLE:
        scores = scores[np.linspace(0, len(scores) - 1, _SAMPLE).astype(np.int64)]
    fit = float(scores.sum() / max(1, scores @ scores) ** 0.5)
    in_gaps = int(np.count_nonzero(contrast == GAP))
    return Evidence(assembly, len(positions) + beyond, beyond, in_gaps, len(scores), fit)


def _decide(evidence: list[Evidence]) -> Evidence | None:
    fitting = [one for one in evidence if one.fits and one.beyond <= one.peaks / 10]
    if len(fitting) == 1 and not fitting[0].out_of_bounds:
        return fitting[0]
    if len(fitting) == 1 and fitting[0].fit >= 0.5 * fitting[0].loci ** 0.5:
        return fitting[0]  # So good a fit makes the peaks beyond the ends stray rows.
    best = max(evidence, key=lambda one: one.fit)
    possible = best.peaks >= 2000 and best.impossible <= best.peaks / 5000 and best.fit >= 3
    alone = all(one.impossible >= 5 + 10 * best.impossible for one in evidence if one is not best)
    return best if possible and alone else None


def _confirm(
    peaks: Peaks, stated: Evidence, decided: Evidence | None, maps: Mapping[str, AssemblyMap]
) -> Evidence:
    name = stated.assembly.name
    if decided is not None and decided is not stated:
        other = decided.assembly.name
        raise InputError(
            "genome_mismatch",
            f"The file was declared as {name}, but its peaks fit {other}. Declare {other}, or declare none.",
        )
    if decided is None and stated.out_of_bounds:
        raise InputError(
            "genome_mismatch",
            f"The file was declared as {name}, but {stated.beyond:,} of {stated.peaks:,} peaks checked lie "
            f"outside its chromosomes. {_likeness(peaks, maps)}. Check the assembly, or lift the file over.",
        )
    return stated


def _likeness(peaks: Peaks, maps: Mapping[str, AssemblyMap]) -> str:
    """Name the known assembly whose chromosomes hold the peaks most snugly."""
    snugness = {}
    for assembly in known_assemblies().values():
        number, inside, beyond = _bounds(peaks, slice(None), assembly)
        if beyond <= len(peaks) / 5000:
            snugness[assembly] = -np.log(assembly.sizes[number[inside]]).sum()
    if not snugness:
        return "This looks like another species or assembly, or a mixture"
    best = max(snugness, key=lambda assembly: snugness[assembly])
    name = "T2T-CHM13" if best.name == "hs1" else best.name
    return f"This looks like {best.species} ({name})" if best.name not in maps else f"They would fit {name}"
