"""Who does a command's work: the server that `--server` names, or this process. Both have the SDK's calls."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

import peakmatch_client
from peakmatch.errors import PeakmatchError
from peakmatch_client.report import printable

if TYPE_CHECKING:
    from peakmatch_client import Client


@contextmanager
def answering(server: str | None) -> Iterator["Client | ModuleType"]:
    """For questions. Nothing is created on disk."""
    if server is not None:
        with _connected(server) as client:
            yield client
        return
    _single_threaded_blas()
    from peakmatch import local

    yield local


@contextmanager
def _connected(server: str) -> Iterator["Client"]:
    try:
        with peakmatch_client.Client(server) as client:
            yield client
    except peakmatch_client.PeakmatchError as error:
        hint = " Put the key in PEAKMATCH_API_KEY." if error.status == 401 else ""
        raise PeakmatchError(error.code, printable(error.message) + hint) from error


def _single_threaded_blas() -> None:
    """Files are spread over the cores, where BLAS's own threads would only spin. Read as numpy loads."""
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
