import gzip
import time
from email.utils import formatdate

import pytest

from peakmatch.errors import InputError, LimitError
from peakmatch.sheets.downloads import MAX_FAILURES_IN_A_ROW, fetch
from peakmatch.sheets.reading import parse_sheet, read_sheet

BODY = b"".join(b"chr1\t%d\t%d\n" % (start, start + 50) for start in range(0, 100_000, 100))


@pytest.fixture
def sheet(tmp_path):
    def write(*files):
        (tmp_path / "sheet.tsv").write_text("file\ttissue\n" + "".join(f"{one}\tblood\n" for one in files))
        return tmp_path / "sheet.tsv"

    return write


def test_urls_are_fetched_once_beside_local_files(host, sheet, tmp_path):
    host.files = {"/a/x.bed": BODY, "/store/1": BODY[:500]}
    host.moved = {"/b/x.bed": "/store/1"}
    path = sheet(f"{host.url}/a/x.bed", "own.bed", f"{host.url}/b/x.bed?signature=1")
    first, own, second = read_sheet(path)
    assert (first.path.read_bytes(), second.path.read_bytes()) == (BODY, BODY[:500])
    assert (first.path.name, second.path.name, own.path) == ("x.bed", "x.bed", tmp_path / "own.bed")
    host.requests.clear()
    assert read_sheet(path) == [first, own, second]
    assert host.requests == []


def test_parsing_a_sheet_fetches_nothing(host, sheet):
    assert len(parse_sheet(sheet(f"{host.url}/x.bed").read_bytes())) == 1
    assert host.requests == []


def test_a_cut_transfer_goes_on_where_it_stopped(host, sheet):
    host.files["/x.bed"], host.mishaps = BODY, ["cut", 503, "cut", "cut"]
    [row] = read_sheet(sheet(f"{host.url}/x.bed"))
    assert row.path.read_bytes() == BODY
    assert host.requests[1][1] == f"bytes={len(BODY) // 2}-"


@pytest.mark.parametrize("meanwhile", ["nothing", "the file changes", "ranges are ignored"])
def test_the_next_run_resumes_but_never_splices(host, sheet, meanwhile):
    host.files["/x.bed"], host.mishaps = BODY, ["cut", 503, 503]
    path = sheet(f"{host.url}/x.bed")
    with pytest.raises(InputError, match=r"Line 2: .*503.*resume"):
        read_sheet(path)
    host.honours_ranges = meanwhile != "ranges are ignored"
    if meanwhile == "the file changes":
        host.files["/x.bed"] = BODY.replace(b"chr1", b"chr2")
    assert read_sheet(path)[0].path.read_bytes() == host.files["/x.bed"]
    assert host.requests[-1][1] == f"bytes={len(BODY) // 2}-"


def test_failures_are_named_without_secrets_and_not_cached(host, sheet):
    host.files = {"/good.bed": BODY, "/login.bed": b"\n<!DOCTYPE html><p>Sign in"}
    secret = host.url.replace("//", "//me:hunter2@") + "/lost.bed?token=hunter2"
    path = sheet(secret, f"{host.url}/login.bed", f"{host.url}/good.bed")
    with pytest.raises(InputError, match=r"(?s)2 of the sheet's 3.*Line 2.*404.*Line 3.*web page") as raised:
        read_sheet(path)
    assert "hunter2" not in raised.value.message
    host.files = {"/lost.bed": BODY, "/login.bed": BODY}
    assert [row.path.read_bytes() for row in read_sheet(path)] == [BODY] * 3


@pytest.mark.parametrize(
    "page", [b"Service unavailable", b'{"error": 1}', b"<?xml ?><Error/>", b"<!-- --><html>"]
)
def test_an_error_page_is_never_kept(host, sheet, page):
    host.files["/x.bed"], path = page, sheet(f"{host.url}/x.bed")
    with pytest.raises(InputError, match="could not be fetched"):
        read_sheet(path)
    with pytest.raises(InputError, match=r"web page|no table"):
        fetch(f"{host.url}/x.bed", most=1000)
    host.files["/x.bed"] = BODY
    read_sheet(path)[0].path.write_bytes(page)  # as an earlier version left it
    assert read_sheet(path)[0].path.read_bytes() == BODY


PACKED = gzip.compress(BODY)


@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [("x.bed.gz", gzip.compress(PACKED), PACKED), ("x.bed.gz", PACKED, PACKED), ("x.bed", PACKED, BODY)],
    ids=["encoded", "only labelled", "plain"],
)
def test_gzip_as_a_content_encoding_is_undone(host, sheet, name, sent, kept):
    host.files[f"/{name}"], host.headers, host.mishaps = sent, {"Content-Encoding": "gzip"}, ["cut"]
    assert read_sheet(sheet(f"{host.url}/{name}"))[0].path.read_bytes() == kept


def test_a_host_is_not_asked_again_before_the_time_it_gave(host, sheet):
    host.files["/x.bed"], host.mishaps, moment = BODY, [429], int(time.time()) + 2
    host.headers = {"Retry-After": formatdate(moment, usegmt=True)}
    assert read_sheet(sheet(f"{host.url}/x.bed"))[0].path.read_bytes() == BODY
    assert time.time() >= moment - 0.01
    host.mishaps, host.headers, host.requests = [503], {"Retry-After": "3600"}, []
    with pytest.raises(InputError, match="wait 60 minutes"):
        read_sheet(sheet(f"{host.url}/y.bed"))
    assert len(host.requests) == 1


def test_a_failing_host_is_given_up(host, sheet):
    host.mishaps = [503] * 1000
    rows = read_sheet(sheet(*(f"{host.url}/{n}.bed" for n in range(100))), keep_going=True)
    assert {row.failure.code for row in rows} == {"download_failed"}
    assert len({path for path, _ in host.requests}) < 2 * MAX_FAILURES_IN_A_ROW


def test_other_schemes_and_large_files_are_refused(host, sheet):
    with pytest.raises(InputError, match="only those are fetched"):
        read_sheet(sheet(host.url.replace("http", "ftp") + "/x.bed"))
    host.files["/x.bed"] = BODY
    with pytest.raises(LimitError):
        fetch(f"{host.url}/x.bed", most=1000)


def test_add_goes_on_past_a_missing_url(host, sheet, cli, peak_files):
    host.files["/k562.bed"] = peak_files["k562"].read_bytes()
    done = cli("add", sheet(f"{host.url}/lost.bed", f"{host.url}/k562.bed?token=1"), "--json")
    lost, added = done.objects
    assert (done.status, lost["file"], lost["error"]["code"]) == (1, "lost.bed", "url_not_found")
    assert (added["name"], added["status"], added["labels"]) == ("k562.bed", "ready", {"tissue": "blood"})
