"""Label heads fitted on a collection's own labels."""

from functools import lru_cache
from typing import TYPE_CHECKING

from sqlalchemy import func, select, update

from peakmatch.errors import ConflictError, LimitError
from peakmatch.service import collections
from peakmatch.service.access import Caller
from peakmatch.service.core import Service, active_version
from peakmatch.service.fingerprints import embedded_sets
from peakmatch.service.jobs import Outcome, add_job, job_kind
from peakmatch.store.database import Write
from peakmatch.store.errors import UnavailableError
from peakmatch.store.tables import Collection, Head, Job, StoredSet
from peakmatch_client.records import Job as JobRecord

if TYPE_CHECKING:
    from peakmatch.analysis.collection_heads import CollectionHeads


def fit_heads(service: Service, caller: Caller, name: str) -> JobRecord:
    with service.database.write() as write:
        collection = collections.writable(caller, collections.find(write, caller, name))
        job = queue_fit(write, collection.id, active_version(write.state))
    service.work_is_due.set()
    return JobRecord.model_validate(job)


def queue_fit(write: Write, collection_id: str, bundle: str) -> Job:
    """A fit that is still waiting will see the latest sets, so it serves for this request too."""
    head = write.get(Head, (collection_id, bundle))
    if head is not None and (waiting := write.scalar(select(Job).filter_by(id=head.job_id, status="queued"))):
        return waiting
    job = add_job(write, "fit-head", collection_id=collection_id, bundle=bundle)
    write.merge(Head(collection_id=collection_id, bundle=bundle, job_id=job.id))
    return job


def forget_deleted_set(write: Write, collection_id: str) -> None:
    """Heads hold traces of the sets that they learned from, so they are fitted afresh."""
    for head in write.scalars(select(Head).filter_by(collection_id=collection_id)).all():
        head.fitted = head.revision = None
        queue_fit(write, collection_id, head.bundle)


def load_heads(service: Service, caller: Caller, name: str, bundle: str) -> "CollectionHeads":
    with service.database.read() as session:
        collection = collections.find(session, caller, name)
        revision = session.scalar(select(Head.revision).filter_by(collection_id=collection.id, bundle=bundle))
    found = None if revision is None else _fitted(service, collection.id, bundle, revision)
    if found is None:
        message = f"No head is fitted on {name!r}. POST /v1/collections/{name}/head and wait for its job."
        raise ConflictError("head_not_fitted", message)
    return found


@lru_cache(maxsize=4)  # a head carries its sets' profiles, which are too large to read for each request
def _fitted(service: Service, collection_id: str, bundle: str, _revision: int) -> "CollectionHeads | None":
    from peakmatch.analysis.collection_heads import CollectionHeads

    with service.database.read() as session:
        data = session.scalar(select(Head.fitted).filter_by(collection_id=collection_id, bundle=bundle))
    return None if data is None else CollectionHeads.from_bytes(data)


@job_kind("fit-head")
def _fit(service: Service, job: Job) -> Outcome:
    from peakmatch.analysis.collection_heads import MAX_SETS, CollectionHeads

    assert job.collection_id and job.bundle  # noqa: PT018
    with service.database.read() as session:
        revision = session.scalar(select(Collection.revision).filter_by(id=job.collection_id))
        sets = embedded_sets(session, job.collection_id, job.bundle, most=MAX_SETS + 1)
    if len(sets) > MAX_SETS:
        raise LimitError("too_many_sets", f"A head learns from {MAX_SETS:,} sets at most. Train a bundle.")
    fingerprints, labels = [found for _, found in sets], [stored.labels for stored, _ in sets]
    fitted = CollectionHeads.fit(service.bundle(job.bundle).first, fingerprints, labels).to_bytes()

    def save(write: Write) -> None:
        remaining = select(func.count()).where(StoredSet.pk.in_([stored.pk for stored, _ in sets]))
        if write.scalar(remaining) != len(sets):
            raise UnavailableError("collection_changed", "Sets were deleted while the head was being fitted.")
        head = update(Head).filter_by(collection_id=job.collection_id, bundle=job.bundle)
        newest = func.coalesce(Head.revision, 0) <= revision
        write.execute(head.where(newest).values(fitted=fitted, revision=revision))

    return Outcome({"region_sets": len(sets)}, save)
