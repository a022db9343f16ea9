"""Reading a file once, into all that later questions need."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import BundleError, InputError
from peakmatch.models import storage
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.catalogue import FIGURES
from peakmatch.models.inputs import Inputs
from peakmatch.models.shape import shape
from peakmatch.models.universe import Profile, count
from peakmatch.regions.peaks import Peaks
from peakmatch.regions.placement import Placement, place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch_client.results import InputReport

FORMAT = 2
MIN_PEAKS = 500
MIN_MODEL_REGIONS = 300
MIN_FIT = 4.0
MIN_GENOME_SHARE = 0.5
MAX_EXCLUSION_SHARE = 0.25
_MOSTLY_PROMOTERS = 0.4
_TRIED_PEAKS, _SAME_DISTANCE_SHARE = 400, 0.1
_USE_ENRICH = "For variants, DMRs or another list of regions, use `peakmatch enrich`."


@dataclass(frozen=True, eq=False)
class Fingerprint:
    input: InputReport
    vectors: dict[str, NDArray[np.float32]]
    profile: Profile
    figures: NDArray[np.float64]
    """The catalogue's `FIGURES`."""
    doubts: list[str]
    """Why no prediction for this file may be confident; empty for a sound file."""
    shape: NDArray[np.float32] | None = None
    """None in format 1."""
    partial: str | None = None
    """Why only its target may be confident. A few chromosomes pass for a cancer line's amplified ones."""

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.profile, self.vectors, self.shape)

    @property
    def genome(self) -> str:
        return self.input.genome

    def to_bytes(self) -> bytes:
        return storage.dump(
            _Stored(
                FORMAT,
                self.input.model_dump_json(),
                self.vectors,
                self.profile,
                self.figures,
                self.doubts,
                self.shape,
                self.partial,
            )
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if (version := storage.format_of(data)) not in (1, FORMAT):
            message = f"A stored fingerprint has format {version}, which needs another version of peakmatch."
            raise BundleError("fingerprint_format", message)
        stored = storage.load(_Stored, data)
        report = InputReport.model_validate_json(stored.input)
        return cls(
            report,
            stored.vectors,
            stored.profile,
            stored.figures,
            stored.doubts,
            stored.shape,
            stored.partial,
        )


@dataclass(frozen=True, eq=False)
class _Stored:
    format: int
    input: str
    vectors: dict[str, NDArray[np.float32]]
    profile: Profile
    figures: NDArray[np.float64]
    doubts: list[str]
    shape: NDArray[np.float32] | None = None
    partial: str | None = None


def embed(
    bundle: Bundle | SpeciesBundle,
    data: bytes,
    *,
    model: str,
    genome: str | None = None,
    strict: bool = False,
) -> tuple[InputReport, NDArray[np.float32]]:
    """One model's vector for the bytes of a peak file."""
    peaks = read_peaks(data, strict=strict)
    placement = place(peaks, bundle.maps, genome=genome, strict=strict)
    vector = bundle.on(placement.regions.assembly.name).model(model).embed(placement.regions)
    if not vector.any():
        raise _no_overlap()
    return _report(peaks, placement, genome, [_partial(placement.regions), *_input_doubts(placement)]), vector


def fingerprint(
    bundle: Bundle | SpeciesBundle, data: bytes, *, genome: str | None = None, strict: bool = False
) -> Fingerprint:
    return fingerprint_peaks(bundle, read_peaks(data, strict=strict), genome=genome, strict=strict)


def fingerprint_peaks(
    bundle: Bundle | SpeciesBundle, peaks: Peaks, *, genome: str | None = None, strict: bool = False
) -> Fingerprint:
    try:
        placement = place(peaks, bundle.maps, genome=genome, strict=strict)
    except InputError as error:
        if error.code != "genome_undetermined":
            raise
        raise InputError(error.code, f"{error.message} {_USE_ENRICH}") from None
    species = bundle.on(placement.regions.assembly.name)
    profile = species.universe.profile(placement.regions)
    if not profile.any():
        raise _no_overlap()
    figures = species.catalogue.figures(placement.regions)
    doubts = _input_doubts(placement)
    if (covered := count(profile)) < MIN_MODEL_REGIONS:
        doubts.append(f"The peaks overlap only {covered:,} of the model's regions.")
    if (excluded := figures[FIGURES.index("exclusion_share")]) > MAX_EXCLUSION_SHARE:
        doubts.append(
            f"{excluded:.0%} of the peaks lie in exclusion regions, which give artefacts in any assay."
        )
    if figures[FIGURES.index("promoter_share")] > _MOSTLY_PROMOTERS and _follows_genes(
        species, placement.regions
    ):
        doubts.append(
            f"The regions lie at a fixed distance from genes' starts, as no peaks do. {_USE_ENRICH}"
        )
    vectors, partial = species.vectors(placement.regions, profile), _partial(placement.regions)
    report = _report(peaks, placement, genome, [partial, *doubts])
    own_shape = shape(species.catalogue, placement.regions)
    return Fingerprint(report, vectors, profile, figures, doubts, own_shape, partial)


def fingerprint_regions(
    bundle: Bundle | SpeciesBundle, regions: RegionSet, *, declared: bool = True
) -> Fingerprint:
    """What a file of these regions would give, with its assembly declared or left to be inferred."""
    return fingerprint_peaks(bundle, regions.to_peaks(), genome=regions.assembly.name if declared else None)


def reference_fingerprint(bundle: SpeciesBundle, reference_id: str) -> Fingerprint:
    atlas, row = bundle.atlas, bundle.atlas.row(reference_id)
    report = InputReport(
        genome=atlas.references[row].genome,
        genome_inferred=False,
        layout="reference",
        regions=int(atlas.figures[row, FIGURES.index("peaks")]),
        has_signal=atlas.references[row].has_signal,
        repairs={},
        warnings=[],
    )
    file = atlas.inputs.take(row)
    return Fingerprint(report, file.vectors, file.profiles, atlas.figures[row], [], file.shapes)


def jaccard(first: Profile, second: Profile) -> float:
    return int(count(first & second)) / max(1, int(count(first | second)))


def _input_doubts(placement: Placement) -> list[str]:
    if len(placement.regions) < MIN_PEAKS:
        return [
            f"Few peaks: the file has {len(placement.regions):,}, and a confident answer takes {MIN_PEAKS}. "
            + _USE_ENRICH
        ]
    if placement.fit < MIN_FIT:
        genome = placement.regions.assembly.name
        return [
            f"The peaks fit known {genome} peaks no better than random intervals do, so this is no whole "
            f"experiment on {genome}. {_USE_ENRICH}"
        ]
    return []


def _follows_genes(species: SpeciesBundle, regions: RegionSet) -> bool:
    """Whether they are promoters cut from a gene annotation."""
    genes = species.catalogue.genes_on(regions.assembly.name).protein_coding
    if not len(genes) or len(regions) < _TRIED_PEAKS:
        return False
    step = len(regions) // _TRIED_PEAKS
    _, distances = genes.nearest_tss((regions.start[::step] + regions.end[::step]) // 2)
    return bool(np.unique(distances, return_counts=True)[1].max() > _SAME_DISTANCE_SHARE * len(distances))


def few_chromosomes(regions: RegionSet) -> NDArray[np.bool_] | None:
    """Which chromosomes the regions lie on, if those are less than `MIN_GENOME_SHARE` of the genome."""
    assembly = regions.assembly
    first, last = regions.start.searchsorted((assembly.offsets, assembly.offsets + assembly.sizes))
    present = last - first > assembly.sizes * (len(regions) / assembly.span / 50)  # stray rows do not count
    is_whole = assembly.sizes @ present >= MIN_GENOME_SHARE * assembly.span
    return None if is_whole or len(regions) < MIN_PEAKS / 10 else present


def _partial(regions: RegionSet) -> str | None:
    if (present := few_chromosomes(regions)) is None:
        return None
    assembly = regions.assembly
    names = np.array(list(assembly.lengths))[present].tolist()
    where = ", ".join(names) if len(names) <= 5 else f"{len(names)} chromosomes"
    share = (assembly.sizes @ present) / assembly.span
    return f"The peaks are on {where} only, {share:.0%} of the genome: too little to tell a cell type by."


def _report(
    peaks: Peaks, placement: Placement, genome: str | None, doubts: Iterable[str | None]
) -> InputReport:
    return InputReport(
        genome=placement.regions.assembly.name,
        genome_inferred=not genome,
        layout=peaks.layout,
        regions=len(placement.regions),
        has_signal=placement.regions.signal is not None,
        repairs=placement.repairs,
        warnings=[*placement.warnings, *filter(None, doubts)],
    )


def _no_overlap() -> InputError:
    return InputError(
        "no_overlap", "No peak overlaps any of the model's regions, so there is nothing to compare."
    )
