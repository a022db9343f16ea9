"""Single-cell matrices, embedded in a job. Its id names the results."""

from peakmatch.features.cells import service as cells
from peakmatch.routing import BYTES, Download, Router
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch_client.cell_files import PARTS
from peakmatch_client.cell_results import CellFile, CellOptions, CellsResult
from peakmatch_client.records import Job as JobRecord

router = Router("single cells", "/v1/cells")


@router.post("", status=202)
def embed_cells(service: Service, caller: Caller, file: bytes, options: CellOptions) -> JobRecord:
    """Send an .h5ad, a 10x .h5, or a zip of an .mtx with its peaks and barcodes."""
    return cells.submit_cells(service, caller, file, options)


@router.get("/{id}")
def get_cells(service: Service, caller: Caller, id: str) -> CellsResult:
    """The clusters, each with its nearest references. 409 until the job has succeeded."""
    return cells.get_cells(service, caller, id)


@router.get("/{id}/file", BYTES)
def download_cells(service: Service, caller: Caller, id: str, options: CellFile) -> Download:
    """The .h5ad with the vectors in `obsm`, the HTML report, or the UMAP as a PNG."""
    return Download.of(cells.cell_file(service, caller, id, options.part), PARTS[options.part])


@router.delete("/{id}")
def delete_cells(service: Service, caller: Caller, id: str) -> None:
    """Remove the matrix, the results and the job, once it has ended."""
    cells.delete_cells(service, caller, id)
