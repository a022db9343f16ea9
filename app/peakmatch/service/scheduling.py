"""Which job runs next: uploads and analyses queue in separate lanes, and in each the owners take turns."""

import time
from dataclasses import dataclass

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, aliased

from peakmatch.store.tables import Job

ANALYSES, UPLOADS, BACKGROUND = "analyses", "uploads", "background"
_UPLOAD_KINDS = ("embed", "purge", "discard")


@dataclass(frozen=True)
class Slot:
    """What one thread or process may take on."""

    lanes: tuple[str, ...] = (ANALYSES, UPLOADS, BACKGROUND)  # in order of preference
    worker: str | None = None
    share: int | None = None  # how many of its worker's analyses one owner may have running

    def queues(self) -> list[Select[str]]:
        """For each lane, the ids of the jobs that this slot could start now, in turn."""
        return [self._queue(lane) for lane in self.lanes]

    def _queue(self, lane: str) -> Select[str]:
        queue = due().filter_by(lane=lane).order_by(Job.turn, Job.due_at)
        if lane == ANALYSES and self.share:
            other = aliased(Job)
            running = select(other.requester).filter_by(status="running", lane=ANALYSES, worker=self.worker)
            busy = running.group_by(other.requester).having(func.count() >= self.share)
            return queue.where(Job.requester.not_in(busy))
        return queue


ANY_JOB = Slot()


def slots(analyses: int, worker: str) -> list[Slot]:
    """One more than `analyses`, so that an upload always finds one. Of several, no owner gets all."""
    return [*[Slot(worker=worker, share=analyses - 1)] * analyses, Slot((UPLOADS, BACKGROUND))]


def due() -> Select[str]:
    return select(Job.id).where(Job.status == "queued", Job.due_at <= time.time())


def lane_of(kind: str) -> str:
    return UPLOADS if kind in _UPLOAD_KINDS else ANALYSES


def next_turn(session: Session, lane: str, requester: str) -> int:
    """Behind the requester's own waiting jobs; with none, level with the front of the lane."""
    waiting = due().filter_by(lane=lane).with_only_columns(Job.turn).limit(1)
    own = waiting.filter_by(requester=requester).order_by(Job.turn.desc()).scalar_subquery()
    front = waiting.order_by(Job.turn).scalar_subquery()
    return session.execute(select(func.coalesce(own + 1, front, 0))).scalar_one()
