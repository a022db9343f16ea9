"""Label heads fitted on a collection's own labels."""

from functools import lru_cache
from typing import TYPE_CHECKING

from sqlalchemy import func, select, update

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.errors import ConflictError, InputError, LimitError
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.service import collections
from peakmatch.service.access import Caller
from peakmatch.service.core import Service, active_version
from peakmatch.service.fingerprints import embedded_sets
from peakmatch.service.jobs import Outcome, add_job, job_kind
from peakmatch.store.database import Write
from peakmatch.store.encoders import encoders_of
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
    encoders = write.scalars(encoders_of([bundle])).all()
    theirs = select(Head.job_id).filter_by(collection_id=collection_id)
    job = write.scalar(select(Job).filter_by(status="queued", bundle=bundle).where(Job.id.in_(theirs)))
    job = job or add_job(write, "fit-head", collection_id=collection_id, bundle=bundle)
    for encoder in encoders:
        write.merge(Head(collection_id=collection_id, encoder=encoder, job_id=job.id))
    return job


def forget_deleted_set(write: Write, collection_id: str) -> None:
    """Heads hold traces of the sets that they learned from, so they are fitted afresh."""
    forgetting = update(Head).filter_by(collection_id=collection_id).values(fitted=None, revision=None)
    if write.scalars(forgetting.returning(Head.encoder)).all():
        for bundle in write.state.live_bundles:
            queue_fit(write, collection_id, bundle)


def load_heads(service: Service, caller: Caller, name: str, species: SpeciesBundle) -> CollectionHeads:
    encoder = species.encoder_version
    with service.database.read() as session:
        collection = collections.find(session, caller, name)
        revision = session.scalar(
            select(Head.revision).filter_by(collection_id=collection.id, encoder=encoder)
        )
    if revision is None:
        message = f"No head is fitted on {name!r}. POST /v1/collections/{name}/head and wait for its job."
        raise ConflictError("head_not_fitted", message)
    if (found := _fitted(service, collection.id, encoder, revision)) is None:
        message = (
            f"The head of {name!r} has learned no label from {species.name} sets. "
            "Give it some with two or more values of one, and fit it again."
        )
        raise ConflictError("head_not_fitted", message)
    return found


@lru_cache(maxsize=4)  # a head carries its sets' profiles, which are too large to read for each request
def _fitted(service: Service, collection_id: str, encoder: str, _revision: int) -> CollectionHeads | None:
    from peakmatch.analysis.collection_heads import CollectionHeads

    with service.database.read() as session:
        data = session.scalar(select(Head.fitted).filter_by(collection_id=collection_id, encoder=encoder))
    return None if data is None else CollectionHeads.from_bytes(data)


@job_kind("fit-head")
def _fit(service: Service, job: Job) -> Outcome:
    from peakmatch.analysis.collection_heads import MAX_SETS

    assert job.collection_id and job.bundle  # noqa: PT018
    with service.database.read() as session:
        revision = session.scalar(select(Collection.revision).filter_by(id=job.collection_id))
        sets = embedded_sets(session, job.collection_id, job.bundle, most=MAX_SETS + 1)
    if len(sets) > MAX_SETS:
        raise LimitError("too_many_sets", f"A head learns from {MAX_SETS:,} sets at most. Train a bundle.")
    bundle = service.bundle(job.bundle)
    fitted = _fit_each_species(bundle, sets)
    stored = dict.fromkeys(bundle.encoders) | {
        species.encoder_version: own.to_bytes() for species, own in fitted.items()
    }
    labels = [label.model_dump() for species, own in fitted.items() for label in own.summary(species.name)]

    def save(write: Write) -> None:
        remaining = select(func.count()).where(StoredSet.pk.in_([learned.pk for learned, _ in sets]))
        if write.scalar(remaining) != len(sets):
            raise UnavailableError("collection_changed", "Sets were deleted while the head was being fitted.")
        newest = func.coalesce(Head.revision, 0) <= revision
        for encoder, data in stored.items():
            head = update(Head).filter_by(collection_id=job.collection_id, encoder=encoder)
            write.execute(head.where(newest).values(fitted=data, revision=revision))

    return Outcome({"region_sets": len(sets), "labels": labels}, save)


def _fit_each_species(
    bundle: Bundle, sets: list[tuple[StoredSet, Fingerprint]]
) -> dict[SpeciesBundle, CollectionHeads]:
    """A species with nothing to learn is an error only if every species is like that."""
    from peakmatch.analysis.collection_heads import CollectionHeads

    fitted, refusals = {}, []
    for species in bundle.species.values():
        own = [(found, stored.labels) for stored, found in sets if bundle.of(found) is species]
        try:
            fitted[species] = CollectionHeads.fit(
                species, [found for found, _ in own], [labels for _, labels in own]
            )
        except InputError as error:
            if error.code != "nothing_to_learn":
                raise
            refusals.append(error)
    if not fitted:
        raise refusals[0]
    return fitted
