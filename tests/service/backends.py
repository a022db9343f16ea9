"""PostgreSQL, Redis and Celery workers of the tests' own, on free loopback ports."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

from tests.servers import PEAKMATCH, Process, free_port


def postgres_programs():
    """Debian keeps them off the PATH."""
    folders = [os.environ["PATH"], *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)]
    initdb = shutil.which("initdb", path=os.pathsep.join(folders))
    return initdb and Path(initdb).resolve().parent


class Postgres(Process):
    stop_signal = signal.SIGQUIT  # its immediate shutdown: the next start recovers as from a crash

    def __init__(self, folder, **account):
        self.port = free_port()
        options = ["-p", self.port, "-h", "127.0.0.1", "-k", folder]
        super().__init__([postgres_programs() / "postgres", "-D", folder, *options], cwd=folder, **account)

    def kill(self):
        if self.running:
            self.stop()  # its children have process groups of their own

    def url(self, database="postgres"):
        return f"postgresql://peakmatch@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def running_postgres():
    account = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if account:
            shutil.chown(folder, **account)
        initdb = [postgres_programs() / "initdb", "-U", "peakmatch", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [*initdb, "--no-locale", folder], check=True, capture_output=True, cwd=folder, **account
        )
        with Postgres(folder, **account) as postgres:
            yield postgres


class Redis(Process):
    """It saves nothing, so it comes back empty."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        super().__init__(["redis-server", "--port", self.port, "--bind", "127.0.0.1", "--save", ""])

    def is_ready(self):
        with (
            suppress(redis.ConnectionError),
            redis.Redis(port=self.port, host="127.0.0.1", retry=None) as client,
        ):
            return client.ping()


class Worker(Process):
    def __init__(self, env, concurrency=1):
        super().__init__([*PEAKMATCH, "worker", "--concurrency", concurrency], env)
