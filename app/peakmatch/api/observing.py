"""A request's id, its log line and its metrics."""

import logging
import re
import time
import uuid

from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bound_contextvars

log = logging.getLogger(__name__)

REQUESTS = Counter("peakmatch_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("peakmatch_request_seconds", "Time taken to answer.", ["route"])


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else uuid.uuid4().hex
        started, status = time.perf_counter(), 500

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = {"X-Request-ID": request_id, "X-Content-Type-Options": "nosniff"}
                MutableHeaders(scope=message).update(headers)
            await send(message)

        with bound_contextvars(request_id=request_id):
            try:
                return await self._app(scope, receive, send_with_id)
            finally:
                _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "name", None) or "other"
    REQUESTS.labels(route, status).inc()
    SECONDS.labels(route).observe(seconds)
    caller = scope.get("state", {}).get("caller")
    request = {"method": scope["method"], "path": scope["path"], "key_id": caller and caller.key_id}
    log.info("Request", extra=request | {"status": status, "ms": round(seconds * 1000, 1)})
