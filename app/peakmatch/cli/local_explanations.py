"""The SDK's calls for explanations and biology, answered in this process."""

from collections.abc import Sequence
from typing import Any

from peakmatch import local
from peakmatch.features.biology.service import BiologyOptions, HeatMapRequest, draw_heat_map, label_biology
from peakmatch.features.explanations import service as explanations
from peakmatch.service.options import ReadOptions
from peakmatch.service.queries import local_queries
from peakmatch_client import EmbedResult
from peakmatch_client.biology import HeatMap, LabelBiology, heat_map_body
from peakmatch_client.explanations import Explanation
from peakmatch_client.peaks import Peaks

embed = local.embed


def explain(peaks: Peaks, **chosen: Any) -> Explanation:
    data, _ = local.request(peaks, ReadOptions, {})
    found = explanations.explain_file(local_queries(), data, explanations.ExplainOptions.of(**chosen))
    return Explanation(**found.model_dump())


def explanation(id: str, **chosen: Any) -> Explanation:
    found = explanations.explain_set(local_queries(), id, explanations.Question.of(**chosen))
    return Explanation(**found.model_dump())


def biology(label: str, *, gene_sets: bytes | None, **chosen: Any) -> LabelBiology:
    found = label_biology(local_queries().bundle, BiologyOptions.of(label=label, **chosen), gene_sets)
    return LabelBiology(**found.model_dump())


def heatmap(queries: Sequence[str | EmbedResult], **chosen: Any) -> HeatMap:
    request = HeatMapRequest.of(**heat_map_body(queries, chosen))
    return HeatMap(**draw_heat_map(local_queries(), request).model_dump())
