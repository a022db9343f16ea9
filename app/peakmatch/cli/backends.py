"""Who does a command's work: the server that `--server` names, or this process."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from peakmatch.errors import NotFoundError

if TYPE_CHECKING:
    from peakmatch_client.calls import Calls

_UNUSED_BY_KERNELS = {
    "scipy.linalg.cython_blas": "numba.np.arraymath",  # for `np.convolve`; it brings all of scipy.linalg
    "cffi": "numba.core.typing.cffi_utils",
}
"""Each with the module of numba that asks for it. Importing them takes a sixth of a short run."""


def connect(server: str | None) -> Calls:
    if server is not None:
        from peakmatch_client.client import Client

        return Client(server)
    tune_process()
    load_numba()
    from peakmatch.local import LocalClient

    return LocalClient()


def connect_to_store(server: str | None, *collections: str) -> Calls:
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
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # to find any, it reads every installed package
    # Importing numba makes objects by the hundred thousand. Sweeping them as they come, and again at exit,
    # is a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def load_numba() -> None:
    """Load numba without the optional libraries that it would import only to see whether they are there."""
    if {"numba", *_UNUSED_BY_KERNELS} & sys.modules.keys():
        return
    hidden: dict[str, Any] = dict.fromkeys(_UNUSED_BY_KERNELS)
    sys.modules.update(hidden)  # importing a module that is None fails
    gc.disable()
    try:
        for asking in _UNUSED_BY_KERNELS.values():
            with suppress(ImportError):
                import_module(asking)
    finally:
        for name in hidden:
            del sys.modules[name]
        gc.freeze()  # all that is loaded by now stays to the end
        gc.enable()
