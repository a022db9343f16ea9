"""From the bytes of a list, and of any background, to what is tested."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import few_chromosomes
from peakmatch.errors import InputError
from peakmatch.features.enrichment import backgrounds
from peakmatch.features.enrichment.statistics import Matching
from peakmatch.features.enrichment.tables import Changes, read_changes
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.placement import Placement, clean, place
from peakmatch.regions.reading import read_peaks
from peakmatch_client.enrichment import EnrichOptions
from peakmatch_client.results import InputReport

FEW_REGIONS = 20


@dataclass(frozen=True)
class Question:
    species: SpeciesBundle
    input: InputReport
    background: Literal["matched", "table", "file"]
    lists: dict[str, Matching]
    """`all`; for a table also `up` and `down`, unless one has none of the model's regions."""
    notes: list[str]


def read_question(bundle: Bundle, data: bytes, background: bytes | None, options: EnrichOptions) -> Question:
    peaks = read_peaks(data, strict=options.strict, variants=True)
    changes = read_changes(data, options.fold_change, options.fdr)
    placement = _place(bundle, peaks, background, options)
    assembly = placement.regions.assembly
    species = bundle.on(assembly.name)
    lists = {"all": backgrounds.tally(species, placement.regions)}
    if changes:
        ways = {"all": ~changes.unchanged, "up": changes.up, "down": changes.down}
        lists = {way: _tally(species, assembly, peaks, rows) for way, rows in ways.items()}
    if not lists["all"].any():
        raise InputError(
            "no_overlap", "No listed region overlaps the model's regions, so none can be tested."
        )
    lists = {way: listed for way, listed in lists.items() if listed.any()}
    warnings = placement.warnings + _too_few(lists["all"])
    kind: Literal["matched", "table", "file"] = "file" if background is not None else "matched"
    if background is not None:
        given = _place_background(bundle, background, assembly.name, options.strict)
        warnings += [f"In the background: {warning}" for warning in given.warnings]
        pool = backgrounds.tally(species, given.regions)
        matchings = {way: backgrounds.as_given(listed, pool) for way, listed in lists.items()}
    else:
        pool, chromosomes = species.universe.widths[assembly.name], few_chromosomes(placement.regions)
        if chromosomes is not None:
            pool = pool * chromosomes[assembly.chromosome_of(species.universe.intervals(assembly.name)[0])]
            warnings.append("The list is on a few chromosomes only, so its controls are from those too.")
        if changes and _is_whole_table(changes):
            kind, pool = "table", _tally(species, assembly, peaks, changes.unchanged)
        matchings = {way: backgrounds.matched(species, listed, pool) for way, listed in lists.items()}
    report = InputReport(
        genome=assembly.name,
        genome_inferred=not options.genome,
        layout=peaks.layout,
        regions=len(placement.regions),
        has_signal=placement.regions.signal is not None,
        repairs=placement.repairs,
        warnings=warnings,
    )
    return Question(species, report, kind, matchings, [*([changes.note] if changes else []), _counted(lists)])


def _is_whole_table(changes: Changes) -> bool:
    """Then its other rows are what the list was chosen from. A few are only what a looser cut left."""
    return bool(changes.unchanged.mean() >= 0.25)


def _place(bundle: Bundle, peaks: Peaks, background: bytes | None, options: EnrichOptions) -> Placement:
    try:
        return place(peaks, bundle.maps, genome=options.genome, strict=options.strict)
    except InputError as error:
        if error.code != "genome_undetermined" or background is None:
            raise
    genome = _place_background(bundle, background, None, options.strict).regions.assembly.name
    return place(peaks, bundle.maps, genome=genome, strict=options.strict)


def _place_background(bundle: Bundle, data: bytes, genome: str | None, strict: bool) -> Placement:
    try:
        return place(
            read_peaks(data, strict=strict, variants=True), bundle.maps, genome=genome, strict=strict
        )
    except InputError as error:
        message = f"The background cannot be used. {error.message}"
        if error.code == "genome_mismatch":
            message = (
                f"The background must be on {genome}, as the list is, and does not fit it. Lift it over."
            )
        raise type(error)(error.code, message) from None


def _tally(
    species: SpeciesBundle, assembly: Assembly, peaks: Peaks, rows: NDArray[np.bool_]
) -> NDArray[np.int64]:
    rows = rows & (peaks.start < np.append(assembly.sizes, 0)[assembly.find(peaks.names)][peaks.chrom])
    if not rows.any():
        return np.zeros(len(species.universe), dtype=np.int64)
    some = replace(peaks, chrom=peaks.chrom[rows], start=peaks.start[rows], end=peaks.end[rows], signal=None)
    return backgrounds.tally(species, clean(some, assembly)[0])


def _too_few(listed: NDArray[np.int64]) -> list[str]:
    if (regions := np.count_nonzero(listed)) >= FEW_REGIONS:
        return []
    return [
        f"The list meets only {regions} of the model's regions, so only a very strong enrichment can show."
    ]


def _counted(lists: dict[str, NDArray[np.int64]]) -> str:
    listed = lists["all"]
    return (
        f"Counts are over the model's regions: {listed.sum():,} of the listed regions overlap one, "
        f"and {np.count_nonzero(listed):,} of its {len(listed):,} stand for them."
    )
