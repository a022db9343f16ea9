"""Describing and downloading stored region sets."""

from typing import Any

from sqlalchemy import Select, case, select

from peakmatch.errors import ConflictError, NotFoundError, PeakmatchError
from peakmatch.service.access import Caller
from peakmatch.service.atlas import AtlasCollection
from peakmatch.service.core import Service
from peakmatch.service.sources import no_set
from peakmatch.store.encoders import under
from peakmatch.store.errors import FILE_FAULTS
from peakmatch.store.files import original
from peakmatch.store.tables import Collection, Embedding, Job, StoredSet
from peakmatch_client.records import RegionSet as RegionSetRecord

STATUS = case((Embedding.input.is_not(None), "ready"), (Job.status == "failed", "failed"), else_="pending")


def described(bundle: str) -> Select[*tuple[Any, ...]]:
    """The rows that `record` takes."""
    return (
        select(StoredSet, Collection.name, STATUS, Embedding.input, Embedding.job_id, Job.error)
        .join(Collection, Collection.id == StoredSet.collection_id)
        .join(Embedding, (Embedding.set_pk == StoredSet.pk) & under([bundle]))
        .join(Job, Job.id == Embedding.job_id)
    )


def record(row: Any) -> RegionSetRecord:
    stored, collection, status, report, job_id, error = row
    columns = ("id", "name", "collection_id", "labels", "sha256", "size", "bedbase_id", "created_at")
    return RegionSetRecord(
        **{column: getattr(stored, column) for column in columns},
        collection=collection,
        status=status,
        error=error if status == "failed" else None,
        job_id=job_id,
        input=report,
    )


def get_set(service: Service, caller: Caller, set_id: str) -> RegionSetRecord:
    query = described(service.active_version()).where(StoredSet.id == set_id, caller.readable)
    with service.database.read() as session:
        row = session.execute(query).first()
    if row is None:
        raise no_set(set_id)
    return record(row)


def download(service: Service, caller: Caller, set_id: str) -> tuple[RegionSetRecord, bytes]:
    """The very bytes that were uploaded."""
    found = AtlasCollection(service.bundle()).find(set_id) or get_set(service, caller, set_id)
    if found.sha256 is None:
        message = "The atlas holds no original peak files. Fetch this one by its accession."
        raise NotFoundError("no_original", message)
    try:
        return found, service.files.get(original(found.sha256), found.sha256)
    except PeakmatchError as error:
        if error.code not in FILE_FAULTS:
            raise
        raise ConflictError(error.code, f"{found.name} ({found.id}): {error.message}") from None
