"""Errors as RFC 9457 problem documents."""

import errno
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from peakmatch.errors import (
    ConflictError,
    ForbiddenError,
    InputError,
    LimitError,
    NotFoundError,
    PeakmatchError,
    UnauthorizedError,
)
from peakmatch.store.errors import UnavailableError, disk_full
from peakmatch_client.options import bad_options
from peakmatch_client.records import Problem

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
STATUSES = {
    UnauthorizedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    LimitError: 413,
    InputError: 422,
    UnavailableError: 503,
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


def problem(status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = detail.encode(errors="replace").decode()  # JSON input can smuggle in half a surrogate pair
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable, code=code)
    return Response(document.model_dump_json(), status, headers or HEADERS.get(status), MEDIA_TYPE)


def as_problem(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        malformed = InputError("bad_option", "The body is not valid JSON.")
        error = malformed if error.errors()[0]["type"] == "json_invalid" else bad_options(error.errors())
    elif isinstance(error, OSError) and error.errno == errno.ENOSPC:  # spooling an upload or an export
        error = disk_full()
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return problem(error.status_code, code, error.detail, error.headers)
    if not isinstance(error, PeakmatchError):
        log.error("Request failed unexpectedly", exc_info=error)
        return problem(
            500, "internal_error", "peakmatch failed. Its log has details under this X-Request-ID."
        )
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)
    return problem(507 if error.code == "disk_full" else status, error.code, error.message)


async def handle(_request: Request, error: Exception) -> Response:
    return as_problem(error)
