"""A client for peakmatch, which says what a peak file is and which known experiments it resembles."""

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
from peakmatch_client.records import Collection, Job, Refusal, RegionSet, UploadReceipt
from peakmatch_client.results import EmbedResult, Neighbor, Prediction, PredictResult, SearchResult

if TYPE_CHECKING:
    from peakmatch_client.client import Client
else:

    def __getattr__(name: str) -> Any:
        """peakmatch itself uses the result types without a server, and should not wait for httpx."""
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from peakmatch_client.client import Client

        return Client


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
    "SearchResult",
    "ServerError",
    "TransportError",
    "UploadReceipt",
    "WaitTimeoutError",
]
