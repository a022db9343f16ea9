"""Fetching URLs into a cache, with resumption. Only commands do this: the server fetches nothing."""

import gzip
import hashlib
import re
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx
from filelock import FileLock
from tqdm import tqdm

from peakmatch.delimited import read_rows
from peakmatch.errors import InputError, LimitError, PeakmatchError
from peakmatch.regions.reading import MAX_SENT_BYTES, load_bytes, read_peaks
from peakmatch.settings import Settings
from peakmatch.sheets.urls import without_secrets
from peakmatch_client.client import retry_after
from peakmatch_client.parallel import in_order

CONNECTIONS = 4
PAUSES = (0.2, 1.0, 4.0)
"""Seconds between attempts. An attempt that brought new bytes starts the count again."""
MAX_FAILURES_IN_A_ROW = 8
LONGEST_WAIT = 300
"""The most seconds that a host's Retry-After is waited for."""

_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<|\{\s*\")")
_GZIP = b"\x1f\x8b"
_MESSAGE_BYTES = 1 << 16
"""A cached file up to this size is checked again, as it may be a host's error message."""
_BUSY = (408, 429, 500, 502, 503, 504)


class _PassingError(Exception):
    """A failure that another attempt may not meet."""


@dataclass(frozen=True)
class Download:
    path: Path
    failure: InputError | None = None


def _check_peaks(path: Path) -> None:
    try:
        read_peaks(load_bytes(path))
    except InputError as error:
        raise type(error)(error.code, f"gave no readable peaks. {error.message}") from None


def _check_table(path: Path) -> None:
    if path.stat().st_size <= _MESSAGE_BYTES and all(
        len(cells) < 3 for _, cells in read_rows(path.read_bytes())
    ):
        raise InputError("not_a_table", f"gave no table, but {path.read_bytes()[:80]!r}.")


def fetch_all(
    urls: Sequence[str], *, most: int = MAX_SENT_BYTES, check: Callable[[Path], None] = _check_peaks
) -> dict[str, Download]:
    """Each URL's place in the cache. What is not there yet is fetched, past any URL that fails.

    Only what passes `check` is kept: hosts send error pages of every kind with the status 200.
    """
    cache = Settings.load().home / "downloads"
    found = {url: Download(cache / _cache_key(url)) for url in urls}
    wanted = [(url, download.path) for url, download in found.items() if not _is_cached(download.path, check)]
    if not wanted:
        return found
    with _client() as http, _Bar(len(wanted)) as bar:
        downloader = _Downloader(http, most, check, bar)
        with closing(in_order(lambda pair: downloader.outcome(*pair), wanted, CONNECTIONS)) as outcomes:
            try:
                for (url, path), failure in zip(wanted, outcomes, strict=True):
                    found[url] = Download(path, failure)
                    bar.update()
            finally:
                downloader.stopping.set()
    return found


def fetch(url: str, *, most: int) -> Path:
    """A table's place in the cache."""
    download = fetch_all([url], most=most, check=_check_table)[url]
    if download.failure:
        raise download.failure
    return download.path


def read_page(url: str) -> str:
    """A small text, such as a folder's listing. It is not cached."""
    try:
        with _client() as http:
            return http.get(_checked(url)).raise_for_status().text
    except httpx.HTTPError as error:
        reason = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else error
        raise InputError("download_failed", f"{without_secrets(url)} could not be read ({reason}).") from None


def _is_cached(path: Path, check: Callable[[Path], None]) -> bool:
    try:
        if path.is_file() and path.stat().st_size <= _MESSAGE_BYTES:
            _refuse_web_page(path)
            check(path)
    except InputError:
        path.unlink(missing_ok=True)
    return path.is_file()


def _refuse_web_page(path: Path) -> None:
    with path.open("rb") as file:
        opening = file.read(200)
    if not opening:
        raise InputError("empty_file", "is empty.")
    if _WEB_PAGE.match(opening):
        raise InputError("not_a_file", "is a web page, not a file. Give the direct link.")


def _cache_key(url: str) -> Path:
    """The file keeps its own name, in a folder named for the whole URL."""
    parsed = _checked(url)
    name = re.sub(r"[^\w.+-]", "_", PurePosixPath(parsed.path).name, flags=re.ASCII)[-150:].lstrip(".")
    folder = hashlib.sha256(str(parsed).encode()).hexdigest()[:32]
    return Path(folder, name or "download")


def _checked(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        usable = parsed.scheme in ("http", "https") and parsed.host
    except httpx.InvalidURL, UnicodeError:
        usable = False
    if not usable:
        raise InputError(
            "bad_url",
            f"{without_secrets(url)!r} is not a valid http:// or https:// URL, and only those are fetched.",
        )
    return parsed.copy_with(fragment=None)


def _client() -> httpx.Client:
    # Ranges count bytes as sent, so they must be sent as stored.
    headers = {"Accept-Encoding": "identity", "User-Agent": "peakmatch"}
    return httpx.Client(headers=headers, follow_redirects=True, timeout=httpx.Timeout(60, connect=15))


class _Bar(tqdm):  # type: ignore[type-arg]  # generic in the stubs alone
    """Counts files, and shows the bytes received beside them."""

    def __init__(self, files: int) -> None:
        self._received = 0
        super().__init__(desc="Downloading", total=files, unit="file", disable=None, miniters=0)

    def receive(self, size: int) -> None:
        with self.get_lock():
            self._received += size
            self.set_postfix_str(f"{self._received / 1e6:,.1f} MB", refresh=False)
            self.update(0)


class _Downloader:
    def __init__(self, http: httpx.Client, most: int, check: Callable[[Path], None], bar: _Bar) -> None:
        self._http, self._most, self._check, self._bar = http, most, check, bar
        self._not_before: dict[str, float] = {}
        self._failures_in_a_row: dict[str, int] = {}
        self.stopping = threading.Event()

    def outcome(self, url: str, target: Path) -> InputError | None:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_name(".lock")):
                if not target.is_file():  # another command may have fetched it meanwhile
                    self._persist(url, _Partial(target))
        except InputError as error:
            return type(error)(error.code, f"{without_secrets(url)} {error.message}")
        except OSError as error:
            message = f"The download cache {target.parents[1]} cannot be written: {error.strerror}."
            raise PeakmatchError("cannot_write", message) from None
        return None

    def _persist(self, url: str, partial: _Partial) -> None:
        host, pauses, furthest = _checked(url).netloc.decode(), iter(PAUSES), partial.size
        reason = "its host keeps failing"
        while self._failures_in_a_row.get(host, 0) < MAX_FAILURES_IN_A_ROW and not self.stopping.is_set():
            self._wait_for(host)
            try:
                self._attempt(url, host, partial)
                self._failures_in_a_row[host] = 0
                return
            except (httpx.RequestError, _PassingError) as error:
                reason = str(error) or type(error).__name__
            if partial.size > furthest:
                pauses, furthest = iter(PAUSES), partial.size
            if (pause := next(pauses, None)) is None:
                self._failures_in_a_row[host] = self._failures_in_a_row.get(host, 0) + 1
                break
            self.stopping.wait(pause)
        raise InputError("download_failed", f"could not be fetched ({reason}). Run again to resume.")

    def _wait_for(self, host: str) -> None:
        """A host's Retry-After holds for all its files."""
        seconds = self._not_before.get(host, 0) - time.time()
        if seconds > LONGEST_WAIT:
            raise InputError(
                "download_failed",
                f"is on a host that asks to wait {seconds / 60:,.0f} minutes. Run again then.",
            )
        self.stopping.wait(max(0, seconds))

    def _attempt(self, url: str, host: str, partial: _Partial) -> None:
        with self._http.stream("GET", _checked(url), headers=partial.resuming_headers()) as response:
            if response.status_code in _BUSY and (seconds := retry_after(response.headers)):
                self._not_before[host] = max(self._not_before.get(host, 0), time.time() + seconds)
            _check_status(response, partial)
            if response.status_code != 206:
                partial.restart(response.headers)
            length = response.headers.get("Content-Length", "")
            self._check_size(partial.size + int(length if length.isdecimal() else 0), partial)
            self._receive(response, partial)
        total = response.headers.get("Content-Range", "").rpartition("/")[2]
        if total.isdecimal() and partial.size < int(total):
            raise _PassingError("the server sent only a part")
        try:
            if "gzip" in response.headers.get("Content-Encoding", "").lower():
                partial.decode(self._most)
            _refuse_web_page(partial.path)
            self._check(partial.path)
        except InputError:
            partial.discard()
            raise
        partial.finish()

    def _receive(self, response: httpx.Response, partial: _Partial) -> None:
        with partial.path.open("ab") as file:
            for piece in response.iter_raw():
                if self.stopping.is_set():
                    raise _PassingError("interrupted")
                self._check_size(file.tell() + len(piece), partial)
                file.write(piece)
                self._bar.receive(len(piece))

    def _check_size(self, size: int, partial: _Partial) -> None:
        if size > self._most:
            partial.discard()
            raise _too_large(self._most)


def _too_large(most: int) -> LimitError:
    return LimitError("too_large", f"is larger than the limit of {most >> 20} MB.")


def _check_status(response: httpx.Response, partial: _Partial) -> None:
    status = f"{response.status_code} {response.reason_phrase}"
    continues = response.headers.get("Content-Range", "").startswith(f"bytes {partial.size}-")
    if response.status_code == 416 or (response.status_code == 206 and not continues):
        partial.discard()
        raise _PassingError(status)
    if response.status_code in _BUSY:
        raise _PassingError(status)
    if response.status_code not in (200, 206):
        code = "url_not_found" if response.status_code in (404, 410) else "download_refused"
        raise InputError(code, f"answered {status}. Check the URL.")


class _Partial:
    """The bytes received so far, and the mark of the version of the file that they belong to."""

    def __init__(self, target: Path) -> None:
        self._target = target
        self.path, self._version = target.with_name(".partial"), target.with_name(".version")

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def resuming_headers(self) -> dict[str, str]:
        """With If-Range, a file that has changed is sent whole, and so is never spliced."""
        version = self._version.read_text("ascii") if self.size and self._version.exists() else ""
        return {"Range": f"bytes={self.size}-", "If-Range": version} if version else {}

    def restart(self, headers: httpx.Headers) -> None:
        self.discard()
        tag = headers.get("ETag", "")
        version = tag if tag.startswith('"') else headers.get("Last-Modified", "")  # a weak tag will not do
        self._version.write_text(version if version.isascii() else "", "ascii")

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def decode(self, most: int) -> None:
        """Undo gzip as a content encoding, unless it is just the label that some hosts put on a .gz file."""
        decoded = self.path.with_name(".decoded")
        try:
            with gzip.open(self.path) as file, decoded.open("wb") as out:
                if not file.peek(2).startswith(_GZIP) and self._target.suffix in (".gz", ".bgz"):
                    return
                while piece := file.read(1 << 20):
                    out.write(piece)
                    if out.tell() > most:
                        raise _too_large(most)
            decoded.replace(self.path)
        except EOFError, gzip.BadGzipFile, zlib.error:
            pass  # its reader says what is wrong
        finally:
            decoded.unlink(missing_ok=True)

    def finish(self) -> None:
        self.path.replace(self._target)
        self._version.unlink(missing_ok=True)
