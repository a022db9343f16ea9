"""The threads that keep jobs moving, in a server and in a worker's main process."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from peakmatch.service import bundles, jobs, scheduling
from peakmatch.service.core import Service
from peakmatch.store.errors import UnavailableError
from peakmatch.store.tables import new_id

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
ANALYSES_AT_ONCE = 2
GRACE_SECONDS = 20  # a job that needs longer at shutdown is run again later

Step = Callable[[], object]


def requeue_work(service: Service) -> None:
    """Queue lost jobs, and the next of a change of bundle. Any number of processes may do this at once."""
    jobs.recover_lost_jobs(service)
    bundles.advance_switch(service)


@contextmanager
def repeating(*steps: Step) -> Iterator[None]:
    """Run each step over and over in its own thread: at once if it returned True, else after a tick."""
    stopping = threading.Event()

    def repeat(step: Step) -> None:
        while not stopping.is_set():
            try:
                if step() is True:
                    continue
            except UnavailableError:
                pass  # the store has logged the cause
            except Exception:
                log.exception("Background work failed")
            stopping.wait(TICK_SECONDS)

    threads = [threading.Thread(target=repeat, args=[step], daemon=True) for step in steps]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + GRACE_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def server_steps(service: Service) -> list[Step]:
    """With a broker a server only calls the workers; without one it runs the jobs itself."""

    def follow() -> None:
        active = service.state().active_bundle
        with service.database.read() as session:
            service.indexes.refresh(session, active)

    def maintain() -> None:
        with service.database.read() as session:
            service.indexes.maintain(session)

    def was_called() -> bool:
        if called := service.work_is_due.wait(TICK_SECONDS / 2):
            service.work_is_due.clear()
        return called

    def work(slot: scheduling.Slot) -> bool:
        if not jobs.run_next(service, slot=slot):
            was_called()
        return True

    upkeep: list[Step] = [partial(requeue_work, service), follow, maintain]
    if service.settings.broker_url is None:
        return [*upkeep, *(partial(work, slot) for slot in scheduling.slots(ANALYSES_AT_ONCE, new_id()))]

    from peakmatch.store.broker import call_workers, celery_app

    broker = celery_app(service.settings.broker_url)

    def relay() -> bool:
        """A thread of its own, so that no request waits for Redis."""
        return not was_called() or call_workers(broker)

    return [*upkeep, relay]
