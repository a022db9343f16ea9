"""A client for peakmatch, which says what a peak file is and which known experiments it resembles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peakmatch_client.errors import (
    AccessError,
    ConflictError,
    InputError,
    JobError,
    NotFoundError,
    PeakmatchError,
    RateLimitError,
    ServerError,
    TransportError,
    WaitTimeoutError,
)

if TYPE_CHECKING:
    from peakmatch_client.client import Client
    from peakmatch_client.records import Collection, Job, Refusal, RegionSet, Relabelling, UploadReceipt
    from peakmatch_client.results import EmbedResult, Neighbor, Prediction, PredictResult, SearchResult
else:

    def __getattr__(name: str) -> Any:
        """Whoever needs only the errors should not wait for pydantic, nor the answers for httpx."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{part}") for part in ("results", "records", "client"))
        return next(getattr(module, name) for module in modules if hasattr(module, name))


__all__ = [
    "AccessError",
    "Client",
    "Collection",
    "ConflictError",
    "EmbedResult",
    "InputError",
    "Job",
    "JobError",
    "Neighbor",
    "NotFoundError",
    "PeakmatchError",
    "PredictResult",
    "Prediction",
    "RateLimitError",
    "Refusal",
    "RegionSet",
    "Relabelling",
    "SearchResult",
    "ServerError",
    "TransportError",
    "UploadReceipt",
    "WaitTimeoutError",
]
