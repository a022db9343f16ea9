"""Who does a command's work: the server that `--server` names, or this process."""

import atexit
import gc
import os
from typing import TYPE_CHECKING

from peakmatch.errors import NotFoundError

if TYPE_CHECKING:
    from peakmatch_client.calls import Calls


def connect(server: str | None) -> "Calls":
    if server is not None:
        from peakmatch_client.client import Client

        return Client(server)
    tune_process()
    from peakmatch.local import LocalClient

    return LocalClient()


def connect_to_store(server: str | None, *collections: str) -> "Calls":
    """For what is stored already. Only naming the atlas makes a store where there is none."""
    from peakmatch.settings import Settings
    from peakmatch_client.options import REFERENCE_COLLECTION

    if server is None and REFERENCE_COLLECTION not in map(str.casefold, collections):
        settings = Settings.load()
        if not settings.has_store:
            raise NotFoundError("no_store", f"Nothing is stored in {settings.home} yet. Run `peakmatch add`.")
    return connect(server)


def tune_process() -> None:
    """Call it before numpy loads, which is when BLAS reads its settings."""
    for library in ("OPENBLAS", "MKL", "OMP"):  # files are spread over the cores, so these would only spin
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    # Importing numba makes objects by the hundred thousand. Sweeping them as they come, and again at exit,
    # is a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
