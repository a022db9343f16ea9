"""Upload under random kills, and count what was lost or doubled. Run from the checkout:

    python -m benchmarks.soak [--mode cluster|embedded] [--uploads 2000] [--seed 0]

It starts its own PostgreSQL, Redis, two servers and two workers (or one embedded server) with the
default settings. Clients send a file again until they get its 202, and never after that.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any

import httpx

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from tests.servers import Process, Server, environment, wait_until
from tests.service.backends import Redis, Worker, running_postgres

CLIENTS = 4
PER_COLLECTION = 500  # few enough for one search to return them all


def deploy(running: ExitStack, mode: str) -> list[Process]:
    home = running.enter_context(tempfile.TemporaryDirectory())
    if mode == "embedded":
        return [running.enter_context(Server(environment(home)))]
    postgres, redis = running.enter_context(running_postgres()), running.enter_context(Redis())
    env = environment(home, database_url=postgres.new_database(), broker_url=redis.url)
    return [postgres, redis, *(running.enter_context(kind(env)) for kind in (Server, Server, Worker, Worker))]


def send(servers: list[Server], number: int, peaks: list[bytes]) -> dict[str, Any]:
    data = b"".join(random.Random(number).sample(peaks, len(peaks) // 2))
    options = {"name": f"{number}.bed", "collection": f"soak-{number // PER_COLLECTION}", "genome": "hg38"}
    while True:
        with suppress(httpx.TransportError):
            response = random.choice(servers).http.post("/v1/region-sets", content=data, params=options)
            if response.status_code == 202:
                return response.json()
            if response.status_code not in (429, 503):
                raise RuntimeError(response.text)
        time.sleep(0.2)


def kill_at_random(processes: list[Process], done: threading.Event, seed: int) -> Counter[str]:
    chance, kills = random.Random(seed), Counter[str]()
    while not done.wait(chance.uniform(1, 5)):
        victim = chance.choice(processes)
        victim.kill()
        kills[type(victim).__name__] += 1
        time.sleep(chance.uniform(0, 1))
        victim.start()
    return kills


def count_jobs(http: httpx.Client, status: str) -> int:
    return http.get("/v1/jobs", params={"status": status, "limit": 1}).raise_for_status().json()["total"]


def found_names(server: Server, collections: set[str], query: bytes) -> Counter[str]:
    names = Counter[str]()
    for collection in collections:
        answer = server.http.post("/v1/search", content=query, params={"collection": collection, "k": 1000})
        names.update(one["name"] for one in answer.raise_for_status().json()["neighbors"])
    return names


def soak(mode: str, uploads: int, seed: int) -> bool:
    query = example_peaks(Bundle.load(SHIPPED_BUNDLE).first, seed=seed, peaks=10_000)
    peaks = [line for line in query.splitlines(keepends=True) if line.startswith(b"chr")]
    with ExitStack() as running, ThreadPoolExecutor(CLIENTS + 1) as pool:
        processes, done = deploy(running, mode), threading.Event()
        servers = [process for process in processes if isinstance(process, Server)]
        started, killer = time.monotonic(), pool.submit(kill_at_random, processes, done, seed)
        try:
            receipts = list(pool.map(lambda number: send(servers, number, peaks), range(uploads)))
            wait_until(lambda: _few_left(servers), "the workers", seconds=3600)
        finally:
            done.set()
            kills = killer.result()
        calm, http = time.monotonic(), servers[0].http
        wait_until(lambda: count_jobs(http, "queued") + count_jobs(http, "running") == 0, "the last jobs")
        print(f"{uploads} uploads in {calm - started:.0f} s, under these kills: {dict(kills)}")
        print(f"the last job ended {time.monotonic() - calm:.0f} s after the last restart")
        jobs = [http.get(f"/v1/jobs/{one['job_id']}").json() for one in receipts]
        records = http.get("/v1/region-sets", params={"limit": 1}).json()["total"]
        views = [found_names(server, {one["collection"] for one in receipts}, query) for server in servers]
    lost = sum(any(view[one["name"]] == 0 for view in views) for one in receipts)
    doubled = max(records - uploads, sum(any(view[one["name"]] > 1 for view in views) for one in receipts))
    print(f"jobs: {dict(Counter(job['status'] for job in jobs))}")
    print(f"jobs that were run again: {sum(job['attempts'] > 1 for job in jobs)}")
    print(f"uploads whose first 202 never arrived: {sum(one['duplicate'] for one in receipts)}")
    print(f"lost: {lost}\ndoubled: {doubled}")
    return lost == doubled == 0


def _few_left(servers: list[Server]) -> bool:
    """The kills go on while there is a backlog to disturb."""
    time.sleep(1)
    with suppress(httpx.HTTPError):
        return count_jobs(random.choice(servers).http, "queued") < 20
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=["cluster", "embedded"], default="cluster")
    parser.add_argument("--uploads", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(not soak(**vars(parser.parse_args())))
