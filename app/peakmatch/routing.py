"""Routes as plain functions, which the HTTP server and the in-process client both run.

A function's parameters say what it is given:

| Parameter | Value |
|---|---|
| `queries` | The bundle, and the collections that the caller may read. It needs no store |
| `service`, `caller` | The store, and who is asking |
| `file` | The body's bytes. As `bytes | None`, the caller may send none |
| Any other `bytes | None` | A further file of a multipart form, in the field of that name |
| `options`, `body` | The query parameters and the JSON body, each as its annotated `Options` class |
| Any other | That part of the path |
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any, BinaryIO, Literal, Self, get_origin

BYTES = "application/octet-stream"
HTML = "text/html"
TEXT = "text/plain"


@dataclass(frozen=True)
class Download:
    """An answer that may be large, or that has a file name. `media` is by default the route's first."""

    write: Callable[[BinaryIO], object]
    name: str | None = None
    media: str | None = None

    @classmethod
    def of(cls, content: bytes, name: str, media: str | None = None) -> Self:
        return cls(lambda file: file.write(content), name, media)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    function: Callable[..., Any]
    scope: Literal["read", "write"]
    status: int
    media: tuple[str, ...]
    reads_stored_file: bool
    """Such a route takes turns with the large files that are sent."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: kind for name, kind in self.function.__annotations__.items() if name != "return"}

    @property
    def options(self) -> dict[str, bool]:
        """The query parameters, and whether each may be given more than once."""
        fields = self.parameters["options"].model_fields if "options" in self.parameters else {}
        return {name: get_origin(option.annotation) is list for name, option in fields.items()}

    @property
    def more_files(self) -> list[str]:
        return [name for name, kind in self.parameters.items() if kind == bytes | None and name != "file"]


@dataclass(frozen=True)
class Router:
    tag: str
    prefix: str = "/v1"
    routes: list[Route] = field(default_factory=list)

    def route[Function: Callable[..., Any]](
        self,
        method: str,
        path: str,
        *media: str,
        scope: Literal["read", "write"] = "read",
        status: int = 200,
        reads_stored_file: bool = False,
    ) -> Callable[[Function], Function]:
        """`media` are the types of an answer that is not JSON. With status 202, the answer names a job."""

        def register(function: Function) -> Function:
            self.routes.append(
                Route(method, self.prefix + path, function, scope, status, media, reads_stored_file)
            )
            return function

        return register

    get = partialmethod(route, "GET")
    ask = partialmethod(route, "POST")  # it changes nothing, so a read-only key may
    post = partialmethod(route, "POST", scope="write")
    patch = partialmethod(route, "PATCH", scope="write")
    delete = partialmethod(route, "DELETE", scope="write", status=204)
