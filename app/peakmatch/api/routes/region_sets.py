"""Stored region sets, and the atlas's references."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, takes_file
from peakmatch.service import region_sets, uploads
from peakmatch.service.library import queries_for
from peakmatch_client.options import NeighborOptions, PredictionOptions, SetChanges, SetListing, UploadOptions
from peakmatch_client.paging import Page
from peakmatch_client.records import RegionSet as RegionSetRecord
from peakmatch_client.records import UploadReceipt
from peakmatch_client.results import PredictResult, SearchResult

router = api_router("region sets", "/v1/region-sets")

BYTES = "application/octet-stream"


@router.post("", status_code=202, openapi_extra=takes_file("write"))
def upload_region_set(
    service: TheService,
    caller: TheCaller,
    file: SentFile,
    options: Annotated[UploadOptions, Query()],
    response: Response,
) -> UploadReceipt:
    """Store a file and embed it in a job. Sending it again is safe, and gives the same `id`."""
    receipt = uploads.upload(service, caller, file.data, file.naming(options))
    response.headers["Location"] = f"/v1/jobs/{receipt.job_id}"
    return receipt


@router.get("")
def list_region_sets(
    service: TheService, caller: TheCaller, listing: Annotated[SetListing, Query()]
) -> Page[RegionSetRecord]:
    """The stored sets that you may read, oldest first. `collection=reference` lists the atlas."""
    return region_sets.list_sets(service, caller, listing)


@router.get("/{id}")
def get_region_set(service: TheService, caller: TheCaller, id: str) -> RegionSetRecord:
    return region_sets.get_set(service, caller, id)


@router.patch("/{id}")
def update_region_set(
    service: TheService, caller: TheCaller, id: str, changes: SetChanges
) -> RegionSetRecord:
    return region_sets.update_set(service, caller, id, changes)


@router.delete("/{id}", status_code=204)
def delete_region_set(service: TheService, caller: TheCaller, id: str) -> None:
    """Remove its record, jobs and vectors, and its file unless another set has the same bytes."""
    region_sets.delete_set(service, caller, id)


@router.get("/{id}/neighbors")
def region_set_neighbors(
    service: TheService, caller: TheCaller, id: str, options: Annotated[NeighborOptions, Query()]
) -> SearchResult:
    """What `/v1/search` answers for its file, without the set itself."""
    queries = queries_for(service, caller)
    return queries.neighbors(region_sets.subject(service, caller, id, queries.bundle), options)


@router.get("/{id}/predictions")
def region_set_predictions(
    service: TheService, caller: TheCaller, id: str, options: Annotated[PredictionOptions, Query()]
) -> PredictResult:
    """What `/v1/predict` answers for its file."""
    queries = queries_for(service, caller)
    return queries.predictions(region_sets.subject(service, caller, id, queries.bundle), options)


@router.get("/{id}/file", response_class=Response, responses={200: {"content": {BYTES: {}}}})
def download_region_set(service: TheService, caller: TheCaller, id: str) -> Response:
    """The very bytes that were uploaded."""
    record, data = region_sets.download(service, caller, id)
    name = quote(record.name.replace("\\", "/").rpartition("/")[2], safe="")
    return Response(
        data, media_type=BYTES, headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    )
