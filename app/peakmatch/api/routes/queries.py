"""Answers at once. Nothing is stored."""

from typing import Any

from peakmatch.routing import Router
from peakmatch.service.queries import Queries
from peakmatch_client.options import EmbedOptions, PredictOptions, SearchOptions
from peakmatch_client.results import EmbedResult, PredictResult, SearchResult

router = Router("queries")


@router.ask("/search")
def search(queries: Queries, file: bytes, options: SearchOptions) -> SearchResult:
    """Predictions and nearest neighbours, by default among the atlas and every collection you may read."""
    return queries.search(file, options)


@router.ask("/predict")
def predict(queries: Queries, file: bytes, options: PredictOptions) -> PredictResult:
    """The file's target, biosample and tissue."""
    return queries.predict(file, options)


@router.ask("/embed")
def embed(queries: Queries, file: bytes, options: EmbedOptions) -> EmbedResult:
    """The file's vector under one model."""
    return queries.embed(file, options)


@router.get("/models")
def models(queries: Queries) -> dict[str, Any]:
    """The active bundle, and `next_bundle` while stored sets are being re-embedded for another."""
    upcoming = queries.library and queries.library.service.state().next_bundle
    return queries.bundle.describe() | {"next_bundle": upcoming}
