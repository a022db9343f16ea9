import os
import shutil
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache

import pytest

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.service.access import create_key
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from tests.servers import Server, environment
from tests.service.backends import Redis, Worker, postgres_programs, running_postgres


@pytest.fixture(scope="session")
def postgres():
    if not (postgres_programs() and shutil.which("redis-server")):
        reason = "needs PostgreSQL's initdb and redis-server, which are not installed"
        if os.environ.get("PEAKMATCH_TEST_CLUSTER") == "required":
            pytest.fail(reason)
        pytest.skip(reason)
    with running_postgres() as running:
        yield running


@pytest.fixture(scope="session")
def peaks():
    """`peaks(seed)` is a small file that no other seed gives."""
    bundle = Bundle.load(SHIPPED_BUNDLE)
    return cache(lambda seed=0, **kind: example_peaks(bundle, seed=seed, **{"peaks": 5000} | kind))


@pytest.fixture(params=["sqlite", "postgresql"])
def new_settings(request, tmp_path):
    """Makes the settings of an empty store."""
    postgres = request.getfixturevalue("postgres") if request.param == "postgresql" else None

    def make(**more):
        url = postgres and postgres.new_database()
        return Settings(home=tmp_path / uuid.uuid4().hex, database_url=url, **more)

    return make


@dataclass
class Site:
    """A running deployment. `service` is the test's own hold on its store, as a command would have."""

    service: Service
    servers: list[Server]
    worker: Worker | None = None
    redis: Redis | None = None

    @property
    def server(self):
        return self.servers[0]

    def key(self, scope="write", owner=None):
        return create_key(self.service, owner or uuid.uuid4().hex, scope, additional=True)

    def user(self, scope="write", owner=None):
        return self.server.client(self.key(scope, owner))


@pytest.fixture(scope="session")
def deploy(request, tmp_path_factory):
    """`with deploy("cluster") as site`: PostgreSQL, Redis, a worker and servers; or one embedded server."""

    @contextmanager
    def deployment(mode, servers=1, concurrency=1, **settings):
        with ExitStack() as running:
            settings["home"] = tmp_path_factory.mktemp(mode)
            redis = worker = None
            if mode == "cluster":
                settings["database_url"] = request.getfixturevalue("postgres").new_database()
                redis = running.enter_context(Redis())
                settings["broker_url"] = redis.url
                worker = running.enter_context(Worker(environment(**settings), concurrency))
            started = [running.enter_context(Server(environment(**settings))) for _ in range(servers)]
            yield Site(running.enter_context(Service(Settings(**settings))), started, worker, redis)

    return deployment


@pytest.fixture(scope="package", params=["embedded", "cluster"])
def site(request, deploy):
    """Shared by many tests, which privacy keeps apart: each works as a new owner."""
    with deploy(request.param, servers=2 if request.param == "cluster" else 1) as running:
        running.key()
        yield running


@pytest.fixture
def http(site):
    return site.user()
