"""Collections, each addressed by its name or its id."""

from functools import partial

from peakmatch.routing import Download, Router
from peakmatch.service import collections, editing, export, heads
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import queries_for
from peakmatch_client.options import CollectionChanges, NewCollection, SpeciesChoice
from peakmatch_client.paging import Page
from peakmatch_client.records import Collection as CollectionRecord
from peakmatch_client.records import Job as JobRecord
from peakmatch_client.records import Relabelling

router = Router("collections", "/v1/collections")

PARQUET = "application/vnd.apache.parquet"
WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.get("")
def list_collections(service: Service, caller: Caller) -> Page[CollectionRecord]:
    """The atlas, your own collections and the public ones, on one page."""
    return collections.list_collections(service, caller)


@router.post("", status=201)
def create_collection(service: Service, caller: Caller, body: NewCollection) -> CollectionRecord:
    return collections.create_collection(service, caller, body)


@router.get("/{collection}")
def get_collection(service: Service, caller: Caller, collection: str) -> CollectionRecord:
    return collections.get_collection(service, caller, collection)


@router.patch("/{collection}")
def update_collection(
    service: Service, caller: Caller, collection: str, body: CollectionChanges
) -> CollectionRecord:
    return collections.update_collection(service, caller, collection, body)


@router.delete("/{collection}")
def delete_collection(service: Service, caller: Caller, collection: str) -> None:
    """Remove it and every region set in it."""
    collections.delete_collection(service, caller, collection)


@router.post("/{collection}/head", status=202)
def fit_collection_head(service: Service, caller: Caller, collection: str) -> JobRecord:
    """Learn the collection's own labels in a job. Then ask for predictions with `labels_from`."""
    return heads.fit_heads(service, caller, collection)


@router.post("/{collection}/labels")
def relabel_collection(service: Service, caller: Caller, collection: str, file: bytes) -> Relabelling:
    """Send a sample sheet. Its labels are merged into the sets that its `file` column names."""
    return editing.relabel(service, caller, collection, file)


@router.get("/{collection}/sheet", WORKBOOK)
def export_collection_sheet(service: Service, caller: Caller, collection: str) -> Download:
    """A workbook of the sets' names, assemblies and labels."""
    return Download(partial(export.export_sheet, queries_for(service, caller), collection), "sheet.xlsx")


@router.get("/{collection}/files", "application/zip", reads_stored_file=True)
def export_collection_files(service: Service, caller: Caller, collection: str) -> Download:
    """A zip of the uploaded files and their sheet. `!missing.txt` names any that are damaged or lost."""
    return Download(partial(export.export_files, service, caller, collection), "files.zip")


@router.get("/{collection}/vectors", PARQUET)
def export_collection_vectors(
    service: Service, caller: Caller, collection: str, options: SpeciesChoice
) -> Download:
    """Parquet, with the columns `id`, `name`, `labels` and `vector`. One file holds one species."""
    return Download(
        partial(export.export_vectors, queries_for(service, caller), collection, options), "vectors.parquet"
    )
