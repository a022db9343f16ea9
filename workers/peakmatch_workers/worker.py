"""A worker's main process: Celery's pool, and a watch on SQL for jobs that no message announced."""

import logging
import os
import sys
import threading
from pathlib import Path

from celery import signals
from celery.worker import state

from peakmatch.service.background import repeating, requeue_work
from peakmatch.service.core import Service
from peakmatch.service.jobs import due_jobs
from peakmatch.service.logs import configure_logs
from peakmatch.store.broker import call_workers
from peakmatch_client.parallel import cores
from peakmatch_workers.slots import offering
from peakmatch_workers.tasks import app

log = logging.getLogger(__name__)


def run_worker(concurrency: int | None, heartbeat: Path | None) -> None:
    """Celery gives up on some coincidences of faults, so one that had been ready is started afresh."""
    configure_logs()
    ready = threading.Event()
    signals.worker_ready.connect(lambda **_: ready.set(), weak=False)
    with Service() as service, offering(concurrency or cores()) as slots:

        def watch() -> None:
            requeue_work(service)
            if call_workers(app, due_jobs(service, slots)) and heartbeat:
                heartbeat.touch()

        log.info("Worker starting", extra={"processes": slots})
        with repeating(watch):
            worker = app.Worker(concurrency=slots, quiet=True, without_heartbeat=True, redirect_stdouts=False)
            worker.start()
    was_told_to_stop = state.should_stop is not None or state.should_terminate is not None
    if worker.exitcode and ready.is_set() and not was_told_to_stop:
        log.warning("Celery has failed, so the worker starts again")
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    raise SystemExit(worker.exitcode)
