"""Tracks for genome browsers."""

from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse

from peakmatch.api.routing import (
    SentFile,
    TheCaller,
    TheService,
    api_router,
    reads_stored_file,
    streamed,
    takes_file,
)
from peakmatch.features.tracks import service as tracks
from peakmatch_client.options import ReadOptions
from peakmatch_client.tracks import Track, TrackOptions

router = api_router("tracks")


@router.get("/region-sets/{id}/track")
def describe_track(
    service: TheService, caller: TheCaller, id: str, options: Annotated[TrackOptions, Query()]
) -> Track:
    """Whether `track.bed` shows the original peaks or the model's regions, and why."""
    return tracks.describe(service, caller, id, options)


@router.get(
    "/region-sets/{id}/track.bed", response_class=PlainTextResponse, openapi_extra=reads_stored_file()
)
def region_set_track(
    service: TheService, caller: TheCaller, id: str, options: Annotated[TrackOptions, Query()]
) -> Response:
    """A stored set or a reference as BED (narrowPeak if it has a signal), under a track line."""
    pieces = tracks.stored_track(service, caller, id, options)
    return streamed(lambda file: file.writelines(pieces), "text/plain")


@router.post("/track", response_class=PlainTextResponse, openapi_extra=takes_file("read"))
def file_track(service: TheService, file: SentFile, options: Annotated[ReadOptions, Query()]) -> Response:
    """Any peak file as a track, as it was read and repaired. Nothing is stored."""
    pieces = tracks.file_track(service.bundle(), file.data, file.naming(options))
    return streamed(lambda track: track.writelines(pieces), "text/plain")


@router.get("/genomes/{genome}/chrom.sizes", response_class=PlainTextResponse)
def chromosome_sizes(service: TheService, genome: str) -> str:
    """Each chromosome's name and length."""
    return tracks.chromosome_sizes(service.bundle(), genome)


@router.get("/genomes/{genome}/promoters.bed", response_class=PlainTextResponse)
def promoters(service: TheService, genome: str) -> str:
    """Promoters named for their genes, as landmarks in a browser that has no gene track."""
    return tracks.promoters(service.bundle(), genome)
