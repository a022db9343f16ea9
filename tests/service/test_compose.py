"""The compose file's own commands and health checks, run outside containers."""

import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.servers import PEAKMATCH, Process, Server, environment, peakmatch, store, wait_until
from tests.service.backends import Redis

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_no_password_has_a_default_and_nothing_runs_as_root():
    assert set(re.findall(r"\$\{\w+_PASSWORD(..)", COMPOSE)) == {":?"}
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    assert int(re.findall(r"^USER (\d+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]) > 0


def test_the_commands_make_a_healthy_cluster(postgres, peaks, tmp_path):
    with Redis() as redis:
        env = environment(tmp_path, database_url=postgres.new_database(), broker_url=redis.url)
        assert set(SERVICES["api"]["environment"]) >= {"PEAKMATCH_DATABASE_URL", "PEAKMATCH_BROKER_URL"}
        server = Server(env)
        here = {"0.0.0.0": "127.0.0.1", "8000": str(server.port), "/tmp/alive": str(tmp_path / "alive")}

        def local(command):
            """With defaults for its variables, and this machine's loopback, port and paths."""
            parts = [re.sub(r"\$\{\w+:-(.*?)}", r"\1", part) for part in command]
            return [re.sub("|".join(map(re.escape, here)), lambda old: here[old[0]], part) for part in parts]

        def healthy(name):
            kind, *check = local(SERVICES[name]["healthcheck"]["test"])
            command = ["sh", "-c", *check] if kind == "CMD-SHELL" else [sys.executable, *check[1:]]
            return subprocess.run(command, env={**env, "no_proxy": "*"}, capture_output=True).returncode == 0

        assert not healthy("worker")
        peakmatch(env, *SERVICES["migrate"]["command"][1:])
        server.command = [*PEAKMATCH, *local(SERVICES["api"]["command"][1:])]
        with Process([*PEAKMATCH, *local(SERVICES["worker"]["command"][1:])], env), server:
            store(server.http, peaks())
            wait_until(lambda: healthy("api") and healthy("worker"), "the health checks")
