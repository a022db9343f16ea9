"""Say what a peak file is, and which known experiments it resembles.

import peakmatch
peakmatch.search("peaks.narrowPeak.gz", k=5).to_pandas()
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from peakmatch.errors import PeakmatchError

__all__ = ["LocalClient", "PeakmatchError", "embed", "predict", "search"]


def __getattr__(name: str) -> Any:
    """Every call of `LocalClient`, imported on first use: each module of the package passes through here."""
    if not name.startswith("_") and find_spec(f"{__name__}.{name}") is None:
        local = import_module("peakmatch.local")
        if name == "LocalClient":
            return local.LocalClient
        if hasattr(local.Calls, name):
            return globals().setdefault(name, local.module_call(name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*{*__all__, *(name for name in dir(import_module("peakmatch.local").Calls) if name[0] != "_")}]
