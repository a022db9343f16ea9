"""What the calls need of whoever answers them: a server, or peakmatch in the same process."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import quote

from peakmatch_client.errors import InputError
from peakmatch_client.files import replacing
from peakmatch_client.frames import Record
from peakmatch_client.paging import Listing, Page
from peakmatch_client.peaks import Peaks, prepare


def segment(text: str) -> str:
    """An id or a name as one segment of a path. Blank, `..` or with a slash, it would name another route."""
    if not text.strip(".") or "/" in text:
        raise InputError("bad_option", f"{text!r} is neither an id nor a name.")
    return quote(text, safe="")


def set_path(id: str) -> str:
    return f"/v1/region-sets/{segment(id)}"


class Backend:
    """The base of each group of calls."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        raise NotImplementedError

    def _call[Kind](
        self,
        kind: type[Kind],
        method: str,
        path: str,
        *,
        options: Mapping[str, Any] | None = None,
        content: bytes | None = None,
        files: Mapping[str, bytes] | None = None,
        json: Mapping[str, Any] | None = None,
        repeatable: bool = False,
    ) -> Kind:
        """A route's answer: a record, a dict or bytes. A `repeatable` call may be sent twice."""
        raise NotImplementedError

    def _download(self, path: str, options: Mapping[str, Any], file: BinaryIO) -> None:
        raise NotImplementedError

    def _post_peaks[Kind](
        self,
        kind: type[Kind],
        path: str,
        peaks: Peaks,
        options: Mapping[str, Any],
        *,
        repeatable: bool = True,
    ) -> Kind:
        data, given = prepare(peaks, options)
        return self._call(kind, "POST", path, options=given, content=data, repeatable=repeatable)

    def _delete(self, path: str) -> None:
        self._call(bytes, "DELETE", path)

    def _list[Item: Record](
        self, kind: type[Page[Item]], path: str, options: Mapping[str, Any]
    ) -> Listing[Item]:
        return Listing(lambda given: self._call(kind, "GET", path, options=given), options)

    def _save(self, path: str, options: Mapping[str, Any], to: str | os.PathLike[str]) -> Path:
        with replacing(to) as file:
            self._download(path, options, file)
        return Path(to).expanduser()
