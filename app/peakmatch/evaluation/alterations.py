"""Files changed as another peak caller, or an accident, would change them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.regions.region_set import RegionSet

Alteration = Callable[[RegionSet, np.random.Generator], RegionSet]

THRESHOLDS = {"top 75%": 0.75, "top 50%": 0.5, "top 25%": 0.25}
_SHIFT_DEVIATION = 150


def thinned(regions: RegionSet, peaks: int, rng: np.random.Generator) -> RegionSet:
    return regions.take(np.sort(rng.choice(len(regions), min(peaks, len(regions)), replace=False)))


def scattered(regions: RegionSet, peaks: int, rng: np.random.Generator) -> RegionSet:
    """Intervals with the widths and signals of `regions`, anywhere in the genome."""
    rows = rng.integers(len(regions), size=peaks)
    return _moved(regions.take(rows), rng.integers(regions.assembly.span, size=peaks))


def with_artefacts(regions: RegionSet, exclusion: NDArray[np.int64], rng: np.random.Generator) -> RegionSet:
    """Up to 2,000 real peaks, and half as many again centred in exclusion regions (alternating edges)."""
    real = thinned(regions, 2000, rng)
    like = real.take(rng.integers(len(real), size=len(real) * 3 // 2))
    start, end = exclusion.reshape(-1, 2).T
    chosen = rng.choice(len(start), len(like), p=(end - start) / (end - start).sum())
    return _joined(real, _moved(like, rng.integers(start[chosen], end[chosen])))


def perturbed(
    regions: RegionSet, rng: np.random.Generator, *, add: float = 0, drop: float = 0, shift: float = 0
) -> RegionSet:
    """Each rate is a share of the original peaks: shifted a little, dropped, or added at random."""
    peaks = len(regions)
    steps = rng.normal(0, _SHIFT_DEVIATION, peaks) * (rng.permutation(peaks) < round(shift * peaks))
    shifted = _moved(regions, regions.middle + steps.astype(np.int64))
    kept = thinned(shifted, max(1, peaks - round(drop * peaks)), rng)
    return _joined(kept, scattered(regions, round(add * peaks), rng))


def _moved(regions: RegionSet, middle: NDArray[np.int64]) -> RegionSet:
    """Centred on `middle`, and cut at the ends of its chromosome."""
    assembly, width = regions.assembly, regions.end - regions.start
    chromosome = assembly.chromosome_of(middle.clip(0))
    low = assembly.offsets[chromosome]
    high = low + assembly.sizes[chromosome]
    start = (middle - width // 2).clip(low, high - 1)
    return RegionSet.sorting(
        assembly, start, (middle - width // 2 + width).clip(start + 1, high), regions.signal
    )


def _joined(first: RegionSet, second: RegionSet) -> RegionSet:
    signal = None if first.signal is None else np.r_[first.signal, second.signal]
    return RegionSet.sorting(
        first.assembly, np.r_[first.start, second.start], np.r_[first.end, second.end], signal
    )


def _top(share: float) -> Alteration:
    return lambda regions, _: regions.strongest(share)


def _rescaled(regions: RegionSet, _: np.random.Generator) -> RegionSet:
    return regions if regions.signal is None else replace(regions, signal=regions.signal * np.float32(100))


def _summits(regions: RegionSet, _: np.random.Generator) -> RegionSet:
    return RegionSet.sorting(regions.assembly, regions.middle, regions.middle + 1, regions.signal)


def _without_chromosomes(regions: RegionSet, rng: np.random.Generator) -> RegionSet:
    chromosome = regions.assembly.chromosome_of(regions.start)
    return regions.take(~np.isin(chromosome, rng.permutation(np.unique(chromosome))[1:4]))


ALTERATIONS: dict[str, Alteration] = {
    **{name: _top(share) for name, share in THRESHOLDS.items()},
    "signal removed": lambda regions, _: replace(regions, signal=None),
    "signal times 100": _rescaled,
    "summits": _summits,
    "merged within 1 kb": lambda regions, _: regions.merged(1000),
    "3 chromosomes missing": _without_chromosomes,
}
