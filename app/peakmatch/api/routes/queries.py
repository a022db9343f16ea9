"""Answers at once. Nothing is stored."""

from typing import Annotated, Any

from fastapi import Query

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, takes_file
from peakmatch.service.library import queries_for
from peakmatch_client.options import EmbedOptions, PredictOptions, SearchOptions
from peakmatch_client.results import EmbedResult, PredictResult, SearchResult

router = api_router("queries")


@router.post("/search", openapi_extra=takes_file("read"))
def search(
    service: TheService, caller: TheCaller, file: SentFile, options: Annotated[SearchOptions, Query()]
) -> SearchResult:
    """Predictions and nearest neighbours, by default among the atlas and every collection you may read."""
    return queries_for(service, caller).search(file.data, file.naming(options))


@router.post("/predict", openapi_extra=takes_file("read"))
def predict(
    service: TheService, caller: TheCaller, file: SentFile, options: Annotated[PredictOptions, Query()]
) -> PredictResult:
    """The file's target, biosample and tissue."""
    return queries_for(service, caller).predict(file.data, file.naming(options))


@router.post("/embed", openapi_extra=takes_file("read"))
def embed(
    service: TheService, caller: TheCaller, file: SentFile, options: Annotated[EmbedOptions, Query()]
) -> EmbedResult:
    """The file's vector under one model."""
    return queries_for(service, caller).embed(file.data, file.naming(options))


@router.get("/models")
def models(service: TheService) -> dict[str, Any]:
    """The active bundle, and `next_bundle` while stored sets are being re-embedded for another."""
    state = service.state()
    return service.bundle(state.active_bundle).describe() | {"next_bundle": state.next_bundle}
