"""Uploads do not wait behind analyses, and owners take turns."""

import os
import time
from pathlib import Path

import pytest

from peakmatch.service import job_files, jobs, purging, scheduling
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from tests.servers import finished_job, store, wait_until


@jobs.job_kind("idle")
def idle(service, job):
    return jobs.Outcome()


@pytest.mark.parametrize("kind", ["idle", "purge"])
def test_a_newcomer_goes_second_however_long_the_queue(new_settings, kind):
    with Service(new_settings()) as service:

        def queue(owner, count):
            with service.database.write() as write:
                return [jobs.add_job(write, kind, owner=owner).id for _ in range(count)]

        early = queue("ann", 6)
        assert jobs.run_next(service)
        late = queue("bob", 2)
        with service.database.read() as session:
            order = [job for lane in scheduling.ANY_JOB.queues() for job in session.scalars(lane)]
        assert order == [early[1], late[0], early[2], late[1], *early[3:]]


def test_one_owner_never_fills_a_worker_whichever_slot_looks_first(new_settings):
    with Service(new_settings()) as service:
        with service.database.write() as write:
            running, waiting = (jobs.add_job(write, "idle", owner="ann") for _ in range(2))
            running.status, running.worker, waiting_id = "running", "first", waiting.id
        assert not any(jobs.run_next(service, slot=slot) for slot in scheduling.slots(2, "first"))
        assert jobs.run_next(service, slot=scheduling.slots(2, "second")[0])
        assert jobs.get_job(service, Caller("ann", "read"), waiting_id).status == "succeeded"


def test_analyses_that_never_end_hold_up_no_upload_and_no_other_owner(own_site, peaks):
    site = own_site
    greedy, other = site.user(owner="greedy"), site.user()
    caller, pipes = Caller("greedy", "write"), []
    with site.service.database.write() as write:  # each one's input is a pipe that nobody writes to
        for number in range(4):
            pipes.append(Path(site.service.settings.storage, f"cells/{number}/{job_files.INPUT}"))
            pipes[-1].parent.mkdir(parents=True)
            os.mkfifo(pipes[-1])
            params = {"folder": f"cells/{number}", "options": {}}
            jobs.add_job(write, "embed-cells", owner="greedy", params=params, due_at=time.time() - 9 + number)

    def listed(status):
        return [job["id"] for job in greedy.get("/v1/jobs", params={"status": status}).json()["items"]]

    (running,) = wait_until(lambda: listed("running"), "the first analysis")
    store(greedy, peaks())
    store(other, peaks())
    audit = other.post("/v1/collections/default/audit").json()["id"]
    assert finished_job(other, audit)["status"] == "succeeded"
    assert listed("running") == [running]

    assert greedy.delete(f"/v1/jobs/{audit}").status_code == 404
    assert greedy.delete(f"/v1/jobs/{running}").json()["code"] == "job_unfinished"
    assert other.delete(f"/v1/jobs/{audit}").status_code == 204
    assert other.get(f"/v1/jobs/{audit}").status_code == 404
    for job_id in listed("queued"):
        purging.delete_job(site.service, caller, job_id)
    assert [pipe.parent.exists() for pipe in pipes] == [True, False, False, False]


@pytest.fixture(params=["embedded", "cluster"])
def own_site(request, deploy):
    with deploy(request.param, concurrency=2) as site:
        yield site


@pytest.mark.parametrize("analyses", [1, 2, 8])
def test_one_slot_takes_no_analysis(analyses):
    lanes = [slot.lanes for slot in scheduling.slots(analyses, "worker")]
    assert sum(scheduling.ANALYSES in taken for taken in lanes) == analyses == len(lanes) - 1
