import re
from xml.etree import ElementTree

import pytest

from peakmatch.regions.reading.limits import MAX_SENT_BYTES
from tests.browser.driving import (
    MARKUP,
    assert_markup_stayed_text,
    choose_files,
    download,
    downloaded,
    essence,
    expect,
    named,
    shown,
    type_key,
)
from tests.servers import store


def track_labels(page):
    return page.locator(".igv-track-label")


def tab_to(page, name):
    target = page.get_by_role("button", name=name).first
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("(element) => element === document.activeElement"):
            return
    pytest.fail(f"{name} cannot be reached by keyboard")


def test_the_example_by_keyboard_on_a_narrow_screen(page, server):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(server.url)
    references = server.http.get("/v1/models").json()["references"]
    expect(page.locator("#atlas .dot")).to_have_count(references)
    tab_to(page, "Try an example")
    page.keyboard.press("Enter")

    answer = server.http.post("/v1/search", content=server.http.get("/v1/example").content).json()
    assert shown(page) == essence(answer)
    expect(page.locator("#result .query")).to_be_visible()
    expect(page.locator("#result .dot.near")).to_have_count(10)
    neighbors = [f"{one['name']} (model's regions)" for one in answer["neighbors"][:5]]
    expect(track_labels(page)).to_contain_text(["Synthetic example", *neighbors, "Genes"])

    last = answer["neighbors"][-1]["name"]
    tab_to(page, f"Add {last} as a track")
    page.keyboard.press("Enter")
    expect(track_labels(page).filter(has_text=f"{last} (")).to_have_count(1)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_dropped_files_show_repairs_abstentions_and_refusals(page, server, peak_file):
    lines = peak_file.read_text().splitlines(keepends=True)
    files = {
        "few.bed": "".join(lines[1::40]) + "chr1\t9\t3\n",
        "notes.txt": "hello\n",
        "all.bed": "".join(lines),
    }
    page.goto(server.url)
    page.locator("#genome").select_option("hg19")
    page.evaluate(
        """(files) => {
          const dataTransfer = new DataTransfer();
          for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        files,
    )
    few, notes, whole = (server.http.post("/v1/search?genome=hg19", content=x).json() for x in files.values())
    assert shown(page) == essence(few)
    expect(page.locator("#result ul.notice li")).to_have_text(few["input"]["warnings"])
    expect(page.locator("[data-kind=target]")).to_contain_text(few["predictions"]["target"]["reason"])
    expect(page.locator("[data-kind=target]")).to_contain_text("Not sure")
    expect(page.locator(".facts > div").filter(has_text=re.compile("^Peaks"))).to_contain_text("300low")
    expect(page.locator("#batch tbody tr")).to_contain_text(["warnings", notes["detail"], "12,000 peaks"])

    rows = downloaded(page, "All predictions TSV")
    assert [row["error"] for row in rows if row["file"] == "notes.txt"] == [notes["detail"]]
    written = {row["prediction"]: float(row["probability"]) for row in rows if row["file"] == "all.bed"}
    assert written == {kind: one["probability"] for kind, one in whole["predictions"].items()}
    page.get_by_role("button", name="all.bed").click()
    assert shown(page) == essence(whole)


def test_a_file_refused_for_its_assembly_can_be_read_again(page, server, peak_file):
    page.goto(server.url)
    page.locator("#genome").select_option("hg38")
    choose_files(page, peak_file)
    expect(page.get_by_role("alert")).to_contain_text("hg19")
    page.get_by_role("button", name="Read as hg19").click()
    assert shown(page)["peaks"] == 12_000


def test_filters_change_the_neighbours_their_tracks_and_the_download(page, server, peak_file):
    page.goto(server.url)
    choose_files(page, peak_file)
    page.get_by_label("Similar in").select_option("origin")
    page.get_by_role("combobox", name="Target").select_option("target=H3K27me3")
    options = {"by": "origin", "where": "target=H3K27me3"}
    answer = server.http.post("/v1/search", params=options, content=peak_file.read_bytes()).json()
    names = [one["name"] for one in answer["neighbors"]]
    expect(page.locator(".listing tbody th")).to_contain_text(names)
    expect(track_labels(page).filter(has_text="model's regions")).to_contain_text(names[:5])
    expect(track_labels(page).filter(has_text="model's regions")).to_have_count(5)
    rows = downloaded(page, "Neighbours TSV")
    assert [[row["id"], float(row["score"])] for row in rows] == essence(answer)["neighbors"]


def test_the_map_is_saved_and_a_gene_is_found_offline(page, server, peak_file):
    page.goto(server.url)
    choose_files(page, peak_file)
    expect(page.locator("#result .query")).to_be_visible()
    figure = ElementTree.parse(download(page, "Map SVG"))
    dots = [one for one in figure.iterfind(".//{*}circle") if "dot" in one.get("class", "")]
    assert len(dots) == len(server.http.get("/v1/map").json()["references"])
    legend = page.locator("#result .legend li").all_text_contents()
    assert len({dot.get("fill") for dot in dots}) == len(legend)
    assert {"This file", *legend} <= {text.text for text in figure.iterfind(".//{*}text")}

    expect(track_labels(page)).to_have_count(7)
    for gene, place in (("myc", "chr8:128,74.*-128,75"), ("PTEN", "chr10:89,62.*-89,73")):
        page.locator(".igv-search-input").fill(gene)
        page.keyboard.press("Enter")
        expect(page.locator(".igv-search-input")).to_have_value(re.compile(f"^{place}"))


def test_a_file_that_is_in_the_atlas_is_told_so(page, server, shared):
    page.goto(server.url)
    choose_files(page, shared / "real/GM12878_CTCF.narrowPeak.gz")
    expect(page.locator("#result ul.notice")).to_contain_text("all but identical to GM12878_CTCF")


def test_a_file_past_the_limit_is_refused_unsent(page, server, tmp_path):
    with (tmp_path / "reads.bam").open("wb") as file:
        file.truncate(MAX_SENT_BYTES + 1)
    page.goto(server.url)
    choose_files(page, tmp_path / "reads.bam")
    expect(page.get_by_role("alert")).to_contain_text(f"over the limit of {MAX_SENT_BYTES >> 20} MiB")


def test_a_file_that_is_gone_is_not_blamed_on_the_server(page, server, peak_file, tmp_path):
    path = tmp_path / "peaks.bed"
    path.write_bytes(peak_file.read_bytes())
    page.goto(server.url)
    choose_files(page, path)
    expect(track_labels(page)).to_have_count(7)
    expect(page.locator("#result .query")).to_be_visible()
    path.unlink()
    page.get_by_role("combobox", name="Show").select_option("25")
    expect(page.locator(".listing").get_by_role("alert")).to_contain_text("a file that has changed")


def test_the_atlas_is_paged_searched_and_linked(page, server):
    page.goto(f"{server.url}/#collections")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("51 to 100 of")
    links = {
        "ENCFF": r"https://www\.encodeproject\.org/files/ENCFF\w{6}/",
        "GSM": r"https://www\.ncbi\.nlm\.nih\.gov/geo/query/acc\.cgi\?acc=GSM\d+",
        "wgEncodeBroad": r"https://hgdownload\.soe\.ucsc\.edu/.*/encodeDCC/wgEncodeBroadHistone/",
        "wgEncodeEH": r"https://genome\.ucsc\.edu/cgi-bin/hgTracks\?db=hg19&.*&hgt_mdbVal1=wgEncodeEH\d+",
    }
    for prefix, link in links.items():
        page.get_by_label("Search names and labels").fill(prefix)
        expect(page.locator(".collections td a").first).to_have_attribute("href", re.compile(f"^{link}$"))
    page.locator(".collections tbody button").first.click()
    expect(page.locator("#result")).to_contain_text("trained on this reference")


def test_uploads_are_followed_on_a_server_that_needs_a_key(page, account, peak_file):
    page.goto(f"{account.url}/#collections")
    type_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("refused")
    type_key(page, account.key)
    expect(page.locator(".shelf button")).to_have_count(1)
    page.get_by_label("Collection name").fill("lab")
    choose_files(
        page, [named("good.bed", peak_file.read_bytes()), named("bad.bed", b"hello\n")], "Upload files"
    )
    expect(page.locator(".uploads .ready")).to_have_text("Saved to lab")
    expect(page.locator(".uploads .failed")).to_be_visible()
    good, bad = account.http.get("/v1/region-sets?collection=lab").json()["items"]
    expect(page.locator(".collections tbody tr")).to_contain_text(["12,000 peaks", bad["error"]["message"]])

    page.get_by_role("button", name="good.bed").click()
    assert shown(page) == essence(account.http.get(f"/v1/region-sets/{good['id']}/neighbors").json())
    expect(track_labels(page).filter(has_text="model's regions")).to_have_count(5)


def test_names_and_labels_stay_text(page, account, peak_file):
    labels = [f"target={MARKUP}", 'tissue==HYPERLINK("x")', "biosample=a\tb\n@c", "note=-2+3"]
    store(account.http, peak_file.read_bytes(), name="x", label=labels, collection="<b>lab")
    (stored,) = account.http.get("/v1/region-sets").json()["items"]
    account.http.patch(f"/v1/region-sets/{stored['id']}", json={"name": MARKUP}).raise_for_status()
    page.goto(account.url)
    type_key(page, account.key)
    choose_files(page, named(f"={MARKUP}", peak_file.read_bytes()))
    expect(page.locator(".results h2")).to_have_text(f"={MARKUP}")
    expect(page.locator(".listing tbody tr").first).to_contain_text(f"{MARKUP}<b>lab{MARKUP}")
    expect(page.locator(".listing .tag").filter(has_text="note: -2+3")).to_be_visible()
    marked = track_labels(page).filter(has_text="onerror")
    expect(marked).to_have_count(2)
    expect(track_labels(page)).to_have_count(7)
    for label in reversed(marked.all()):
        label.click()  # opens igv.js's description of the track

    row = downloaded(page, "Neighbours TSV")[0]
    assert (row["file"], row["name"]) == (f"'={MARKUP}", MARKUP)
    cells = [row[f"label:{key}"] for key in ("tissue", "biosample", "note")]
    assert cells == ['\'=HYPERLINK("x")', "a b @c", "'-2+3"]
    page.get_by_role("link", name="Collections").click()
    page.get_by_role("button", name="<b>lab").click()
    expect(page.locator(".collections tbody th")).to_have_text([MARKUP])
    assert_markup_stayed_text(page)


def test_the_api_documentation_needs_no_other_host(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/search").first).to_be_visible()
