"""The work of `peakmatch cells`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from peakmatch.cli import backends
from peakmatch.cli.saving import saving
from peakmatch.cli.training_options import progress_bars
from peakmatch.features.cells import require_extra
from peakmatch_client import JobError
from peakmatch_client.cell_files import PARTS
from peakmatch_client.cell_results import CellOptions, CellsResult
from peakmatch_client.peaks import name_of


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Only whole results get the name that was asked for."""
    with saving(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=f"{out.name}.partial-") as scratch:
            (folder := Path(scratch, "results")).mkdir()
            yield folder
            folder.rename(out)


def locally(
    matrix: Path, peaks: Path | None, barcodes: Path | None, folder: Path, chosen: dict[str, Any]
) -> CellsResult:
    require_extra()
    from peakmatch.features.cells.matrix import Limits
    from peakmatch.features.cells.reading import Source
    from peakmatch.features.cells.service import analyse_into
    from peakmatch.service.queries import local_queries

    return analyse_into(
        folder,
        Source(matrix, peaks, barcodes),
        local_queries().bundle,
        CellOptions.of(name=name_of(matrix.absolute()), **chosen),
        limits=Limits(),
        progress=progress_bars,
    )


def on_server(server: str, matrix: Path, folder: Path, chosen: dict[str, Any]) -> CellsResult:
    """Nothing stays on the server once the results are here, or the matrix is refused."""
    with backends.connect(server) as client:
        job = client.embed_cells(matrix.absolute(), wait=False, **chosen)
        try:
            client.wait(job.id, timeout=float("inf"))
        except JobError:
            client.delete_cells(job.id)
            raise
        result = client.get_cells(job.id)
        for part, name in PARTS.items():
            if part != "umap" or result.has_umap:
                client.save_cells(job.id, folder / name, part=part)
        client.delete_cells(job.id)
        return result
