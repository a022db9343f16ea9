"""Celery on Redis. A message only says that work is due: the jobs are in SQL, so losing one loses nothing."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError

log = logging.getLogger(__name__)

WORK_TASK = "peakmatch.work"


def celery_app(url: str | None) -> Celery:
    app = Celery("peakmatch", broker=url, set_as_current=False)
    app.conf.update(
        task_default_queue="peakmatch",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
            "max_retries": 0,
            # No message is worth putting back, and trying to while Redis is down ends the worker.
            "ack_emulation": False,
        },
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        # The main process runs a thread, and forking beside a thread can hang the child.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=120,
    )
    return app


def call_workers(app: Celery, count: int = 1) -> bool:
    try:
        for _ in range(count):
            app.send_task(WORK_TASK, ignore_result=True)
    except OperationalError as error:
        log.warning("The broker cannot be reached, so jobs wait in the database: %s", error)
        return False
    return True
