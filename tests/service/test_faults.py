"""Real processes are killed, and every accepted upload still ends once."""

import gzip
import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import redis

from peakmatch.service import jobs, uploads
from peakmatch.service.access import LOCAL
from peakmatch.store.files import original
from peakmatch_client.options import UploadOptions
from tests.servers import PEAKMATCH, Server, environment, finished_job, store, upload, wait_until

LEASE = 3  # seconds
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="changes the limits of a running process")


@pytest.fixture(scope="module")
def running_cluster(deploy):
    with deploy("cluster", lease_seconds=LEASE) as site:
        yield site


@pytest.fixture(scope="module")
def running_embedded(deploy):
    with deploy("embedded", lease_seconds=LEASE) as site:
        yield site


def emptied(site):
    for process in (site.redis, site.worker, site.server):
        if process and not process.running:
            process.start()
    site.server.http.delete("/v1/collections/default")
    return site


@pytest.fixture
def cluster(running_cluster):
    return emptied(running_cluster)


@pytest.fixture
def embedded(running_embedded):
    return emptied(running_embedded)


@contextmanager
def stalling(site, data):
    """The stored file becomes a pipe, so whoever runs its job hangs in the middle of it."""
    path = Path(site.service.settings.storage, original(hashlib.sha256(data).hexdigest()))
    path.unlink()
    os.mkfifo(path)
    yield
    path.unlink()
    path.write_bytes(data)


def wait_for_attempt(site, job_id, attempt):
    def running():
        job = jobs.get_job(site.service, LOCAL, job_id)
        assert job.status in jobs.UNFINISHED, job
        return job.status == "running" and job.attempts >= attempt

    wait_until(running, f"attempt {attempt}")


def assert_each_ends_once(http, receipts, data):
    assert [finished_job(http, one["job_id"])["status"] for one in receipts] == ["succeeded"] * len(receipts)
    found = http.post("/v1/search", content=data, params={"collection": "default", "k": 100}).json()
    assert sorted(one["id"] for one in found["neighbors"]) == sorted(one["id"] for one in receipts)


def pool_processes(worker):
    return [
        child for child in psutil.Process(worker.popen.pid).children() if "spawn_main" in str(child.cmdline())
    ]


def test_a_worker_killed_in_the_middle_of_a_job(cluster, peaks):
    cluster.worker.kill()
    receipt = upload(cluster.server.http, peaks())
    with stalling(cluster, peaks()):
        cluster.worker.start()
        wait_for_attempt(cluster, receipt["job_id"], 1)
        cluster.worker.kill()
    cluster.worker.start()
    assert_each_ends_once(cluster.server.http, [receipt], peaks())
    assert finished_job(cluster.server.http, receipt["job_id"])["attempts"] >= 2


def test_a_file_that_kills_its_worker_every_time_fails_and_blocks_nothing(cluster, peaks):
    http = cluster.server.http
    cluster.worker.kill()
    poison = upload(http, peaks(1))
    with stalling(cluster, peaks(1)):
        cluster.worker.start()
        for attempt in range(1, jobs.MAX_CRASHES + 1):
            wait_for_attempt(cluster, poison["job_id"], attempt)
            for child in pool_processes(cluster.worker):
                child.kill()
        assert finished_job(http, poison["job_id"])["error"]["code"] == "worker_crashed"
        assert_each_ends_once(http, [upload(http, peaks(2))], peaks())


def test_the_api_killed_right_after_accepting(cluster, peaks):
    receipts = [upload(cluster.server.http, peaks(seed)) for seed in range(5)]
    cluster.server.kill()
    last = receipts[-1]["job_id"]
    wait_until(lambda: jobs.get_job(cluster.service, LOCAL, last).status == "succeeded", "the worker")
    cluster.server.start()
    assert_each_ends_once(cluster.server.http, receipts, peaks())


def test_redis_down_at_submission_and_back_empty(cluster, peaks):
    http = cluster.server.http
    receipts = [upload(http, peaks(0))]
    assert_each_ends_once(http, receipts, peaks())
    cluster.redis.kill()
    receipts += [upload(http, peaks(seed)) for seed in (1, 2)]
    assert http.get("/readyz").is_success
    cluster.redis.start()
    assert_each_ends_once(http, receipts, peaks())


def test_a_worker_outlives_a_failure_of_celery(cluster, peaks):
    """Celery takes a refusal by Redis, here of a queue that has become a string, to be unrecoverable."""
    http = cluster.server.http
    receipts = [upload(http, peaks(0))]
    assert_each_ends_once(http, receipts, peaks())
    with redis.Redis.from_url(cluster.redis.url) as broker:
        broker.set("peakmatch", "no list")
        wait_until(lambda: "starts again" in cluster.worker.log, "the restart", 30)
        broker.delete("peakmatch")
    assert_each_ends_once(http, [*receipts, upload(http, peaks(1))], peaks())


def test_postgres_crashes_and_comes_back(cluster, postgres, peaks):
    http = cluster.server.http
    receipts = [upload(http, peaks(seed)) for seed in range(5)]
    postgres.stop()
    try:
        refusal = http.post("/v1/region-sets", content=peaks(5))
        probes = http.get("/healthz").status_code, http.get("/readyz").status_code
    finally:
        postgres.start()
    assert (refusal.json()["code"], refusal.headers["retry-after"]) == ("database_unavailable", "2")
    assert probes == (200, 503)
    assert_each_ends_once(http, [*receipts, upload(http, peaks(5))], peaks())


def test_a_worker_stops_cleanly(cluster, peaks):
    store(cluster.server.http, peaks())
    assert cluster.worker.stop() == 0


def test_the_embedded_server_killed_with_jobs_queued_and_running(embedded, peaks):
    server = embedded.server
    with ThreadPoolExecutor(4) as pool:
        receipts = list(pool.map(lambda seed: upload(server.http, peaks(seed)), range(8)))
    server.kill()
    stalled = uploads.upload(embedded.service, LOCAL, peaks(8), UploadOptions()).model_dump()
    with stalling(embedded, peaks(8)):
        server.start()
        wait_for_attempt(embedded, stalled["job_id"], 1)
        server.kill()
    server.start()
    assert_each_ends_once(server.http, [*receipts, stalled], peaks())


def test_a_clean_restart_embeds_nothing_again(embedded, peaks):
    server = embedded.server
    store(server.http, peaks())
    before = server.http.get("/v1/jobs").json(), server.http.post("/v1/search", content=peaks()).json()
    assert server.stop() == 0
    server.start()
    assert (
        server.http.get("/v1/jobs").json(),
        server.http.post("/v1/search", content=peaks()).json(),
    ) == before


@contextmanager
def limited(server, resource, most):
    process = psutil.Process(server.popen.pid)
    before = process.rlimit(resource)
    process.rlimit(resource, (most, before[1]))
    try:
        yield
    finally:
        process.rlimit(resource, before)


@linux_only
def test_a_disk_that_takes_no_more_refuses_uploads_and_loses_none(embedded, peaks):
    http = embedded.server.http
    receipts = [upload(http, peaks(seed)) for seed in range(3)]
    with limited(embedded.server, psutil.RLIMIT_FSIZE, 1000):
        codes = {http.post("/v1/region-sets", content=peaks(seed)).json()["code"] for seed in (33, 0)}
        assert http.post("/v1/search", content=peaks()).is_success
    assert codes == {"database_unavailable"}
    assert not list(Path(embedded.service.settings.storage).rglob(".partial-*"))
    assert_each_ends_once(http, [*receipts, upload(http, peaks(33))], peaks())


def test_a_disk_that_really_fills_up(tmp_path, peaks):
    """The server's home is a small file system that only it can see."""
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=160m tmpfs "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mounting, "true"], capture_output=True).returncode:
        pytest.skip("needs a private mount namespace")
    with Server(environment(tmp_path, lease_seconds=LEASE), [*mounting, *PEAKMATCH]) as server:
        http, ballast = server.http, Path(f"/proc/{server.popen.pid}/root{tmp_path}/ballast")
        receipts = [upload(http, peaks(seed)) for seed in range(4)]
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(160 << 20))
        refusal = http.post("/v1/region-sets", content=peaks(4))
        assert (refusal.status_code, refusal.json()["code"]) == (507, "disk_full")
        assert http.post("/v1/search", content=peaks()).is_success
        ballast.unlink()
        assert_each_ends_once(http, [*receipts, upload(http, peaks(4))], peaks())


@linux_only
@pytest.mark.parametrize("piece", [b"chr1\t100\t200\n", b"A"], ids=["bomb", "endless line"])
def test_eight_gigabytes_in_a_small_gzip_are_refused_within_one(embedded, peaks, piece):
    http = embedded.server.http
    bomb = gzip.compress(piece * ((16 << 20) // len(piece))) * 512
    store(http, peaks())
    in_use = psutil.Process(embedded.server.popen.pid).memory_info().data
    with limited(embedded.server, psutil.RLIMIT_DATA, in_use + (1 << 30)):
        refusal = http.post("/v1/search", content=bomb)
        job = finished_job(http, upload(http, bomb)["job_id"])
    assert refusal.status_code == 413
    assert job["error"]["code"] == refusal.json()["code"]
