"""The map of the atlas, and an example file drawn from it."""

from peakmatch.examples import example_peaks
from peakmatch.features.maps import service as maps
from peakmatch.routing import TEXT, Router
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import Queries, queries_for
from peakmatch_client.maps import AtlasMap, FileMapOptions, MapOptions

router = Router("atlas")


@router.get("/map")
def atlas_map(queries: Queries, options: MapOptions) -> AtlasMap:
    """The references of one species on a two-dimensional map."""
    return maps.atlas_map(queries.bundle, options)


@router.ask("/map")
def file_map(queries: Queries, file: bytes, options: FileMapOptions) -> AtlasMap:
    """The map, with the file's place as `query`. Nothing is stored."""
    return maps.atlas_map(queries.bundle, options, queries.read(file, options))


@router.get("/region-sets/{id}/map")
def region_set_map(service: Service, caller: Caller, id: str, options: MapOptions) -> AtlasMap:
    """The map, with the set's place as `query`."""
    queries = queries_for(service, caller)
    return maps.atlas_map(queries.bundle, options, queries.subject(id))


@router.get("/example", TEXT)
def example(queries: Queries) -> bytes:
    """A synthetic peak file to try, drawn from the atlas's K562 H3K4me3 references."""
    return example_peaks(queries.bundle)
