"""Answers at once. Nothing is stored."""

from typing import Any

from peakmatch_client.backend import Backend
from peakmatch_client.peaks import Peaks
from peakmatch_client.results import EmbedResult, PredictResult, SearchResult


class Queries(Backend):
    def search(self, peaks: Peaks, **options: Any) -> SearchResult:
        """Predictions and nearest neighbours, as in `search(path, k=5, where="biosample!=K562")`."""
        return self._post_peaks(SearchResult, "/v1/search", peaks, options)

    def predict(self, peaks: Peaks, **options: Any) -> PredictResult:
        """The file's target, biosample and tissue, and its quality figures."""
        return self._post_peaks(PredictResult, "/v1/predict", peaks, options)

    def embed(self, peaks: Peaks, **options: Any) -> EmbedResult:
        """The file's vector under one model."""
        return self._post_peaks(EmbedResult, "/v1/embed", peaks, options)

    def models(self) -> dict[str, Any]:
        """The active bundle: its models, assemblies and labels."""
        return self._call(dict, "GET", "/v1/models")
