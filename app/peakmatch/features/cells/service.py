"""Single-cell matrices: analysed in a command's own process, or in a job that only its owner sees."""

import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from peakmatch.errors import ConflictError, InputError, NotFoundError, PeakmatchError
from peakmatch.features.cells import require_extra
from peakmatch.models.bundle import Bundle
from peakmatch.progress import Progress, silently
from peakmatch.service import job_files, jobs, purging
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.options import parse_filters
from peakmatch.service.queries import UNNAMED
from peakmatch.store.tables import Job
from peakmatch_client.cell_files import PARTS, Part
from peakmatch_client.cell_results import CellOptions, CellsResult
from peakmatch_client.records import Job as JobRecord

if TYPE_CHECKING:
    from peakmatch.features.cells.matrix import Limits
    from peakmatch.features.cells.reading import Source

_KIND = "embed-cells"
_JOB_LIMITS = {"cells": 200_000, "features": 2_000_000, "entries": 100_000_000, "other_bytes": 256 << 20}
# Two at once would double the memory, and share igraph's one random number generator.
_one_at_a_time = threading.Lock()


def analyse_into(
    folder: Path,
    source: Source,
    bundle: Bundle,
    options: CellOptions,
    *,
    limits: Limits,
    progress: Progress = silently,
) -> CellsResult:
    """Leave the `PARTS` in `folder`."""
    from peakmatch.features.cells.analysis import analyse
    from peakmatch.features.cells.output import write_outputs
    from peakmatch.features.cells.reading import read_cells

    parse_filters(options.where)  # a malformed one is refused before the matrix is read
    with tempfile.TemporaryDirectory() as scratch:
        matrix = read_cells(replace(source, layer=options.layer), limits, Path(scratch))
        findings = analyse(matrix, bundle, options, progress)
        write_outputs(matrix, findings, folder)
    return findings.result


def submit_cells(service: Service, caller: Caller, data: bytes, options: CellOptions) -> JobRecord:
    try:
        require_extra()
    except PeakmatchError as error:
        raise ConflictError(error.code, error.message) from None
    if not data:
        raise InputError("empty_file", "The file is empty.")
    parse_filters(options.where)  # a malformed one is refused before anything is stored
    return job_files.submit(service, caller, _KIND, {"options": options.model_dump()}, data)


def get_cells(service: Service, caller: Caller, job_id: str) -> CellsResult:
    return CellsResult.model_validate(_succeeded(service, caller, job_id).result)


def cell_file(service: Service, caller: Caller, job_id: str, part: Part) -> bytes:
    job = _succeeded(service, caller, job_id)
    if part == "umap" and not job.params["options"]["umap"]:
        raise NotFoundError("not_found", "These cells were sent with umap=false.")
    return job_files.read(service, job, PARTS[part])


def delete_cells(service: Service, caller: Caller, job_id: str) -> None:
    purging.delete_job(service, caller, _ended(service, caller, job_id).id)


def _ended(service: Service, caller: Caller, job_id: str) -> Job:
    with service.database.read() as session:
        job = jobs.visible_job(session, caller, job_id)
    if job.kind != _KIND:
        raise NotFoundError("job_not_found", f"Job {job_id!r} is not about single cells.")
    if job.status in jobs.UNFINISHED:
        raise ConflictError("job_unfinished", f"The job is {job.status}. Wait for /v1/jobs/{job.id} to end.")
    return job


def _succeeded(service: Service, caller: Caller, job_id: str) -> Job:
    job = _ended(service, caller, job_id)
    if job.error:
        raise ConflictError(job.error["code"], f"The job failed: {job.error['message']}")
    return job


@jobs.job_kind(_KIND)
def _embed(service: Service, job: Job) -> jobs.Outcome:
    require_extra()
    from peakmatch.features.cells.matrix import Limits
    from peakmatch.features.cells.reading import Source

    options = CellOptions(**job.params["options"])
    with _one_at_a_time, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = Source(folder / UNNAMED)
        source.path.write_bytes(job_files.read(service, job, job_files.INPUT))
        bundle, limits = service.bundle(job.bundle), Limits(**_JOB_LIMITS)
        result = analyse_into(folder, source, bundle, options, limits=limits)
        parts = [folder / name for name in PARTS.values() if (folder / name).exists()]
        return job_files.outcome(service, job, result.model_dump(mode="json"), parts)
