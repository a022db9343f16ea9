"""Requests' bodies: limited in size and time, and kept on disk until their turn."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from weakref import WeakValueDictionary

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.types import Message

from peakmatch.errors import InputError, LimitError

LARGE_FILE_BYTES = 4 << 20
FILES_AT_ONCE = 3  # more would fight cheap requests for the interpreter
_IN_MEMORY_BYTES = 1 << 20

Fields = list[tuple[str, str]]


class Turns:
    """A few files at a time, for each scope and for large and small files."""

    def __init__(self) -> None:
        self._queues: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, owner: str, scope: str, large: bool) -> AsyncIterator[None]:
        """An owner first queues behind their own requests, so others wait for a few of them at most."""
        own = self._queues.setdefault((scope, large, owner), asyncio.Semaphore(FILES_AT_ONCE))
        shared = self._queues.setdefault((scope, large), asyncio.Semaphore(FILES_AT_ONCE))
        async with own, shared:
            yield


def limited(request: Request, most: int, patience: float) -> Request:
    """The request, refused once its body passes `most` bytes or stalls for `patience` seconds."""
    refusal = LimitError(
        "too_large", f"The request is over the limit of {most:,} bytes. Peak files may be gzipped."
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(patience):
                message = await request.receive()
        except TimeoutError:
            detail = f"No more of the body came for {patience:g} s. Send the request again."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        received += len(message.get("body", b""))
        if received > most:
            raise refusal
        return message

    return Request(request.scope, receive)


def content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


@asynccontextmanager
async def spooled_file(
    request: Request, more: list[str]
) -> AsyncIterator[tuple[UploadFile, dict[str, UploadFile], Fields]]:
    """The file, any `more` files, and the other fields. Anything but multipart is the file itself."""
    if content_type(request) == "multipart/form-data":
        async with request.form(max_files=1 + len(more)) as form:
            file = form.get("file")
            if not isinstance(file, UploadFile):
                message = "Send the file in the form field `file`, as in `curl -F file=@peaks.bed`."
                raise InputError("no_file", message)
            items = form.multi_items()
            files = [(name, part) for name, part in items if not isinstance(part, str) and part is not file]
            if any(name not in more for name, _ in files):
                raise InputError("bad_option", f"Send one `file`, and any other as {' or '.join(more)}.")
            yield file, dict(files), [(name, value) for name, value in items if isinstance(value, str)]
        return
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        file = UploadFile(spool, size=0)  # type: ignore[arg-type]
        held = bytearray()
        async for chunk in request.stream():
            held += chunk
            if len(held) > _IN_MEMORY_BYTES:  # each write to disk is a trip to another thread
                await file.write(bytes(held))
                held.clear()
        await file.write(bytes(held))
        del held
        await file.seek(0)
        yield file, {}, []


async def read(request: Request, file: UploadFile) -> bytes:
    data = await file.read()
    # `curl --data-binary` calls its body a form too.
    called_a_form = content_type(request) == "application/x-www-form-urlencoded"
    if called_a_form and len(data) > 1000 and b"\n" not in data and b"\r" not in data and data.isascii():
        raise InputError("no_file", "The body has no line ends. Use `curl --data-binary`: `-d` removes them.")
    return data
