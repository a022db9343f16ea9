"""Stored region sets, and the atlas's references."""

from collections.abc import Mapping
from typing import Any

from peakmatch_client.backend import Backend, set_path
from peakmatch_client.paging import Listing, Page
from peakmatch_client.records import RegionSet
from peakmatch_client.results import PredictResult, SearchResult


class RegionSets(Backend):
    def list_region_sets(self, **options: Any) -> Listing[RegionSet]:
        """The stored sets that you may read, oldest first. `collection="reference"` lists the atlas."""
        return self._list(Page[RegionSet], "/v1/region-sets", options)

    def get_region_set(self, id: str) -> RegionSet:
        return self._call(RegionSet, "GET", set_path(id))

    def update_region_set(
        self,
        id: str,
        *,
        name: str | None = None,
        labels: Mapping[str, str | None] | None = None,
        collection: str | None = None,
    ) -> RegionSet:
        """Rename, relabel or move it. Labels are merged in; None removes one."""
        changes = {"name": name, "labels": dict(labels or {}), "collection": collection}
        return self._call(RegionSet, "PATCH", set_path(id), json=changes)

    def delete_region_set(self, id: str) -> None:
        self._delete(set_path(id))

    def neighbors(self, id: str, **options: Any) -> SearchResult:
        """What `search` answers for its file, without the set itself."""
        return self._call(SearchResult, "GET", f"{set_path(id)}/neighbors", options=options)

    def predictions(self, id: str, **options: Any) -> PredictResult:
        """What `predict` answers for its file."""
        return self._call(PredictResult, "GET", f"{set_path(id)}/predictions", options=options)

    def download(self, id: str) -> bytes:
        """The very bytes that were uploaded."""
        return self._call(bytes, "GET", f"{set_path(id)}/file")
