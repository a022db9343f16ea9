"""The rows of a sheet that is made from a project's table."""

import csv
import hashlib
import io
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path

from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter, label_key, passes
from peakmatch.sheets.downloads import fetch, fetch_all
from peakmatch.sheets.urls import is_url

OPEN_CHROMATIN = "open chromatin"
MAX_TABLE_DOWNLOAD = 4 << 30


@dataclass(frozen=True)
class Entry:
    file: str
    genome: str
    sample: str
    accession: str
    target: str
    biosample: str
    tissue: str


_COLUMNS = [field.name for field in fields(Entry)]


def table_path(source: str) -> Path:
    return fetch(source, most=MAX_TABLE_DOWNLOAD) if is_url(source) else Path(source).expanduser()


def choose(entries: Iterable[Entry], where: Sequence[str], limit: int | None) -> list[Entry]:
    """Those that pass the filters. Past the limit, a sample that depends on the accessions alone."""
    filters = [LabelFilter.parse(text) for text in where]
    if unknown := {rule.key for rule in filters} - set(map(label_key, _COLUMNS)):
        raise InputError(
            "bad_filter", f"The sheet has no column {min(unknown)!r}. It has: {', '.join(_COLUMNS)}."
        )
    passing = {entry.file: entry for entry in entries if not filters or passes(asdict(entry), filters)}
    shuffled = sorted(passing.values(), key=lambda entry: hashlib.sha256(entry.accession.encode()).digest())
    return sorted(shuffled[:limit], key=lambda entry: entry.accession)


def fetch_entries(entries: Sequence[Entry]) -> dict[Entry, InputError]:
    """Download them all, and return those that the host lacks or that hold no readable peaks."""
    downloads = fetch_all([entry.file for entry in entries])
    failures = [download.failure for download in downloads.values() if download.failure]
    if passing := [error for error in failures if error.code in ("download_failed", "download_refused")]:
        raise InputError(passing[0].code, f"{len(passing):,} downloads failed. The first: {passing[0]}")
    return {entry: failure for entry in entries if (failure := downloads[entry.file].failure)}


def sheet_text(entries: Iterable[Entry]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(_COLUMNS)
    # A spreadsheet would take a cell that starts with one of these marks for a formula.
    writer.writerows([" ".join(cell.split()).lstrip("=+-@ ") for cell in astuple(entry)] for entry in entries)
    return text.getvalue()
