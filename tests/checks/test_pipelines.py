"""Pipelines' sheets and results, unedited."""

import csv
import json

import pytest

from peakmatch.errors import InputError
from peakmatch.features.checks.planning import plan
from peakmatch.features.checks.report import distinct_names
from peakmatch.features.checks.vocabulary import IN_NAME, Vocabulary

CHIP = "bwa/merged_library/macs3/narrow_peak/"
ATAC = "bwa/merged_library/macs2/broad_peak/"
CUT = "03_peak_calling/04_called_peaks/"
LAYOUTS = {
    "chipseq 2.1": (
        "sample,fastq_1,fastq_2,replicate,antibody,control,control_replicate\n"
        "IP,a,,1,CTCF,IN,1\nIP,b,,1,CTCF,IN,1\nIP,c,,10.0,CTCF,IN,1\nIN,d,,1,,,\n",
        {"IP_REP1": CHIP + "IP_REP1_peaks.narrowPeak", "IP_REP10": CHIP + "IP_REP10_peaks.narrowPeak"},
        [
            CHIP + "IP_REP1_summits.bed",
            CHIP + "IP_REP1_peaks.xls",
            CHIP + "consensus/CTCF/CTCF.consensus_peaks.bed",
        ],
    ),
    "chipseq 2.0": (
        "sample,fastq_1,fastq_2,antibody,control\nIP_REP1,a,,CTCF,WT_REP1\nWT_REP1,b,,,\n",
        {"IP_REP1": "macs2/broadPeak/IP_REP1_peaks.broadPeak"},
        ["macs2/broadPeak/IP_REP1_peaks.gappedPeak", "macs2/broadPeak/KO_IP_REP1_peaks.broadPeak"],
    ),
    "chipseq 1": (
        "group,replicate,fastq_1,fastq_2,antibody,control\nIP,1,a,,CTCF,IN\nIN,1,b,,,\n",
        {"IP_R1": "macs/narrowPeak/IP_R1_peaks.narrowPeak"},
        [],
    ),
    "atacseq": (
        "sample,fastq_1,fastq_2,replicate\nCONTROL,a,b,1\nCONTROL,c,d,1\nT 1.5h,e,f,1\n",
        {
            "CONTROL_REP1": ATAC + "CONTROL_REP1.mLb.clN_peaks.broadPeak",
            "T 1.5h_REP1": ATAC + "T_1.5h_REP1.mLb.clN_peaks.broadPeak",
        },
        ["bwa/merged_replicate/macs2/broad_peak/CONTROL.mRp.clN_peaks.broadPeak"],
    ),
    "cutandrun": (
        "group,replicate,fastq_1,fastq_2,control\nh3k27me3,1,a,b,igg_ctrl\nctcf,1,c,d,igg_ctrl\nigg_ctrl,1,e,f,\n",
        {
            "h3k27me3_R1": CUT + "seacr/h3k27me3_R1.seacr.peaks.stringent.bed",
            "ctcf_R1": CUT + "macs2/ctcf_R1.macs2_peaks.narrowPeak",
        },
        [CUT + "macs2/ctcf_R1.macs2.peaks.cut.bed", "03_peak_calling/06_fragments/h3k27me3_R1.frags.cut.bed"],
    ),
    "DiffBind": (
        "SampleID,Tissue,Factor,Condition,Treatment,Replicate,bamReads,ControlID,bamControl,Peaks,PeakCaller\n"
        "BT4741,BT474,ER,Resistant,Full-Media,1,a.bam,BT474c,c.bam,/old/a/peaks.txt,bed\n"
        "BT4742,BT474,ER,Resistant,Full-Media,2,b.bam,BT474c,c.bam,C:\\old\\b\\peaks.txt,bed\n",
        {"BT4741": "run/a/peaks.txt", "BT4742": "run/b/peaks.txt"},
        ["run/c/peaks.txt"],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_row_finds_its_file(layout):
    sheet, expected, others = LAYOUTS[layout]
    found = plan(sheet.encode(), [*others, *expected.values(), "multiqc/multiqc_report.html"])
    assert {row.sample: row.path for row in found.files} == expected
    assert all(("pipeline" in row.labels) == (layout == "atacseq") for row in found.files)


def test_a_row_with_no_file_or_two_is_refused_and_keeps_its_place():
    sheet = b"sample,replicate,antibody\nA,1,CTCF\nA,2,CTCF\nA,3,CTCF\n"
    found = plan(sheet, ["A_REP1_peaks.bed", "x/A_REP2_peaks.bed", "y/A_REP2_peaks.bed"])
    assert [row.refusal and row.refusal.error.code for row in found.files] == [
        None,
        "ambiguous_file",
        "file_not_found",
    ]


@pytest.mark.parametrize(
    ("rows", "paths", "expected"),
    [
        (["rep1/peaks.bed", "rep2/peaks.bed"], ["rep1/peaks.bed"], ["rep1/peaks.bed", None]),
        (["rep1/peaks.bed", "rep2/peaks.bed"], ["peaks.bed"], [None, None]),
        (["a/macs/x.bed", "b/macs/x.bed"], ["run/a/macs/x.bed"], ["run/a/macs/x.bed", None]),
        (["peaks/x.bed"], ["old/x.bed"], [None]),
        (["peaks/x.bed", "./y.bed"], ["x.bed", "run/y.bed"], ["x.bed", "run/y.bed"]),
    ],
)
def test_a_namesake_never_stands_in_for_a_missing_file(rows, paths, expected):
    assert [row.path for row in plan("\n".join(["file", *rows]).encode(), paths).files] == expected


@pytest.mark.parametrize(
    ("rows", "code"),
    [("B,CTCF", "no_peak_files"), ("A,CTCF\nA,RAD21", "duplicate_sample"), (",CTCF", "missing_sample")],
)
def test_a_sheet_that_cannot_be_matched_is_refused(rows, code):
    with pytest.raises(InputError) as refusal:
        plan(f"sample,antibody\n{rows}\n".encode(), ["A_peaks.narrowPeak"])
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("MCF_7_ER_rep1", {"target": "ER", "biosample": "MCF_7"}),
        ("HeLa-S3.Pol_II.R2", {"target": "Pol_II", "biosample": "HeLa-S3"}),
        ("H9_EZH2_KO_h3k27me3_R1", {"target": "h3k27me3", "biosample": "H9"}),
        ("liver_ATAC", {"target": "ATAC", "tissue": "liver"}),
        ("plate_B_H9_T24_rest_beta", {}),
        ("K562_vs_HepG2_siCTCF", {}),
    ],
)
def test_labels_are_read_from_a_samples_name(bundle, name, stated):
    vocabulary = Vocabulary(bundle)
    assert vocabulary.statements({"Sample": name}) == {key: (text, IN_NAME) for key, text in stated.items()}
    assert vocabulary.stated({"Sample": name, "Mark": "X", "Cell": "Y"}) == {"target": "X", "biosample": "Y"}


@pytest.fixture
def run(cli, peaks, tmp_path):
    """Checks an nf-core/chipseq run, from the cell line that each replicate of each sample really is."""

    def check(samples, *options):
        (folder := tmp_path / "results" / CHIP).mkdir(parents=True, exist_ok=True)
        lines = [
            "sample,fastq_1,fastq_2,replicate,antibody,control,control_replicate",
            "INPUT,in.fq.gz,,1,,,",
        ]
        for sample, cell_lines in samples.items():
            for number, line in enumerate(cell_lines, 1):
                lines.append(f"{sample},{sample}{number}.fq.gz,,{number},H3K4me3,INPUT,1")
                (folder / f"{sample}_REP{number}_peaks.narrowPeak").write_bytes(
                    peaks("H3K4me3", line, number)
                )
        (sheet := tmp_path / "samplesheet.csv").write_text("\n".join(lines))
        return cli("check", sheet, "--peaks", tmp_path / "results", *options)

    return check


def test_cell_lines_in_names_are_checked_here_and_on_a_server(run, remote, tmp_path):
    samples, table = {"K562_IP": ["HeLa-S3"], "HeLa_IP": ["K562"]}, tmp_path / "run_mqc.json"
    table.write_text("an earlier run")
    done = run(samples, "--tsv", "--multiqc", table, "--force")
    rows = list(csv.DictReader(done.out.splitlines(), delimiter="\t"))
    assert done.status == 1
    assert [(row["sample"], row["verdict"], row["biosample.source"]) for row in rows] == [
        ("K562_IP_REP1", "conflicts", IN_NAME),
        ("HeLa_IP_REP1", "conflicts", IN_NAME),
    ]
    assert list(json.loads(table.read_text())["data"]) == ["K562_IP_REP1", "HeLa_IP_REP1"]
    assert run(samples, "--tsv", *remote).out == done.out


def test_a_replicate_from_another_line_conflicts_though_no_line_is_stated(run):
    done = run({"A": ["K562", "HeLa-S3", "K562"], "B": ["K562"]}, "--json")
    assert [row["verdict"] for row in done.objects] == ["agrees", "conflicts", "agrees", "agrees"]
    assert all("not checked: biosample" in row["reason"] for row in done.objects)


def test_force_never_replaces_the_sheet(run, tmp_path):
    done = run({"A": ["K562"]}, "--html", tmp_path / "samplesheet.csv", "--force")
    assert (done.status, "is an input" in done.err) == (1, True)
    assert (tmp_path / "samplesheet.csv").read_text().startswith("sample,")


def test_what_cannot_be_checked_is_said_and_shown(run):
    done = run({"A": ["K562"]})
    assert done.status == 0
    assert "Not checked: the biosample of 1 file" in done.out
    assert "K562" in done.out


def test_heat_map_names_tell_files_apart():
    folder = "/data/projects/2026/results/bwa/merged_library/macs3"
    assert distinct_names([f"{folder}/{name}/filtered_peaks.narrowPeak" for name in "AB"]) == ["A", "B"]
    assert len(set(distinct_names(["x", *(f"{folder}/{name}/{folder}" for name in "AB")]))) == 3
