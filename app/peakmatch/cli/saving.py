"""Failures to write what `--out` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peakmatch.errors import InputError


@contextmanager
def saving(out: Path) -> Iterator[None]:
    """`out` must be new: a slip of the hand must not overwrite somebody's peaks."""
    if out.exists():
        raise InputError("output_exists", f"{str(out)!r} already exists. Remove it, or choose another name.")
    try:
        yield
    except OSError as error:
        raise InputError("cannot_write", f"{str(out)!r} cannot be written: {error.strerror}.") from None
