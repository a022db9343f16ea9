"""An upload that is refused stays for a day, so that its sender can read why, and is then discarded."""

import time

from sqlalchemy import delete, select
from sqlalchemy.orm import aliased

from peakmatch.service import jobs, purging, scheduling
from peakmatch.service.core import Service
from peakmatch.store.database import Write
from peakmatch.store.tables import Embedding, Job, StoredSet

KEPT_SECONDS = 24 * 3600

_other = aliased(Embedding)
REFUSED = (
    select(StoredSet.pk, StoredSet.collection_id, StoredSet.sha256)
    .where(
        StoredSet.pk == Job.set_pk,
        Job.status == "failed",
        select(Embedding).where(Embedding.set_pk == Job.set_pk, Embedding.job_id == Job.id).exists(),
        ~select(_other).where(_other.set_pk == Job.set_pk, _other.input.is_not(None)).exists(),
    )
    .distinct()
)
"""The sets whose job failed, and that no bundle has embedded. Narrow it by the columns of `Job`."""


def queue_discard(service: Service, failing: Job) -> None:
    """A stored set that a new bundle refuses is no upload, and stays."""
    if failing.lane == scheduling.UPLOADS:
        with service.database.write() as write:
            jobs.add_job(write, "discard", params={"job_id": failing.id}, due_at=time.time() + KEPT_SECONDS)


@jobs.job_kind("discard")
def _discard(_service: Service, job: Job) -> jobs.Outcome:
    def discard(write: Write) -> None:
        for refused in write.execute(REFUSED.where(Job.id == job.params["job_id"])).all():
            purging.queue_purges(write, [refused.sha256])
            write.execute(delete(StoredSet).filter_by(pk=refused.pk))
        write.execute(delete(Job).filter_by(id=job.id))

    return jobs.Outcome(save=discard)
