"""`search`, `predict`, `embed` and `example`."""

import csv
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from peakmatch.examples import example_peaks
from tests.servers import PEAKMATCH, environment

QUESTIONS = [
    ("search", {"k": 3, "where": "biosample!=K562", "by": "origin", "collection": "reference"}),
    ("search", {"model": "re-vae", "method": "pcc", "collection": "reference"}),
    ("predict", {"target": "H3K4me3", "genome": "hg38"}),
    ("embed", {"model": "re-vae"}),
]


def flags(options):
    return [part for key, value in options.items() for part in ("-k" if key == "k" else f"--{key}", value)]


@pytest.mark.parametrize(("command", "options"), QUESTIONS)
def test_json_is_what_http_answers(cli, cli_server, peak_files, command, options):
    path = peak_files["damaged"]
    http = cli_server.client(cli_server.key)
    answer = http.post(f"/v1/{command}", files={"file": (path.name, path.read_bytes())}, params=options)
    done = cli(command, path, "--json", *flags(options))
    assert (done.status, done.objects, done.err) == (0, [answer.json()], "")


@pytest.mark.parametrize("form", [["--json"], []])
@pytest.mark.parametrize("command", [["search", "--collection", "reference"], ["predict"], ["embed"]])
def test_a_server_gives_the_same_output(cli, remote, peak_files, command, form):
    arguments = [*command, *peak_files.values(), "missing.bed", *form]
    assert cli(*arguments, *remote) == cli(*arguments)


def test_a_refused_file_keeps_its_place_and_the_rest_go_on(cli, peak_files, tmp_path):
    paths = [peak_files["letter"], peak_files["gm"], "missing.bed", tmp_path, peak_files["damaged"], "-"]
    done = cli("predict", *paths, "--json", "--strict", stdin=peak_files["k562"].read_bytes())
    codes = [one.get("error", {}).get("code") for one in done.objects]
    assert codes == ["unknown_layout", None, "file_not_found", "not_a_file", "bad_row", None]
    assert done.objects[2] == {
        "file": "missing.bed",
        "error": {"code": "file_not_found", "message": "There is no file 'missing.bed'. Check the path."},
    }
    assert done.status == 1
    assert not (tmp_path / "home").exists()


def test_many_files_keep_their_order_and_their_answers(cli, peak_files):
    paths = [peak_files[name] for name in ("k562", "gm", "damaged")]
    alone = [cli("predict", path, "--json").out for path in paths]
    assert cli("predict", *paths * 12, "--json", "--threads", 4).out == "".join(alone) * 12


def test_processes_answer_a_large_batch_as_threads_do(cli, peak_files, monkeypatch):
    paths = [peak_files["k562"], "missing.bed", peak_files["letter"], peak_files["gm"]]
    expected = cli("search", *paths, "--json", "-k", 3)
    monkeypatch.setattr("peakmatch.cli.processes.FILES_EACH", 2)
    monkeypatch.setattr("peakmatch.cli.processes.LOT", 3)
    monkeypatch.setattr("peakmatch.cli.backends.connect", None)  # only other processes can answer now
    assert cli("search", *paths, "--json", "-k", 3, "--threads", 2) == expected


def test_a_folder_gives_each_of_its_peak_files_once(cli, peak_files, tmp_path):
    run = tmp_path / "results"
    wanted = ["a.bed.gz", "macs/b_peaks.narrowPeak", "macs/c_summits.bed"]
    others = ["macs/b_summits.bed", "macs/b_peaks.xls", "notes.txt", "._a.bed", ".work/d.bed"]
    for name in wanted + others:
        (run / name).parent.mkdir(parents=True, exist_ok=True)
        (run / name).symlink_to(peak_files["k562"])
    (run / "macs" / "back").symlink_to(run)
    names = [name.rpartition("/")[2] for name in wanted]
    assert [answer["file"] for answer in cli("predict", run, "--json").objects] == names
    assert [row["file"] for row in table(cli("add", run, "--tsv", "--label", "batch=7").out)] == names
    assert "batch=7" in cli("search", peak_files["k562"], "-k", 1).out


def table(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def test_tsv_has_one_row_for_each_file(cli, peak_files, tmp_path):
    formula = shutil.copy(peak_files["gm"], tmp_path / "=1+1\t.bed")
    paths = [peak_files["letter"], peak_files["k562"], formula]
    done, answer = cli("search", *paths, "--tsv"), cli("search", paths[1], "--json").objects[0]
    refused, row, odd = table(done.out)
    assert (done.status, refused["file"], refused["target"]) == (1, "letter.txt", "")
    assert "No chromosome" in refused["error"]
    assert (row["species"], row["peaks"], row["error"]) == ("human", "5000", "")
    assert row["target_best_guess"] == answer["predictions"]["target"]["label"]
    assert row["nearest_name"] == answer["neighbors"][0]["name"]
    assert odd["file"] == "'=1+1\\t.bed"


def test_the_version_is_the_installed_one(cli):
    assert cli("--version").out == f"peakmatch {version('peakmatch')}\n"


def test_files_of_one_name_are_told_apart(cli, peak_files, tmp_path):
    twin = shutil.copy(peak_files["gm"], tmp_path / "k562.bed")
    done = cli("embed", peak_files["k562"], twin, peak_files["gm"], "--json")
    assert [one["file"] for one in done.objects] == [str(peak_files["k562"]), str(twin), "gm.bed"]


@pytest.mark.parametrize(
    "mistake", [["--where", "tisue!=blood"], ["--target", "H3K99"], ["--collection", "x"]]
)
def test_a_mistaken_option_is_reported_once(cli, remote, peak_files, mistake):
    arguments = ["search", peak_files["k562"], peak_files["gm"], *mistake]
    done = cli(*arguments)
    assert (done.status, done.out, done.err.count("peakmatch:")) == (1, "", 1)
    assert cli(*arguments, *remote) == done


def test_a_missing_key_names_the_variable(cli, cli_server, peak_files):
    done = cli("predict", peak_files["gm"], "--server", cli_server.url)
    assert done.status == 1
    assert "PEAKMATCH_API_KEY" in done.err


def test_the_report_shows_the_answer(cli, peak_files):
    answer = cli("search", peak_files["damaged"], "--json").objects[0]
    report = cli("search", peak_files["damaged"]).out
    assert report.startswith("damaged.bed\n5,000 peaks on hg38 (inferred)")
    assert answer["input"]["warnings"][0] in report
    for key, prediction in answer["predictions"].items():
        sure = [term["label"] for term in (prediction, *prediction["broader"]) if term["confident"]]
        shown, verdict = (sure[0], "confident") if sure else (prediction["label"] + "?", "unsure")
        assert re.search(rf"\n{key} +{re.escape(shown)} .*% +{verdict}", report)
    for one in answer["neighbors"]:
        row = (
            rf"{re.escape(one['name'])} +{one['score']:.3f} +{one['jaccard']:.3f} .*{one['accession'] or ''}"
        )
        assert re.search(row, report)
    assert re.search(r"Peaks +5,000 +[\d,]+ to [\d,]+", report)


def test_an_abstention_gives_its_reason(cli, peak_files):
    few = b"".join(peak_files["gm"].read_bytes().splitlines(keepends=True)[::25])
    report = cli("predict", "-", "--genome", "hg19", stdin=few).out
    assert "Unsure of target, biosample, tissue: Few peaks" in report
    assert "confident " not in report.replace("a confident answer", "")


def test_names_stay_text(cli, peak_files, tmp_path):
    odd = shutil.copy(peak_files["gm"], tmp_path / os.fsdecode(b"[bold]:smile:\x1b[2J\xff.bed"))
    done = cli("predict", odd, tmp_path / "\x1b[2Jmissing")
    assert done.out.startswith("[bold]:smile:\\x1b[2J\\udcff.bed\n")
    assert "\x1b" not in done.out + done.err


def test_the_example_never_overwrites(cli, tmp_path):
    out = tmp_path / "example.bed"
    assert cli("example", "--genome", "hg19", "--out", out).status == 0
    assert out.read_text().startswith("# Synthetic")
    assert "already exists" in cli("example", "--out", out).err
    assert cli("embed", out, "--json").objects[0]["input"]["genome"] == "hg19"


def test_a_mouse_assembly_gives_a_mouse_example(cli, tmp_path):
    assert cli("example", "--genome", "mm10", "--out", tmp_path / "mouse.bed").status == 0
    answer = cli("predict", tmp_path / "mouse.bed", "--json").objects[0]
    assert (answer["input"]["genome"], answer["predictions"]["biosample"]["label"]) == ("mm10", "MEL")


def imported_by(arguments, env, **options):
    """What a command printed, and the packages that it imported."""
    command = [sys.executable, "-X", "importtime", *PEAKMATCH[1:], *arguments]
    done = subprocess.run(command, env=env, capture_output=True, check=True, **options)
    return done.stdout, set(re.findall(r"\| +(\w+)", done.stderr.decode()))


def test_kernels_run_without_scipys_algebra_which_can_still_be_imported():
    script = """
from peakmatch.cli.backends import load_numba
load_numba()
import gc, sys, numpy
from peakmatch.models.universe import count
print(count(numpy.uint64([7])), "scipy.linalg" in sys.modules, gc.isenabled())
import scipy.linalg.cython_blas
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"3", b"False", b"True"]


def test_the_first_run_in_a_narrow_ascii_terminal_imports_no_server(tmp_path):
    env = environment(tmp_path / "home") | {"COLUMNS": "50", "PYTHONIOENCODING": "ascii"}
    with subprocess.Popen([*PEAKMATCH, "example"], env=env, stdout=subprocess.PIPE) as example:
        out, imported = imported_by(["search", "-"], env, stdin=example.stdout)
    assert re.search(r"biosample +K562", out.decode("ascii"))
    assert max(map(len, out.splitlines())) <= 50
    assert "numba" in imported
    assert not imported & {
        "sqlalchemy",
        "faiss",
        "fastapi",
        "httpx",
        "torch",
        "gensim",
        "sklearn",
        "pandas",
        "jinja2",
    }


def test_help_imports_nothing_heavy(tmp_path):
    out, imported = imported_by(["--help"], environment(tmp_path / "home"))
    assert b"search" in out
    assert not imported & {"numpy", "numba", "pydantic", "sqlalchemy", "httpx"}


def test_a_mouse_file_finds_human_experiments_of_its_kind(cli, cli_server, shipped, peak_files):
    data = example_peaks(shipped.bundle, genome="mm39", target="H3K4me1", biosample="MEL")
    [own] = cli("search", "-", "--json", stdin=data).objects
    [human] = cli("search", "-", "--species", "human", "--by", "origin", "--json", stdin=data).objects
    assert (human["input"]["genome"], human["predictions"]) == ("mm39", own["predictions"])
    assert all(near["id"].startswith("ref-mouse-") for near in own["neighbors"])
    assert all(shipped.atlas.references.find(near["id"]) is not None for near in human["neighbors"])
    assert {(near["labels"]["tissue"], near["jaccard"]) for near in human["neighbors"][:3]} == {
        ("blood", None)
    }
    http = cli_server.client(cli_server.key)
    assert (
        http.post("/v1/search?species=human&by=origin", content=data).json()["neighbors"]
        == human["neighbors"]
    )
    assert (
        human["neighbors"][0]["name"]
        in cli("search", "-", "--species", "Human", "--by", "origin", stdin=data).out
    )
    [refused] = cli("search", peak_files["k562"], "--species", "mouse", "--json").objects
    assert refused["error"]["code"] == "species_unsupported"
