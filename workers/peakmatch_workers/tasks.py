"""The Celery app and its one task."""

import time
from functools import cache

from celery import signals

from peakmatch.service import jobs
from peakmatch.service.core import Service
from peakmatch.service.logs import configure_logs
from peakmatch.settings import Settings
from peakmatch.store.broker import WORK_TASK, call_workers, celery_app
from peakmatch.store.errors import UnavailableError
from peakmatch_workers.slots import free_slot

SHIFT_SECONDS = 2  # a worker that is told to stop takes no new job after this long

app = celery_app(Settings.load().broker_url)
app.conf.imports = [__name__]


@signals.setup_logging.connect
def _use_our_logs(**_: object) -> None:
    configure_logs()


@cache
def _service() -> Service:
    return Service()


def _run_next() -> bool:
    with free_slot() as slot:
        return slot is not None and jobs.run_next(_service(), slot=slot)


@app.task(name=WORK_TASK)
def work() -> None:
    """Run the jobs that are due."""
    end = time.monotonic() + SHIFT_SECONDS
    try:
        while _run_next():
            if time.monotonic() > end:
                call_workers(app)
                return
    except UnavailableError:
        return  # the store has logged the cause, and the job's lease will run out
