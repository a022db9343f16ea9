"""The work of `peakmatch add`."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer
from tqdm import tqdm

from peakmatch.cli import backends, batch, terminal
from peakmatch.errors import InputError
from peakmatch.service.options import merged_labels, parse_labels
from peakmatch_client import Refusal, UploadReceipt
from peakmatch_client.options import UploadOptions
from peakmatch_client.wording import counted

_TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx")
_NO_SIGN_OF_A_SHEET = ("missing_column", "not_a_table", "empty_table", "bad_encoding", "too_large")


@dataclass(frozen=True)
class _Row(batch.Source):
    failure: InputError | None = None


def files_or_sheet(arguments: Sequence[str]) -> list[batch.Source]:
    """A lone argument is a sheet if it has a `file` column. A pipe can be read only once, so it never is."""
    path = Path(arguments[0])
    if len(arguments) > 1 or arguments[0] == "-" or not path.is_file():
        return batch.sources(batch.expanded(arguments))
    from peakmatch.sheets.reading import read_sheet

    try:
        rows = read_sheet(path, keep_going=True)
    except InputError as error:
        if not (why_not := _why_not_peaks(path)):
            return batch.sources(arguments)
        if error.code in _NO_SIGN_OF_A_SHEET and path.suffix.lower() not in _TABLE_SUFFIXES:
            return batch.sources(arguments)
        message = f"{arguments[0]!r} cannot be used. As a sheet: {error.message} As peaks: {why_not}"
        raise InputError(error.code, message) from None
    names = batch.names([row.shown for row in rows])
    return [
        _Row(row.name or name, row.path, row.genome, row.labels, row.failure)
        for name, row in zip(names, rows, strict=True)
    ]


def _why_not_peaks(path: Path) -> str | None:
    from peakmatch.regions.reading import load_bytes, read_peaks

    try:
        read_peaks(load_bytes(path))
    except InputError as error:
        return error.message
    return None


def add_each(
    files: Sequence[batch.Source],
    shared: UploadOptions,
    *,
    json: bool,
    tsv: bool,
    server: str | None,
    threads: int | None,
) -> None:
    labels = parse_labels(shared.label)
    tally: Counter[str] = Counter()
    rows = []
    with backends.connect(server) as client:

        def add(file: batch.Source) -> UploadReceipt:
            if isinstance(file, _Row) and file.failure:
                raise file.failure
            return client.upload(
                file.peaks,
                name=file.name,
                collection=shared.collection,
                labels=merged_labels(labels, file.labels.items()),
                genome=file.genome or shared.genome,
                strict=shared.strict,
            )

        with closing(batch.outcomes(files, add, threads)) as outcomes:
            for outcome in tqdm(outcomes, "Adding", len(files), unit="file", disable=None, leave=False):
                with tqdm.external_write_mode(sys.stdout):
                    _show(outcome, json)
                tally[_kind(outcome)] += 1
                rows += [_row(outcome)] if tsv else []
    if tsv:
        terminal.print_tsv(rows)
    changed = f"{tally['changed']:,} changed; " if tally["changed"] else ""
    terminal.print_note(
        f"Added {counted(tally['new'], 'file')} to {shared.collection}; "
        f"{tally['known']:,} already there; {changed}{tally['refused']:,} refused."
    )
    if tally["refused"]:
        raise typer.Exit(1)


def _kind(outcome: UploadReceipt | Refusal) -> str:
    if isinstance(outcome, Refusal):
        return "refused"
    return "changed" if outcome.changes else "known" if outcome.duplicate else "new"


def _row(outcome: UploadReceipt | Refusal) -> dict[str, Any]:
    row = dict.fromkeys(("file", "id", "status", "duplicate", "genome", "peaks", "warnings", "error"))
    if isinstance(outcome, Refusal):
        return row | outcome.summary() | {"status": "failed"}
    row |= {"file": outcome.name, **outcome.model_dump(include={"id", "status", "duplicate"})}
    read = outcome.input
    return row | ({"genome": read.genome, "peaks": read.regions, "warnings": read.warnings} if read else {})


def _show(outcome: UploadReceipt | Refusal, json: bool) -> None:
    if json:
        terminal.print_json(outcome)
    elif isinstance(outcome, Refusal):
        terminal.print_refusal(outcome)
    else:
        warnings = outcome.input.warnings if outcome.input and not outcome.duplicate else []
        for note in [*outcome.changes, *warnings]:
            terminal.print_note(f"{outcome.name}: {note}")
