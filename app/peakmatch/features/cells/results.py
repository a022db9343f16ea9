"""What every interface returns for a matrix of cells."""

from typing import Literal

from pydantic import BaseModel, Field

from peakmatch.analysis.results import Neighbor


class CellCluster(BaseModel):
    name: str
    cells: int
    pooled_peaks: int
    neighbors: list[Neighbor] = Field(description="The references nearest to the pooled peaks.")
    contrast: list[Neighbor] = Field(description="Those nearest to what sets them apart from all the peaks.")


class CellsResult(BaseModel):
    file: str
    bundle: str
    method: Literal["embed", "train"]
    genome: str | None = Field(description="Null if the cells were trained on, and the atlas was not ranked.")
    cells: int
    peaks: int
    dimensions: int
    has_umap: bool
    warnings: list[str]
    clusters: list[CellCluster]
