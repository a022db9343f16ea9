"""The compose file's own commands and health checks, run here and in the image."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.conftest import SHARED
from tests.servers import PEAKMATCH, Process, Server, environment, store, wait_until
from tests.service import image
from tests.service.backends import Redis

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_no_password_has_a_default_and_nothing_runs_as_root():
    assert set(re.findall(r"\$\{\w+_PASSWORD(..)", COMPOSE)) == {":?"}
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    assert int(re.findall(r"^USER (\d+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]) > 0


def test_the_image_has_every_extra_that_serves():
    assert '"/source[cells,cluster,s3]"' in (ROOT / "Dockerfile").read_text()


def run_cluster(inside, env, data, heartbeat):
    """Start the services with `inside(command)`, store a file, and return the answer to a search for it."""
    assert set(SERVICES["api"]["environment"]) >= {"PEAKMATCH_DATABASE_URL", "PEAKMATCH_BROKER_URL"}
    server = Server(env)
    here = {"0.0.0.0": "127.0.0.1", "8000": str(server.port), "/tmp/alive": str(heartbeat)}

    def local(command):
        """With defaults for its variables, and this machine's loopback, port and paths."""
        parts = [re.sub(r"\$\{\w+:-(.*?)}", r"\1", part) for part in command]
        return inside(
            [re.sub("|".join(map(re.escape, here)), lambda old: here[old[0]], part) for part in parts]
        )

    def healthy(name):
        kind, *check = SERVICES[name]["healthcheck"]["test"]
        command = local(["sh", "-c", *check] if kind == "CMD-SHELL" else check)
        return subprocess.run(command, env={**env, "no_proxy": "*"}, capture_output=True).returncode == 0

    assert not healthy("worker")
    subprocess.run(local(SERVICES["migrate"]["command"]), env=env, check=True)
    server.command = local(SERVICES["api"]["command"])
    with server, Process(local(SERVICES["worker"]["command"]), env) as worker:
        wait_until(lambda: not worker.running or (healthy("worker") and healthy("api")), "the health checks")
        assert worker.running, worker.log
        store(server.http, data)
        assert server.http.get("/").is_success
        return server.http.post("/v1/search", content=data).raise_for_status().json()


def test_the_commands_make_a_healthy_cluster(postgres, peaks, tmp_path):
    programs = {"peakmatch": PEAKMATCH, "python": [sys.executable], "sh": ["sh"]}
    with Redis() as redis:
        env = environment(tmp_path, database_url=postgres.new_database(), broker_url=redis.url)
        answer = run_cluster(lambda words: programs[words[0]] + words[1:], env, peaks(), tmp_path / "alive")
    assert answer["neighbors"]


@pytest.mark.skipif(
    not os.environ.get("PEAKMATCH_TEST_IMAGE"),
    reason="set PEAKMATCH_TEST_IMAGE to quick or full; needs buildah",
)
def test_the_image_answers(postgres, peaks, tmp_path):
    real = SHARED / "real/GM12878_CTCF.narrowPeak.gz"
    data = real.read_bytes() if real.exists() else peaks(target="CTCF")
    with image.built(ROOT, quick=os.environ["PEAKMATCH_TEST_IMAGE"] != "full") as container, Redis() as redis:
        settings = {"PEAKMATCH_DATABASE_URL": postgres.new_database(), "PEAKMATCH_BROKER_URL": redis.url}
        inside = container(settings)
        subprocess.run(inside(["python", "-c", "import anndata, gensim, igraph, s3fs"]), check=True)
        answer = run_cluster(inside, dict(os.environ), data, "/tmp/alive")
    assert answer["predictions"]["target"]["label"] == "CTCF"
