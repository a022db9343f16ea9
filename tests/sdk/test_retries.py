"""Failures between the client and the server."""

import socket
import time
from email.utils import formatdate

import httpx
import pytest

import peakmatch_client as sdk

OK = httpx.Response(200, json={"status": "ok"})


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between retries, noted and not taken."""
    noted = []
    monkeypatch.setattr(
        "peakmatch_client.client.time", type("Clock", (), {"time": time.time, "sleep": noted.append})
    )
    return noted


def scripted(*answers):
    """A client whose server gives these answers in turn, and the list of those still to come."""
    left = list(answers)

    def answer(_request):
        if isinstance(found := left.pop(0), Exception):
            raise found
        return found

    return sdk.Client("http://peakmatch.invalid", retries=2, transport=httpx.MockTransport(answer)), left


def problem(status, retry_after):
    document = {"title": "Busy", "status": status, "detail": "Come back later.", "code": "busy"}
    return httpx.Response(status, json=document, headers={"Retry-After": retry_after})


def test_retry_after_is_honoured_as_seconds_and_as_a_date(pauses):
    client, _ = scripted(problem(429, "7"), problem(503, formatdate(time.time() + 100, usegmt=True)), OK)
    assert client.health() == {"status": "ok"}
    assert pauses == [7, pytest.approx(80, abs=20)]


def test_retries_end_with_the_last_cause():
    client, left = scripted(*[problem(429, "1")] * 3, OK)
    with pytest.raises(sdk.RateLimitError, match="Come back later"):
        client.health()
    assert left == [OK]


def test_a_very_long_wait_is_left_to_the_caller(pauses):
    client, _ = scripted(problem(429, "3600"), OK)
    with pytest.raises(sdk.RateLimitError) as limited:
        client.health()
    assert (limited.value.retry_after, pauses) == (3600, [])


def test_what_may_have_been_done_is_not_done_again():
    client, left = scripted(httpx.ConnectError("refused"), httpx.ReadTimeout("silence"), OK)
    with pytest.raises(sdk.TransportError):
        client.create_collection("once")
    assert left == [OK]


@pytest.mark.parametrize("status", [200, 301, 500])
def test_an_answer_from_another_program_is_named(status):
    client, _ = scripted(httpx.Response(status, html="<h1>Welcome</h1>"))
    with pytest.raises(sdk.ServerError, match=f"answered {status}"):
        client.health()


def test_waiting_for_a_job_has_an_end():
    job = {"id": "j", "kind": "embed", "status": "queued", "attempts": 0, "created_at": 0}
    client, _ = scripted(httpx.Response(200, json=job | dict.fromkeys(["result", "error", "finished_at"])))
    with pytest.raises(sdk.WaitTimeoutError, match="still queued"):
        client.wait("j", timeout=0)


def test_a_broken_download_leaves_the_old_file(tmp_path):
    def half():
        yield b"half"
        raise httpx.ReadError("reset")

    client, _ = scripted(httpx.Response(200, content=half()))
    (tmp_path / "v.parquet").write_bytes(b"old")
    with pytest.raises(sdk.TransportError):
        client.export_vectors("lab", tmp_path / "v.parquet")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_silent_server_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with sdk.Client(url, timeout=0.05, retries=0) as client, pytest.raises(sdk.TransportError) as failed:
            client.health()
    assert failed.value.code == "timeout"


def test_an_upload_whose_answer_is_lost_is_stored_once(sdk_server, peak_file):
    class LosingTheFirstAnswer(httpx.HTTPTransport):
        uploads = 0

        def handle_request(self, request):
            response = super().handle_request(request)
            self.uploads += request.method == "POST"
            if self.uploads == 1:
                response.close()
                raise httpx.ReadError("reset")
            return response

    transport = LosingTheFirstAnswer()
    with (
        sdk.Client(sdk_server.url, sdk_server.key, transport=transport) as client,
        peak_file.open("rb") as file,
    ):
        stored = client.upload(file, collection="lost")
        assert [one.id for one in client.list_region_sets(collection="lost")] == [stored.id]
    assert (transport.uploads, stored.size) == (2, peak_file.stat().st_size)


@pytest.mark.parametrize(
    ("url", "key"), [("localhost:8000", ""), ("http://me:secret@host", ""), ("http://host", "secret\nmore")]
)
def test_a_bad_url_or_key_is_refused_without_showing_it(url, key):
    with pytest.raises(sdk.InputError) as refused:
        sdk.Client(url, key)
    assert "secret" not in refused.value.message
