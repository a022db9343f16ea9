"""The regions and genes behind a prediction or a neighbour: as JSON, as a track and as a page."""

from typing import Annotated

from fastapi import Depends, Query
from fastapi.responses import HTMLResponse, PlainTextResponse

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, takes_file
from peakmatch.features.explanations import service as explanations
from peakmatch.features.explanations.report import explanation_page, explanation_track
from peakmatch.service.library import queries_for
from peakmatch_client.explanations import ExplainOptions, Explanation, Question

router = api_router("explanations")


@router.post("/explain", openapi_extra=takes_file("read"))
def explain(
    service: TheService, caller: TheCaller, file: SentFile, options: Annotated[ExplainOptions, Query()]
) -> Explanation:
    """The regions that drive a prediction (`label`) or a `neighbor`, with their genes. Nothing is stored."""
    return explanations.explain_file(queries_for(service, caller), file.data, file.naming(options))


@router.post("/explain.bed", response_class=PlainTextResponse, openapi_extra=takes_file("read"))
def explain_track(found: Annotated[Explanation, Depends(explain)]) -> bytes:
    """The driving regions as BED, in the file's assembly."""
    return explanation_track(found)


@router.post("/explain.html", response_class=HTMLResponse, openapi_extra=takes_file("read"))
def explain_page(found: Annotated[Explanation, Depends(explain)]) -> str:
    """The explanation with pictures, as one self-contained page."""
    return explanation_page(found)


@router.get("/region-sets/{id}/explanation")
def explanation(
    service: TheService, caller: TheCaller, id: str, question: Annotated[Question, Query()]
) -> Explanation:
    """What `/v1/explain` answers for its file."""
    return explanations.explain_set(queries_for(service, caller), id, question)


@router.get("/region-sets/{id}/explanation.bed", response_class=PlainTextResponse)
def stored_explanation_track(found: Annotated[Explanation, Depends(explanation)]) -> bytes:
    return explanation_track(found)


@router.get("/region-sets/{id}/explanation.html", response_class=HTMLResponse)
def stored_explanation_page(found: Annotated[Explanation, Depends(explanation)]) -> str:
    return explanation_page(found)
