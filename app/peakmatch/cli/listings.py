"""Lists of what is stored, printed."""

from collections.abc import Callable, Iterable
from itertools import islice

from peakmatch.cli import terminal
from peakmatch_client import Collection, Job, RegionSet
from peakmatch_client.frames import Record
from peakmatch_client.records import FittedLabel
from peakmatch_client.report import Cell, Column, Report, Section
from peakmatch_client.wording import labelled

_PAGE = 1000


def print_sets(sets: Iterable[RegionSet], json: bool) -> None:
    columns = [
        Column("Id", whole=True),
        Column("Name"),
        Column("Status"),
        Column("Collection", optional=True),
        Column("Peaks", numeric=True, optional=True),
        Column("Labels"),
    ]
    _print(sets, columns, _set_row, json)


def _set_row(stored: RegionSet) -> list[Cell]:
    return [
        Cell(stored.id, "quiet"),
        Cell(stored.name, "strong"),
        Cell(f"{stored.status}: {stored.error.code}", "warning") if stored.error else Cell(stored.status),
        Cell(stored.collection),
        Cell(f"{stored.input.regions:,}" if stored.input else ""),
        Cell(labelled(stored.labels)),
    ]


def print_collections(collections: Iterable[Collection], json: bool) -> None:
    columns = [
        Column("Name"),
        Column("Files", numeric=True),
        Column("Owner"),
        Column("Access"),
        Column("Description"),
    ]
    _print(collections, columns, _collection_row, json)


def _collection_row(collection: Collection) -> list[Cell]:
    access = ("public" if collection.public else "private") + ("" if collection.writable else ", read-only")
    return [
        Cell(collection.name, "strong"),
        Cell(f"{collection.region_sets:,}"),
        Cell(collection.owner or ""),
        Cell(access),
        Cell(collection.description),
    ]


def print_jobs(jobs: Iterable[Job], json: bool) -> None:
    columns = [Column("Id", whole=True), Column("Kind"), Column("Status"), Column("Created (UTC)")]
    _print(jobs, columns, _job_row, json)


def _job_row(job: Job) -> list[Cell]:
    status = Cell(f"{job.status}: {job.error.code}", "warning") if job.error else Cell(job.status)
    return [Cell(job.id, "quiet"), Cell(job.kind, "strong"), status, Cell(f"{job.created_at:%Y-%m-%d %H:%M}")]


def print_fitted(collection: str, labels: Iterable[FittedLabel], json: bool) -> None:
    if json:
        for label in labels:
            terminal.print_json(label)
        return
    numbers = (
        Column(title, numeric=True) for title in ("Sets", "Values", "Cross-validated accuracy", "By guessing")
    )
    rows = []
    for label in labels:
        sets = sum(label.values.values())
        accuracy = "unknown" if label.accuracy is None else f"{label.accuracy:.0%}"
        figures = f"{sets:,}", f"{len(label.values):,}", accuracy, f"{max(label.values.values()) / sets:.0%}"
        rows.append([Cell(text) for text in (label.key, label.species, *figures)])
    note = Cell("Each set is left out in turn. Guessing always gives the commonest value.", "quiet")
    columns = [Column("Label"), Column("Species", optional=True), *numbers]
    terminal.print_report(Report(collection, [], [Section(columns, rows, [note])]))


def _print[Item: Record](
    items: Iterable[Item], columns: list[Column], row: Callable[[Item], list[Cell]], json: bool
) -> None:
    if json:
        for item in items:
            terminal.print_json(item)
        return
    rows = map(row, items)
    # A page at a time, so that a list of any length starts at once and takes little memory.
    terminal.print_section(Section(columns, list(islice(rows, _PAGE))))
    while page := list(islice(rows, _PAGE)):
        terminal.print_section(Section(columns, page))
