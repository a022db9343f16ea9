"""Collections, each addressed by its name or its id."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from peakmatch.api.routing import TheCaller, TheService, api_router, streamed
from peakmatch.service import collections, export, heads
from peakmatch_client.options import CollectionChanges, ModelChoice, NewCollection
from peakmatch_client.paging import Page
from peakmatch_client.records import Collection as CollectionRecord
from peakmatch_client.records import Job as JobRecord

router = api_router("collections", "/v1/collections")

PARQUET = "application/vnd.apache.parquet"


@router.get("")
def list_collections(service: TheService, caller: TheCaller) -> Page[CollectionRecord]:
    """The atlas, your own collections and the public ones, on one page."""
    return collections.list_collections(service, caller)


@router.post("", status_code=201)
def create_collection(service: TheService, caller: TheCaller, new: NewCollection) -> CollectionRecord:
    return collections.create_collection(service, caller, new)


@router.get("/{collection}")
def get_collection(service: TheService, caller: TheCaller, collection: str) -> CollectionRecord:
    return collections.get_collection(service, caller, collection)


@router.patch("/{collection}")
def update_collection(
    service: TheService, caller: TheCaller, collection: str, changes: CollectionChanges
) -> CollectionRecord:
    return collections.update_collection(service, caller, collection, changes)


@router.delete("/{collection}", status_code=204)
def delete_collection(service: TheService, caller: TheCaller, collection: str) -> None:
    """Remove it and every region set in it."""
    collections.delete_collection(service, caller, collection)


@router.post("/{collection}/head", status_code=202)
def fit_collection_head(service: TheService, caller: TheCaller, collection: str) -> JobRecord:
    """Learn the collection's own labels in a job. Then ask for predictions with `labels_from`."""
    return heads.fit_heads(service, caller, collection)


@router.get(
    "/{collection}/vectors", response_class=StreamingResponse, responses={200: {"content": {PARQUET: {}}}}
)
def export_collection_vectors(
    service: TheService, caller: TheCaller, collection: str, options: Annotated[ModelChoice, Query()]
) -> Response:
    """Parquet, with the columns `id`, `name`, `labels` and `vector`."""
    return streamed(
        partial(export.export_vectors, service, caller, collection, options.model), PARQUET, "vectors.parquet"
    )
