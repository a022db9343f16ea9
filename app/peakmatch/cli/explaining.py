"""What `explain`, `biology` and `heatmap` share: who answers, and the files that they write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from peakmatch.cli.saving import saving
from peakmatch.errors import InputError

PANEL = "Why, and what the model learned"

Page = Annotated[
    Path | None, typer.Option("--report", metavar="HTML", help="Write a page with pictures to this new file.")
]


@contextmanager
def answering(server: str | None) -> Iterator[Any]:
    from peakmatch.cli import backends

    with backends.answering(server) as backend:
        if server is None:
            from peakmatch.cli import local_explanations

            backend = local_explanations
        yield backend


def check_outputs(*paths: Path | None) -> None:
    """Refuse before the work is done, and before one of several files is written."""
    given = [path for path in paths if path is not None]
    if len({path.resolve() for path in given}) < len(given):
        raise InputError("bad_option", "Two outputs have the same name.")
    for path in given:
        with saving(path):
            path.absolute().parent.stat()


def save(path: Path, content: bytes) -> None:
    with saving(path), path.open("xb") as file:
        file.write(content)
