"""Bodies that are large, slow or many."""

import asyncio
import socket
import tracemalloc

import psutil
import pytest

from peakmatch.api.bodies import FILES_AT_ONCE, Turns
from peakmatch.errors import LimitError
from peakmatch.features.checks import service as checks
from tests.servers import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home"), body_timeout_seconds=2) as running:
        yield running


def begin(server, path, kind, sent, promised):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {promised}"
    connection.sendall(f"{head}\r\n\r\n".encode() + sent)
    return connection


def test_stalled_bodies_take_no_memory_and_no_turn_and_time_out(server, peaks):
    process, part = psutil.Process(server.popen.pid), bytes(20 << 20)
    form = b'--x\r\nContent-Disposition: form-data; name="file"; filename="x"\r\n\r\n'
    before = process.memory_info().rss
    stalled = [
        begin(server, "/v1/search", kind, start + part, 50 << 20)
        for kind, start in [("application/octet-stream", b""), ("multipart/form-data; boundary=x", form)] * 3
    ]
    assert process.memory_info().rss - before < 2 * len(part)
    stalled.append(begin(server, "/v1/collections", "application/json", b"{", 99))
    assert server.http.post("/v1/embed", content=peaks()).is_success
    for connection in stalled:
        with connection, connection.makefile("rb") as answer:
            assert answer.read().startswith(b"HTTP/1.1 408")


def test_a_file_waits_for_few_of_another_owners():
    order, turns = [], Turns()

    async def request(owner):
        async with turns.take(owner, "read", large=True):
            order.append(owner)
            await asyncio.sleep(0)

    async def send_all():
        await asyncio.gather(*map(request, ["ann"] * 30 + ["bob"]))

    asyncio.run(send_all())
    assert order.index("bob") == FILES_AT_ONCE


@pytest.mark.parametrize("call", [checks.read_result, checks.compare_files])
@pytest.mark.parametrize("item", [b'{"file":"a","verdict":"agrees"},', b'{"file" :""},', b"0,"])
def test_too_much_json_is_refused_before_it_is_parsed(call, item):
    data = b'{"files":[' + item * (8_000_000 // len(item)) + b"0]}"
    tracemalloc.start()
    try:
        with pytest.raises(LimitError):
            call(data)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
