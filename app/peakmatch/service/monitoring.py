"""What an operator's probes ask of the store."""

import time
from dataclasses import dataclass

from sqlalchemy import func, or_, select

from peakmatch.service.core import Service
from peakmatch.service.jobs import UNFINISHED
from peakmatch.store.files import bundle_folder
from peakmatch.store.tables import Job


@dataclass(frozen=True)
class Backlog:
    jobs: dict[str, int]  # by status, for unfinished jobs
    oldest_seconds: float


def check_ready(service: Service) -> str:
    """The active bundle's version, if the database, storage and bundle all answer.

    The broker is not asked: without it a server still searches and accepts uploads.
    """
    version = service.bundle().version
    service.files.keys(bundle_folder(version))
    return version


def backlog(service: Service) -> Backlog:
    begun_or_due = or_(Job.status == "running", (Job.status == "queued") & (Job.due_at <= time.time()))
    retrying = (Job.status == "queued") & (Job.attempts > 0)
    query = select(Job.status, func.count(), func.min(Job.created_at)).where(begun_or_due | retrying)
    with service.database.read() as session:
        rows = session.execute(query.group_by(Job.status)).all()
    counts = dict.fromkeys(UNFINISHED, 0) | {status: count for status, count, _ in rows}
    return Backlog(counts, max((time.time() - created_at for _, _, created_at in rows), default=0))
