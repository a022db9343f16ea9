"""Labels checked against what the files are."""

from peakmatch.features.checks import audits
from peakmatch.features.checks import service as checks
from peakmatch.features.checks.planning import plan
from peakmatch.features.checks.recognition import recognise
from peakmatch.features.checks.report import render
from peakmatch.routing import HTML, Download, Router
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import Queries
from peakmatch_client.checks import CheckOptions, CheckResult, FileEvidence, ReportOptions, RunPlan, TableKind
from peakmatch_client.records import Job as JobRecord

router = Router("checks")

_FILES = {"html": ("text/html", "check.html"), "multiqc": ("application/json", "peakmatch_mqc.json")}


@router.ask("/check/table")
def recognise_table(file: bytes) -> TableKind:
    """Whether a table is a sample sheet. Of a text file, the first lines will do."""
    return recognise(file)


@router.ask("/check/plan")
def plan_check(file: bytes, paths: bytes | None) -> RunPlan:
    """Each row's peak file and labels. The form's `file` is the sheet; its `paths` has a path a line."""
    return plan(file, (paths or b"").decode(errors="replace").splitlines())


@router.ask("/check/file")
def check_file(queries: Queries, file: bytes, options: CheckOptions) -> FileEvidence:
    """One peak file against its labels. Nothing is stored. A refused file is `unsure`, with an `error`."""
    return checks.check_file(queries, file, options)


@router.ask("/check")
def compare_files(file: bytes) -> CheckResult:
    """A whole run: its swaps, replicates and duplicates. Send the answers of `/v1/check/file`, one a line."""
    return checks.compare_files(file)


@router.ask("/check/report", HTML, "application/json")
def check_report(file: bytes, options: ReportOptions) -> Download:
    """A self-contained page, or MultiQC custom content. Send a check's answer or an audit's `result`."""
    media, name = _FILES[options.format]
    return Download.of(render(checks.read_result(file), options.format), name, media)


@router.ask("/collections/{collection}/audit", status=202)
def start_audit(service: Service, caller: Caller, collection: str) -> JobRecord:
    """Check its files in a job, each without its own experiment. The `result` is like that of `/v1/check`."""
    return audits.start_audit(service, caller, collection)
