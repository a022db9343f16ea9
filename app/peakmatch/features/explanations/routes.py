"""The regions and genes behind a prediction or a neighbour: as JSON, as a track and as a page."""

from peakmatch.features.explanations import service as explanations
from peakmatch.features.explanations.report import explanation_page, explanation_track
from peakmatch.routing import HTML, TEXT, Router
from peakmatch.service.queries import Queries
from peakmatch_client.explanations import ExplainOptions, Explanation, Question

router = Router("explanations")


@router.ask("/explain")
def explain(queries: Queries, file: bytes, options: ExplainOptions) -> Explanation:
    """The regions that drive a prediction (`label`) or a `neighbor`, with their genes. Nothing is stored."""
    return explanations.explain_file(queries, file, options)


@router.ask("/explain.bed", TEXT)
def explain_track(queries: Queries, file: bytes, options: ExplainOptions) -> bytes:
    """The driving regions as BED, in the file's assembly."""
    return explanation_track(explain(queries, file, options))


@router.ask("/explain.html", HTML)
def explain_page(queries: Queries, file: bytes, options: ExplainOptions) -> str:
    """The explanation with pictures, as one self-contained page."""
    return explanation_page(explain(queries, file, options))


@router.get("/region-sets/{id}/explanation")
def explanation(queries: Queries, id: str, options: Question) -> Explanation:
    """What `/v1/explain` answers for its file."""
    return explanations.explain_set(queries, id, options)


@router.get("/region-sets/{id}/explanation.bed", TEXT)
def stored_explanation_track(queries: Queries, id: str, options: Question) -> bytes:
    return explanation_track(explanation(queries, id, options))


@router.get("/region-sets/{id}/explanation.html", HTML)
def stored_explanation_page(queries: Queries, id: str, options: Question) -> str:
    return explanation_page(explanation(queries, id, options))
