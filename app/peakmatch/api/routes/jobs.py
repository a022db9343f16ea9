"""Following work that was accepted with 202."""

from peakmatch.routing import Router
from peakmatch.service import jobs, purging
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch_client.options import JobListing
from peakmatch_client.paging import Page
from peakmatch_client.records import Job as JobRecord

router = Router("jobs", "/v1/jobs")


@router.get("")
def list_jobs(service: Service, caller: Caller, options: JobListing) -> Page[JobRecord]:
    return jobs.list_jobs(service, caller, options)


@router.get("/{id}")
def get_job(service: Service, caller: Caller, id: str) -> JobRecord:
    """A job ends as `succeeded`, with its `result`, or as `failed`, with its `error`."""
    return jobs.get_job(service, caller, id)


@router.delete("/{id}", scope="read")
def delete_job(service: Service, caller: Caller, id: str) -> None:
    """Cancel an analysis of yours that is waiting, or remove one that has ended, with its results."""
    purging.delete_job(service, caller, id)
