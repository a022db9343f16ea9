"""Tracks for genome browsers."""

from peakmatch.features.tracks import service as tracks
from peakmatch.routing import TEXT, Download, Router
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import Queries, queries_for
from peakmatch_client.options import ReadOptions
from peakmatch_client.tracks import Track, TrackOptions

router = Router("tracks")


@router.get("/region-sets/{id}/track")
def describe_track(service: Service, caller: Caller, id: str, options: TrackOptions) -> Track:
    """Whether `track.bed` shows the original peaks or the model's regions, and why."""
    queries = queries_for(service, caller)
    return tracks.describe(queries.bundle, queries.subject(id), options)


@router.get("/region-sets/{id}/track.bed", TEXT, reads_stored_file=True)
def region_set_track(service: Service, caller: Caller, id: str, options: TrackOptions) -> Download:
    """A stored set or a reference as BED (narrowPeak if it has a signal), under a track line."""
    pieces = tracks.stored_track(service, caller, id, options)
    return Download(lambda track: track.writelines(pieces))


@router.ask("/track", TEXT)
def file_track(queries: Queries, file: bytes, options: ReadOptions) -> Download:
    """Any peak file as a track, as it was read and repaired. Nothing is stored."""
    pieces = tracks.file_track(queries.bundle, file, options)
    return Download(lambda track: track.writelines(pieces))


@router.get("/genomes/{genome}/chrom.sizes", TEXT)
def chromosome_sizes(queries: Queries, genome: str) -> str:
    """Each chromosome's name and length."""
    return tracks.chromosome_sizes(queries.bundle, genome)


@router.get("/genomes/{genome}/genes.bed", TEXT)
def genes(queries: Queries, genome: str) -> str:
    """Whole genes with their strands, for a browser that has no gene track."""
    return tracks.genes(queries.bundle, genome)


@router.get("/genomes/{genome}/promoters.bed", TEXT)
def promoters(queries: Queries, genome: str) -> str:
    """Promoters, named for the gene that starts there, or else `linked:GENE`."""
    return tracks.promoters(queries.bundle, genome)
