"""The plain functions of `peakmatch.routing` as FastAPI endpoints."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from inspect import Parameter, Signature
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router
from peakmatch.routing import BYTES, Download, Route, Router
from peakmatch.service.queries import queries_for

_BINARY = {"type": "string", "format": "binary"}


def mounted(router: Router) -> APIRouter:
    served = api_router(router.tag)
    for route in router.routes:
        extra: dict[str, Any] = {"x-scope": route.scope}
        if route.reads_stored_file:
            extra["x-reads-stored-file"] = True
        if file := route.parameters.get("file"):
            extra["requestBody"] = {"required": file is bytes, "content": _file_forms(route.more_files)}
            extra["x-more-files"] = route.more_files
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


def _endpoint(route: Route) -> Any:
    wanted = route.parameters

    def endpoint(response: Response, **given: Any) -> Any:
        if "queries" in wanted:
            given["queries"] = queries_for(given["service"], given["caller"])
        if sent := given.get("file"):
            if hasattr(given.get("options"), "name"):
                given["options"] = sent.naming(given["options"])
            is_absent = wanted["file"] == bytes | None and not (sent.data or sent.filename)
            given["file"] = None if is_absent else sent.data
            given |= dict.fromkeys(route.more_files) | sent.more
        answer = route.function(**{name: given[name] for name in wanted})
        if route.status == 202:
            response.headers["Location"] = f"/v1/jobs/{getattr(answer, 'job_id', answer.id)}"
        if isinstance(answer, Download):
            return _streamed(answer, route.media[0])
        return Response(answer, media_type=route.media[0]) if route.media else answer

    kinds = {name: kind for name, kind in wanted.items() if name not in ("queries", *route.more_files)}
    kinds |= {"service": TheService, "caller": TheCaller, "response": Response}
    if "file" in kinds:
        kinds["file"] = SentFile
    if options := kinds.get("options"):
        kinds["options"] = Annotated[options, Query()]
    parameters = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in kinds.items()]
    endpoint.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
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
