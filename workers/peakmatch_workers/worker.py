"""A worker's main process: Celery's pool, and a watch on SQL for jobs that no message announced."""

import logging
from pathlib import Path

from peakmatch.service.background import keep_house, repeating
from peakmatch.service.core import Service
from peakmatch.service.jobs import due_jobs
from peakmatch.service.logs import configure_logs
from peakmatch.store.broker import call_workers
from peakmatch_client.parallel import cores
from peakmatch_workers.tasks import app

log = logging.getLogger(__name__)


def run_worker(concurrency: int | None, heartbeat: Path | None) -> None:
    configure_logs()
    slots = concurrency or cores()
    with Service() as service:

        def watch() -> None:
            keep_house(service)
            if call_workers(app, due_jobs(service, slots)) and heartbeat:
                heartbeat.touch()

        log.info("Worker starting", extra={"concurrency": slots})
        with repeating(watch):
            worker = app.Worker(concurrency=slots, quiet=True, without_heartbeat=True, redirect_stdouts=False)
            worker.start()
    raise SystemExit(worker.exitcode)
