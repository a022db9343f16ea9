"""Ingest through HTTP, Celery and PostgreSQL, with both models"""

from contextlib import ExitStack

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, row, seconds_of, times
from peakmatch_client import Client
from peakmatch_client.parallel import cores
from tests.servers import Server, environment
from tests.service.backends import Redis, Worker, running_postgres

EVERY = 3  # geniml would take a quarter of an hour for the whole corpus


def run(inputs: Inputs) -> None:
    files = [one.path for one in inputs.rows[::EVERY]]
    with ExitStack() as running:
        postgres, redis = running.enter_context(running_postgres()), running.enter_context(Redis())
        env = environment(inputs.scratch / "home", database_url=postgres.new_database(), broker_url=redis.url)
        server = running.enter_context(Server(env))
        running.enter_context(Worker(env, cores()))
        client = running.enter_context(Client(server.url))
        client.upload_many([one.path for one in inputs.rows[1:24:EVERY]], collection="warm", progress=False)
        ours = seconds_of(lambda: client.upload_many(files, collection="timed", progress=False))
        stored = client.list_region_sets(collection="timed", status="ready").total
    geniml = peers.geniml(peers.export(inputs.bundle, "hg19", inputs.scratch))
    theirs = seconds_of(lambda: [geniml(path) for path in files])
    heading("Files", "Searchable", "peakmatch", "A geniml loop that stores nothing", "Beside it")
    row(len(files), stored, f"{ours:.1f} s", f"{theirs:.0f} s", times(theirs / ours))
