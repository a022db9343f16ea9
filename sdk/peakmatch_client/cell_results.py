"""A matrix of single cells: its options, answer and calls."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from peakmatch_client import wording
from peakmatch_client.backend import segment
from peakmatch_client.cell_files import Matrix, Part, as_one_file
from peakmatch_client.frames import Record, Result
from peakmatch_client.jobs import Jobs
from peakmatch_client.options import Name, Options, Text, Word
from peakmatch_client.peaks import name_of
from peakmatch_client.records import Job
from peakmatch_client.report import Cell, Column, Report, Section
from peakmatch_client.results import Neighbor, Prediction

_UNSURE = "A question mark is an abstention: the name is only the best guess."
_CONTRAST = "By contrast: nearest to what sets the cluster apart from the other cells."


class CellOptions(Options):
    name: Name | None = Field(default=None, description="What to call the matrix.")
    genome: Word | None = Field(default=None, description="The assembly. Left out, it is inferred.")
    layer: Name | None = Field(default=None, description="The layer of an .h5ad with the counts, or `raw`.")
    clusters: Name | None = Field(
        default=None, description="The cells' column of clusters, if they have one."
    )
    resolution: float = Field(default=1, gt=0, le=100, description="Leiden's. More gives more clusters.")
    train: bool = Field(default=True, description="False takes the bundle's vectors, as for bulk files.")
    umap: bool = True
    k: int = Field(default=5, ge=1, le=100, description="How many references for each cluster.")
    where: list[Text] = Field(default=[], max_length=100, description="`KEY=VALUE` or `KEY!=VALUE`.")
    seed: int = Field(default=0, ge=0, lt=2**32)


class CellFile(Options):
    part: Part = "h5ad"


class CellCluster(Record):
    name: str
    cells: int
    pooled_peaks: int
    predictions: dict[str, Prediction] = Field(default={}, description="As for a file, without the target.")
    neighbors: list[Neighbor] = Field(description="The references nearest to the pooled peaks.")
    contrast: list[Neighbor] = Field(description="Those nearest to what sets them apart from all the peaks.")


class CellsResult(Result):
    """As a DataFrame: one row for each cluster and each reference of its two rankings."""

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

    def rows(self) -> Iterator[dict[str, Any]]:
        for cluster in self.clusters:
            own = {"cluster": cluster.name, "cells": cluster.cells, "pooled_peaks": cluster.pooled_peaks}
            own |= {
                f"predicted_{key}": term.label if (term := guess.answer) else None
                for key, guess in cluster.predictions.items()
            }
            rankings = {"neighbors": cluster.neighbors, "contrast": cluster.contrast}
            ranked = [
                own | {"ranking": name} | near.row() for name, found in rankings.items() for near in found
            ]
            yield from ranked or [own]

    def report(self) -> Report:
        on = f" on {self.genome}" if self.genome else ""
        lines = [Cell(f"{self.cells:,} cells by {self.peaks:,} peaks{on}; {self.dimensions} dimensions")]
        columns = [
            Column("Cluster"),
            Column("Cells", numeric=True),
            Column("Pooled peaks", numeric=True, optional=True),
            Column("Nearest reference"),
            Column("Score", numeric=True),
            Column("Nearest by contrast"),
            Column("Score", numeric=True),
        ]
        table = Section(columns, [_row(cluster) for cluster in self.clusters], [Cell(_CONTRAST, "quiet")])
        return Report(
            self.file, lines + [Cell(warning, "warning") for warning in self.warnings], [*self.names(), table]
        )

    def names(self) -> list[Section]:
        """The table of what each cluster is, if the atlas was asked."""
        keys = list(dict.fromkeys(key for cluster in self.clusters for key in cluster.predictions))
        rows = [
            [Cell(cluster.name, "strong"), *(_named(cluster.predictions.get(key)) for key in keys)]
            for cluster in self.clusters
        ]
        columns = [Column("Cluster"), *(Column(key.capitalize()) for key in keys)]
        return [Section(columns, rows, [Cell(_UNSURE, "quiet")])] if keys else []


def _named(prediction: Prediction | None) -> Cell:
    if prediction is None:
        return Cell("")
    term = prediction.answer or prediction
    guess = "" if term is prediction else f"; best guess {prediction.label}?"
    text = f"{wording.answer(prediction)} ({wording.percent(term.probability)}){guess}"
    return Cell(text, "good" if term.confident else "plain")


def _row(cluster: CellCluster) -> list[Cell]:
    sizes = [Cell(f"{cluster.cells:,}"), Cell(f"{cluster.pooled_peaks:,}")]
    return [Cell(cluster.name, "strong"), *sizes, *_best(cluster.neighbors), *_best(cluster.contrast)]


def _best(ranked: list[Neighbor]) -> list[Cell]:
    return [Cell(ranked[0].name), Cell(f"{ranked[0].score:.3f}")] if ranked else [Cell(""), Cell("")]


_PATIENCE = 3600.0


def _path(id: str) -> str:
    return f"/v1/cells/{segment(id)}"


class Cells(Jobs):
    def embed_cells(
        self, cells: Matrix, *, wait: bool = True, timeout: float = _PATIENCE, **options: Any
    ) -> Job:
        """Embed an AnnData, an .h5ad, a 10x .h5, an .mtx or its folder. The job's id names the results."""
        name = name_of(cells) if isinstance(cells, str | os.PathLike) else None
        named = {**options, "name": options.get("name") or name}
        job = self._post_peaks(Job, "/v1/cells", as_one_file(cells), named, repeatable=False)
        return self.wait(job.id, timeout=timeout) if wait else job

    def get_cells(self, id: str) -> CellsResult:
        """The clusters, each with its nearest references."""
        return self._call(CellsResult, "GET", _path(id))

    def save_cells(self, id: str, to: str | os.PathLike[str], *, part: Part = "h5ad") -> Path:
        """Save the .h5ad with the vectors in `obsm`, the HTML report, or the UMAP as a PNG."""
        return self._save(f"{_path(id)}/file", {"part": part}, to)

    def delete_cells(self, id: str) -> None:
        """Remove the matrix, the results and the job from the server."""
        self._delete(_path(id))
