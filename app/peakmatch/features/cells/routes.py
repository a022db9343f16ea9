"""Single-cell matrices, embedded in a job. Its id names the results."""

from typing import Annotated

from fastapi import Query, Response

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, takes_file
from peakmatch.features.cells import service as cells
from peakmatch_client.cell_files import PARTS
from peakmatch_client.cell_results import CellFile, CellOptions, CellsResult
from peakmatch_client.records import Job as JobRecord

router = api_router("single cells", "/v1/cells")

_BYTES = "application/octet-stream"


@router.post("", status_code=202, openapi_extra=takes_file("write"))
def embed_cells(
    service: TheService,
    caller: TheCaller,
    file: SentFile,
    options: Annotated[CellOptions, Query()],
    response: Response,
) -> JobRecord:
    """Send an .h5ad, a 10x .h5, or a zip of an .mtx with its peaks and barcodes."""
    named = CellOptions.of(**dict(options) | {"name": options.name or file.filename or None})
    job = cells.submit_cells(service, caller, file.data, named)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.get("/{id}")
def get_cells(service: TheService, caller: TheCaller, id: str) -> CellsResult:
    """The clusters, each with its nearest references. 409 until the job has succeeded."""
    return cells.get_cells(service, caller, id)


@router.get("/{id}/file", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
def download_cells(
    service: TheService, caller: TheCaller, id: str, options: Annotated[CellFile, Query()]
) -> Response:
    """The .h5ad with the vectors in `obsm`, the HTML report, or the UMAP as a PNG."""
    headers = {"Content-Disposition": f'attachment; filename="{PARTS[options.part]}"'}
    return Response(cells.cell_file(service, caller, id, options.part), media_type=_BYTES, headers=headers)


@router.delete("/{id}", status_code=204)
def delete_cells(service: TheService, caller: TheCaller, id: str) -> None:
    """Remove the matrix, the results and the job, once it has ended."""
    cells.delete_cells(service, caller, id)
