"""The plain functions of `peakmatch.routing` as FastAPI endpoints."""

import tempfile
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, nullcontext
from inspect import Parameter, Signature
from typing import Annotated, Any, cast
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute

from peakmatch.api import bodies
from peakmatch.api.problems import MEDIA_TYPE
from peakmatch.errors import InputError
from peakmatch.regions.reading import MAX_SENT_BYTES
from peakmatch.routing import BYTES, Download, Route, Router
from peakmatch.service.queries import queries_for
from peakmatch_client.options import unknown_option

MAX_JSON_BYTES = 1 << 20
_BINARY = {"type": "string", "format": "binary"}
_REFUSAL = {
    "description": "A refusal",
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def mounted(router: Router) -> APIRouter:
    served = APIRouter(tags=[router.tag], route_class=_Checked, responses={"4XX": _REFUSAL, "5XX": _REFUSAL})
    for route in router.routes:
        extra: dict[str, Any] = {"x-scope": route.scope}
        if file := route.parameters.get("file"):
            extra["requestBody"] = {"required": file is bytes, "content": _file_forms(route.more_files)}
        kind: dict[str, Any] = {"response_model": route.function.__annotations__["return"]}
        if route.media:
            content: dict[str, Any] = {media: {} for media in route.media}
            kind = {"response_class": Response, "responses": {200: {"content": content}}}
        served.add_api_route(
            route.path,
            _endpoint(route),
            methods=[route.method],
            name=route.function.__name__,
            description=route.function.__doc__,
            status_code=route.status,
            openapi_extra=extra,
            **kind,
        )
    return served


def _file_forms(more: list[str]) -> dict[str, Any]:
    form = {"type": "object", "properties": dict.fromkeys(["file", *more], _BINARY), "required": ["file"]}
    return {"multipart/form-data": {"schema": form}, BYTES: {"schema": _BINARY}}


class _Checked(APIRoute):
    """The scope, the options' names and the size are checked before the body is read."""

    def get_route_handler(self) -> Handler:
        respond, route = super().get_route_handler(), cast(Any, self.endpoint).route

        async def checked(request: Request) -> Response:
            request.state.caller.require(route.scope)
            _check_options(route, request.query_params.multi_items(), request.path_params)
            settings, has_file = request.app.state.service.settings, "file" in route.parameters
            most = min(settings.max_upload_bytes or MAX_SENT_BYTES, MAX_SENT_BYTES)
            request = bodies.limited(
                request, most if has_file else MAX_JSON_BYTES, settings.body_timeout_seconds
            )
            if has_file:
                return await _with_files(route, request, respond)
            # Read here, because FastAPI would report a body over the limit as one that it cannot parse.
            if await request.body() and self.body_field and "json" not in bodies.content_type(request):
                raise InputError("bad_option", "Send the body with `Content-Type: application/json`.")
            async with _turn(route, request, large=True) if route.reads_stored_file else nullcontext():
                return await respond(request)

        return checked


def _turn(route: Route, request: Request, *, large: bool) -> Any:
    return request.app.state.turns.take(request.state.caller.owner, route.scope, large)


async def _with_files(route: Route, request: Request, respond: Handler) -> Response:
    """A form's other fields are options, and its file's name is the default `name`."""
    async with bodies.spooled_file(request, route.more_files) as (file, more, fields):
        options = request.query_params.multi_items() + fields
        if file.filename and "name" in route.options and "name" not in dict(options):
            options.append(("name", file.filename))
        _check_options(route, options, {})
        query = {"query_string": urlencode(options).encode()}
        size = sum(part.size or 0 for part in (file, *more.values()))
        async with _turn(route, request, large=size > bodies.LARGE_FILE_BYTES):
            sent: dict[str, bytes | None] = {name: await part.read() for name, part in more.items()}
            if file.size or file.filename or route.parameters["file"] is bytes:
                sent["file"] = await bodies.read(request, file)
            request.state.sent = sent
            try:
                return await respond(Request({**request.scope, **query}, request.receive))
            finally:
                del request.state.sent  # the connection may outlive its turn


def _check_options(route: Route, options: bodies.Fields, path: dict[str, str]) -> None:
    if any("\0" in value for _, value in [*options, *path.items()]):
        raise InputError("bad_option", "The URL or a form field holds a NUL character.")
    known, first = route.options, dict[str, str]()
    for name, value in options:
        if name not in known:
            raise unknown_option(name, known)
        if first.setdefault(name, value) != value and not known[name]:
            raise InputError("bad_option", f"{name} is given twice, as {first[name]!r} and as {value!r}.")


def _endpoint(route: Route) -> Any:
    wanted = route.parameters

    def endpoint(request: Request, response: Response, **given: Any) -> Any:
        given |= {"service": request.app.state.service, "caller": request.state.caller}
        if "queries" in wanted:
            given["queries"] = queries_for(given["service"], given["caller"])
        if "file" in wanted:
            given |= request.state.sent
        answer = route.function(**{name: given.get(name) for name in wanted})
        if route.status == 202:
            response.headers["Location"] = f"/v1/jobs/{getattr(answer, 'job_id', answer.id)}"
        if isinstance(answer, Download):
            return _streamed(answer, route.media[0])
        return Response(answer, media_type=route.media[0]) if route.media else answer

    supplied = ("service", "caller", "queries", "file", *route.more_files)
    kinds = {name: kind for name, kind in wanted.items() if name not in supplied}
    kinds |= {"request": Request, "response": Response}
    for model in filter(None, map(kinds.get, ("options", "body"))):
        model.model_config["defer_build"] = False  # or FastAPI builds it during a request, with a warning
        model.model_rebuild()
    if options := kinds.get("options"):
        kinds["options"] = Annotated[options, Query()]
    parameters = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in kinds.items()]
    vars(endpoint).update(route=route, __signature__=Signature(parameters))
    return endpoint


def _streamed(answer: Download, media: str) -> Response:
    """It is written to disk now, so that a slow reader holds no memory."""
    with ExitStack() as opened:
        file = opened.enter_context(tempfile.TemporaryFile())
        answer.write(file)
        opened.pop_all()
    headers = {"Content-Length": str(file.tell())}
    if answer.name:
        name = quote(answer.name, safe="")
        stated = f'filename="{name}"' if name == answer.name else f"filename*=UTF-8''{name}"
        headers["Content-Disposition"] = f"attachment; {stated}"

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(1 << 20), b"")

    return StreamingResponse(chunks(), media_type=answer.media or media, headers=headers)
