"""Probes, logs, migrations, backups, S3 and the OpenAPI description."""

import json
import re
import subprocess
import sys
import uuid
from contextlib import suppress

import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from peakmatch.errors import PeakmatchError
from peakmatch.service import backups, region_sets
from peakmatch.service.access import authenticate
from peakmatch.service.core import Service
from peakmatch.service.queries import queries_for
from peakmatch.store.tables import SCHEMA_REVISION, Table
from peakmatch_client.options import SearchOptions, UploadOptions
from tests.servers import Process, environment, free_port, peakmatch, serving, store, wait_until
from tests.service.filling import add_set


def test_the_migrations_make_the_tables_of_the_code(new_settings):
    with Service(new_settings()) as service, service.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []
        assert service.database.schema_revision() == SCHEMA_REVISION


def test_a_database_from_a_newer_release_is_left_alone(new_settings):
    settings = new_settings()
    with Service(settings) as service, service.database.write() as write:
        write.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(PeakmatchError, match="newer"):
        Service(settings)


def test_a_request_can_be_followed_in_logs_and_metrics(site, http):
    def refusals():
        families = text_string_to_metric_families(site.user("admin").get("/metrics").text)
        samples = {(one.name, *one.labels.values()): one.value for each in families for one in each.samples}
        assert samples["peakmatch_database_up",] == 1
        assert samples["peakmatch_jobs", "queued"] >= 0
        return samples.get(("peakmatch_requests_total", "get_job", "404"), 0)

    before, request_id = refusals(), uuid.uuid4().hex
    assert http.get("/v1/jobs/x", headers={"X-Request-ID": request_id}).headers["x-request-id"] == request_id
    wait_until(lambda: request_id in site.server.log, "the log line")
    lines = [json.loads(line) for line in site.server.log.split("\n")[:-1]]
    assert [(one["path"], one["status"]) for one in lines if one.get("request_id") == request_id] == [
        ("/v1/jobs/x", 404)
    ]
    assert refusals() == before + 1


def test_the_docs_page_needs_no_other_host(site):
    assets = re.findall(r'(?:src|href)="([^"]+)"', site.server.http.get("/docs").text)
    assert len(assets) >= 2
    assert all(re.match("/[a-z]", path) and site.server.http.get(path).is_success for path in assets)


def test_a_backup_restores_into_either_database(site, new_settings, peaks, tmp_path):
    key = site.key()
    http = site.server.client(key)
    set_id = store(http, peaks(), label="donor=1")
    http.delete(f"/v1/region-sets/{store(http, peaks(1))}")
    expected = http.post("/v1/search", content=peaks(), params={"where": "donor=1"}).json()["neighbors"]
    peakmatch(site.server.env, "backup", tmp_path / "backup")

    settings = new_settings()
    peakmatch(environment(settings.home, database_url=settings.database_url), "restore", tmp_path / "backup")
    with Service(settings) as restored:
        caller = authenticate(restored, key)
        queries = queries_for(restored, caller)
        found = queries.search(peaks(), SearchOptions(where=["donor=1"])).neighbors
        assert [one.model_dump() for one in found] == [one | {"score": pytest.approx(1)} for one in expected]
        assert region_sets.download(restored, caller, set_id)[1] == peaks()
        added = add_set(restored, caller, peaks(2), UploadOptions())
        assert queries.search(peaks(2), SearchOptions()).neighbors[0].id == added.id
        with pytest.raises(PeakmatchError, match="already has"):
            backups.restore(restored, tmp_path / "backup")


class FakeS3(Process):
    def __init__(self):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__([sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port])

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.put(f"{self.url}/peaks", trust_env=False).is_success

    def listing(self):
        return httpx.get(f"{self.url}/peaks", trust_env=False).text


def test_files_and_the_bundle_can_live_in_s3(tmp_path, peaks, monkeypatch):
    with FakeS3() as s3:
        aws = {"ENDPOINT_URL": s3.url, "ENDPOINT_URL_S3": s3.url, "EC2_METADATA_DISABLED": "true"}
        for name, value in (aws | {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        with serving(tmp_path, storage_url="s3://peaks/store") as server:
            http = server.http
            path = f"/v1/region-sets/{store(http, peaks())}"
            assert http.get(f"{path}/file").content == peaks()
            assert all(f"store/{folder}/" in s3.listing() for folder in ("originals", "bundles"))
            assert not (tmp_path / "storage").exists()
            http.delete(path)
            wait_until(lambda: "originals" not in s3.listing(), "the file to go")


def test_schemathesis_finds_no_server_error(site, peaks, tmp_path):
    key = site.key()
    set_id = store(site.server.client(key), peaks())
    # Real ids for half of the run, or nearly every request would stop at its 404.
    (tmp_path / "schemathesis.toml").write_text(
        f'[dictionaries.ids]\nvalues = ["{set_id}"]\n[dictionaries.collections]\nvalues = ["default"]\n'
        '[parameters]\n"path.id" = { dictionary = "ids", probability = 0.7 }\n'
        '"path.collection" = { dictionary = "collections", probability = 0.7 }\n'
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.server.url}/openapi.json"]
    command += ["-H", f"Authorization: Bearer {key}", "--seed", "1", "--phases", "fuzzing", "-n", "15"]
    command += ["--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"]
    command += ["--suppress-health-check", "all", "--request-timeout", "120", "--exclude-method", "DELETE"]
    try:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    finally:  # it may have published collections, which other tests would see
        http = site.server.client(key)
        for collection in http.get("/v1/collections").json()["items"][1:]:
            http.delete(f"/v1/collections/{collection['id']}")
    assert done.returncode == 0, done.stdout + done.stderr
