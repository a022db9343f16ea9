"""The regions and genes behind an answer."""

from typing import Any

from peakmatch_client.backend import Backend
from peakmatch_client.explanations import Explanation
from peakmatch_client.peaks import Peaks
from peakmatch_client.routes.region_sets import set_path


class Explanations(Backend):
    def explain(self, peaks: Peaks, **options: Any) -> Explanation:
        """The regions that drive an answer, as in `explain(path, label="tissue")` or with `neighbor=1`."""
        return self._post_peaks(Explanation, "/v1/explain", peaks, options)

    def explain_track(self, peaks: Peaks, **options: Any) -> bytes:
        """Those regions as BED, in the file's assembly."""
        return self._post_peaks(bytes, "/v1/explain.bed", peaks, options)

    def explain_page(self, peaks: Peaks, **options: Any) -> bytes:
        """The explanation with pictures, as an HTML file."""
        return self._post_peaks(bytes, "/v1/explain.html", peaks, options)

    def explanation(self, id: str, **options: Any) -> Explanation:
        """What `explain` answers for a stored set or a reference."""
        return self._call(Explanation, "GET", f"{set_path(id)}/explanation", options=options)

    def explanation_track(self, id: str, **options: Any) -> bytes:
        return self._call(bytes, "GET", f"{set_path(id)}/explanation.bed", options=options)

    def explanation_page(self, id: str, **options: Any) -> bytes:
        return self._call(bytes, "GET", f"{set_path(id)}/explanation.html", options=options)
