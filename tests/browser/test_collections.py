import hashlib
import re
import zipfile
from pathlib import Path

from openpyxl import load_workbook

from tests.browser.driving import (
    assert_fits_a_phone,
    choose_files,
    download,
    downloaded,
    drop,
    essence,
    expect,
    named,
    press,
    shown,
    sign_in,
    type_key,
    workbook,
)
from tests.servers import store


def sets(account, collection):
    listed = account.http.get("/v1/region-sets", params={"collection": collection}).json()["items"]
    return {stored["name"]: stored for stored in listed}


def confirm(page, verb, **fields):
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label).first.fill(text)
    press(dialog, verb)
    expect(dialog).to_have_count(0)


def open_collection(page, name):
    page.locator(".shelf").get_by_role("link", name=name).click()
    expect(page.locator(".collections h2")).to_have_text(name)


def test_the_atlas_is_paged_searched_and_linked(page, server):
    page.goto(f"{server.url}/#collections")
    press(page, "Next")
    expect(page.locator(".toolbar")).to_contain_text("51 to 100 of")
    last = page.locator(".collections tbody th a").last
    last.click()
    expect(page.locator(".results")).to_be_visible()
    page.go_back()
    expect(page.locator(".toolbar")).to_contain_text("51 to 100 of")
    expect(last).to_be_in_viewport()
    assert len(downloaded(page, "Sets TSV")) == server.http.get("/v1/models").json()["references"]

    links = {
        "ENCFF": r"https://www\.encodeproject\.org/files/ENCFF\w{6}/",
        "GSM": r"https://www\.ncbi\.nlm\.nih\.gov/geo/query/acc\.cgi\?acc=GSM\d+",
        "Roadmap": r"https://egg2\.wustl\.edu/roadmap/.*",
        "wgEncodeBroad": r"https://hgdownload\.soe\.ucsc\.edu/.*/encodeDCC/wgEncodeBroadHistone/",
        "wgEncodeEH": r"https://genome\.ucsc\.edu/cgi-bin/hgTracks\?db=hg19&.*&hgt_mdbVal1=wgEncodeEH\d+",
    }
    for prefix, link in links.items():
        page.get_by_label("Search names and labels").fill(prefix)
        expect(page.locator(".collections td a").first).to_have_attribute("href", re.compile(f"^{link}$"))
    link = "async (accession) => (await import('/plugins/accessions.js')).source({ accession }).href"
    assert page.evaluate(link, "SRX100") == "https://www.ncbi.nlm.nih.gov/sra/SRX100"


def test_uploads_go_to_the_open_collection_and_say_what_they_did(page, account, peaks_of):
    page.goto(f"{account.url}/#collections")
    type_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("refused")
    with page.expect_event("load"):
        type_key(page, account.key)
    page.get_by_label("Search names and labels").fill("K562")
    press(page, "New collection")
    confirm(page, "Save", Name="lab")
    expect(page.locator(".collections h2")).to_have_text("lab")
    expect(page.get_by_label("Search names and labels")).to_have_value("")

    short = "".join(peaks_of().splitlines(keepends=True)[1:30])
    damaged = peaks_of() + "chr1\t9\t3\n" * 500
    page.get_by_label("Assembly").select_option("hg19")
    sheet = "file,donor\ndamaged.bed,D1\nother.bed,D2\n"
    drop(page, {"sheet.csv": sheet, "damaged.bed": damaged, "bad.bed": "hello\n", "short.bed": short})
    expect(page.locator(".upload")).to_contain_text("4 of 4 finished, 1 failed")
    held = sets(account, "lab")
    (warning, *_), refusal = held["damaged.bed"]["input"]["warnings"], held["bad.bed"]["error"]["message"]
    expect(page.locator(".uploads > li")).to_contain_text([warning, refusal, "Saved to lab", "other.bed"])
    expect(page.locator(".collections tbody tr")).to_contain_text(["donor: D1", refusal, "29 peaks"])
    expect(page.locator(".shelf [aria-current]")).to_contain_text("2 sets, 1 refused")

    page.get_by_label("Assembly").select_option("hg38")
    choose_files(page, named("short.bed", short.encode()), "Upload files")
    expect(page.locator(".uploads > li").last).to_contain_text("Changed in labIts assembly changes from hg19")
    press(page, "Delete bad.bed")
    confirm(page, "Delete")
    assert list(sets(account, "lab")) == ["damaged.bed", "short.bed"]
    assert_fits_a_phone(page)


def test_a_sheet_gives_labels_and_assemblies(page, account, peaks_of, tmp_path):
    short = "".join(peaks_of().splitlines(keepends=True)[1:4])
    sign_in(page, account, "collections")
    drop(page, {"early.bed": short})
    expect(page.locator(".uploads .failed")).to_contain_text("assembly")
    rows = [["a/peaks.bed", "hg19", "D1"], ["b/peaks.bed", "hg38", "D2"], ["early.bed", "hg19", "D3"]]
    for name, _, _ in rows[:2]:
        (path := tmp_path / "run" / name).parent.mkdir(parents=True)
        path.write_text(short)
    (tmp_path / "run/run12.xlsx").write_bytes(workbook(["Run 12"], ["file", "genome", "donor"], *rows))
    page.locator(".upload input[type=file]").evaluate("(input) => (input.webkitdirectory = true)")
    choose_files(page, tmp_path / "run", "Upload files")
    expect(page.locator(".uploads > li").last).to_contain_text("Labelled 3 sets")
    held = sets(account, "default").items()
    assert sorted([name, one["input"]["genome"], one["labels"]["donor"]] for name, one in held) == rows


def test_uploads_outlast_a_reload_and_a_restart_of_the_server(page, account, keyed_server, peaks_of):
    sign_in(page, account, "collections")
    page.get_by_label("Collection name").fill("lab")
    page.route("**/v1/jobs/*", lambda route: route.abort())
    drop(page, {f"{seed}.bed": peaks_of(seed=seed) for seed in range(3)})
    expect(page.locator(".uploads")).to_contain_text("waiting for the server")
    page.reload()
    expect(page.locator(".uploads")).to_contain_text("waiting for the server")
    keyed_server.kill()
    page.unroute_all()
    keyed_server.start()
    expect(page.locator(".uploads .ready")).to_have_count(3)
    assert [stored["status"] for stored in sets(account, "lab").values()] == ["ready"] * 3
    expect(page.locator(".collections h2")).to_have_text("reference")  # the view stayed where it was


def test_sets_are_labelled_renamed_moved_exported_and_deleted(page, account, peaks_of):
    for seed in range(2):
        store(account.http, peaks_of(seed=seed).encode(), "same.bed", label=["old=1", "note=a\nb"])
    sign_in(page, account, "collections")
    open_collection(page, "default")
    expect(page.locator("tbody th")).to_have_text([re.compile(r"same\.bed #\w{6}")] * 2)
    page.get_by_role("button", name="Edit same.bed").first.click()
    page.get_by_role("dialog").get_by_label("Value").nth(2).fill("CTCF")
    confirm(page, "Save", Name="first.bed", Value="")
    assert sets(account, "default")["first.bed"]["labels"] == {"note": "a\nb", "target": "CTCF"}

    expect(page.locator("tbody th")).to_have_text(["first.bed", "same.bed"])
    press(page, "Select all")
    press(page, "Label selected")
    confirm(page, "Save", Label="batch", Value="7")
    choose_files(page, named("labels.csv", b"file,donor\nsame.bed,D2\n"), "Label from a sheet")
    expect(page.locator("tbody tr")).to_contain_text(["batch: 7", "donor: D2"])
    with zipfile.ZipFile(download(page, "Files with their sheet")) as archive:
        assert archive.namelist() == ["first.bed", "same.bed", "sheet.xlsx"]
        assert archive.read("same.bed").decode() == peaks_of(seed=1)
    with download(page, "Sheet").open("rb") as book:
        assert "D2" in list(load_workbook(book).active.values)[2]
    assert download(page, "Vectors, human").read_bytes().startswith(b"PAR1")

    page.get_by_label("Select same.bed").uncheck()
    press(page, "Move selected")
    page.get_by_role("dialog").get_by_label("Collection name").fill("reference")
    press(page, "Move")
    expect(page.get_by_role("dialog")).to_contain_text("first.bed: The reference atlas is read-only")
    confirm(page, "Move", Collection="kept")
    assert (list(sets(account, "kept")), list(sets(account, "default"))) == (["first.bed"], ["same.bed"])
    open_collection(page, "kept")
    press(page, "Rename")
    confirm(page, "Save", Name="old")
    expect(page.locator(".collections h2")).to_have_text("old")
    press(page, "Delete collection")
    confirm(page, "Delete")
    expect(page.locator(".shelf a")).to_contain_text(["reference", "default"])
    assert account.http.get("/v1/collections/old").status_code == 404


def test_an_export_without_a_lost_file_says_so(page, account, keyed_server, peaks_of):
    lost = f"#{account.owner}\n{peaks_of()}".encode()
    store(account.http, lost, "lost.bed")
    store(account.http, peaks_of().encode(), "whole.bed")
    next(Path(keyed_server.env["PEAKMATCH_HOME"]).rglob(hashlib.sha256(lost).hexdigest())).unlink()
    sign_in(page, account, "collections")
    open_collection(page, "default")
    with zipfile.ZipFile(download(page, "Files with their sheet")) as archive:
        assert archive.namelist() == ["whole.bed", "sheet.xlsx", "!missing.txt"]
    expect(page.get_by_role("alert")).to_contain_text("!missing.txt")


def test_a_collection_is_shared_fitted_and_audited(page, account, new_account, peaks_of):
    for seed in range(6):
        mark = ("CTCF", "H3K4me3")[seed % 2]
        labels = [f"target={mark}", f"kind={'AB'[seed % 2]}"]
        store(account.http, peaks_of(mark, seed=seed).encode(), f"{seed}.bed", collection="lab", label=labels)
    other = new_account()
    theirs = other.http.post("/v1/collections", json={"name": "lab", "public": True}).json()
    sign_in(page, account, "collections")
    titles = [f"lab ({account.owner})", f"lab ({other.owner})"]
    expect(page.locator(".shelf a")).to_contain_text(["reference", *titles])
    open_collection(page, titles[1])
    expect(page.get_by_role("button", name="Delete collection")).to_have_count(0)
    open_collection(page, titles[0])
    other.http.delete(f"/v1/collections/{theirs['id']}")
    for verb, status in (("Share", 200), ("Make private", 404)):
        press(page, verb)
        confirm(page, verb)
        assert other.http.get("/v1/collections/lab").status_code == status

    press(page, "Fit")
    expect(page.locator(".notice.done")).to_contain_text("kind for human")
    expect(page.locator(".shelf [aria-current]")).to_contain_text("fitted")
    press(page, "Audit labels")
    expect(page.locator(".verdicts tbody tr")).to_have_count(6)
    page.go_back()
    page.get_by_role("link", name="0.bed").click()
    page.get_by_label("Labels from").select_option(label="lab")
    expect(page.locator("[data-kind=kind] strong")).to_have_text("A")
    path = f"/v1/region-sets/{sets(account, 'lab')['0.bed']['id']}/neighbors?labels_from=lab"
    assert shown(page) == essence(account.http.get(path).json())
