"""One command over many files: on all cores, in the order given, and past any file that is refused."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import typer

from peakmatch.cli import terminal
from peakmatch.errors import InputError
from peakmatch_client import frames, parallel
from peakmatch_client.peaks import Peaks, as_name, peak_files
from peakmatch_client.records import Refusal

Rows = Callable[[Any], Iterable[dict[str, Any]]]


@dataclass(frozen=True)
class Source:
    name: str
    peaks: Peaks
    genome: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """From a sheet, as is `genome`."""


def expanded(arguments: Sequence[str]) -> list[str]:
    """Each folder as its peak files. One that has none stays, and is refused in its place."""
    paths = []
    for argument in arguments:
        is_folder = argument != "-" and os.path.isdir(argument)  # noqa: PTH112  (Path's takes "" for ".")
        paths += [str(path) for path in (peak_files(argument) if is_folder else [])] or [argument]
    return paths


def sources(arguments: Sequence[str]) -> list[Source]:
    if arguments.count("-") > 1:
        raise InputError("bad_option", "Standard input can be read only once, and - is given twice.")
    pairs = zip(names(arguments), arguments, strict=True)
    return [Source("stdin", sys.stdin.buffer) if path == "-" else Source(name, path) for name, path in pairs]


def names(paths: Sequence[str]) -> list[str]:
    """Each file's own name, as HTTP gives it; or its whole path, where that alone tells two apart."""
    uses = Counter(Path(path).name for path in set(paths))
    chosen = (path if uses[Path(path).name] > 1 else Path(path).name for path in paths)
    return [as_name(name) or "unnamed" for name in chosen]


def outcomes[Result](
    files: Sequence[Source], work: Callable[[Source], Result], threads: int | None
) -> Generator[Result | Refusal]:
    return parallel.outcomes(work, files, lambda file: file.name, threads or parallel.cores())


def asked[Result](
    call: Callable[..., Result], files: Sequence[Source], options: dict[str, Any], threads: int | None
) -> Generator[Result | Refusal]:
    """The outcome of a client's call on each file."""
    return outcomes(files, lambda file: call(file.peaks, name=file.name, **options), threads)


def report_each(
    files: Sequence[Source], ask: Callable[[Source], frames.Result], json: bool, threads: int | None
) -> None:
    print_each(outcomes(files, ask, threads), json)


def print_each(answers: Generator[frames.Result | Refusal], json: bool) -> None:
    """Print each file's answer. Exits with status 1 if any file was refused."""
    refused = shown = 0
    with closing(answers):
        for answer in answers:
            refused += isinstance(answer, Refusal)
            if json:
                terminal.print_json(answer)
            elif isinstance(answer, Refusal):
                terminal.print_refusal(answer)
            else:
                terminal.print_report(answer.report(), follows=shown > 0)
                shown += 1
    if refused:
        raise typer.Exit(1)


def tabulate[Result](
    files: Sequence[Source], ask: Callable[[Source], Result], threads: int | None, rows_of: Rows
) -> None:
    print_table(outcomes(files, ask, threads), rows_of)


def print_table(answers: Generator[Any], rows_of: Rows = lambda answer: [answer.summary()]) -> None:
    """Print each file's rows, by default one. Exits with status 1 if any file was refused."""
    rows: list[dict[str, Any]] = []
    with closing(answers):
        for answer in answers:
            rows += [answer.summary()] if isinstance(answer, Refusal) else rows_of(answer)
    columns = dict.fromkeys(key for row in rows for key in row if key != "error") | {"error": None}
    terminal.print_tsv(columns | row for row in rows)
    if any("error" in row for row in rows):
        raise typer.Exit(1)
