"""Following work that the server has accepted."""

import time
from typing import Any

from peakmatch_client.backend import Backend, segment
from peakmatch_client.errors import JobError, WaitTimeoutError
from peakmatch_client.paging import Listing, Page
from peakmatch_client.records import Job

PATIENCE = 600.0


class Jobs(Backend):
    def list_jobs(self, **options: Any) -> Listing[Job]:
        return self._list(Page[Job], "/v1/jobs", options)

    def get_job(self, id: str) -> Job:
        return self._call(Job, "GET", f"/v1/jobs/{segment(id)}")

    def delete_job(self, id: str) -> None:
        """Cancel an analysis that is waiting, or remove one that has ended, with its results."""
        self._delete(f"/v1/jobs/{segment(id)}")

    def wait(self, id: str, *, timeout: float = PATIENCE) -> Job:
        """The job once it has succeeded. A failure raises `JobError` with its cause."""
        started = time.monotonic()
        while (job := self.get_job(id)).status != "succeeded":
            if job.status == "failed" and job.error:
                raise JobError(job.error.code, job.error.message)
            if (waited := time.monotonic() - started) >= timeout:
                message = f"Job {id} is still {job.status} after {timeout:g} s. Is a worker running?"
                raise WaitTimeoutError("job_unfinished", message)
            time.sleep(min(0.03 + waited / 5, 2, timeout - waited))
        return job
