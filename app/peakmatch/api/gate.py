"""Who may come in, and how often. It is decided from the headers alone, before any body is read."""

import ipaddress
import math
import time
from urllib.parse import urlsplit

import limits
from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from peakmatch.api.problems import as_problem, problem
from peakmatch.errors import ForbiddenError, InputError, UnauthorizedError
from peakmatch.service.access import LOCAL, authenticate
from peakmatch.service.core import Service

GUARDED = ("/v1/", "/metrics")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def parse_rate(text: str) -> limits.RateLimitItem:
    try:
        return limits.parse(text)
    except ValueError:
        raise InputError("bad_setting", "PEAKMATCH_RATE_LIMIT must look like 600/minute.") from None


class Gate:
    """Also the last catch of errors: inside the CORS layer, so that a web page can read the problem."""

    def __init__(self, app: ASGIApp, service: Service, rate: limits.RateLimitItem) -> None:
        self._app, self._service, self._rate = app, service, rate
        self._limiter = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] == "http" and scope["path"].removeprefix(scope["root_path"]).startswith(
            GUARDED
        )
        if not guarded:
            return await self._app(scope, receive, send)
        try:
            refusal = await self._admit(Request(scope))
            return await (refusal or self._app)(scope, receive, send)
        except ClientDisconnect:
            response = problem(400, "incomplete_request", "The connection closed before the whole body came.")
        except Exception as error:  # noqa: BLE001
            response = as_problem(error)
        return await response(scope, receive, send)

    async def _admit(self, request: Request) -> Response | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        key = secret.strip() if scheme.lower() == "bearer" else None
        address = request.client.host if request.client else ""
        try:
            caller = request.state.caller = await run_in_threadpool(authenticate, self._service, key)
        except UnauthorizedError as error:
            return self._over_limit(f"address {address}") or as_problem(error)
        if caller is LOCAL:
            self._check_local(request, address)
        return self._over_limit(f"key {caller.key_id}")

    def _check_local(self, request: Request, address: str) -> None:
        """With no keys, any web page that the user opens could otherwise read and change the store."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            local = is_loopback(address) and is_loopback(urlsplit(f"//{host}").hostname)
        except ValueError:
            local = False
        if not local:
            message = "A server with no keys answers only at localhost. Run `peakmatch keys create NAME`."
            raise ForbiddenError("not_local", message)
        if origin not in (None, f"http://{host}", *self._service.settings.cors_origins):
            message = f"Pages from {origin} may not use this server. List it in PEAKMATCH_CORS_ORIGINS."
            raise ForbiddenError("origin_not_allowed", message)

    def _over_limit(self, who: str) -> Response | None:
        if self._limiter.hit(self._rate, who):
            return None
        wait = max(1, math.ceil(self._limiter.get_window_stats(self._rate, who).reset_time - time.time()))
        message = f"The limit is {self._rate}. Try again in {wait} s."
        return problem(429, "rate_limited", message, {"Retry-After": str(wait)})
