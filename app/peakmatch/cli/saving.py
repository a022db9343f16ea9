"""Writing the files that options name. A slip of the hand must not overwrite somebody's peaks."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from peakmatch.errors import InputError
from peakmatch_client.files import replacing
from peakmatch_client.report import printable


@contextmanager
def saving(out: Path, *, force: bool = False, remedy: str = "Remove it") -> Iterator[None]:
    """`out` must be new, unless `force`."""
    if out.exists() and not force:
        raise InputError("output_exists", f"{str(out)!r} already exists. {remedy}, or choose another name.")
    try:
        yield
    except OSError as error:
        raise InputError("cannot_write", f"{str(out)!r} cannot be written: {error.strerror}.") from None


def check_outputs(*paths: Path | None, force: bool, inputs: Sequence[str | Path] = ()) -> None:
    """Refuse before the work is done, and before one of several files is written."""
    given = [path for path in paths if path is not None]
    if len({path.resolve() for path in given}) < len(given):
        raise InputError("bad_option", "Two outputs have the same name.")
    for path in given:
        if path.resolve() in {Path(source).resolve() for source in inputs}:
            raise InputError(
                "bad_option", f"{str(path)!r} is an input, and would be lost. Choose another name."
            )
        if path.is_dir():
            raise InputError("cannot_write", f"{str(path)!r} is a folder. Name a file.")
        with saving(path, force=force, remedy="Replace it with --force"):
            if not path.exists():
                tempfile.TemporaryFile(dir=path.absolute().parent).close()


def save(path: Path, content: bytes) -> None:
    """For a path that `check_outputs` has let through."""
    with saving(path, force=True), replacing(path) as file:
        file.write(content)
    typer.echo(printable(f"Wrote {path}."), err=True)
