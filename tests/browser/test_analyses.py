import json

import pytest

from peakmatch_client import Client
from tests.browser.driving import (
    MARKUP,
    assert_fits_a_phone,
    assert_markup_stayed_text,
    choose_files,
    download,
    downloaded,
    drop,
    expect,
    figure_texts,
    named,
    press,
    track_labels,
    workbook,
)


def listed_ids(page):
    expect(page.locator(".results:not([aria-busy]) .experiments").first).to_be_visible()
    return page.locator(".experiments tr[data-id]").evaluate_all("(rows) => rows.map((x) => x.dataset.id)")


def ids(*rankings):
    return [reference["id"] for ranking in rankings for reference in ranking["references"]]


def test_a_dropped_sheet_checks_its_files(page, server, peaks_of):
    marks = ["CTCF", "CTCF", "H3K4me3", "H3K4me3"]
    stated = ["CTCF", "H3K4me3", "CTCF", "H3K4me3"]
    files = {f"{at}.bed": peaks_of(mark, seed=at, peaks=12_000) for at, mark in enumerate(marks)}
    rows = [f"S{at}\t{at}.bed\t{mark}\n" for at, mark in enumerate(stated)]
    sheet = "".join(["Run 12\n\nsample\tfile\tantibody\n", *rows, f"{MARKUP}\tgone.bed\tCTCF\n"])
    page.goto(server.url)
    expect(page.get_by_label("Assembly")).to_be_visible()
    drop(page, {"run.tsv": sheet})
    expect(page.locator("main")).to_contain_text("Now drop the peak files of run.tsv")
    drop(page, files)
    verdicts = page.locator(".verdicts tbody td:nth-child(2)")
    expect(verdicts).to_contain_text(["conflicts", "conflicts", "refused"])

    sent = []
    page.on("request", lambda request: "check/file" in request.url and sent.append(request.url))
    page.reload()
    with Client(server.url) as client:
        run = [
            (text.encode(), {"name": name, "labels": {"sample": f"S{at}", "antibody": stated[at]}})
            for at, (name, text) in enumerate(files.items())
        ]
        expected = client.check(run, progress=False)
    assert "swap" in [finding.kind for finding in expected.findings]
    expect(page.locator(".findings tbody tr")).to_contain_text([found.message for found in expected.findings])
    expect(verdicts).to_have_text([*(file.verdict for file in expected.files), "refused"])
    assert not sent
    expect(page.locator(".results > .notice li")).to_have_text(expected.scope())
    expect(page.locator(".verdicts td[data-heading=Biosample]").first).to_contain_text("not checked")
    rows = downloaded(page, "Verdicts TSV")
    assert [row["quality"] for row in rows[:4]] == [file.quality.verdict for file in expected.files]
    assert rows[0]["option:sheet"] == "run.tsv"
    correlations = [float(row["correlation"]) for row in downloaded(page, "Correlations TSV")]
    assert correlations == pytest.approx([value for values in expected.correlations for value in values])
    assert {"S0", "S1", "S2", "S3"} <= figure_texts(page, "Heat map")
    assert json.loads(download(page, "For MultiQC").read_text())
    assert_markup_stayed_text(page)
    assert_fits_a_phone(page)


def test_a_results_folder_is_checked_with_or_without_its_sheet(page, server, peaks_of, tmp_path):
    (peaks := tmp_path / "results/macs3").mkdir(parents=True)
    for mark in ("CTCF", "H3K4me3"):
        (peaks / f"{mark}_REP1_peaks.narrowPeak").write_text(peaks_of(mark, peaks=12_000))
    for stray in ("CTCF_REP1_summits.bed", "CTCF_REP1.bam"):
        (peaks / stray).write_text("hello\n")
    sheet = "sample,replicate,reads\nCTCF,1,2000\nH3K4me3,1,3000\n"
    (peaks / "counts.tsv").write_text("Sample\tpeaks called\nCTCF_REP1\t12000\n")
    (tmp_path / "results/samplesheet.valid.csv").write_text(sheet)
    page.goto(f"{server.url}/#check")
    choose_files(page, tmp_path / "results", "Choose a folder")
    expect(page.locator(".verdicts td[data-heading=Target] .tag")).to_have_text(["CTCF", "H3K4me3"])
    expect(page.locator("main")).to_contain_text("Read from the sample's name: the target of 2 files.")
    assert {row["target.source"] for row in downloaded(page, "Verdicts TSV")} == {"the sample's name"}
    expect(page.get_by_role("button", name="Clear the 5 files")).to_be_visible()
    page.get_by_label("Sample sheet").select_option(label="None")
    expect(page.locator("main")).to_contain_text("There is no sample sheet")
    expect(page.locator(".verdicts tbody tr")).to_have_count(2)


def test_the_server_tells_sheets_from_peaks(page, server, peaks_of):
    rows = ["\t".join(line.split("\t")[:4]) for line in peaks_of().splitlines()[1:]]
    table = named("samples.tsv", "\n".join(["chrom\tstart\tend\tname", *rows]).encode())
    page.goto(server.url)
    page.route("**/v1/check/table", lambda route: route.abort(), times=1)
    choose_files(page, table)
    expect(page.get_by_role("alert")).to_contain_text("The files were not added")
    choose_files(page, [table, named("x.xlsx", workbook(["File", "Target"], ["samples.tsv", "CTCF"]))])
    expect(page.locator(".verdicts td[data-heading=Target] .tag")).to_have_text(["CTCF"])
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Sample sheet").select_option(label="None")
    expect(page.locator(".verdicts td[data-heading=Target]")).to_contain_text(["not checked"])

    press(page, "Clear the 2 files")
    drop(page, {"a.bed": peaks_of(), "run.csv": "path,target\na.bed,CTCF\n"})
    expect(page.get_by_role("alert")).to_contain_text("no 'file' column")


def test_files_of_two_species_get_no_correlation(page, server, peaks_of):
    page.goto(f"{server.url}/#check")
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    drop(page, {"human.bed": peaks_of(), "mouse.bed": peaks_of("H3K4me3", "MEL", genome="mm10")})
    expect(page.locator(".heat-map .value")).to_have_text(["1.00", "1.00"])
    assert len(downloaded(page, "Correlations TSV")) == 2


def test_a_list_is_tested_against_its_background(page, server, peaks_of):
    short, background = peaks_of(peaks=300), peaks_of(peaks=300) + peaks_of("H3K4me3")
    page.goto(server.url)
    page.get_by_label("Assembly").select_option("hg19")
    choose_files(page, named("list.bed", short.encode()))
    press(page, "Enrichment")
    assert listed_ids(page) == ids(server.http.post("/v1/enrich?genome=hg19", content=short).json())

    choose_files(page, named("all.bed", background.encode()), "Add a background")
    expect(page.get_by_role("combobox", name="Background")).to_contain_text("all.bed")
    page.reload()
    sent = {"file": short.encode(), "background": background.encode()}
    expected = server.http.post("/v1/enrich?genome=hg19", files=sent).json()
    assert listed_ids(page) == ids(expected)
    rows = downloaded(page, "Enriched terms TSV")
    assert [(row["label"], float(row["q"])) for row in rows] == [
        (x["label"], x["q"]) for x in expected["terms"]
    ]
    assert rows[0]["option:background"] == "all.bed"
    assert "CTCF" in figure_texts(page, "Enriched terms")
    assert_fits_a_phone(page)


def test_a_differential_table_is_split_and_its_options_are_controls(page, server, peaks_of):
    rows = [
        "\t".join([*line.split("\t")[:3], change, "0.1\n"])
        for mark, change in (("CTCF", "2"), ("H3K4me3", "-2"))
        for line in peaks_of(mark).splitlines()[1:]
    ]
    table = "".join(["seqnames\tstart\tend\tFold\tFDR\n", *rows])
    page.goto(f"{server.url}/#enrich")
    choose_files(page, named("diffbind.tsv", table.encode()), "Choose a list")
    expect(page.get_by_role("alert")).to_contain_text("Raise “FDR”, or set “Fold change column” to none")
    page.get_by_label("FDR").fill("0.2")
    page.keyboard.press("Tab")
    expected = server.http.post("/v1/enrich?fdr=0.2", content=table).json()
    assert listed_ids(page) == ids(expected["up"], expected["down"])


def test_what_covers_a_locus(page, server):
    page.goto(f"{server.url}/#locus")
    page.get_by_label("Gene or region").fill("chr8:127,735,434-127,742,951")
    press(page, "Look up")
    press(page, "Read as hg38")
    expect(page.locator(".results h2")).to_contain_text("chr8:127735434")
    page.get_by_label("Gene or region").fill("gata1")
    press(page, "Look up")
    expect(page.locator(".results h2")).to_have_text("GATA1")
    expected = server.http.get("/v1/locus?locus=GATA1").json()
    assert listed_ids(page) == ids(expected) == [row["id"] for row in downloaded(page, "Experiments TSV")]
    names = [reference["name"] for reference in expected["references"][:5]]
    expect(track_labels(page)).to_contain_text([*names, "Genes"])
    assert_fits_a_phone(page)
