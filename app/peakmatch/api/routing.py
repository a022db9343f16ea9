"""What every route shares: scopes and sizes checked before the body, files, and no unknown options."""

import difflib
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute

from peakmatch.api import bodies
from peakmatch.api.problems import MEDIA_TYPE
from peakmatch.errors import InputError
from peakmatch.regions.reading import MAX_SENT_BYTES
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch_client.options import ReadOptions

MAX_JSON_BYTES = 1 << 20

Named = TypeVar("Named", bound=ReadOptions)


@dataclass(frozen=True)
class Sent:
    data: bytes
    filename: str | None = None
    more: dict[str, bytes] = field(default_factory=dict)

    def naming(self, options: Named) -> Named:
        """The options, with the multipart file name unless they have a `name`."""
        return options.of(**dict(options) | {"name": options.name or self.filename or None})


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        respond = super().get_route_handler()
        extra = self.openapi_extra or {}
        has_file = "requestBody" in extra

        async def checked(request: Request) -> Response:
            scope = extra["x-scope"]
            request.state.caller.require(scope)
            self._check(request.query_params.multi_items(), request.path_params)
            settings = request.app.state.service.settings
            most = min(settings.max_upload_bytes or MAX_SENT_BYTES, MAX_SENT_BYTES)
            patience = settings.body_timeout_seconds
            request = bodies.limited(request, most if has_file else MAX_JSON_BYTES, patience)
            turn = partial(request.app.state.turns.take, request.state.caller.owner, scope)
            if has_file:
                return await with_file(request, turn)
            # Read here, because FastAPI would report a body over the limit as one that it cannot parse.
            if await request.body() and self.body_field and "json" not in bodies.content_type(request):
                raise InputError("bad_option", "Send the body with `Content-Type: application/json`.")
            async with turn(large=True) if extra.get("x-reads-stored-file") else nullcontext():
                return await respond(request)

        async def with_file(
            request: Request, turn: Callable[..., AbstractAsyncContextManager[None]]
        ) -> Response:
            async with bodies.spooled_file(request, extra["x-more-files"]) as (file, more, fields):
                options = request.query_params.multi_items() + fields
                self._check(options, {})
                query = {"query_string": urlencode(options).encode()}
                size = sum(part.size or 0 for part in (file, *more.values()))
                async with turn(large=size > bodies.LARGE_FILE_BYTES):
                    others = {name: await part.read() for name, part in more.items()}
                    request.state.sent = Sent(await bodies.read(request, file), file.filename, others)
                    try:
                        return await respond(Request({**request.scope, **query}, request.receive))
                    finally:
                        del request.state.sent  # the connection may outlive its turn

        return checked

    @cached_property
    def _repeatable(self) -> dict[str, bool]:
        """The documented query parameters, and whether each may be given more than once."""
        paths = get_openapi(title="route", version="1", routes=[self])["paths"]
        return {
            parameter["name"]: "array"
            in [kind.get("type") for kind in parameter["schema"].get("anyOf", [parameter["schema"]])]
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


def api_router(tag: str) -> APIRouter:
    failure = {
        "description": "A refusal",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    return APIRouter(tags=[tag], route_class=Route, responses={"4XX": failure, "5XX": failure})


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _caller(request: Request) -> Caller:
    return request.state.caller


async def _sent(request: Request) -> Sent:
    return request.state.sent


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
SentFile = Annotated[Sent, Depends(_sent)]
