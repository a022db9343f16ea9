"""What a list of regions is enriched in, and which experiments cover a locus."""

from peakmatch.features.enrichment import service as enrichment
from peakmatch.routing import Router
from peakmatch.service.queries import Queries
from peakmatch_client.enrichment import EnrichOptions, EnrichResult, LocusOptions, LocusResult

router = Router("enrichment")


@router.ask("/enrich")
def enrich(queries: Queries, file: bytes, background: bytes | None, options: EnrichOptions) -> EnrichResult:
    """The references and terms that a list of regions is enriched in. A form may add a `background` file."""
    return enrichment.enrich(queries, file, background, options)


@router.get("/locus")
def locus(queries: Queries, options: LocusOptions) -> LocusResult:
    """The experiments that cover a gene or a region, and the terms that are over-represented among them."""
    return enrichment.locus(queries, options)
