"""Who does a command's work: the server that `--server` names, or this process. Both have the SDK's calls."""

import atexit
import gc
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import TYPE_CHECKING

import peakmatch_client
from peakmatch.errors import PeakmatchError
from peakmatch_client.report import printable

if TYPE_CHECKING:
    from peakmatch.cli.local_store import LocalStore
    from peakmatch_client import Client


def answering(server: str | None) -> AbstractContextManager["Client | ModuleType"]:
    """For questions. Nothing is created on disk."""
    if server is not None:
        return _connected(server)
    tune_process()
    from peakmatch import local

    return nullcontext(local)


def managing(server: str | None, *named: str) -> AbstractContextManager["Client | LocalStore"]:
    """For what is stored. Only naming the atlas makes a store where there is none."""
    if server is not None:
        return _connected(server)
    tune_process()
    from peakmatch.cli import local_store
    from peakmatch.service.queries import is_reference

    return local_store.opened(create=any(map(is_reference, named)))


@contextmanager
def uploading(server: str | None) -> Iterator[Callable[..., peakmatch_client.UploadReceipt]]:
    if server is not None:
        with _connected(server) as client:
            yield client.upload
    else:
        from peakmatch.cli import local_store

        with local_store.uploading() as upload:
            yield upload


@contextmanager
def _connected(server: str) -> Iterator["Client"]:
    try:
        with peakmatch_client.Client(server) as client:
            yield client
    except peakmatch_client.PeakmatchError as error:
        hint = " Put the key in PEAKMATCH_API_KEY." if error.status == 401 else ""
        raise PeakmatchError(error.code, printable(error.message) + hint) from error


def tune_process() -> None:
    """Call it before numpy loads, which is when BLAS reads its settings."""
    for library in ("OPENBLAS", "MKL", "OMP"):  # files are spread over the cores, so these would only spin
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    # Importing numba makes objects by the hundred thousand. Sweeping them as they come, and again at exit,
    # is a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
