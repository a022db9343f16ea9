"""The rules of leases, on both databases."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from peakmatch.errors import InputError, NotFoundError
from peakmatch.service import bundles, jobs, uploads
from peakmatch.service.access import LOCAL, Caller
from peakmatch.service.core import Service
from peakmatch.store.errors import disk_full
from peakmatch.store.tables import Job
from peakmatch_client.options import UploadOptions
from tests.servers import wait_until

SCRIPTS = {}


@jobs.job_kind("scripted")
def scripted(service, job):
    return SCRIPTS[job.params["script"]](job)


@pytest.fixture
def service(new_settings):
    with Service(new_settings()) as opened:
        yield opened


def submit(service, script):
    SCRIPTS[id(script)] = script
    return jobs.submit(service, LOCAL, "scripted", {"script": id(script)}).id


def make_everything_overdue(service):
    with service.database.write() as write:
        write.execute(update(Job).values(due_at=time.time() - 1))


def test_a_result_is_kept_for_its_owner_alone(service):
    job_id = submit(service, lambda job: jobs.Outcome({"answer": [1.5]}))
    assert jobs.wait_for(service, LOCAL, job_id).result == {"answer": [1.5]}
    with pytest.raises(NotFoundError):
        jobs.get_job(service, Caller("somebody", "admin"), job_id)


def test_racing_workers_run_each_job_once(new_settings):
    settings, ran = new_settings(), []
    with ThreadPoolExecutor(4) as pool:
        workers = list(pool.map(Service, [settings] * 4))  # they also race to create the tables
        ids = [submit(workers[0], lambda job: ran.append(job.id) or jobs.Outcome()) for _ in range(40)]
        list(pool.map(lambda worker: list(iter(lambda: jobs.run_next(worker), False)), workers))
    assert sorted(ran) == sorted(ids)


def test_a_worker_that_was_given_up_for_lost_records_nothing(service):
    saved = []

    def overtaken(job):
        if job.attempts == 1:
            make_everything_overdue(service)
            jobs.recover_lost_jobs(service)
            assert jobs.run_next(service)
        return jobs.Outcome({"attempt": job.attempts}, lambda write: saved.append(job.attempts))

    assert jobs.wait_for(service, LOCAL, submit(service, overtaken)).result == {"attempt": 2}
    assert saved == [2]


def test_a_long_job_renews_its_lease(new_settings):
    def outlasting(job):
        def renewed():
            with service.database.read() as session:
                return session.get_one(Job, job.id).due_at > job.due_at + 0.2

        return jobs.Outcome({"renewed": wait_until(renewed, seconds=30)})

    with Service(new_settings(lease_seconds=0.2)) as service:
        assert jobs.wait_for(service, LOCAL, submit(service, outlasting)).result == {"renewed": True}


@pytest.mark.parametrize(
    ("error", "code", "attempts"),
    [
        (InputError("bad_file", "No peaks."), "bad_file", 1),
        (ZeroDivisionError("a secret path"), "internal_error", 1),
        (disk_full(), "disk_full", jobs.MAX_ATTEMPTS),
    ],
)
def test_only_an_outage_is_tried_again_and_a_failure_saves_nothing(service, error, code, attempts):
    def save(write):
        write.state.active_bundle = "half-written"
        write.flush()
        raise error

    job_id = submit(service, lambda job: jobs.Outcome({}, save))
    while jobs.run_next(service):
        make_everything_overdue(service)
    job = jobs.get_job(service, LOCAL, job_id)
    assert (job.status, job.error.code, job.attempts) == ("failed", code, attempts)
    assert "secret" not in job.error.message
    assert service.state().active_bundle is None


def test_revisions_become_visible_in_order(new_settings):
    """An index asks for the changes after the last that it saw, so a late commit would be missed."""
    settings, second_is_in = new_settings(), threading.Event()

    def second_writer():
        with Service(settings).database.write() as write:
            second_is_in.set()
            return write.state.revision

    with ThreadPoolExecutor(1) as pool, Service(settings) as service:
        with service.database.write() as slow:
            second = pool.submit(second_writer)
            assert not second_is_in.wait(0.5)
        assert second.result() == slow.state.revision + 1


def test_uploads_that_race_to_make_a_collection_all_land_in_it(service):
    bundles.offer_configured_bundle(service)

    def send(number):
        options = UploadOptions.of(name=str(number), collection=f"new-{number // 4}")
        return uploads.upload(service, LOCAL, b"chr1\t1\t2\n", options).collection_id

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(send, range(120)))) == 30
