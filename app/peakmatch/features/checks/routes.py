"""Labels checked against what the files are."""

from typing import Annotated

from fastapi import Query, Response

from peakmatch.api.routing import SentFile, TheCaller, TheService, api_router, needs, takes_file
from peakmatch.features.checks import audits
from peakmatch.features.checks import service as checks
from peakmatch.features.checks.report import render
from peakmatch_client.checks import CheckOptions, CheckResult, FileEvidence, ReportOptions
from peakmatch_client.records import Job as JobRecord

router = api_router("checks")

_FILES = {"html": ("text/html", "check.html"), "multiqc": ("application/json", "peakmatch_mqc.json")}


@router.post("/check/file", openapi_extra=takes_file("read"))
def check_file(
    service: TheService, file: SentFile, options: Annotated[CheckOptions, Query()]
) -> FileEvidence:
    """One peak file against its labels. Nothing is stored. A refused file is `unsure`, with an `error`."""
    return checks.check_file(service.bundle(), file.data, file.naming(options))


@router.post("/check", openapi_extra=takes_file("read"))
def compare_files(file: SentFile) -> CheckResult:
    """A whole run: its swaps, replicates and duplicates. Send the answers of `/v1/check/file`, one a line."""
    return checks.compare_files(file.data)


@router.post(
    "/check/report",
    openapi_extra=takes_file("read"),
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type, _ in _FILES.values()}}},
)
def check_report(file: SentFile, options: Annotated[ReportOptions, Query()]) -> Response:
    """A self-contained page, or MultiQC custom content. Send a check's answer or an audit's `result`."""
    media_type, name = _FILES[options.format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(render(checks.read_result(file.data), options.format), 200, headers, media_type)


@router.post("/collections/{collection}/audit", status_code=202, openapi_extra=needs("read"))
def start_audit(service: TheService, caller: TheCaller, collection: str) -> JobRecord:
    """Check its files in a job, each without its own experiment. The `result` is like that of `/v1/check`."""
    return audits.start_audit(service, caller, collection)
