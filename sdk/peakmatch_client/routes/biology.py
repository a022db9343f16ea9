"""What RE-VAE's dimensions say about a label, and the heat map of queries among their references."""

from collections.abc import Mapping, Sequence
from typing import Any

from peakmatch_client.backend import Backend
from peakmatch_client.biology import (
    GeneSets,
    HeatMap,
    LabelBiology,
    gene_sets_content,
    heat_map_body,
)
from peakmatch_client.results import EmbedResult


class Biology(Backend):
    def biology(self, label: str, *, gene_sets: GeneSets | None = None, **options: Any) -> LabelBiology:
        """As in `biology("tissue=blood")`. `gene_sets` is the deTS table or a GMT file, in place of GTEx."""
        return self._call(LabelBiology, "POST", "/v1/biology", **_biology_request(label, gene_sets, options))

    def biology_page(self, label: str, *, gene_sets: GeneSets | None = None, **options: Any) -> bytes:
        """The same with pictures, as an HTML file."""
        return self._call(bytes, "POST", "/v1/biology.html", **_biology_request(label, gene_sets, options))

    def heatmap(self, queries: Sequence[str | EmbedResult], **options: Any) -> HeatMap:
        """A query is a stored set's id, or the answer of `embed(path, model="re-vae")`."""
        return self._call(
            HeatMap, "POST", "/v1/heatmap", json=heat_map_body(queries, options), repeatable=True
        )

    def heatmap_page(self, queries: Sequence[str | EmbedResult], **options: Any) -> bytes:
        """The heat map and its dendrogram, as an HTML file."""
        return self._call(
            bytes, "POST", "/v1/heatmap.html", json=heat_map_body(queries, options), repeatable=True
        )


def _biology_request(label: str, gene_sets: GeneSets | None, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "options": {"label": label, **options},
        "content": b"" if gene_sets is None else gene_sets_content(gene_sets),
        "repeatable": True,
    }
