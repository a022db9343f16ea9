"""No file outlives what points to it. Removing one is a job, so a crash cannot leave it behind."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from peakmatch.errors import ConflictError, ForbiddenError
from peakmatch.service import jobs, scheduling
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.store.database import Write
from peakmatch.store.errors import UnavailableError
from peakmatch.store.files import JOB_FOLDERS, ORIGINALS, original
from peakmatch.store.tables import Job, StoredSet

FILES_PER_JOB = 50  # they are removed under the write lock
LEASES_TO_COMMIT = 5  # a file with no record after this many leases has lost its writer


def queue_purges(write: Write, hashes: Sequence[str]) -> list[Job]:
    parts = (hashes[start : start + FILES_PER_JOB] for start in range(0, len(hashes), FILES_PER_JOB))
    return [jobs.add_job(write, "purge", params={"files": part}) for part in parts]


def start(service: Service, purges: list[Job]) -> None:
    """After the commit: a small deletion is complete when this returns, and workers finish a large one."""
    for job in purges[:1]:
        jobs.run_next(service, job.id)
    service.work_is_due.set()


def finish(service: Service) -> None:
    """Run every removal that is due, for a store that may have no server to do it."""
    while True:
        with service.database.read() as session:
            job_id = session.scalar(scheduling.due().where(Job.kind.in_(("purge", "discard"))).limit(1))
        if job_id is None or not jobs.run_next(service, job_id):
            return


@contextmanager
def storing(
    service: Service, owner: str, key: str, data: bytes, **purged: list[str]
) -> Iterator[tuple[Write, bool]]:
    """Store a file, and give the transaction in which to record it, and whether it had to be written.

    Its purge, of the `files` or `folders` named, is committed first and is cancelled by that transaction.
    """
    service.database.keep_reserve()
    purge = None
    if not service.files.holds(key, data):
        due_at = time.time() + LEASES_TO_COMMIT * service.settings.lease_seconds
        with service.database.write() as write:
            purge = jobs.add_job(write, "purge", params=purged, requester=owner, due_at=due_at)
        service.files.put(key, data)
    with service.database.write() as write:
        yield write, purge is not None
        if purge is not None:
            write.execute(delete(Job).filter_by(id=purge.id))
    if not service.files.exists(key):  # a purge came before the record did
        service.files.put(key, data)


def hasten_purges(write: Write, owner: str) -> list[Job]:
    """Make the purges of an owner's interrupted uploads due now."""
    waiting = update(Job).filter_by(status="queued", lane=scheduling.UPLOADS, requester=owner, kind="purge")
    return list(write.scalars(waiting.values(due_at=time.time()).returning(Job)))


def making_room[Result](
    service: Service, deletion: Callable[[], Result], stepwise: Callable[[], object] = lambda: None
) -> Result:
    """Deleting is a write too. On a full disk it is given the reserve, and done `stepwise` if it is large."""
    try:
        return deletion()
    except UnavailableError as error:
        if error.code != "disk_full":
            raise
    service.database.release_reserve()
    stepwise()
    return deletion()


def delete_job(service: Service, caller: Caller, job_id: str) -> None:
    """Cancel an analysis that is waiting, or remove one that has ended, with its result and files."""

    def deletion() -> list[Job]:
        with service.database.write() as write:
            job = jobs.visible_job(write, caller, job_id)
            if job.owner is None:
                raise ForbiddenError("read_only", "This job goes with its set or its collection.")
            if job.status == "running":
                raise ConflictError("job_unfinished", "The job is running. Delete it once it has ended.")
            if "folder" in job.params:
                caller.require("write")
            write.delete(job)
            folder = job.params.get("folder")
            return [jobs.add_job(write, "purge", params={"folders": [folder]})] if folder else []

    start(service, making_room(service, deletion))


def sweep(service: Service, confirm: Callable[[list[str]], object]) -> int:
    """Remove the stored files that no record points to, and count them.

    Only on request: to a process with the wrong database, that is every file.
    """
    originals, results = service.files.find(ORIGINALS), service.files.find(JOB_FOLDERS)
    with service.database.read() as session:
        kept = {*map(original, session.scalars(select(StoredSet.sha256))), *_job_folders(session)}
    strays = [key for key in originals + results if not {key, key.rpartition("/")[0]} & kept]
    if strays:
        confirm(strays)
    for key in strays:
        folder, _, name = key.rpartition("/")
        with service.database.write() as write:
            if not _in_use(write, [name]) and folder not in _job_folders(write):
                service.files.remove(key)
    return len(strays)


def _in_use(session: Session, hashes: list[str]) -> set[str]:
    return set(session.scalars(select(StoredSet.sha256).where(StoredSet.sha256.in_(hashes)).distinct()))


def _job_folders(session: Session) -> set[str]:
    return set(session.scalars(select(Job.params["folder"].as_string()).where(Job.owner.is_not(None))))


@jobs.job_kind("purge")
def _purge(service: Service, job: Job) -> jobs.Outcome:
    hashes, folders = job.params.get("files", []), job.params.get("folders")

    def remove(write: Write) -> None:
        in_use = _in_use(write, hashes)
        for sha256 in hashes:
            service.files.remove_partials(original(sha256))
            if sha256 not in in_use:
                service.files.remove(original(sha256))
        for folder in set(folders) - _job_folders(write) if folders else ():
            service.files.remove_folder(folder)
        write.execute(delete(Job).filter_by(id=job.id))

    return jobs.Outcome(save=remove)
