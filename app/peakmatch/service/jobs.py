"""Jobs: each is one SQL row, which a worker holds under a lease while it runs.

A module of this package adds a kind of job by decorating a function with `job_kind`, and queues one
with `submit`. The function may run more than once, so it only computes; what it returns is recorded once.
"""

import importlib
import logging
import pkgutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import Select, Update, or_, select, update
from sqlalchemy.orm import Session

import peakmatch.service
from peakmatch import features
from peakmatch.errors import NotFoundError, PeakmatchError
from peakmatch.service import paging, scheduling
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.scheduling import ANY_JOB, Slot
from peakmatch.store.database import Write
from peakmatch.store.errors import UnavailableError
from peakmatch.store.paging import fetch_page
from peakmatch.store.tables import Collection, Job, new_id
from peakmatch_client.options import JobListing
from peakmatch_client.paging import Page
from peakmatch_client.records import Job as JobRecord

log = logging.getLogger(__name__)

MAX_CRASHES = 3
MAX_ATTEMPTS = 30  # with the pauses between them, this outlasts a storage outage of seven minutes
UNFINISHED = ("queued", "running")


@dataclass(frozen=True)
class Outcome:
    """A job's JSON result, and any writes to commit together with it."""

    result: dict[str, Any] = field(default_factory=dict)
    save: Callable[[Write], None] | None = None


Work = Callable[[Service, Job], Outcome]
_KINDS: dict[str, Work] = {}


def job_kind(kind: str) -> Callable[[Work], Work]:
    return lambda work: _KINDS.setdefault(kind, work)


def add_job(write: Write, kind: str, *, background: bool = False, **columns: Any) -> Job:
    """Queue a job as part of a larger transaction. A `background` job waits while any other is due."""
    lane = scheduling.BACKGROUND if background else scheduling.lane_of(kind)
    job = Job(id=new_id(), kind=kind, lane=lane, **{"due_at": time.time()} | columns)
    collection = write.get(Collection, job.collection_id) if job.collection_id else None
    job.requester = job.requester or job.owner or (collection.owner if collection else "")
    job.turn = scheduling.next_turn(write, lane, job.requester)
    write.add(job)
    return job


def submit(
    service: Service, caller: Caller, kind: str, params: dict[str, Any], collection_id: str | None = None
) -> JobRecord:
    """Queue a job that only `caller` can see. It names the active bundle, and goes with its collection."""
    with service.database.write() as write:
        bundle = write.state.active_bundle
        job = add_job(
            write, kind, params=params, owner=caller.owner, collection_id=collection_id, bundle=bundle
        )
    service.work_is_due.set()
    return JobRecord.model_validate(job)


def withdraw_results(write: Write, collection_id: str) -> None:
    """Analyses that callers asked of a collection describe its sets, so they go when one is deleted."""
    cause = {"code": "collection_changed", "message": "A set has been deleted since. Ask again."}
    asked = update(Job).where(Job.collection_id == collection_id, Job.owner.is_not(None))
    begun = asked.where(Job.status.in_(("running", "succeeded")))
    write.execute(begun.values(status="failed", result=None, error=cause, finished_at=time.time()))


def get_job(service: Service, caller: Caller, job_id: str) -> JobRecord:
    with service.database.read() as session:
        return JobRecord.model_validate(visible_job(session, caller, job_id))


def visible_job(session: Session, caller: Caller, job_id: str) -> Job:
    job = session.scalar(_visible(caller).filter_by(id=job_id))
    if job is None:
        raise NotFoundError("job_not_found", f"There is no job {job_id!r} that you may see.")
    return job


def list_jobs(service: Service, caller: Caller, listing: JobListing) -> Page[JobRecord]:
    query = _visible(caller).filter_by(status=listing.status) if listing.status else _visible(caller)
    with service.database.read() as session:
        rows, total = fetch_page(session, query, Job, paging.start(listing), listing.limit)
    entries = [((job.created_at, job.id), JobRecord.model_validate(job)) for (job,) in rows]
    return paging.page(entries, total, listing)


def _visible(caller: Caller) -> Select[Job]:
    own, readable = (
        Job.owner == caller.owner,
        Job.collection_id.in_(select(Collection.id).where(caller.readable)),
    )
    return select(Job).where(or_(own & Job.collection_id.is_(None), (own | Job.owner.is_(None)) & readable))


def due_jobs(service: Service, most: int) -> int:
    with service.database.read() as session:
        return len(session.scalars(scheduling.due().limit(most)).all())


# Jobs that were running at a crash take turns, so that the guilty one takes no other down with it again.
_suspects = threading.Lock()


def run_next(service: Service, job_id: str | None = None, slot: Slot = ANY_JOB) -> bool:
    """Run the job whose turn it is in `slot`, or the named one if it is due. False if there was none."""
    queues = [scheduling.due().filter_by(id=job_id)] if job_id else slot.queues()
    with service.database.read() as session:  # an idle worker only reads
        queues = [queue for queue in queues if session.scalar(queue.limit(1))]
    if not queues:
        return False
    alone = _suspects.acquire(blocking=False)
    try:
        queues = queues if alone else [queue.filter_by(crashes=0) for queue in queues]
        job = _claim(service, queues, slot.worker)
        if alone and not (job and job.crashes):
            alone = False
            _suspects.release()
        if job is not None:
            with _lease(service, job):
                _run(service, job)
        return job is not None
    finally:
        if alone:
            _suspects.release()


def wait_for(service: Service, caller: Caller, job_id: str) -> JobRecord:
    """The job once it has ended. It runs here unless a server or a worker has taken it."""
    while True:
        ran = run_next(service, job_id)
        job = get_job(service, caller, job_id)
        if job.status not in UNFINISHED:
            return job
        if not ran:
            time.sleep(0.02)
            recover_lost_jobs(service)


def recover_lost_jobs(service: Service) -> None:
    """Queue the jobs whose lease has run out; fail those that have used up their chances."""
    lost = select(Job).where(Job.status == "running", Job.due_at < time.time())
    with service.database.read() as session:
        if session.scalar(lost.limit(1)) is None:
            return
    with service.database.write() as write:
        for job in write.scalars(lost):
            log.warning("A job's worker was lost", extra={"job_id": job.id})
            job.crashes += 1
            job.status = "queued"
            if job.crashes >= MAX_CRASHES:
                message = f"The worker died on this job {job.crashes} times, perhaps for lack of memory."
                job.status, job.finished_at = "failed", time.time()
                job.error = {"code": "worker_crashed", "message": message}


def _claim(service: Service, queues: list[Select[str]], worker: str | None) -> Job | None:
    with service.database.write() as write:
        until = time.time() + service.settings.lease_seconds
        claim = update(Job).values(status="running", attempts=Job.attempts + 1, due_at=until).returning(Job)
        for queue in queues:
            if job_id := write.scalar(queue.limit(1)):
                return write.scalar(claim.values(worker=worker).filter_by(id=job_id))
    return None


def _while_held(job: Job) -> Update:
    """Matches nothing once the job has been deleted or handed to another worker."""
    return update(Job).filter_by(id=job.id, status="running", attempts=job.attempts).returning(Job.id)


@contextmanager
def _lease(service: Service, job: Job) -> Iterator[None]:
    seconds, ended = service.settings.lease_seconds, threading.Event()

    def renew() -> None:
        while not ended.wait(seconds / 4):
            with suppress(UnavailableError), service.database.write() as write:
                write.execute(_while_held(job).values(due_at=time.time() + seconds))

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()


def _run(service: Service, job: Job) -> None:
    about = {"job_id": job.id, "kind": job.kind, "attempt": job.attempts}
    try:
        outcome = _kinds()[job.kind](service, job)
        with service.database.write() as write:
            ending = _while_held(job).values(
                status="succeeded", result=outcome.result, finished_at=time.time()
            )
            if write.scalar(ending) and outcome.save:
                outcome.save(write)
        log.info("Job succeeded", extra=about)
    except PeakmatchError as error:
        log.info("Job stopped", extra=about | {"code": error.code})
        _record_failure(service, job, error)
    except Exception:
        log.exception("Job failed unexpectedly", extra=about)
        message = f"peakmatch failed on this job. The log has the details, under {job.id}."
        _record_failure(service, job, PeakmatchError("internal_error", message))


def _record_failure(service: Service, job: Job, error: PeakmatchError) -> None:
    if isinstance(error, UnavailableError) and job.attempts < MAX_ATTEMPTS:
        ending = _while_held(job).values(status="queued", due_at=time.time() + job.attempts)
    else:
        cause = {"code": error.code, "message": error.message}
        ending = _while_held(job).values(status="failed", error=cause, finished_at=time.time())
    with service.database.write() as write:
        write.execute(ending)


@cache
def _kinds() -> dict[str, Work]:
    for module in pkgutil.iter_modules(peakmatch.service.__path__):
        importlib.import_module(f"peakmatch.service.{module.name}")
    features.modules("service")
    features.modules("audits")
    return _KINDS
