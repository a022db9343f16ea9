"""Whatever holds peaks, as the bytes of a peak file and a name."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Protocol

from peakmatch_client.errors import InputError
from peakmatch_client.options import parameters
from peakmatch_client.report import printable

MAX_BYTES = 256 << 20  # no server takes more
UNNAMED = "upload"
_LONGEST_NAME = 255
_PACKED = r"(?:\.(?:gz|bgz|bz2|xz|zst))?"
_PEAK_FILE = re.compile(rf"(?i).*(?:\.(?:(?:narrow|broad|gapped)peak|bed|bigbed|bb)|_peaks\.xls){_PACKED}")
_MACS_PEAKS = re.compile(rf"(.*)_peaks\.(?:narrow|broad)Peak{_PACKED}")
_MACS_EXTRA = re.compile(rf"(.*)_(?:summits\.bed|peaks\.xls|peaks\.gappedPeak){_PACKED}")


class Table(Protocol):
    """A pandas, bioframe, polars or PyRanges table, with 0-based starts."""

    @property
    def columns(self) -> Any: ...


Peaks = str | os.PathLike[str] | bytes | IO[Any] | Table
File = Peaks | tuple[Peaks, Mapping[str, Any]]
"""Peaks, alone or with their own options."""


def with_options(files: File | Iterable[File]) -> Iterator[tuple[Peaks, Mapping[str, Any]]]:
    """One file, several, or a mapping from each to its options, as pairs."""
    given: Any = files.items() if isinstance(files, Mapping) else files
    is_one = isinstance(given, str | bytes | os.PathLike) or _is_file(given) or hasattr(given, "columns")
    for file in [given] if is_one or _is_pair(given) else given:
        yield (file[0], file[1]) if _is_pair(file) else (file, {})


def _is_pair(file: object) -> bool:
    return isinstance(file, tuple | list) and len(file) == 2 and isinstance(file[1], Mapping)


def prepare(peaks: Peaks, options: Mapping[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """The file's bytes, and the call's parameters with the file's name unless they have one."""
    return content(peaks), parameters({**options, "name": options.get("name") or name_of(peaks)})


def peak_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The peak files in and below a folder, told by their endings, in order.

    Left out are the other forms that MACS writes beside a narrowPeak or broadPeak file.
    """
    return [Path(path) for path in peak_names(map(str, files_below(folder)))]


def files_below(folder: str | os.PathLike[str]) -> list[Path]:
    """In order, without hidden names."""

    def refuse(error: OSError) -> None:
        raise InputError("unreadable_file", f"{error.filename!r} cannot be listed: {error.strerror}.")

    found, visited = [], {Path(folder).resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        # Pipelines publish their results as links, and a link may lead back up.
        targets = {Path(parent, name).resolve(): name for name in sorted(folders) if name[0] != "."}
        folders[:] = [name for target, name in targets.items() if target not in visited]
        visited.update(targets)
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(found)


def peak_names(names: Iterable[str]) -> list[str]:
    """Those of these names or paths that `peak_files` would take."""
    listed = list(filter(_PEAK_FILE.fullmatch, names))
    samples = {match[1] for name in listed if (match := _MACS_PEAKS.fullmatch(name))}
    return [name for name in listed if not ((extra := _MACS_EXTRA.fullmatch(name)) and extra[1] in samples)]


def name_of(peaks: Peaks) -> str | None:
    path = getattr(peaks, "name", None) if _is_file(peaks) else peaks
    return as_name(Path(path).name) if isinstance(path, str | os.PathLike) else None


def as_name(text: str) -> str | None:
    """A name that the service takes, whatever the file system allowed."""
    return printable(text).strip()[-_LONGEST_NAME:] or None


def content(peaks: Any) -> bytes:
    if isinstance(peaks, bytes | bytearray):
        return bytes(peaks)
    if isinstance(peaks, str | os.PathLike):
        return _load(os.fspath(peaks))
    if _is_file(peaks):
        return _read(peaks)
    # A cell is quoted if it holds a tab or a line break, either of which would break its row.
    text = re.sub(r'"[^"]*"', lambda quoted: re.sub(r"\s", " ", quoted[0][1:-1]), _table_text(peaks))
    return text.encode(errors="replace")


def _is_file(peaks: object) -> bool:
    return callable(getattr(peaks, "read", None))  # a table's column may be called `read`


def _load(path: str) -> bytes:
    try:
        with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111  (Path's raises on `~x.bed`)
            return _read(file)
    except FileNotFoundError:
        raise InputError("file_not_found", f"There is no file {path!r}. Check the path.") from None
    except IsADirectoryError:
        raise InputError("not_a_file", f"{path!r} is a folder. Name the peak files in it.") from None
    except OSError as error:
        raise InputError("unreadable_file", f"{path[:300]!r} cannot be read: {error.strerror}.") from None


def _read(file: IO[Any]) -> bytes:
    pieces, size = [], 0
    while piece := file.read(1 << 22):
        pieces.append(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        if (size := size + len(pieces[-1])) > MAX_BYTES:
            raise InputError(
                "too_large",
                f"The file is over {MAX_BYTES >> 20} MB. Send it gzipped, if it really holds called peaks.",
            )
    return b"".join(pieces)


def _table_text(table: Any) -> str:
    """Tab-separated, under the table's own header.

    The service's reader knows each library's names for the coordinates and the signal, so a table gives
    what the file that it came from gives. Only the table's own methods are called: nothing is imported.
    """
    libraries = {kind.__module__.partition(".")[0] for kind in type(table).__mro__}
    if "pandas" in libraries and hasattr(table, "columns"):
        return _pandas_text(table)
    if "pyranges" in libraries:  # before version 1, not itself a DataFrame
        return _pandas_text(table.df)
    if "polars" in libraries and hasattr(table, "lazy"):
        frame = table.lazy().collect()
        flat = [name for name, kind in frame.schema.items() if not (kind.is_nested() or kind.is_object())]
        return frame[flat].write_csv(separator="\t", null_value=".")
    raise TypeError(
        f"Peaks are a path, bytes, a file object, or a pandas, polars or PyRanges table; "
        f"not a {type(table).__name__}."
    )


def _pandas_text(frame: Any) -> str:
    """A named index may hold the chromosome. It goes last, where it moves no column of a BED layout."""
    if frame.index.names == [None] and frame.index.inferred_type == "string":  # as R's row names are read
        frame = frame.rename_axis("locus")
    for level in (name for name in frame.index.names if name is not None and name not in frame.columns):
        frame = frame.assign(**{str(level): frame.index.get_level_values(level)})
    return frame.to_csv(sep="\t", index=False, na_rep=".", lineterminator="\n")


def shown_name(file: tuple[Peaks, Mapping[str, Any]]) -> str:
    """What the answers call a file that comes with these options."""
    return file[1].get("name") or name_of(file[0]) or UNNAMED
