"""Region sets as genome-browser tracks, and the little that a browser needs of a genome."""

import re
from collections.abc import Iterator

import numpy as np

from peakmatch.errors import InputError
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.universe import unpack
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.regions.placement import clean, place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch.service import region_sets
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import UNNAMED, queries_for
from peakmatch.service.sources import Subject
from peakmatch_client.options import ReadOptions
from peakmatch_client.tracks import Track, TrackOptions

PEAKS_NOTE = "The file's own peaks, as they were read."
MODEL_NOTE = "The model's regions that it covers, not its original peaks: "
_TSS_MARGIN = 1000
# A track line has no escapes, and browsers put its values into HTML. Look-alikes keep them readable.
_LOOK_ALIKES = str.maketrans('<>&="\\', "\u2039\u203a\uff06\uff1d\u201d\uff3c")


def stored_track(service: Service, caller: Caller, set_id: str, options: TrackOptions) -> Iterator[bytes]:
    queries = queries_for(service, caller)
    bundle, subject = queries.bundle, queries.subject(set_id)
    track = describe(bundle, subject, options)
    assembly = bundle.assemblies[track.genome]
    if track.shows == "peaks":
        regions, _ = clean(read_peaks(region_sets.download(service, caller, set_id)[1]), assembly)
    else:
        start, end = bundle.on(track.genome).universe.intervals(track.genome)
        covered = unpack(subject.fingerprint.profile, len(start)) & (end > start)
        regions = RegionSet.sorting(assembly, start[covered], end[covered]).merged()
    return _bed(track.name, track.note, regions)


def file_track(bundle: Bundle, data: bytes, options: ReadOptions) -> Iterator[bytes]:
    peaks = read_peaks(data, strict=options.strict)
    placement = place(peaks, bundle.maps, genome=options.genome, strict=options.strict)
    return _bed(options.name or UNNAMED, PEAKS_NOTE, placement.regions)


def chromosome_sizes(bundle: Bundle, genome: str) -> str:
    return "".join(f"{name}\t{length}\n" for name, length in _assembly(bundle, genome).lengths.items())


def genes(bundle: Bundle, genome: str) -> str:
    """Whole genes as BED6."""
    assembly = _assembly(bundle, genome)
    known = bundle.on(genome).catalogue.genes_on(assembly.name)
    rows = zip(assembly.rows(known.start, known.end), known.symbols, known.forward.tolist(), strict=True)
    return "".join(
        f"{chrom}\t{start}\t{end}\t{_plain(symbol)}\t0\t{'+' if forward else '-'}\n"
        for (chrom, start, end), symbol, forward in rows
    )


def promoters(bundle: Bundle, genome: str) -> str:
    """The catalogue's promoters as BED, named for the gene that starts there, or else `linked:GENE`."""
    assembly, catalogue = _assembly(bundle, genome), bundle.on(genome).catalogue
    start, end = catalogue.elements.intervals(assembly.name)
    rows = np.flatnonzero(catalogue.is_promoter & (end > start))
    start, end, known = start[rows], end[rows], catalogue.genes_on(assembly.name)
    names = [f"linked:{linked[0]}" if linked else "" for linked in map(catalogue.genes_of, rows.tolist())]
    if len(known):
        nearest, distance = known.nearest_tss((start + end) // 2)
        for at in np.flatnonzero(np.abs(distance) <= (end - start) // 2 + _TSS_MARGIN).tolist():
            names[at] = known.symbols[nearest[at]]
    named = sorted(zip(assembly.rows(start, end), names, strict=True))
    return "".join(
        f"{chrom}\t{left}\t{right}\t{_plain(name)}\n" for (chrom, left, right), name in named if name
    )


def describe(bundle: Bundle, subject: Subject, options: TrackOptions) -> Track:
    read = subject.fingerprint.input
    genome = _assembly(bundle.of(read), options.genome or read.genome).name
    note = PEAKS_NOTE
    if read.layout == "reference":
        note = f"{MODEL_NOTE}the atlas keeps no peak files."
    elif genome != read.genome:
        note = f"{MODEL_NOTE}those are on {read.genome}."
    original = note == PEAKS_NOTE
    return Track(
        id=subject.id,
        name=subject.name,
        genome=genome,
        shows="peaks" if original else "model_regions",
        note=note,
        format="narrowPeak" if original and read.has_signal else "bed",
    )


def _assembly(bundle: Bundle | SpeciesBundle, genome: str) -> Assembly:
    if (assembly := bundle.assemblies.get(genome_name(genome))) is None:
        served = ", ".join(bundle.assemblies)
        raise InputError("genome_unsupported", f"There are no tracks for {genome!r}, only for {served}.")
    return assembly


def _bed(name: str, note: str, regions: RegionSet) -> Iterator[bytes]:
    kind = "" if regions.signal is None else " type=narrowPeak"
    line = f'track name="{_plain(name)}" description="{_plain(note)}" db={regions.assembly.name}{kind}\n'
    yield line.encode()
    yield from regions.bed_pieces()


def _plain(text: str) -> str:
    return re.sub(r"\s", " ", text).translate(_LOOK_ALIKES)
