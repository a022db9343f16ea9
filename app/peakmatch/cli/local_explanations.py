"""The SDK's calls for explanations and biology, answered in this process."""

from collections.abc import Sequence
from typing import Any

from peakmatch import local
from peakmatch.features.biology.service import draw_heat_map, label_biology
from peakmatch.features.explanations import service as explanations
from peakmatch.service.queries import local_queries
from peakmatch_client import EmbedResult
from peakmatch_client.biology import BiologyOptions, HeatMap, HeatMapRequest, LabelBiology, heat_map_body
from peakmatch_client.explanations import Explanation
from peakmatch_client.options import ReadOptions
from peakmatch_client.peaks import Peaks

embed = local.embed


def explain(peaks: Peaks, **chosen: Any) -> Explanation:
    data, _ = local.request(peaks, ReadOptions, {})
    return explanations.explain_file(local_queries(), data, explanations.ExplainOptions.of(**chosen))


def explanation(id: str, **chosen: Any) -> Explanation:
    return explanations.explain_set(local_queries(), id, explanations.Question.of(**chosen))


def biology(label: str, *, gene_sets: bytes | None, **chosen: Any) -> LabelBiology:
    return label_biology(local_queries().bundle, BiologyOptions.of(label=label, **chosen), gene_sets)


def heatmap(queries: Sequence[str | EmbedResult], **chosen: Any) -> HeatMap:
    request = HeatMapRequest.of(**heat_map_body(queries, chosen))
    return draw_heat_map(local_queries(), request)
