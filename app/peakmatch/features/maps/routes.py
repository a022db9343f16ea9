"""The map of the atlas, and an example file drawn from it."""

from typing import Annotated

from fastapi import Query
from fastapi.responses import PlainTextResponse

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, takes_file
from peakmatch.examples import example_peaks
from peakmatch.features.maps import service as maps
from peakmatch.service import region_sets
from peakmatch.service.queries import Queries
from peakmatch_client.maps import AtlasMap, FileMapOptions, MapOptions

router = api_router("atlas")


@router.get("/map")
def atlas_map(service: TheService, options: Annotated[MapOptions, Query()]) -> AtlasMap:
    """Every reference's place on a two-dimensional map."""
    return maps.atlas_map(service.bundle(), options)


@router.post("/map", openapi_extra=takes_file("read"))
def file_map(service: TheService, file: SentFile, options: Annotated[FileMapOptions, Query()]) -> AtlasMap:
    """The map, with the file's place as `query`. Nothing is stored."""
    bundle = service.bundle()
    return maps.atlas_map(bundle, options, Queries(bundle).read(file.data, options))


@router.get("/region-sets/{id}/map")
def region_set_map(
    service: TheService, caller: TheCaller, id: str, options: Annotated[MapOptions, Query()]
) -> AtlasMap:
    """The map, with the set's place as `query`."""
    bundle = service.bundle()
    return maps.atlas_map(bundle, options, region_sets.subject(service, caller, id, bundle))


@router.get("/example", response_class=PlainTextResponse)
def example(service: TheService) -> bytes:
    """A synthetic peak file to try, drawn from the atlas's K562 H3K4me3 references."""
    return example_peaks(service.bundle())
