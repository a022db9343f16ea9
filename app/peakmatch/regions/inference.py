"""Which assembly a file's coordinates belong to: known from evidence, or asked for, never guessed.

Two kinds of evidence count. A peak past a chromosome's end or inside an assembly gap is impossible.
And in the right assembly peaks sit on bins where known peaks are denser than in the bins around them,
or, as marks of silent chromatin do, avoid those bins. Any other assembly moves them by kilobases to
megabases, onto ordinary bins.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly, genome_name, known_assemblies
from peakmatch.regions.chromosomes import is_chromosome_like, is_contig
from peakmatch.regions.jit import kernel
from peakmatch.regions.peaks import Peaks

BIN = 2048
GAP = -128
"""The contrast of a bin that lies wholly inside an assembly gap."""

_SAMPLE = 3000
_STRAY = 10  # At most one row in so many may lie beyond the chromosomes.
_LOCUS = 32_768  # Peaks this close together are one piece of evidence.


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
    def strength(self) -> float:
        return abs(self.fit)

    @property
    def ruled_out(self) -> bool:
        return self.beyond > self.peaks / _STRAY

    @property
    def fits(self) -> bool:
        # Related assemblies agree over about a tenth of the genome, so a wrong one's fit grows with size too.
        return self.strength >= 3.5 + 0.2 * self.loci**0.5

    @property
    def out_of_bounds(self) -> bool:
        return is_out_of_bounds(self.beyond, self.peaks)

    @property
    def impossible(self) -> int:
        return self.beyond + self.in_gaps


def is_out_of_bounds(beyond: int, peaks: int) -> bool:
    """Whether this many peaks past the chromosomes' ends are too many to be stray rows."""
    return beyond >= max(3, peaks / 1000) or beyond > peaks / _STRAY


@dataclass(frozen=True, eq=False)
class _Candidate:
    """An assembly's view of a file's chromosome names."""

    assembly: Assembly
    numbers: NDArray[np.int64]
    foreign: NDArray[np.bool_]
    """By name, whether it is like a chromosome's: where the assembly lacks it, another species'."""

    def locate(self, peaks: Peaks) -> tuple[int, NDArray[np.int64]]:
        """How many peaks are impossible, and the others' middles on the axis, leaving out contigs."""
        middles, axis = np.empty(len(peaks), dtype=np.int64), (self.assembly.sizes, self.assembly.offsets)
        beyond, count = _locate(
            peaks.chrom, peaks.start, peaks.end, self.numbers, self.foreign, *axis, middles
        )
        return beyond, middles[:count]


@kernel
def _locate(
    chrom: NDArray[np.int32],
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    numbers: NDArray[np.int64],
    foreign: NDArray[np.bool_],
    sizes: NDArray[np.int64],
    offsets: NDArray[np.int64],
    middles: NDArray[np.int64],
) -> tuple[int, int]:
    beyond = count = 0
    for row in range(len(chrom)):
        number = numbers[chrom[row]]
        if number < 0:
            beyond += foreign[chrom[row]]
        elif start[row] >= sizes[number]:
            beyond += 1
        else:
            middles[count] = offsets[number] + min(max((start[row] + end[row]) // 2, 0), sizes[number] - 1)
            count += 1
    return beyond, count


def infer_assembly(peaks: Peaks, maps: Mapping[str, AssemblyMap], declared: str | None) -> Evidence:
    """The evidence for the assembly that `peaks` are on.

    Raises InputError for an assembly outside `maps`, a declared one that the coordinates contradict,
    and an undeclared one that cannot be told.
    """
    if declared is not None and genome_name(declared) not in maps:
        raise InputError(
            "genome_unsupported",
            f"This bundle serves {_listed(maps)}, not {declared!r}. {_other_bundle(maps)}",
        )
    candidates = dict(zip(maps, _candidates(peaks, [known.assembly for known in maps.values()]), strict=True))
    _require_known_chromosomes(peaks, candidates)
    sample = _sample(peaks)
    evidence = {name: _weigh(sample, candidates[name], maps[name]) for name in maps}
    if sample is not peaks and sum(found.fits for found in evidence.values()) != 1:
        # Broad marks fit loosely; it takes all their peaks to tell by bounds and gaps.
        left = [name for name in maps if not evidence[name].ruled_out]
        evidence |= {name: _weigh(peaks, candidates[name], maps[name]) for name in left}
    decided = _decide([found for found in evidence.values() if not found.ruled_out])
    if declared is not None:
        return _confirm(peaks, evidence[genome_name(declared)], decided, maps)
    if decided is not None:
        return decided
    if not (possible := [name for name in maps if not evidence[name].out_of_bounds]):
        raise InputError(
            "genome_unsupported",
            f"{_likeness(peaks, maps)}: peaks lie outside the chromosomes of {_listed(maps)}, which this "
            f"bundle serves. {_other_bundle(maps)}",
        )
    raise InputError(
        "genome_undetermined",
        f"The assembly cannot be told from these {len(peaks):,} peaks. "
        f"Give it as the genome option ({_listed(possible, 'or')}).",
    )


def _other_bundle(maps: Mapping[str, AssemblyMap]) -> str:
    upgrade = (
        "" if "mm10" in maps else " The shipped one serves mouse; `peakmatch bundle use` moves a store to it."
    )
    return f"Lift the file over, or train a bundle for its assembly.{upgrade}"


def _listed(names: Iterable[str], conjunction: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _candidates(peaks: Peaks, assemblies: Iterable[Assembly]) -> list[_Candidate]:
    foreign = _chromosome_like(peaks)
    matched: dict[tuple[str | None, ...], NDArray[np.int64]] = {}  # Builds of a species share their names.
    candidates = []
    for assembly in assemblies:
        if (key := (assembly.species, *assembly.lengths)) not in matched:
            matched[key] = assembly.find(peaks.names)
        candidates.append(_Candidate(assembly, matched[key], foreign))
    return candidates


def _require_known_chromosomes(peaks: Peaks, candidates: Mapping[str, _Candidate]) -> None:
    if any(-1 not in candidate.numbers.tolist() for candidate in candidates.values()):
        return
    known = np.any([candidate.numbers >= 0 for candidate in candidates.values()], axis=0)
    foreign = _chromosome_like(peaks) & ~known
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
                f"The peaks are on chromosomes that {_listed(candidates)} lack ({shown}). {advice}",
            )


def _chromosome_like(peaks: Peaks) -> NDArray[np.bool_]:
    return np.fromiter(map(is_chromosome_like, peaks.names), dtype=np.bool_)


def _sample(peaks: Peaks) -> Peaks:
    """About `_SAMPLE` rows, picked by a hash of their start so that row order does not matter."""
    if len(peaks) <= _SAMPLE:
        return peaks
    hashes = peaks.start.astype(np.uint32)
    hashes *= np.uint32(0x9E3779B1)
    rows = np.flatnonzero(hashes < (_SAMPLE << 32) // len(peaks))
    return Peaks(peaks.names, peaks.chrom[rows], peaks.start[rows], peaks.end[rows])


def _weigh(peaks: Peaks, candidate: _Candidate, known: AssemblyMap) -> Evidence:
    assembly, (beyond, middles) = candidate.assembly, candidate.locate(peaks)
    if beyond > len(peaks) / _STRAY:
        return Evidence(assembly, len(peaks), beyond, 0, 0, 0.0)
    middles.sort()
    return Evidence(
        assembly, len(middles) + beyond, beyond, *_score(middles, known.contrast, np.empty_like(middles))
    )


@kernel
def _score(
    middles: NDArray[np.int64], contrast: NDArray[np.int8], scores: NDArray[np.int64]
) -> tuple[int, int, float]:
    """`Evidence.in_gaps`, `loci` and `fit` of sorted positions. `scores` is scratch."""
    for row in range(len(middles)):
        scores[row] = contrast[middles[row] // BIN]
    in_gaps, loci, previous = 0, 0, -1
    for row in range(len(middles)):
        score, locus = scores[row], middles[row] // _LOCUS
        scores[loci] = score
        loci += (locus > previous) & (score != GAP)
        in_gaps += score == GAP
        previous = locus
    used, total, squares = min(loci, _SAMPLE), 0, 0
    step = (loci - 1) / max(1, used - 1)
    for pick in range(used):
        score = scores[int(pick * step) if pick < used - 1 else loci - 1]
        total, squares = total + score, squares + score * score
    return in_gaps, used, total / max(1, squares) ** 0.5


def _decide(evidence: list[Evidence]) -> Evidence | None:
    """The strongest, if it alone fits, or if it is possible and either far ahead or the only possible one."""
    if not evidence:
        return None
    best, *others = sorted(evidence, key=lambda found: -found.strength)
    # So good a fit makes the peaks beyond the ends stray rows.
    within = not best.out_of_bounds or best.fit >= 0.5 * best.loci**0.5
    if best.fits and within and not any(other.fits for other in others):
        return best
    ahead = best.strength >= max(5, 3.5 + 0.1 * best.loci**0.5, *(2 * other.strength for other in others))
    alone = all(other.impossible >= 5 + 10 * best.impossible for other in others)
    possible = best.impossible <= best.peaks / 5000
    return best if possible and (ahead or (alone and best.peaks >= 2000 and best.strength >= 3)) else None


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
    for candidate in _candidates(peaks, known_assemblies().values()):
        if candidate.locate(peaks)[0] <= len(peaks) / 5000:
            number = candidate.numbers[peaks.chrom]
            snugness[candidate.assembly] = -np.log(candidate.assembly.sizes[number[number >= 0]]).sum()
    if not snugness:
        return "This looks like another species or assembly, or a mixture"
    best = max(snugness, key=lambda assembly: snugness[assembly])
    name = "T2T-CHM13" if best.name == "hs1" else best.name
    return f"This looks like {best.species} ({name})" if best.name not in maps else f"They would fit {name}"
