import re

import pytest

from peakmatch.regions.reading.limits import MAX_SENT_BYTES
from tests.browser.driving import (
    MARKUP,
    assert_fits_a_phone,
    assert_markup_stayed_text,
    choose_files,
    download,
    downloaded,
    drop,
    essence,
    expect,
    figure_texts,
    named,
    press,
    shown,
    sign_in,
    track_labels,
    type_key,
)
from tests.servers import store

KEPT_RECORDS = """() => new Promise((resolve) => {
  indexedDB.open("peakmatch").onsuccess = ({ target }) => {
    const counting = target.result.transaction("work").objectStore("work").count();
    counting.onsuccess = () => resolve(counting.result);
  };
})"""


def tab_to(page, name):
    target = page.get_by_role("button", name=name).first
    expect(target).to_be_visible()
    for _ in range(90):
        page.keyboard.press("Tab")
        if target.evaluate("(element) => element === document.activeElement"):
            return
    pytest.fail(f"{name} cannot be reached by keyboard")


def identify(page, server, files, genome=""):
    page.goto(server.url)
    page.get_by_label("Assembly").select_option(genome)
    drop(page, files)


def locus(page):
    first, last = re.findall(r"[:-]([\d,]+)", page.locator("main .igv-search-input").input_value())
    return int(first.replace(",", "")), int(last.replace(",", ""))


def test_the_example_by_keyboard_on_a_narrow_screen(page, server):
    assert_fits_a_phone(page)
    page.goto(server.url)
    expect(page.locator("#atlas .dot")).to_have_count(len(server.http.get("/v1/map").json()["references"]))
    tab_to(page, "Try an example")
    page.keyboard.press("Enter")

    answer = server.http.post("/v1/search", content=server.http.get("/v1/example").content).json()
    assert shown(page) == essence(answer)
    expect(page.locator("#result .dot.near")).to_have_count(10)
    neighbors = [f"{neighbor['name']} (model's regions)" for neighbor in answer["neighbors"][:5]]
    expect(track_labels(page)).to_contain_text(["Synthetic example", *neighbors, "Genes"])

    sixth = answer["neighbors"][5]["name"]
    tab_to(page, f"Add {sixth} as a track")
    page.keyboard.press("Enter")
    expect(track_labels(page).filter(has_text=f"{sixth} (")).to_have_count(1)
    assert_fits_a_phone(page)
    heading = page.locator(".listing .score").first.evaluate("(x) => getComputedStyle(x, '::before').content")
    assert "Similarity" in heading


def test_a_batch_shows_repairs_abstentions_and_refusals_and_survives_a_reload(page, server, peaks_of):
    few = "".join(peaks_of().splitlines(keepends=True)[1::20]) + "chr1\t9\t3\n"
    files = {"few.bed": few, "notes.txt": "hello\n", "all.bed": peaks_of()}
    identify(page, server, files, "hg19")
    few, notes, whole = (server.http.post("/v1/search?genome=hg19", content=x).json() for x in files.values())
    assert shown(page) == essence(few)
    expect(page.locator("#result ul.notice li")).to_have_count(len(few["input"]["warnings"]))
    reason = few["predictions"]["target"]["reason"].replace("`peakmatch enrich`", "“Enrichment”")
    expect(page.locator("[data-kind=target]")).to_contain_text(reason)
    expect(page.locator(".facts > div").filter(has_text=re.compile("^Peaks"))).to_contain_text("300low")

    page.reload()
    expect(page.locator("#batch tbody tr")).to_contain_text(["warnings", notes["detail"], "6,000 peaks"])
    rows = downloaded(page, "All predictions TSV")
    assert [row["error"] for row in rows if row["file"] == "notes.txt"] == [notes["detail"]]
    paths = {row["prediction"]: row["path"] for row in rows if row["file"] == "all.bed"}
    assert paths == {kind: path for kind, (_, path, _) in essence(whole)["predictions"].items()}
    page.get_by_role("link", name="all.bed").click()
    expect(page.locator(".results h2")).to_have_text("all.bed")
    assert shown(page) == essence(whole)
    page.go_back()
    expect(page.locator(".results h2")).to_have_text("few.bed")


def test_a_long_batch_marks_pending_rows_and_keeps_its_place(page, server):
    page.route("**/v1/predict*", lambda _: None)  # never answered
    identify(page, server, {f"{number}.bed": "hello\n" for number in range(21)})
    drop(page, {"0.bed": "hello again\n"})
    expect(page.locator("#batch tbody tr")).to_have_count(22)
    rows = downloaded(page, "All predictions TSV")
    assert [row["status"] for row in rows] == ["pending"] * 22
    assert (rows[0]["file"], rows[-1]["file"]) == ("0.bed (1)", "0.bed (2)")

    page.get_by_role("link", name="20.bed").click()
    expect(page.locator(".refusal h2")).to_have_text("20.bed")
    expect(page.get_by_role("link", name="20.bed")).to_be_in_viewport()
    press(page, "Clear 19.bed")
    expect(page.locator("#batch tbody tr")).to_have_count(21)
    press(page, "Clear all")
    expect(page.get_by_role("heading", name="What is this")).to_be_visible()
    assert page.evaluate(KEPT_RECORDS) == 0
    page.unroute_all(behavior="ignoreErrors")


def test_only_assemblies_that_fit_are_offered(page, server, peaks_of):
    identify(page, server, {"a.bed": peaks_of()}, "hg38")
    expect(page.locator(".refusal button")).to_have_text(["Read as hg19"])
    press(page, "Read as hg19")
    assert shown(page)["peaks"] == 6000

    short = "chr1\t248000000\t248000500\n"  # beyond the end of a mouse's chr1
    page.get_by_label("Assembly").select_option("")
    drop(page, {"short.bed": short})
    expect(page.get_by_role("alert")).to_contain_text("“Assembly”")
    expect(page.get_by_role("button", name="Read as")).to_have_text(["Read as hg19", "Read as hg38"])


def test_filters_are_in_the_url_the_tracks_and_the_download(page, server, peaks_of):
    identify(page, server, {"a.bed": peaks_of()})
    page.get_by_label("Similar in").select_option("origin")
    target = page.get_by_role("combobox", name="Target")
    target.select_option("target=H3K27me3")
    page.reload()
    options = {"by": "origin", "where": "target=H3K27me3"}
    answer = server.http.post("/v1/search", params=options, content=peaks_of()).json()
    assert shown(page) == essence(answer)
    assert target.bounding_box()["width"] > 120
    names = [neighbor["name"] for neighbor in answer["neighbors"]]
    expect(track_labels(page).filter(has_text="model's regions")).to_contain_text(names[:5])
    expect(page.locator("figcaption")).to_contain_text("Rings mark the experiments in the table")
    rows = downloaded(page, "Neighbours TSV")
    assert [[row["id"], float(row["score"])] for row in rows] == essence(answer)["neighbors"]
    assert {name: rows[0][f"option:{name}"] for name in options} == options

    page.route("**/v1/search*", lambda route: route.abort())
    target.select_option("target=CTCF")
    expect(page.locator(".listing").get_by_role("alert")).to_contain_text("No answer came")
    expect(page.get_by_role("button", name="Neighbours TSV")).to_have_count(0)


def test_why_opens_regions_and_genes_and_every_figure_is_saved(page, server, peaks_of):
    identify(page, server, {"a.bed": peaks_of()})
    answer = shown(page)
    label = answer["predictions"]["target"][0].rstrip("?")
    questions = [{"label": f"target={label}"}, {"neighbor": answer["neighbors"][0][0]}]
    for question, place in zip(questions, ["[data-kind=target]", ".listing tbody tr"], strict=True):
        page.locator(place).first.get_by_role("button", name="Why").click()
        expected = server.http.post("/v1/explain", params=question, content=peaks_of()).json()
        first = expected["regions"][0]
        expect(page.locator(".why h3")).to_contain_text(expected["explained"]["name"] or label)
        press(page, f"{first['chrom']}:{first['start'] + 1}-{first['end']}")
        around = f"^{first['chrom']}:{first['start'] + 1 - 10_000:,}-"
        expect(page.locator(".igv-search-input")).to_have_value(re.compile(around))
    assert [row["gene"] for row in downloaded(page, "Driving genes TSV")] == [
        gene["gene"] for gene in expected["genes"]
    ]

    symbol = expected["genes"][0]["gene"]
    before = page.locator(".igv-search-input").input_value()
    page.get_by_role("region", name="Driving genes").get_by_role("button", name=symbol).first.click()
    expect(page.locator(".igv-search-input")).not_to_have_value(before)
    genes = server.http.get("/v1/genomes/hg19/genes.bed").text
    start, end = map(int, re.search(rf"(\d+)\t(\d+)\t{re.escape(symbol)}\t", genes).groups())
    assert locus(page) == pytest.approx((start, end), abs=1500)

    expect(track_labels(page)).to_have_count(8)
    assert {"Driving regions", "a.bed"} <= figure_texts(page, "Genome view")
    assert {"This file", *page.locator(".legend li").all_text_contents()} <= figure_texts(page, "Map")
    page.get_by_title("Save Image").click()
    with page.expect_download() as saving:
        page.get_by_text("Save as PNG").click()
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")
    assert expected["explained"]["name"] in download(page, "Full report").read_text()


def test_a_mouse_file_has_its_genome_and_human_neighbours(page, server, peaks_of):
    peaks = peaks_of(target="H3K4me3", biosample="MEL", genome="mm10")
    identify(page, server, {"mouse.bed": peaks})
    assert shown(page) == essence(server.http.post("/v1/search", content=peaks).json())
    expect(track_labels(page).filter(has_text="model's regions")).to_have_count(5)
    page.get_by_label("Species").select_option("human")
    expect(track_labels(page)).to_have_count(2)
    assert shown(page) == essence(server.http.post("/v1/search?species=human", content=peaks).json())


def test_a_mixture_shows_its_parts(page, server, peaks_of):
    peaks = "".join(peaks_of("open chromatin", biosample, peaks=30_000) for biosample in ("K562", "HepG2"))
    identify(page, server, {"mixed.bed": peaks})
    parts = server.http.post("/v1/predict", content=peaks).json()["mixture"]["parts"]
    expect(page.locator(".mixture li")).to_contain_text([part["label"] for part in parts])


def test_leaving_while_the_genome_view_loads_does_no_harm(page, server):
    page.goto(f"{server.url}/#collections")
    page.locator(".collections tbody th a").first.click()
    expect(page.locator("main .igv-navbar")).to_be_attached()
    page.go_back()
    page.set_viewport_size({"width": 1200, "height": 800})
    expect(page.locator(".shelf a")).to_have_count(1)
    page.go_forward()
    expect(track_labels(page)).to_have_count(7)
    expect(page.locator("#result")).to_contain_text("trained on this reference")
    first, last = locus(page)
    assert last - first == pytest.approx(250_000, rel=0.01)
    expect(page.locator(".igv")).to_have_count(1)


def test_a_file_over_the_limit_is_refused_unsent(page, server, tmp_path):
    with (tmp_path / "reads.bam").open("wb") as file:
        file.truncate(MAX_SENT_BYTES + 1)
    page.goto(server.url)
    choose_files(page, tmp_path / "reads.bam")
    expect(page.get_by_role("alert")).to_contain_text(f"over the limit of {MAX_SENT_BYTES >> 20} MiB")


def test_a_file_that_is_gone_is_not_blamed_on_the_server(page, server, peaks_of, tmp_path):
    (path := tmp_path / "peaks.bed").write_text(peaks_of())
    page.goto(server.url)
    choose_files(page, path)
    expect(track_labels(page)).to_have_count(7)
    path.unlink()
    page.get_by_role("combobox", name="Show").select_option("25")
    expect(page.locator(".listing").get_by_role("alert")).to_contain_text("a file that has changed")


def test_another_key_clears_the_page(page, account, new_account, peaks_of):
    store(account.http, peaks_of().encode(), name="private.bed")
    sign_in(page, account)
    drop(page, {"query.bed": peaks_of()})
    expect(page.locator(".listing")).to_contain_text("private.bed")
    assert page.evaluate(KEPT_RECORDS) > 0
    page.evaluate("() => sessionStorage.setItem(`peakmatch key for ${location.origin}/`, 'revoked')")
    page.get_by_role("combobox", name="Show").select_option("25")
    expect(page.get_by_role("dialog")).to_contain_text("refused")
    type_key(page, new_account().key)
    expect(page.get_by_role("heading", name="What is this")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text(re.compile(r"(private|query)\.bed"))
    assert page.evaluate(KEPT_RECORDS) == 0


def test_names_and_labels_stay_text(page, account, peaks_of):
    labels = [f"target={MARKUP}", 'tissue==HYPERLINK("x")', "biosample=a\tb\n@c", "note=-2+3"]
    stored = store(account.http, peaks_of().encode(), name="x", label=labels, collection="<b>lab")
    account.http.patch(f"/v1/region-sets/{stored}", json={"name": MARKUP}).raise_for_status()
    sign_in(page, account)
    choose_files(page, named(f"={MARKUP}", peaks_of().encode()))
    expect(page.locator(".results h2")).to_have_text(f"={MARKUP}")
    expect(page.locator(".listing tbody tr").first).to_contain_text(
        f"{MARKUP}<b>lab ({account.owner}){MARKUP}"
    )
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
    page.get_by_role("link", name="<b>lab").click()
    expect(page.locator(".collections tbody th")).to_have_text([MARKUP])
    assert_markup_stayed_text(page)


def test_the_api_documentation_needs_no_other_host(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/search").first).to_be_visible()
