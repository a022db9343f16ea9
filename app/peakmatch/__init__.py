"""Say what a peak file is, and which known experiments it resembles.

import peakmatch
peakmatch.search("peaks.narrowPeak.gz", k=5).to_pandas()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peakmatch.errors import PeakmatchError

__all__ = ["PeakmatchError", "embed", "predict", "search"]

if TYPE_CHECKING:
    from peakmatch.local import embed, predict, search
else:

    def __getattr__(name: str) -> Any:
        """Every module of the package passes through here, so the models are imported on first use."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("peakmatch.local"), name)

    def __dir__() -> list[str]:
        return __all__
