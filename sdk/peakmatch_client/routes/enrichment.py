"""What a list of regions is enriched in, and which experiments cover a locus."""

from typing import Any

from peakmatch_client.backend import Backend
from peakmatch_client.enrichment import EnrichResult, LocusResult
from peakmatch_client.peaks import Peaks, content, prepare


class Enrichment(Backend):
    def enrich(self, regions: Peaks, background: Peaks | None = None, **options: Any) -> EnrichResult:
        """The references and terms that a list is enriched in. A differential table is split by direction."""
        if background is None:
            return self._post_peaks(EnrichResult, "/v1/enrich", regions, options)
        data, given = prepare(regions, options)
        files = {"file": data, "background": content(background)}
        return self._call(EnrichResult, "POST", "/v1/enrich", options=given, files=files, repeatable=True)

    def locus(self, locus: str, **options: Any) -> LocusResult:
        """The experiments at a gene or a region, as in `locus("chr8:127735434-127742951", genome="hg38")`."""
        return self._call(LocusResult, "GET", "/v1/locus", options=options | {"locus": locus})
