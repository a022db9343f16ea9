import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.cli.conftest import cli, peak_files

__all__ = ["cli", "peak_files"]


class Host(ThreadingHTTPServer):
    """A file server with ranges and ETags, which can be told to misbehave."""

    commit = "0123456789" * 4
    """With this in its answers, it passes for a Hugging Face hub."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.moved, self.requests = {}, {}, []
        self.mishaps = []
        """What befalls the next requests: "cut" after half of the body, or an HTTP status."""
        self.honours_ranges = True
        self.headers = {}
        """Sent with every answer."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server, self.path.partition("?")[0]
        host.requests.append((path, self.headers["Range"]))
        mishap = host.mishaps.pop(0) if host.mishaps else None
        if path in host.moved:
            return self._reply(307, {"Location": host.moved[path]}, b"")
        if isinstance(mishap, int) or path not in host.files:
            return self._reply(mishap or 404, {}, b"")
        body = host.files[path]
        status, headers = 200, {"ETag": f'"{hashlib.md5(body).hexdigest()}"'}
        if host.honours_ranges and self.headers["Range"] and self.headers["If-Range"] == headers["ETag"]:
            first = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            headers["Content-Range"] = f"bytes {first}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[first:]
        return self._reply(status, headers, body, cut=mishap == "cut")

    def do_HEAD(self):
        self.do_GET()

    def _reply(self, status, headers, body, cut=False):
        self.send_response(status)
        for name, value in {
            **headers,
            **self.server.headers,
            "Content-Length": len(body),
            "X-Repo-Commit": self.server.commit,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr("peakmatch.sheets.downloads.PAUSES", (0, 0))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Host() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
