"""Probes and metrics."""

from contextlib import suppress

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from peakmatch.service import monitoring
from peakmatch.store.errors import UnavailableError

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
def readyz(request: Request) -> dict[str, str]:
    """The database, file storage and the bundle all answer; otherwise 503."""
    return {"status": "ok", "bundle": monitoring.check_ready(request.app.state.service)}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> bytes:
    """Prometheus metrics. They count everybody's work, so they need the admin scope."""
    request.state.caller.require("admin")
    store = CollectorRegistry()
    up = Gauge("peakmatch_database_up", "Whether the database answered this scrape.", registry=store)
    with suppress(UnavailableError):
        backlog = monitoring.backlog(request.app.state.service)
        up.set(1)
        jobs = Gauge("peakmatch_jobs", "Unfinished jobs.", ["status"], registry=store)
        for status, count in backlog.jobs.items():
            jobs.labels(status).set(count)
        oldest = Gauge("peakmatch_oldest_job_seconds", "Age of the oldest unfinished job.", registry=store)
        oldest.set(backlog.oldest_seconds)
    return generate_latest() + generate_latest(store)
