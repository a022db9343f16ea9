"""One command over many files: on all cores, in the order given, and past any file that is refused."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import typer

import peakmatch_client
from peakmatch.cli import terminal
from peakmatch.errors import InputError
from peakmatch_client.errors import concerns_one_file
from peakmatch_client.parallel import cores, in_order
from peakmatch_client.peaks import Peaks, as_name
from peakmatch_client.records import Failure, Refusal
from peakmatch_client.results import Answer

Result = TypeVar("Result")


@dataclass(frozen=True)
class Source:
    name: str
    peaks: Peaks
    genome: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """From a sheet, as is `genome`."""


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


def outcomes(
    files: Sequence[Source], work: Callable[[Source], Result], threads: int | None
) -> Generator[Result | Refusal]:
    """A failure that every file would meet, such as a bad filter or a lost server, ends the run."""

    def attempt(file: Source) -> Result | Refusal:
        try:
            return work(file)
        except peakmatch_client.PeakmatchError as error:
            if not concerns_one_file(error):
                raise
            return _refusal(file, error)

    return in_order(attempt, files, threads or cores())


def report_each(
    files: Sequence[Source], ask: Callable[[Source], Answer], json: bool, threads: int | None
) -> None:
    """Print each file's answer. Exits with status 1 if any file was refused."""
    refused = shown = 0
    with closing(outcomes(files, ask, threads)) as answers:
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


def _refusal(file: Source, error: InputError | peakmatch_client.PeakmatchError) -> Refusal:
    return Refusal(file=file.name, error=Failure(code=error.code, message=error.message))
