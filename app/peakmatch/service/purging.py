"""Removing the files that no set points to any more. It is a job, so a crash cannot leave one behind."""

from collections.abc import Sequence

from sqlalchemy import delete, select

from peakmatch.service.core import Service
from peakmatch.service.jobs import Outcome, add_job, job_kind, run_next
from peakmatch.store.database import Write
from peakmatch.store.files import original
from peakmatch.store.tables import Job, StoredSet

FILES_PER_JOB = 50  # they are removed under the write lock


def queue_purges(write: Write, hashes: Sequence[str]) -> list[Job]:
    starts = range(0, len(hashes), FILES_PER_JOB)
    return [add_job(write, "purge", params={"files": hashes[at : at + FILES_PER_JOB]}) for at in starts]


def start(service: Service, purges: list[Job]) -> None:
    """After the commit: a small deletion is complete when this returns, and workers finish a large one."""
    for job in purges[:1]:
        run_next(service, job.id)
    service.work_is_due.set()


@job_kind("purge")
def _purge(service: Service, job: Job) -> Outcome:
    def remove(write: Write) -> None:
        hashes = job.params["files"]
        in_use = write.scalars(select(StoredSet.sha256).where(StoredSet.sha256.in_(hashes)).distinct())
        for sha256 in set(hashes) - set(in_use):
            service.files.remove(original(sha256))
        write.execute(delete(Job).filter_by(id=job.id))

    return Outcome(save=remove)
