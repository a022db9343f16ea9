"""Keys, scopes, privacy, and what a server without keys lets in."""

import socket
import uuid

import pytest

from tests.servers import environment, finished_job, peakmatch, store, upload

FRIEND = "https://jbrowse.example.org"
STRANGER = "https://stranger.example.org"


def status_before_the_body(server, length, key=None):
    """The status that answers an upload's headers alone. A server that wanted the body would time out."""
    lines = ["POST /v1/region-sets HTTP/1.1", "Host: localhost", f"Content-Length: {length}"]
    lines += [
        "Content-Type: multipart/form-data; boundary=x",
        *([f"Authorization: Bearer {key}"] * bool(key)),
    ]
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.recv(4096).split()[1])


def test_keys_scopes_and_sizes_are_checked_before_the_body(site):
    assert status_before_the_body(site.server, 1000) == 401
    assert status_before_the_body(site.server, 1000, "pm_wrong") == 401
    assert status_before_the_body(site.server, 1000, site.key("read")) == 403
    assert status_before_the_body(site.server, 10**10, site.key()) == 413


def test_every_route_but_the_probes_needs_a_key(site):
    anonymous = site.server.http
    paths = anonymous.get("/openapi.json").json()["paths"]
    statuses = {
        path: {anonymous.request(method, path).status_code for method in paths[path]} for path in paths
    }
    assert {path for path in paths if statuses[path] != {401}} == {"/healthz", "/readyz"}


def test_scopes(site, peaks):
    owner = uuid.uuid4().hex
    writer, reader = site.user("write", owner), site.user("read", owner)
    set_id = store(writer, peaks())
    assert reader.post("/v1/search", content=peaks()).json()["neighbors"][0]["id"] == set_id
    refused = [
        reader.delete(f"/v1/region-sets/{set_id}"),
        reader.patch(f"/v1/region-sets/{set_id}", json={}),
        reader.post("/v1/collections", json={"name": "x"}),
        reader.post("/v1/collections/default/head"),
        writer.get("/metrics"),
    ]
    assert {response.json()["code"] for response in refused} == {"insufficient_scope"}


@pytest.mark.parametrize("scope", ["write", "admin"])
def test_a_private_collection_leaves_no_trace_for_others(site, http, peaks, scope):
    other = site.user(scope)

    def view():
        answers = [
            other.get(path) for path in ("/v1/region-sets", "/v1/collections", "/v1/jobs", "/v1/models")
        ]
        answers += [other.post("/v1/search", content=peaks(), params=p) for p in ({}, {"where": "patient=7"})]
        return [answer.json() for answer in answers]

    before = view()
    receipt = upload(http, peaks(), collection="secret", label="patient=7")
    finished_job(http, receipt["job_id"])
    assert view() == before

    path, collection = f"/v1/region-sets/{receipt['id']}", receipt["collection_id"]
    refused = [other.get(path + end) for end in ("", "/neighbors", "/predictions", "/file")]
    refused += [other.patch(path, json={}), other.delete(path), other.get(f"/v1/jobs/{receipt['job_id']}")]
    for name in ("secret", collection):
        refused += [other.get(f"/v1/collections/{name}{end}") for end in ("", "/vectors", "/files")]
        refused += [other.delete(f"/v1/collections/{name}"), other.post(f"/v1/collections/{name}/head")]
        refused += [
            other.post("/v1/search", content=peaks(), params={p: name}) for p in ("collection", "labels_from")
        ]
    refused.append(other.post("/v1/region-sets", content=peaks(), params={"collection": collection}))
    assert {response.status_code for response in refused} == {404}

    twin = upload(other, peaks(), collection="secret")
    assert (twin["duplicate"], twin["status"], twin["labels"]) == (False, "pending", {})
    assert twin["id"] != receipt["id"]


def test_a_public_collection_is_read_by_all_and_changed_by_its_owner_or_an_admin(site, http, peaks):
    other, name = site.user(), uuid.uuid4().hex[:8]
    set_id = store(http, peaks(), collection=name)
    http.patch(f"/v1/collections/{name}", json={"public": True})
    try:
        assert other.post("/v1/search", content=peaks()).json()["neighbors"][0]["id"] == set_id
        assert other.delete(f"/v1/region-sets/{set_id}").status_code == 403
        for client in (other, site.user("admin")):  # an admin must use the id, lest a chance name publish
            assert client.post(
                "/v1/region-sets", content=peaks(1), params={"collection": name}
            ).is_client_error
    finally:
        hidden = site.user("admin").patch(f"/v1/collections/{name}", json={"public": False})
    assert hidden.status_code == 200
    assert other.get(f"/v1/region-sets/{set_id}").status_code == 404


def test_without_keys_the_server_will_not_listen_beyond_loopback(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:  # so that even a broken guard exposes nothing
        options = ["--host", "0.0.0.0", "--port", taken.getsockname()[1]]
        refusal = peakmatch(environment(tmp_path), "serve", *options, check=False)
    assert refusal.returncode == 1
    assert "peakmatch keys create" in refusal.stderr


def test_a_server_from_keyless_to_revoked(deploy, peaks):
    with deploy("embedded", cors_origins=f"{FRIEND}/", rate_limit="20/hour", max_upload_bytes=1000) as site:
        server, http = site.server, site.server.http

        def status(**headers):
            return http.get(
                "/v1/jobs", headers={k.replace("_", "-"): v for k, v in headers.items()}
            ).status_code

        assert {status(), status(origin=server.url), status(origin=FRIEND), status(host="localhost:1")} == {
            200
        }
        strangers = [{"origin": STRANGER}, {"origin": "null"}, {"origin": "http://127.0.0.1:1"}]
        strangers += [{"host": "rebound.example.org"}, {"x_forwarded_for": "192.0.2.1"}]
        assert {status(**headers) for headers in strangers} == {403}
        for origin, allowed in {FRIEND: FRIEND, STRANGER: None}.items():
            asked = http.options(
                "/v1/search", headers={"Origin": origin, "Access-Control-Request-Method": "POST"}
            )
            assert asked.headers.get("access-control-allow-origin") == allowed
        assert http.post("/v1/search", content=iter([peaks()])).json()["code"] == "too_large"

        key = peakmatch(server.env, "keys", "create", "core-facility").stdout.strip()
        assert "--additional" in peakmatch(server.env, "keys", "create", "core-facility", check=False).stderr
        keyed = server.client(key)
        assert status() == 401
        answers = [keyed.get("/v1/jobs", headers={"Host": "peaks.example.org"}) for _ in range(21)]
        assert [answer.status_code for answer in answers] == [200] * 20 + [429]
        assert 0 < int(answers[-1].headers["retry-after"]) <= 3600

        key_id, owner, scope, *_ = peakmatch(server.env, "keys", "list").stdout.splitlines()[1].split("\t")
        assert (owner, scope) == ("core-facility", "write")
        peakmatch(server.env, "keys", "revoke", key_id)
        assert (keyed.get("/v1/jobs").status_code, status()) == (401, 401)
        database = b"".join(file.read_bytes() for file in site.service.settings.home.glob("peakmatch.db*"))
        assert key[-20:].encode() not in database
        assert key[-20:] not in server.log
