"""Stored region sets, and the atlas's references."""

from peakmatch.routing import BYTES, Download, Router
from peakmatch.service import editing, region_sets, uploads
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import queries_for
from peakmatch_client.options import NeighborOptions, PredictionOptions, SetChanges, SetListing, UploadOptions
from peakmatch_client.paging import Page
from peakmatch_client.records import RegionSet as RegionSetRecord
from peakmatch_client.records import UploadReceipt
from peakmatch_client.results import PredictResult, SearchResult

router = Router("region sets", "/v1/region-sets")


@router.post("", status=202)
def upload_region_set(service: Service, caller: Caller, file: bytes, options: UploadOptions) -> UploadReceipt:
    """Store a file and embed it in a job. Sending it again is safe, and gives the same `id`."""
    return uploads.upload(service, caller, file, options)


@router.get("")
def list_region_sets(service: Service, caller: Caller, options: SetListing) -> Page[RegionSetRecord]:
    """The stored sets that you may read, oldest first. `collection=reference` lists the atlas."""
    return queries_for(service, caller).list_sets(options)


@router.get("/{id}")
def get_region_set(service: Service, caller: Caller, id: str) -> RegionSetRecord:
    return queries_for(service, caller).get_set(id)


@router.patch("/{id}")
def update_region_set(service: Service, caller: Caller, id: str, body: SetChanges) -> RegionSetRecord:
    return editing.update_set(service, caller, id, body)


@router.delete("/{id}")
def delete_region_set(service: Service, caller: Caller, id: str) -> None:
    """Remove its record, jobs and vectors, and its file unless another set has the same bytes."""
    editing.delete_set(service, caller, id)


@router.get("/{id}/neighbors")
def region_set_neighbors(service: Service, caller: Caller, id: str, options: NeighborOptions) -> SearchResult:
    """What `/v1/search` answers for its file, without the set itself."""
    queries = queries_for(service, caller)
    return queries.neighbors(queries.subject(id), options)


@router.get("/{id}/predictions")
def region_set_predictions(
    service: Service, caller: Caller, id: str, options: PredictionOptions
) -> PredictResult:
    """What `/v1/predict` answers for its file."""
    queries = queries_for(service, caller)
    return queries.predictions(queries.subject(id), options)


@router.get("/{id}/file", BYTES)
def download_region_set(service: Service, caller: Caller, id: str) -> Download:
    """The very bytes that were uploaded."""
    record, data = region_sets.download(service, caller, id)
    return Download.of(data, record.name.replace("\\", "/").rpartition("/")[2])
