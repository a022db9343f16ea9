"""The map of the atlas, and an example file drawn from it."""

from collections.abc import Iterator
from typing import Any, Unpack

from peakmatch_client.connection import Connection
from peakmatch_client.frames import Record, Tabular
from peakmatch_client.options import ModelChoice, ReadOptions, SearchBy
from peakmatch_client.peaks import Peaks
from peakmatch_client.routes.region_sets import set_path


class MapOptions(ModelChoice, total=False):
    by: SearchBy | None


class FileMapOptions(MapOptions, ReadOptions):
    pass


class Position(Record):
    x: float
    y: float


class MapPoint(Position):
    id: str
    name: str
    labels: dict[str, str]


class AtlasMap(Record, Tabular):
    """Near points are similar; the axes mean nothing. As a DataFrame: one row for each reference."""

    bundle: str
    model: str
    by: str
    references: list[MapPoint]
    query: Position | None

    def rows(self) -> Iterator[dict[str, Any]]:
        return (point.row() for point in self.references)


class Atlas(Connection):
    def atlas_map(self, **options: Unpack[MapOptions]) -> AtlasMap:
        """Every reference's place on a two-dimensional map."""
        return self._call(AtlasMap, "GET", "/v1/map", options=options)

    def file_map(self, peaks: Peaks, **options: Unpack[FileMapOptions]) -> AtlasMap:
        """The map, with the file's place as `query`."""
        return self._post_peaks(AtlasMap, "/v1/map", peaks, options, repeatable=True)

    def region_set_map(self, id: str, **options: Unpack[MapOptions]) -> AtlasMap:
        """The map, with a stored set's place as `query`."""
        return self._call(AtlasMap, "GET", f"{set_path(id)}/map", options=options)

    def example(self) -> bytes:
        """A synthetic peak file to try."""
        return self._send("GET", "/v1/example").content
