"""How large an input may be, and reading a path within that."""

from pathlib import Path

from peakmatch.errors import InputError, LimitError

MAX_SENT_BYTES = 256 << 20
MAX_INFLATED_BYTES = 2 << 30
MAX_ROWS = 10_000_000
MAX_LINE_BYTES = 1 << 20
MAX_NAMES = 100_000

# No real file comes near these. They make the refusal of a compression bomb quick.
MAX_INFLATION = 200
MAX_STREAMS = 200_000
MAX_PREAMBLE_BYTES = 2 << 20
MAX_OTHER_LINES = 2_000_000
MAX_OTHER_BYTES = 128 << 20


def over_limit(code: str, excess: str) -> LimitError:
    return LimitError(code, f"The file {excess}. Check that it holds called peaks, not reads or coverage.")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise over_limit("too_many_rows", f"has more than the limit of {MAX_ROWS:,} rows")


def check_sent_size(size: int) -> None:
    if size > MAX_SENT_BYTES:
        raise LimitError(
            "too_large",
            f"The file is larger than the limit of {MAX_SENT_BYTES >> 20} MB. "
            "Compress it with gzip, and check that it holds called peaks, not reads or coverage.",
        )


def load_bytes(path: Path) -> bytes:
    """The bytes of a file or pipe, of which no more than the limit is ever read."""
    try:
        size = path.stat().st_size
        check_sent_size(size)
        with path.open("rb") as file:
            data = file.read(size or MAX_SENT_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        raise InputError("file_not_found", f"There is no file {str(path)!r}. Check the path.") from None
    except IsADirectoryError:
        raise InputError("not_a_file", f"{str(path)!r} is a folder. Name the files in it.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            "unreadable_file", f"{str(path)!r} cannot be read: {reason}. Check its path and permissions."
        ) from None
    check_sent_size(len(data))
    return data
