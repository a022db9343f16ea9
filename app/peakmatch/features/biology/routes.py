"""RE-VAE's biology: a label's dimensions, genes and enrichment; and the clustered heat map."""

from peakmatch.features.biology import report as pages
from peakmatch.features.biology.service import draw_heat_map, label_biology
from peakmatch.routing import HTML, Router
from peakmatch.service.queries import Queries
from peakmatch_client.biology import BiologyOptions, HeatMap, HeatMapRequest, LabelBiology

router = Router("biology")


@router.ask("/biology")
def biology(queries: Queries, file: bytes | None, options: BiologyOptions) -> LabelBiology:
    """The dimensions that go with a label, their regions and genes, and those genes' tissues.

    The file, if there is one, holds the gene sets: the deTS table or GMT. By default they come from GTEx.
    """
    return label_biology(queries.bundle, options, file)


@router.ask("/biology.html", HTML)
def biology_page(queries: Queries, file: bytes | None, options: BiologyOptions) -> str:
    """The same with pictures, as one self-contained page."""
    return pages.biology_page(biology(queries, file, options))


@router.ask("/heatmap")
def heatmap(queries: Queries, body: HeatMapRequest) -> HeatMap:
    """Queries and their closest references, clustered by the Pearson correlation of their RE-VAE vectors."""
    return draw_heat_map(queries, body)


@router.ask("/heatmap.html", HTML)
def heatmap_page(queries: Queries, body: HeatMapRequest) -> str:
    """The heat map and its dendrogram, as one self-contained page."""
    return pages.heat_map_page(heatmap(queries, body))
