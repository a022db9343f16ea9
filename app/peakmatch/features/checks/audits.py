"""Checking a stored collection, or the atlas itself, against its labels."""

from collections.abc import Iterator

from sqlalchemy import func, select

from peakmatch.analysis.fingerprint import Fingerprint, reference_fingerprint
from peakmatch.errors import InputError
from peakmatch.features.checks import pairs, verdicts
from peakmatch.features.checks.auditing import Auditor
from peakmatch.models.bundle import Bundle
from peakmatch.service import collections, region_sets
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.fingerprints import with_fingerprints
from peakmatch.service.jobs import Outcome, job_kind, submit
from peakmatch.service.queries import is_reference
from peakmatch.store.tables import Job, StoredSet
from peakmatch_client.checks import CheckResult, FileEvidence
from peakmatch_client.records import Failure
from peakmatch_client.records import Job as JobRecord

_AT_ONCE = 200
_NOT_READY = Failure(code="not_ready", message="This set is not embedded yet. Audit again once it is.")


def start_audit(service: Service, caller: Caller, name: str) -> JobRecord:
    return submit(service, caller, "audit", {}, _audited(service, caller, name))


@job_kind("audit")
def _run(service: Service, job: Job) -> Outcome:
    return Outcome(_audit(service, service.bundle(job.bundle), job.collection_id).model_dump(mode="json"))


def _audited(service: Service, caller: Caller, name: str) -> str | None:
    """The collection's id, or None for the atlas."""
    if is_reference(name):
        pairs.require_few_enough(len(service.bundle().first.atlas.references))
        return None
    with service.database.read() as session:
        found = collections.find(session, caller, name).id
        sets = session.scalar(select(func.count()).where(StoredSet.collection_id == found))
    if not sets:
        raise InputError("empty_collection", f"The collection {name!r} has no files to audit.")
    pairs.require_few_enough(sets)
    return found


def _audit(service: Service, bundle: Bundle, collection_id: str | None) -> CheckResult:
    found = _references(bundle) if collection_id is None else _stored(service, bundle, collection_id)
    return pairs.compare([evidence.model_copy(update={"id": set_id}) for set_id, evidence in found])


def _references(bundle: Bundle) -> Iterator[tuple[str, FileEvidence]]:
    auditor = Auditor(bundle.first)
    for one in bundle.first.atlas.references:
        yield one.id, auditor.check(reference_fingerprint(bundle.first, one.id), one.name, one.labels)


def _stored(service: Service, bundle: Bundle, collection_id: str) -> Iterator[tuple[str, FileEvidence]]:
    """By name. Only a few fingerprints are in memory at a time."""
    auditor = Auditor(bundle.first)
    listing = region_sets.described(bundle.version).where(StoredSet.collection_id == collection_id)
    with service.database.read() as session:
        rows = session.execute(listing.order_by(StoredSet.pk).limit(pairs.MAX_FILES + 1))
        records = sorted(map(region_sets.record, rows), key=lambda one: one.name)
    for start in range(0, len(records), _AT_ONCE):
        part = records[start : start + _AT_ONCE]
        query = with_fingerprints(bundle.version).where(StoredSet.id.in_([one.id for one in part]))
        with service.database.read() as session:
            embedded = {stored.id: data for stored, data in session.execute(query)}
        for one in part:
            if one.id in embedded:
                yield one.id, auditor.check(Fingerprint.from_bytes(embedded[one.id]), one.name, one.labels)
            else:
                yield one.id, verdicts.unread(one.name, **dict(one.error or _NOT_READY))
