"""RE-VAE's biology: a label's dimensions, genes and enrichment; and the clustered heat map."""

from typing import Annotated

from fastapi import Depends, Query
from fastapi.responses import HTMLResponse

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, needs, takes_file
from peakmatch.features.biology import report as pages
from peakmatch.features.biology.service import draw_heat_map, label_biology
from peakmatch.service.library import queries_for
from peakmatch_client.biology import BiologyOptions, HeatMap, HeatMapRequest, LabelBiology

router = api_router("biology")

MAY_TAKE_FILE = takes_file("read")
MAY_TAKE_FILE["requestBody"]["required"] = False


@router.post("/biology", openapi_extra=MAY_TAKE_FILE)
def biology(service: TheService, file: SentFile, options: Annotated[BiologyOptions, Query()]) -> LabelBiology:
    """The dimensions that go with a label, their regions and genes, and those genes' tissues.

    The file, if there is one, holds the gene sets: the deTS table or GMT. By default they come from GTEx.
    """
    return label_biology(service.bundle(), options, file.data if file.data or file.filename else None)


@router.post("/biology.html", response_class=HTMLResponse, openapi_extra=MAY_TAKE_FILE)
def biology_page(found: Annotated[LabelBiology, Depends(biology)]) -> str:
    """The same with pictures, as one self-contained page."""
    return pages.biology_page(found)


@router.post("/heatmap", openapi_extra=needs("read"))
def heatmap(service: TheService, caller: TheCaller, request: HeatMapRequest) -> HeatMap:
    """Queries and their closest references, clustered by the Pearson correlation of their RE-VAE vectors."""
    return draw_heat_map(queries_for(service, caller), request)


@router.post("/heatmap.html", response_class=HTMLResponse, openapi_extra=needs("read"))
def heatmap_page(found: Annotated[HeatMap, Depends(heatmap)]) -> str:
    """The heat map and its dendrogram, as one self-contained page."""
    return pages.heat_map_page(found)
