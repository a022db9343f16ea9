"""`search`, `predict`, `embed` and `example`."""

import os
import re
import shutil
import subprocess
import sys

import pytest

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
        verdict = "confident" if prediction["confident"] else "unsure"
        assert re.search(rf"\n{key} +{prediction['label']}.*% +{verdict} +{prediction['references']}", report)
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


def imported_by(arguments, env, **options):
    """What a command printed, and the packages that it imported."""
    command = [sys.executable, "-X", "importtime", *PEAKMATCH[1:], *arguments]
    done = subprocess.run(command, env=env, capture_output=True, check=True, **options)
    return done.stdout, set(re.findall(r"\| +(\w+)", done.stderr.decode()))


def test_the_first_run_in_a_narrow_ascii_terminal_imports_no_server(tmp_path):
    env = environment(tmp_path / "home") | {"COLUMNS": "50", "PYTHONIOENCODING": "ascii"}
    with subprocess.Popen([*PEAKMATCH, "example"], env=env, stdout=subprocess.PIPE) as example:
        out, imported = imported_by(["search", "-"], env, stdin=example.stdout)
    assert re.search(r"biosample +K562", out.decode("ascii"))
    assert max(map(len, out.splitlines())) <= 50
    assert "numba" in imported
    assert not imported & {"sqlalchemy", "faiss", "fastapi", "httpx", "torch", "gensim", "sklearn", "pandas"}


def test_help_imports_nothing_heavy(tmp_path):
    out, imported = imported_by(["--help"], environment(tmp_path / "home"))
    assert b"search" in out
    assert not imported & {"numpy", "numba", "pydantic", "sqlalchemy", "httpx"}
