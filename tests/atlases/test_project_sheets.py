import csv
import io

import pytest

from peakmatch.sheets.reading import read_sheet

PEAKS = b"chr1\t100\t200\nchr2\t300\t400\n"
FOLDER = "/peaks/consolidated/narrowPeak/"


def rows(done):
    assert done.status == 0, done.err
    return list(csv.DictReader(io.StringIO(done.out), delimiter="\t"))


@pytest.fixture
def roadmap(host):
    eids = [f"E{number:03}" for number in range(1, 11)]
    table = "".join(f"{eid}\tDigestive\tColon\xa0Mucosa {eid}\tGI_COLON\n" for eid in eids)
    host.files["/metadata/EID_metadata.tab"] = f"EID\tGROUP\tSTD_NAME\tANATOMY\n{table}".encode("latin-1")
    names = [f"{eid}-{mark}.narrowPeak.gz" for eid in eids for mark in ("H2A.Z", "DNase.macs2")]
    names += ["E001-H3K56ac.narrowPeak.gz", "E000-DNase.macs2.narrowPeak.gz"]
    links = [*names, "E001-DNase.hotspot.all.peaks.v2.bed.gz"]
    host.files[FOLDER] = "".join(f'<html><a href="{name}">{name}</a>' for name in links).encode()
    host.files |= {FOLDER + name: PEAKS for name in names}
    return "sheet", "roadmap", "--base-url", host.url


def test_roadmap_follows_the_papers_rule(cli, host, roadmap):
    found = rows(cli(*roadmap))
    assert len(found) == 20
    assert found[0] == {
        "file": f"{host.url}{FOLDER}E001-DNase.macs2.narrowPeak.gz",
        "genome": "hg19",
        "sample": "E001-DNase",
        "accession": "E001-DNase",
        "target": "open chromatin",
        "biosample": "Colon Mucosa E001",
        "tissue": "gi colon",
    }
    assert {row["target"] for row in rows(cli(*roadmap, "--all"))} == {"H2A.Z", "H3K56ac", "open chromatin"}
    assert len(rows(cli(*roadmap, "--where", "Target=h3k56ac"))) == 1
    assert rows(cli(*roadmap, "--limit", 3)) == rows(cli(*roadmap, "--limit", 3)) != found[:3]


def test_fetch_leaves_out_what_cannot_be_used(cli, host, roadmap, tmp_path):
    del host.files[f"{FOLDER}E002-H2A.Z.narrowPeak.gz"]
    host.files[f"{FOLDER}E003-H2A.Z.narrowPeak.gz"] = b"withdrawn\n"
    done = cli(*roadmap, "--fetch", "--out", tmp_path / "sheet.tsv")
    assert [line.split(":")[0] for line in done.err.splitlines()] == [
        "Left out E002-H2A.Z",
        "Left out E003-H2A.Z",
        "Listed 18 files",
    ]
    host.requests.clear()
    assert [row.path.read_bytes() for row in read_sheet(tmp_path / "sheet.tsv")] == [PEAKS] * 18
    assert host.requests == []
    assert "already exists" in cli(*roadmap, "--out", tmp_path / "sheet.tsv").err


def test_roadmaps_real_epigenomes(cli, shared):
    found = rows(cli("sheet", "roadmap", shared / "reference" / "roadmap_epigenomes.tsv", "--core-marks"))
    assert len(found) == 127 * 5
    assert {row["tissue"] for row in found if row["biosample"].startswith("K562")} == {"blood"}


CHIP_ATLAS = [
    ("SRX1", "hg38", "TFs and others", "GATA2", "Blood", "K-562", 6691, 'note="unclosed'),
    ("SRX1", "hg19", "TFs and others", "GATA2", "Blood", "K-562", 6600, ""),
    ("ERX2", "hg38", "Histone", "H3K27ac", "Others", "Unclassified", 9000, "dose=5 \xb5g"),
    ("DRX3", "hg38", "TFs and others", "HNF4A", "Liver", "=Hepatocytes", 9000, "tissue=Liver"),
    ("SRX4", "hg38", "TFs and others", "SOX2", "Neural", "Neurons", 9000, "tissue=brain"),
    ("SRX5", "hg38", "Input control", "Input control", "Blood", "K-562", 9000, ""),
    ("SRX6", "hg38", "Histone", "H3K4me3", "Blood", "K-562", 12, ""),
    ("SRX7", "hg38", "ATAC-Seq", "ATAC-Seq", "Blood", "K-562", 9000, ""),
    ("SRX8", "mm10", "Histone", "H3K4me3", "Liver", "Liver", 9000, ""),
]


def test_chip_atlas(cli, host):
    host.files["/metadata/experimentList.tab"] = "".join(
        "\t".join([*row[:6], "NA", f"30180878,82.3,42.1,{row[6]}", "A title", "source_name=x", row[7]]) + "\n"
        for row in CHIP_ATLAS
    ).encode("latin-1")
    command = "sheet", "chip-atlas", "--base-url", host.url
    paper = rows(cli(*command))
    assert [(row["accession"], row["target"], row["tissue"]) for row in paper] == [
        ("DRX3", "HNF4A", "liver"),
        ("ERX2", "H3K27ac", ""),
        ("SRX1", "GATA2", "blood"),
    ]
    assert not paper[0]["biosample"].startswith("=")
    assert paper[2]["file"] == f"{host.url}/hg38/eachData/bed05/SRX1.05.bed"
    assert [row["target"] for row in rows(cli(*command, "--all"))[3:]] == ["SOX2", "open chromatin"]
    [mouse] = rows(cli(*command, "--genome", "GRCm38", "--threshold", "20"))
    assert mouse["file"].endswith("/mm10/eachData/bed20/SRX8.20.bed")
    assert "no column 'dose'" in cli(*command, "--where", "dose!=x").err
    assert "No file" in cli(*command, "--genome", "dm6").err


def encode_row(file, experiment, **changes):
    return {
        "File accession": file,
        "File format": "bed narrowPeak",
        "Output type": "IDR thresholded peaks",
        "File assembly": "GRCh38",
        "Experiment accession": experiment,
        "Assay": "TF ChIP-seq",
        "Biosample term name": "K562",
        "Biosample type": "cell line",
        "Experiment target": "NKX2-1-human",
        "Biological replicate(s)": "1, 2",
        "File download URL": f"https://www.encodeproject.org/files/{file}/@@download/{file}.bed.gz",
        "File Status": "released",
        "File analysis status": "released",
    } | {name.replace("_", " "): value for name, value in changes.items()}


def test_encode_takes_the_best_file_of_each_experiment(cli, tmp_path):
    liver = {"Biosample_type": "tissue", "Biosample_term_name": "liver", "Experiment_target": ""}
    table = [
        encode_row("F0", "A", File_format="bigBed narrowPeak"),
        encode_row("F1", "A", **{"Biological replicate(s)": "1"}),
        encode_row("F2", "A", File_analysis_status="archived"),
        encode_row("F3", "A", File_assembly="hg19"),
        encode_row("F4", "A"),
        encode_row("F5", "B", File_Status="revoked"),
        encode_row("F6", "B", Output_type="peaks and background as input for IDR"),
        encode_row("F7", "C", Assay="eCLIP", Output_type="peaks"),
        encode_row("F8", "D", Assay="DNase-seq", Output_type="peaks", **liver),
    ]
    with (tmp_path / "metadata.tsv").open("w") as file:
        writer = csv.DictWriter(file, table[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(table)
    found = rows(cli("sheet", "encode", tmp_path / "metadata.tsv"))
    assert [(row["accession"], row["target"], row["biosample"], row["tissue"]) for row in found] == [
        ("F4", "NKX2-1", "K562", ""),
        ("F8", "open chromatin", "liver", "liver"),
    ]
    assert found[0]["file"] == table[4]["File download URL"]
    assert "not ChIP-Atlas's" in cli("sheet", "chip-atlas", tmp_path / "metadata.tsv").err
