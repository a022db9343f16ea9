"""Reading and listing region sets. The atlas's references are read the same way."""

from typing import Any

from sqlalchemy import ColumnElement, Select, case, select

from peakmatch.analysis.fingerprint import Fingerprint, reference_fingerprint
from peakmatch.errors import ConflictError, NotFoundError, PeakmatchError
from peakmatch.labels import Schema, passes
from peakmatch.labels.text_search import phrases
from peakmatch.models.bundle import Bundle
from peakmatch.models.references import Reference
from peakmatch.service import collections, paging
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.options import parse_filters
from peakmatch.service.queries import Subject, is_reference
from peakmatch.store import labelling
from peakmatch.store.encoders import under
from peakmatch.store.errors import FILE_FAULTS
from peakmatch.store.files import original
from peakmatch.store.tables import Collection, Embedding, Job, StoredSet
from peakmatch_client.options import REFERENCE_COLLECTION, SetListing
from peakmatch_client.paging import Page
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


def _reference_record(reference: Reference) -> RegionSetRecord:
    return RegionSetRecord(
        id=reference.id,
        name=reference.name,
        collection=REFERENCE_COLLECTION,
        collection_id=REFERENCE_COLLECTION,
        labels=reference.labels,
        status="ready",
        accession=reference.accession,
    )


def no_set(set_id: str) -> NotFoundError:
    return NotFoundError("region_set_not_found", f"There is no region set {set_id!r} that you may read.")


def get_set(service: Service, caller: Caller, set_id: str, bundle: Bundle | None = None) -> RegionSetRecord:
    bundle = bundle or service.bundle()
    with service.database.read() as session:
        row = session.execute(
            described(bundle.version).where(StoredSet.id == set_id, caller.readable)
        ).first()
    if row is not None:
        return record(row)
    for reference in bundle.first.atlas.references:
        if reference.id == set_id:
            return _reference_record(reference)
    raise no_set(set_id)


def subject(service: Service, caller: Caller, set_id: str, bundle: Bundle) -> Subject:
    """A stored set or a reference, ready for `Queries.neighbors` and other analyses."""
    found = get_set(service, caller, set_id, bundle)
    if found.collection_id == REFERENCE_COLLECTION:
        return Subject(found.name, reference_fingerprint(bundle.first, set_id), set_id)
    if found.error is not None:
        raise ConflictError("not_embedded", f"This set could not be embedded: {found.error.message}")
    if found.status == "pending":
        raise ConflictError("not_ready", f"This set is still being embedded. Wait for job {found.job_id}.")
    stored = select(Embedding.fingerprint).where(under([bundle.version])).join(StoredSet).filter_by(id=set_id)
    with service.database.read() as session:
        data = session.scalar(stored)
    if data is None:
        raise no_set(set_id)
    return Subject(found.name, Fingerprint.from_bytes(data), set_id)


def download(service: Service, caller: Caller, set_id: str) -> tuple[RegionSetRecord, bytes]:
    """The very bytes that were uploaded."""
    found = get_set(service, caller, set_id)
    if found.sha256 is None:
        message = "The atlas holds no original peak files. Fetch this one by its accession."
        raise NotFoundError("no_original", message)
    try:
        return found, service.files.get(original(found.sha256), found.sha256)
    except PeakmatchError as error:
        if error.code not in FILE_FAULTS:
            raise
        raise ConflictError(error.code, f"{found.name} ({found.id}): {error.message}") from None


def list_sets(service: Service, caller: Caller, listing: SetListing) -> Page[RegionSetRecord]:
    """Stored sets, oldest first; before them the references, if `reference` is among the collections."""
    bundle = service.bundle()
    references = _listed_references(bundle, listing)
    with service.database.read() as session:
        ids = [one.id for one in collections.chosen(session, caller, listing.collection)]
        whole = described(bundle.version)
        # Paging first and joining afterwards reads a hundred rows, and not a million.
        pks = whole.with_only_columns(StoredSet.pk) if listing.status else select(StoredSet.pk)
        pks = pks.where(StoredSet.collection_id.in_(ids), *_conditions(listing, bundle.schema))
        found, total = paging.fetch(session, pks, StoredSet, listing)
        page = whole.where(StoredSet.pk.in_([pk for (pk,) in found]))
        rows = sorted(session.execute(page), key=lambda row: (row[0].created_at, row[0].id))
    entries = [((0.0, one.id), one) for one in references if (0.0, one.id) > paging.start(listing)]
    entries += [((row[0].created_at, row[0].id), record(row)) for row in rows]
    return paging.page(entries, len(references) + total, listing)


def _conditions(listing: SetListing, schema: Schema) -> list[ColumnElement[bool]]:
    conditions = labelling.passing(parse_filters(listing.where, schema))
    conditions += map(labelling.having, phrases(listing.q or "", schema))
    exact = ((STATUS, listing.status), (StoredSet.sha256, listing.sha256))
    return conditions + [column == value for column, value in exact if value is not None]


def _listed_references(bundle: Bundle, listing: SetListing) -> list[RegionSetRecord]:
    if (
        not any(map(is_reference, listing.collection))
        or listing.sha256
        or listing.status not in (None, "ready")
    ):
        return []
    filters, wanted = parse_filters(listing.where, bundle.schema), phrases(listing.q or "", bundle.schema)
    return [
        _reference_record(one)
        for one in sorted(bundle.first.atlas.references, key=lambda one: one.id)
        if passes(one.labels, filters)
        and all(phrase.finds(f"{one.name} {one.accession or ''}", one.labels) for phrase in wanted)
    ]
