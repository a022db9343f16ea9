"""Real peakmatch processes for tests.

with serving(tmp_path / "home") as server:
    server.http.post("/v1/search", content=data)
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

PATIENCE = 180
PEAKMATCH = [sys.executable, "-c", "from peakmatch.cli.main import main; main()"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def environment(home, **settings):
    """Our own environment, with only these settings: `rate_limit="5/hour"` sets PEAKMATCH_RATE_LIMIT."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PEAKMATCH_")}
    given = {"home": home, "cache": os.environ.get("PEAKMATCH_CACHE"), **settings}
    return inherited | {f"PEAKMATCH_{name.upper()}": str(value) for name, value in given.items() if value}


def peakmatch(env, *arguments, check=True):
    """Run a command to its end."""
    command = [*PEAKMATCH, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0 or not check, done.stderr
    return done


class Process:
    """A program in a process group of its own, which can be killed and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, env=None, **popen_options):
        self.command, self.env, self._options = [str(part) for part in command], env, popen_options
        self._log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115
        self.popen = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    def is_ready(self):
        return True

    def launch(self):
        options = {"stdout": self._log, "stderr": self._log, "start_new_session": True, **self._options}
        self.popen = subprocess.Popen(self.command, env=self.env, **options)

    def start(self):
        self.launch()
        wait_until(lambda: not self.running or self.is_ready(), f"{self.command} to start")
        assert self.running, self.log
        return self

    def kill(self):
        """SIGKILL, with its children."""
        if self.running:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()

    def stop(self):
        """Ask it to end, and return its exit status."""
        self.popen.send_signal(self.stop_signal)
        return self.popen.wait(PATIENCE)


class Server(Process):
    """`peakmatch serve` on a free port. `http` is a client for it, without a key."""

    def __init__(self, env, program=PEAKMATCH, **popen_options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__([*program, "serve", "--port", self.port], env, **popen_options)
        self._clients = []
        self.http = self.client()

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        super().__exit__()

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        limits = httpx.Limits(keepalive_expiry=2)  # less than uvicorn's, or a request can race its close
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, limits=limits, trust_env=False
        )
        self._clients.append(client)
        return client

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success

    def create_key(self, owner, scope="write"):
        return peakmatch(self.env, "keys", "create", owner, "--scope", scope, "--additional").stdout.strip()


@contextmanager
def serving(home, **settings):
    """An embedded server, unless `database_url` and `broker_url` are among the settings."""
    with Server(environment(home, **settings)) as server:
        yield server


def finished_job(http, job_id):
    def ended():
        job = http.get(f"/v1/jobs/{job_id}").json()
        return job if job["status"] in ("succeeded", "failed") else None

    return wait_until(ended, f"job {job_id}")


def upload(http, data, name="peaks.bed", **options):
    """The receipt of an accepted upload."""
    response = http.post("/v1/region-sets", files={"file": (name, data)}, params=options)
    assert response.status_code == 202, response.text
    return response.json()


def store(http, data, name="peaks.bed", **options):
    """Upload a file, wait until it is searchable, and return its id."""
    receipt = upload(http, data, name, **options)
    job = finished_job(http, receipt["job_id"])
    assert job["status"] == "succeeded", job
    return receipt["id"]
