"""Sample sheets: one row for each peak file, with its labels."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from peakmatch.delimited import Table, TableRow, has_odd_bytes, read_table, without_missing
from peakmatch.errors import InputError
from peakmatch.labels import column_key, value_key
from peakmatch.regions.reading import load_bytes
from peakmatch.sheets.exported import ExportedSet, read_exported
from peakmatch.sheets.urls import is_url, without_secrets

FILE_COLUMNS = ("file", "peaks", "peak file", "peak_file", "peakfile")
"""The first that a sheet has names its files. DiffBind's is `Peaks`."""
_has_extension = re.compile(r"\.[a-z]|/", re.IGNORECASE).search
_is_sample_column = re.compile("sample(?:id|name)?|name|id").fullmatch
_is_target_column = re.compile("target|antibody|factor|mark").fullmatch
_must_be_text = re.compile(
    "file|genome|target|antibody|factor|mark|biosample|cell(?:line|type)?|tissue"
).fullmatch
is_lane_column = re.compile(
    r".*(?:fastq|bam|lane|flowcell).*|(?:fq|r|reads?)[12]|run(?:id|accession)?"
).fullmatch
says_control = re.compile(r"(?<![a-z])(?:input|igg|control|ctrl|mock|wce)(?![a-z])", re.IGNORECASE).search
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-(?:Mar|Sep|Oct|Dec)(?:-\d+)?")
_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class SheetRow:
    line: int
    file: str
    """As written."""
    path: Path
    genome: str | None
    labels: dict[str, str]
    """The other columns that are not blank, as typed."""
    failure: InputError | None = None
    """Why the row's URL could not be fetched; only with `keep_going`."""
    missing: frozenset[str] = frozenset()
    """The labels that hold `NA` or the like."""
    name: str | None = None
    """The set's name, which only an exported sheet states."""

    @property
    def stated(self) -> dict[str, str]:
        """The labels that say something of the file: those to learn from, or to check."""
        return {column: value for column, value in self.labels.items() if column not in self.missing}

    @property
    def shown(self) -> str:
        """`file` with forward slashes and, if it is a URL, without its secrets."""
        return without_secrets(self.file) if is_url(self.file) else self.file.replace("\\", "/")


def read_sheet(path: Path, *, keep_going: bool = False) -> list[SheetRow]:
    """Read a sheet whose files are URLs, or are named relative to its own folder.

    URLs are fetched, and `path` is then the cached copy, so a server must use `parse_sheet` instead.
    A URL that fails is an error once the others are in; with `keep_going`, it is its row's `failure`.
    """
    rows = [replace(row, path=_locate(row.file, path.parent)) for row in parse_sheet(load_bytes(path))]
    _refuse_repeated_files(rows)
    rows = _fetched(rows)
    if not keep_going:
        _refuse_failures(rows)
    return rows


def parse_sheet(data: bytes) -> list[SheetRow]:
    """Read a sheet from TSV, CSV or xlsx bytes, without touching the files that it names."""
    exported = read_exported(data)
    rows = _table_rows(read_table(data, *FILE_COLUMNS)) if exported is None else _exported_rows(exported)
    if not rows:
        raise InputError("empty_table", "The sheet has a header but no rows. Add a row for each peak file.")
    _refuse_repeated_files(rows)
    return rows


def _table_rows(table: Table) -> list[SheetRow]:
    column = _file_column(table)
    rows = _without_repeated_lanes([_sheet_row(row, column) for row in table.rows if column in row.cells])
    _refuse_forgotten_files(table, column)
    return rows


def _exported_rows(sets: dict[int, ExportedSet]) -> list[SheetRow]:
    stated = without_missing([entry.labels for entry in sets.values()])
    return [
        SheetRow(
            line,
            entry.file,
            Path(entry.file),
            entry.genome,
            entry.labels,
            missing=frozenset(entry.labels.keys() - kept),
            name=entry.name,
        )
        for (line, entry), kept in zip(sets.items(), stated, strict=True)
    ]


def _file_column(table: Table) -> str:
    column = next(name for name in FILE_COLUMNS if name in table.header)
    if column != "file" and not any(_has_extension(row.cells.get(column, "")) for row in table.rows):
        raise InputError("missing_column", f"The table has no 'file' column, and {column!r} names no files.")
    return column


def _sheet_row(row: TableRow, file_column: str) -> SheetRow:
    labels = {column: value for column, value in row.typed.items() if column not in (file_column, "genome")}
    for column, value in row.cells.items():
        if has_odd_bytes(value) and (column == file_column or _must_be_text(column_key(column))):
            raise InputError(
                "bad_encoding",
                f"Line {row.line} of the sheet is not UTF-8 text ({value[:80]!r}). "
                "Save it as CSV UTF-8 or xlsx.",
            )
    if _DATE.fullmatch(labels.get("target", "")):
        raise InputError(
            "date_for_label",
            f"The target on line {row.line} is the date {labels['target']}: spreadsheets do that to names "
            "such as OCT4. Format the column as text and type the name again.",
        )
    file, missing = row.cells[file_column], frozenset(labels.keys() - row.cells.keys())
    return SheetRow(row.line, file, Path(file), row.cells.get("genome"), labels, missing=missing)


def _without_repeated_lanes(rows: list[SheetRow]) -> list[SheetRow]:
    """Rows of one file that differ only in their reads are one row, with the labels that they agree on."""
    merged: dict[tuple[object, ...], SheetRow] = {}
    for row in rows:
        stated = ((key, value_key(value)) for key, value in row.stated.items())
        sample = (
            row.path,
            row.genome,
            *(pair for pair in stated if not is_lane_column(column_key(pair[0]))),
        )
        if (first := merged.setdefault(sample, row)) is not row:
            differing = {key for key, value in first.labels.items() if row.labels.get(key) != value}
            lanes = {key for key in differing if is_lane_column(column_key(key))}
            merged[sample] = replace(first, labels={k: v for k, v in first.labels.items() if k not in lanes})
    return list(merged.values())


def _refuse_forgotten_files(table: Table, file_column: str) -> None:
    """Only a control, or a further lane of a sample that has its file, may be without one."""
    keys = {column: column_key(column) for column in table.header}
    samples = [column for column, key in keys.items() if _is_sample_column(key)]
    targets = [column for column, key in keys.items() if _is_target_column(key)]
    described = [column for column, key in keys.items() if column != file_column and not is_lane_column(key)]
    pointers = [
        column for column, key in keys.items() if re.fullmatch("(?:control|input)(?:id|sample)?", key)
    ]

    def values(row: TableRow, columns: list[str]) -> list[str]:
        return [value_key(row.cells[column]) for column in columns if column in row.cells]

    controls = {value for row in table.rows for value in values(row, pointers)}
    with_file = {tuple(values(row, described)) for row in table.rows if file_column in row.cells}
    for row in table.rows:
        names = values(row, samples)
        is_lane = names and tuple(values(row, described)) in with_file
        is_control = not controls.isdisjoint(names) or any(map(says_control, values(row, targets) or names))
        if file_column not in row.cells and not is_control and not is_lane:
            raise InputError(
                "missing_file", f"Line {row.line} of the sheet names no file. Name one, or remove the row."
            )


def _locate(file: str, folder: Path) -> Path:
    """A sheet may have been written on Windows, or start a path at the user's home."""
    return folder / os.path.expanduser(file.replace("\\", "/"))  # noqa: PTH111  (Path's raises on `~x.bed`)


def _fetched(rows: list[SheetRow]) -> list[SheetRow]:
    if not (urls := [row.file for row in rows if is_url(row.file)]):
        return rows
    from peakmatch.sheets.downloads import fetch_all

    downloads = fetch_all(urls)
    return [
        replace(row, path=download.path, failure=download.failure)
        if (download := downloads.get(row.file))
        else row
        for row in rows
    ]


def _refuse_failures(rows: list[SheetRow]) -> None:
    if failed := [(row.line, row.failure) for row in rows if row.failure]:
        causes = "".join(f"\n  Line {line}: {failure}" for line, failure in failed[:_FAILURES_SHOWN])
        raise InputError(
            failed[0][1].code,
            f"{len(failed):,} of the sheet's {len(rows):,} files could not be fetched. The others are kept, "
            f"so mend or remove those rows and run again.{causes}",
        )


def _refuse_repeated_files(rows: list[SheetRow]) -> None:
    lines: dict[str, int] = {}
    for row in rows:
        if (first := lines.setdefault(os.path.normpath(row.path.absolute()), row.line)) != row.line:
            raise InputError(
                "duplicate_file",
                f"Lines {first} and {row.line} of the sheet both name {row.file!r}, and differ. Remove one.",
            )
