"""The map of the atlas, and an example file drawn from it."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from peakmatch_client.backend import Backend, set_path
from peakmatch_client.frames import Record, Tabular
from peakmatch_client.options import ReadOptions, SearchBy, SpeciesChoice
from peakmatch_client.peaks import Peaks


class MapOptions(SpeciesChoice):
    by: SearchBy = "experiment"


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
    species: str
    model: str
    by: str
    references: list[MapPoint] = Field(description="Of a large atlas, a sample and the file's nearest.")
    total: int = Field(description="How many references the species has.")
    query: Position | None = Field(description="Beside its nearest references, however unlike them it is.")

    def rows(self) -> Iterator[dict[str, Any]]:
        return (point.row() for point in self.references)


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
