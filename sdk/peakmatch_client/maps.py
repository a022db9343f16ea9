"""The map of the atlas."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from peakmatch_client.frames import Record, Tabular
from peakmatch_client.options import ReadOptions, SearchBy, SpeciesChoice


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
