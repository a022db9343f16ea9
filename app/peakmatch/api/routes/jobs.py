"""Following work that was accepted with 202."""

from typing import Annotated

from fastapi import Query

from peakmatch.api.routing import TheCaller, TheService, api_router, needs
from peakmatch.service import jobs, purging
from peakmatch_client.options import JobListing
from peakmatch_client.paging import Page
from peakmatch_client.records import Job as JobRecord

router = api_router("jobs", "/v1/jobs")


@router.get("")
def list_jobs(
    service: TheService, caller: TheCaller, listing: Annotated[JobListing, Query()]
) -> Page[JobRecord]:
    return jobs.list_jobs(service, caller, listing)


@router.get("/{id}")
def get_job(service: TheService, caller: TheCaller, id: str) -> JobRecord:
    """A job ends as `succeeded`, with its `result`, or as `failed`, with its `error`."""
    return jobs.get_job(service, caller, id)


@router.delete("/{id}", status_code=204, openapi_extra=needs("read"))
def delete_job(service: TheService, caller: TheCaller, id: str) -> None:
    """Cancel an analysis of yours that is waiting, or remove one that has ended, with its results."""
    purging.delete_job(service, caller, id)
