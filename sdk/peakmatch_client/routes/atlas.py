"""The map of the atlas, and an example file drawn from it."""

from typing import Any

from peakmatch_client.backend import Backend
from peakmatch_client.maps import AtlasMap
from peakmatch_client.peaks import Peaks
from peakmatch_client.routes.region_sets import set_path


class Atlas(Backend):
    def atlas_map(self, **options: Any) -> AtlasMap:
        """Every reference's place on a two-dimensional map."""
        return self._call(AtlasMap, "GET", "/v1/map", options=options)

    def file_map(self, peaks: Peaks, **options: Any) -> AtlasMap:
        """The map, with the file's place as `query`."""
        return self._post_peaks(AtlasMap, "/v1/map", peaks, options)

    def region_set_map(self, id: str, **options: Any) -> AtlasMap:
        """The map, with a stored set's place as `query`."""
        return self._call(AtlasMap, "GET", f"{set_path(id)}/map", options=options)

    def example(self) -> bytes:
        """A synthetic peak file to try."""
        return self._call(bytes, "GET", "/v1/example")
