"""Single-cell matrices."""

import os
from pathlib import Path
from typing import Any

from peakmatch_client.backend import segment
from peakmatch_client.cell_files import Matrix, Part, as_one_file
from peakmatch_client.cell_results import CellsResult
from peakmatch_client.peaks import name_of
from peakmatch_client.records import Job
from peakmatch_client.routes.jobs import Jobs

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
