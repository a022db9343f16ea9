"""Checking a stored collection, or the atlas itself, against its labels."""

from collections.abc import Iterator
from functools import cache

from sqlalchemy import select

from peakmatch.errors import InputError, LimitError
from peakmatch.features.checks import pairs, verdicts
from peakmatch.features.checks.auditing import Auditor
from peakmatch.features.checks.histories import learn
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.service.access import Caller
from peakmatch.service.atlas import AtlasCollection
from peakmatch.service.core import Service
from peakmatch.service.jobs import Outcome, job_kind, submit
from peakmatch.service.library import StoredCollections
from peakmatch.service.queries import queries_for
from peakmatch.service.sources import SetSource
from peakmatch.store.tables import Collection, Job
from peakmatch_client.checks import FileEvidence
from peakmatch_client.options import SetListing
from peakmatch_client.records import Failure
from peakmatch_client.records import Job as JobRecord

MAX_SETS = 150_000
_AT_ONCE = 200
_NOT_READY = Failure(code="not_ready", message="This set is not embedded yet. Audit again once it is.")


def start_audit(service: Service, caller: Caller, name: str) -> JobRecord:
    [source] = queries_for(service, caller).sources([name])
    if not (sets := source.count()):
        raise InputError("empty_collection", f"The collection {name!r} has no files to audit.")
    if sets > MAX_SETS:
        raise LimitError("too_many_files", f"An audit takes {MAX_SETS:,} files at most.")
    stored = source.members[0].id if isinstance(source, StoredCollections) else None
    return submit(service, caller, "audit", {}, stored)


@job_kind("audit")
def _run(service: Service, job: Job) -> Outcome:
    bundle = service.bundle(job.bundle)
    with service.database.read() as session:
        members = list(session.scalars(select(Collection).filter_by(id=job.collection_id)))
    source = StoredCollections(service, bundle, members) if job.collection_id else AtlasCollection(bundle)
    return Outcome(pairs.compare(list(_evidence(bundle, source))).model_dump(mode="json"))


def _evidence(bundle: Bundle, source: SetSource) -> Iterator[FileEvidence]:
    """By name. Only a few fingerprints are in memory at a time."""

    @cache
    def auditor(species: SpeciesBundle) -> Auditor:
        return Auditor(
            species, learn(source, species, distrust=True) if isinstance(source, StoredCollections) else None
        )

    listed, _ = source.listed(SetListing.model_construct(limit=MAX_SETS))
    records = [record for _, record in sorted(listed, key=lambda entry: (entry[1].name, entry[0]))]
    for start in range(0, len(records), _AT_ONCE):
        batch = records[start : start + _AT_ONCE]
        fingerprints = source.fingerprints([record.id for record in batch])
        for record in batch:
            if found := fingerprints.get(record.id):
                evidence = auditor(bundle.of(found)).check(found, record.name, record.labels)
            else:
                evidence = verdicts.unread(record.name, **dict(record.error or _NOT_READY))
            yield evidence.model_copy(update={"id": record.id})
