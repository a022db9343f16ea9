"""What every route shares: scopes and sizes checked before the body, files, and no unknown options.

A route that takes a peak file passes `openapi_extra=takes_file(scope)` and has a `SentFile` parameter.
Other routes need the `read` scope for GET and `write` otherwise, unless they pass `needs(scope)`.
"""

import asyncio
import difflib
from collections import defaultdict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from starlette.datastructures import UploadFile
from starlette.types import Message, Receive

from peakmatch.api.problems import MEDIA_TYPE
from peakmatch.errors import InputError, LimitError
from peakmatch.regions.reading import MAX_SENT_BYTES
from peakmatch.service.access import Caller, Scope
from peakmatch.service.core import Service
from peakmatch_client.options import ReadOptions

MAX_JSON_BYTES = 1 << 20
LARGE_FILE_BYTES = 4 << 20
FILES_AT_ONCE = 3

Named = TypeVar("Named", bound=ReadOptions)


@dataclass(frozen=True)
class Sent:
    data: bytes
    filename: str | None = None

    def naming(self, options: Named) -> Named:
        """The options, with the multipart file name unless they have a `name`."""
        return options.of(**dict(options) | {"name": options.name or self.filename or None})


def needs(scope: Scope) -> dict[str, Any]:
    return {"x-scope": scope}


def takes_file(scope: Scope) -> dict[str, Any]:
    binary = {"type": "string", "format": "binary"}
    form = {"type": "object", "properties": {"file": binary}, "required": ["file"]}
    content = {"multipart/form-data": {"schema": form}, "application/octet-stream": {"schema": binary}}
    return needs(scope) | {"requestBody": {"required": True, "content": content}}


def new_turns() -> dict[tuple[Scope, bool], asyncio.Semaphore]:
    """By scope and whether the file is large. More at once would fight cheap requests for the interpreter."""
    return defaultdict(lambda: asyncio.Semaphore(FILES_AT_ONCE))


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        respond = super().get_route_handler()
        extra = self.openapi_extra or {}
        has_file = "requestBody" in extra

        async def checked(request: Request) -> Response:
            scope = extra.get("x-scope", "read" if request.method == "GET" else "write")
            request.state.caller.require(scope)
            options = request.query_params.multi_items()
            self._check(options, request.path_params)
            most = request.app.state.service.settings.max_upload_bytes or MAX_SENT_BYTES
            receive = _limited(request, min(most, MAX_SENT_BYTES) if has_file else MAX_JSON_BYTES)
            request = Request(request.scope, receive)
            if has_file:
                request.state.sent, fields = await _read_file(request)
                self._check(options + fields, {})
                request.scope["query_string"] = urlencode(options + fields).encode()
                async with request.app.state.turns[scope, len(request.state.sent.data) > LARGE_FILE_BYTES]:
                    return await respond(request)
            # Read here, because FastAPI would report a body over the limit as one that it cannot parse.
            if await request.body() and self.body_field and "json" not in _content_type(request):
                raise InputError("bad_option", "Send the body with `Content-Type: application/json`.")
            return await respond(request)

        return checked

    @cached_property
    def _repeatable(self) -> dict[str, bool]:
        """The documented query parameters, and whether each may be given more than once."""
        paths = get_openapi(title="route", version="1", routes=[self])["paths"]
        return {
            parameter["name"]: "array"
            in [one.get("type") for one in parameter["schema"].get("anyOf", [parameter["schema"]])]
            for operation in paths[self.path_format].values()
            for parameter in operation.get("parameters", [])
            if parameter["in"] == "query"
        }

    def _check(self, options: list[tuple[str, str]], path: dict[str, str]) -> None:
        if any("\0" in value for _, value in [*options, *path.items()]):
            raise InputError("bad_option", "The URL or a form field holds a NUL character.")
        first: dict[str, str] = {}
        for name, value in options:
            if name not in self._repeatable:
                close = difflib.get_close_matches(name.lower(), self._repeatable, n=1)
                hint = (
                    f"Did you mean {close[0]!r}?"
                    if close
                    else f"Known: {', '.join(self._repeatable) or 'none'}."
                )
                raise InputError("unknown_option", f"This route has no option {name!r}. {hint}")
            if first.setdefault(name, value) != value and not self._repeatable[name]:
                raise InputError("bad_option", f"{name} is given twice, as {first[name]!r} and as {value!r}.")


def _limited(request: Request, most: int) -> Receive:
    refusal = LimitError(
        "too_large", f"The request is over the limit of {most:,} bytes. Peak files may be gzipped."
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise refusal
        return message

    return receive


def _content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _read_file(request: Request) -> tuple[Sent, list[tuple[str, str]]]:
    """Anything but multipart is the file itself: `curl --data-binary` calls its body a form."""
    if _content_type(request) != "multipart/form-data":
        data = await request.body()
        one_long_line = len(data) > 1000 and b"\n" not in data and b"\r" not in data and data.isascii()
        if one_long_line and _content_type(request) == "application/x-www-form-urlencoded":
            raise InputError(
                "no_file", "The body has no line ends. Use `curl --data-binary`: `-d` removes them."
            )
        return Sent(data), []
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise InputError(
                "no_file", "Send the file in the form field `file`, as in `curl -F file=@peaks.bed`."
            )
        fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        return Sent(await file.read(), file.filename), fields


def api_router(tag: str, prefix: str = "/v1") -> APIRouter:
    failure = {
        "description": "A refusal",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route, responses={"4XX": failure, "5XX": failure})


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _caller(request: Request) -> Caller:
    return request.state.caller


async def _sent(request: Request) -> Sent:
    return request.state.sent


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
SentFile = Annotated[Sent, Depends(_sent)]
