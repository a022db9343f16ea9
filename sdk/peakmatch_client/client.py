"""The HTTP client: the key, timeouts, retries, and responses turned into records or errors."""

import os
import random
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from typing import Any, BinaryIO, cast

import httpx
from pydantic import TypeAdapter, ValidationError

from peakmatch_client import errors
from peakmatch_client.calls import Calls
from peakmatch_client.options import parameters
from peakmatch_client.records import Problem

LONGEST_PAUSE = 120.0
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_ERRORS: dict[int | None, type[errors.PeakmatchError]] = {
    400: errors.InputError,
    401: errors.AccessError,
    403: errors.AccessError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.InputError,
    422: errors.InputError,
    429: errors.RateLimitError,
}


class Client(Calls):
    """A peakmatch server's API. Threads may share one.

    with Client("http://localhost:8000") as client:
        client.search("peaks.narrowPeak.gz", k=5).to_pandas()
    """

    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        retries: int = 4,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """`api_key` is by default `PEAKMATCH_API_KEY`. `timeout` is the longest silence, in seconds."""
        key = (os.environ.get("PEAKMATCH_API_KEY", "") if api_key is None else api_key).strip()
        if not (key.isascii() and key.isprintable()):  # the HTTP library's own message would show the key
            raise errors.InputError("bad_key", "The API key holds characters that no key has. Copy it again.")
        self._retries = retries
        self._http = httpx.Client(
            base_url=_server_url(url),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            limits=httpx.Limits(keepalive_expiry=2),  # less than uvicorn's, or a request can race its close
            transport=transport,
        )

    def close(self) -> None:
        self._http.close()

    def _call[Kind](self, kind: type[Kind], method: str, path: str, **request: Any) -> Kind:
        response = self._send(method, path, **request)
        try:
            return (
                cast(Kind, response.content)
                if kind is bytes
                else TypeAdapter(kind).validate_json(response.content)
            )
        except ValidationError as error:
            raise _foreign(response) from error

    def health(self) -> dict[str, str]:
        """Raises unless the server's process is alive."""
        return self._call(dict, "GET", "/healthz")

    def ready(self) -> dict[str, str]:
        """Raises unless its database, file storage and bundle all answer."""
        return self._call(dict, "GET", "/readyz")

    def metrics(self) -> str:
        """Prometheus text. It needs the admin scope."""
        return self._send("GET", "/metrics").text

    def _download(self, path: str, options: Mapping[str, Any], file: BinaryIO) -> None:
        with closing(self._send("GET", path, options=options, stream=True)) as response, self._translating():
            file.writelines(response.iter_bytes())

    def _send(
        self,
        method: str,
        path: str,
        *,
        options: Mapping[str, Any] | None = None,
        repeatable: bool = False,
        stream: bool = False,
        **body: Any,
    ) -> httpx.Response:
        """GET and PATCH are safe to repeat. Others, unless `repeatable`, only when surely not carried out."""
        request = self._http.build_request(method, path, params=parameters(options or {}), **body)
        if body.get("content") is not None:
            request.headers["Content-Type"] = "application/octet-stream"
        attempts = count()
        while True:
            try:
                with self._translating():
                    return _checked(self._http.send(request, stream=stream))
            except errors.PeakmatchError as error:
                attempt = next(attempts)
                pause = max(error.retry_after or 0, min(0.25 * 2**attempt, 30) * random.uniform(0.5, 1))
                worthwhile = attempt < self._retries and pause <= LONGEST_PAUSE
                if not (worthwhile and _may_retry(error, repeatable or method in ("GET", "PATCH"))):
                    raise
            time.sleep(pause)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            code = "timeout" if isinstance(error, httpx.TimeoutException) else "unreachable"
            message = f"No answer from {self._http.base_url} ({error or code}). Is the server running there?"
            raise errors.TransportError(code, message) from error


def _server_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            return url.copy_with(path=url.path.rstrip("/").removesuffix("/v1"))
    message = "Give the server's URL like http://localhost:8000, and any key in PEAKMATCH_API_KEY."
    raise errors.InputError("bad_url", message)


def _may_retry(error: errors.PeakmatchError, repeatable: bool) -> bool:
    if error.status == 429 or isinstance(error.__cause__, _NOT_SENT):
        return True
    return repeatable and (error.status in (502, 503, 504) or isinstance(error, errors.TransportError))


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    try:
        problem = Problem.model_validate_json(response.read())
        error = _ERRORS.get(response.status_code, errors.ServerError)(problem.code, problem.detail)
    except ValidationError:
        error = _foreign(response)
    error.status, error.request_id = response.status_code, response.headers.get("X-Request-ID")
    error.retry_after = retry_after(response.headers)
    raise error


def _foreign(response: httpx.Response) -> errors.PeakmatchError:
    """An answer from a proxy, or from some other program."""
    moved = f", pointing to {response.headers['Location']}" if response.has_redirect_location else ""
    return _ERRORS.get(response.status_code, errors.ServerError)(
        "unexpected_response",
        f"{response.url.copy_with(query=None)} answered {response.status_code} {response.reason_phrase}"
        f"{moved}, but not as peakmatch does. Check the URL, and any proxy before the server.",
    )


def retry_after(headers: httpx.Headers) -> float | None:
    """How many seconds Retry-After asks to wait. It holds a number of them, or a date."""
    if (after := headers.get("Retry-After", "").strip()).isdecimal():
        return float(after)
    date = parsedate_tz(after)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] < 9999 else None
