"""`add`, `list`, `collections`, `fit`, `export` and `delete`, on the local store and on a server's."""

import shutil

import openpyxl
import polars as pl
import pytest

from peakmatch.sheets.exported import ExportedSet, write_exported


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "home"


@pytest.fixture(params=["local", "server"])
def store(request, cli, home, monkeypatch):
    """`cli`, for one store or the other. Tests share it, each with collections of its own."""
    monkeypatch.setenv("PEAKMATCH_HOME", str(home))
    where = request.getfixturevalue("remote") if request.param == "server" else ()
    return lambda *arguments, **options: cli(*arguments, *where, **options)


def listed(store, collection, *more):
    return {one["name"]: one for one in store("list", "--collection", collection, "--json", *more).objects}


def test_adding_passes_a_bad_file_and_resumes(store, peak_files):
    options = "--collection", "lab", "--label", "batch=[red]1"
    assert store("add", peak_files["gm"], *options).status == 0
    done = store("add", *peak_files.values(), *options)
    assert done.status == 1
    assert "peakmatch: letter.txt: No chromosome" in done.err
    assert "damaged.bed: Dropped 1 row" in done.err
    assert "Added 2 files to lab; 1 already there; 1 refused." in done.err

    assert sorted(listed(store, "lab", "--status", "ready")) == ["damaged.bed", "gm.bed", "k562.bed"]
    assert "batch=[red]1" in store("list", "k562").out
    assert "lab" in store("collections").out
    nearest = store("search", peak_files["gm"], "--where", "batch=[red]1", "--json").objects[0]["neighbors"][
        0
    ]
    assert (nearest["name"], nearest["collection"], nearest["jaccard"]) == ("gm.bed", "lab", 1)


def test_a_growing_folder_is_added_again_from_anywhere(store, peak_files, tmp_path):
    for run, source in (("run1", "gm"), ("run2", "k562")):
        (tmp_path / run).mkdir()
        shutil.copy(peak_files[source], tmp_path / run / "peaks.bed")
        assert "Added 1 file " in store("add", tmp_path, "--collection", "growing").err
    assert "Added 0 files" in store("add", tmp_path / "run2", "--collection", "growing").err


def test_a_filter_knows_a_label_by_all_its_names(store, peak_files):
    for name, label in (("gm", "Cell line=GM12878"), ("k562", "cell_type=tumour > K562")):
        store("add", peak_files[name], "--collection", "aliases", "--label", label)
    assert list(listed(store, "aliases", "--where", "biosample=GM12878")) == ["gm.bed"]
    assert list(listed(store, "aliases", "--where", "cell line=tumour")) == ["k562.bed"]
    found = store("search", peak_files["k562"], "--where", "cell line!=K562", "--json").objects[0][
        "neighbors"
    ]
    assert found
    assert "K562" not in str([list(neighbor["labels"].values()) for neighbor in found])


def test_a_sheet_is_added_exported_and_added_again(store, peak_files, tmp_path):
    shutil.copy(peak_files["gm"], tmp_path)
    rows = ["File;Genome;Batch;note", "gm.bed;hg19;own;=1+1", f"{peak_files['k562']};;;OCT4", "gone.bed;;;"]
    (tmp_path / "sheet.csv").write_text("\n".join(rows))
    done = store("add", tmp_path / "sheet.csv", "--collection", "first", "--label", "batch=all", "--json")
    assert [one.get("labels") or one["error"]["code"] for one in done.objects] == [
        {"batch": "own", "note": "=1+1"},
        {"batch": "all", "note": "OCT4"},
        "file_not_found",
    ]

    assert store("export", "first", "--out", tmp_path / "out").status == 0
    assert (tmp_path / "out" / "gm.bed").read_bytes() == peak_files["gm"].read_bytes()
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out" / "sheet.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value} == {"s"}
    assert store("add", tmp_path / "out" / "sheet.xlsx", "--collection", "second").status == 0
    first, second = (
        {name: (one["sha256"], one["labels"]) for name, one in listed(store, collection).items()}
        for collection in ("first", "second")
    )
    assert first == second

    assert store("export", "first", "--out", tmp_path / "v.parquet", "--model", "re-vae").status == 0
    vector = pl.read_parquet(tmp_path / "v.parquet").filter(name="gm.bed")["vector"][0].to_list()
    assert vector == store("embed", peak_files["gm"], "--model", "re-vae", "--json").objects[0]["vector"]


def test_export_and_add_change_no_name_and_no_label(store, peak_files, tmp_path):
    odd = [
        "-",
        "NA",
        "null",
        "None",
        "nan",
        "007",
        "#N/A",
        "a\r\nb\tc",
        "a\u00a0b\u200b",
        "_x000D_",
        "\uffff",
    ]
    labels = {
        "a/b.bed": {"Cell Line": "P-1A", "file": "x", "genome": "mine", "target": "2024-10-04", "#a": "1"},
        "A_b.bed": {"cell_line": "P1-A", "label file": "y", "peakmatch name": "z", "fdr<=0.05": "=yes"},
        "NA": {f"k\\{at}": value for at, value in enumerate(odd)} | {"k" * 100: "long" * 550},
    }
    rows = [ExportedSet(f"{at}.bed", None, *pair) for at, pair in enumerate(labels.items())]
    for row in rows:
        shutil.copy(peak_files["gm"], tmp_path / row.file)
    write_exported(rows, tmp_path / "sheet.xlsx")
    assert store("add", tmp_path / "sheet.xlsx", "--collection", "typed").status == 0
    assert store("export", "typed", "--out", tmp_path / "out").status == 0
    assert store("add", tmp_path / "out" / "sheet.xlsx", "--collection", "again").status == 0
    assert {name: found["labels"] for name, found in listed(store, "again").items()} == labels
    assert list(listed(store, "again", "--where", r"fdr<\=0.05==yes")) == ["A_b.bed"]


def test_a_collections_labels_are_learned(store, peak_files):
    store("add", peak_files["k562"], peak_files["damaged"], "--collection", "own", "--label", "arm=1.5")
    assert "two or more classes" in store("fit", "own").err
    store("add", peak_files["gm"], "--collection", "own", "--label", "Arm=15")
    assert "Cross-validated" in store("fit", "own").out
    answer = store("predict", peak_files["k562"], "--labels-from", "own", "--json").objects[0]
    assert answer["predictions"]["arm"]["label"] == "1.5"


def test_deleting(store, peak_files):
    added = store("add", peak_files["k562"], peak_files["gm"], "--collection", "doomed", "--json").objects
    assert store("delete", added[0]["id"], "mistyped").status == 1
    assert store("delete", "--collection", "doomed", stdin=b"n\n").status == 1
    assert len(listed(store, "doomed")) == 2
    assert store("delete", added[0]["id"]).status == 0
    assert list(listed(store, "doomed")) == ["gm.bed"]
    assert store("delete", "--collection", "doomed", "--yes").status == 0
    assert "no collection 'doomed'" in store("list", "--collection", "doomed").err


def test_deleting_a_large_collection_leaves_no_file(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PEAKMATCH_HOME", str(home))
    monkeypatch.setattr("peakmatch.service.purging.FILES_PER_JOB", 1)
    for name in "abc":
        (tmp_path / name).write_text(f"private {name}")

    def kept():
        small = (path for path in home.rglob("*") if path.is_file() and path.stat().st_size < 100)
        return [path for path in small if path.read_bytes().startswith(b"private")]

    cli("add", *(tmp_path / name for name in "abc"), "--collection", "large")
    assert len(kept()) == 3
    cli("delete", "--collection", "large", "--yes")
    assert kept() == []


def test_an_export_stays_in_its_folder(cli, remote, cli_server, tmp_path):
    http = cli_server.client(cli_server.key)
    for name in ("../outside.bed", "same.bed", "SAME.bed", "sheet.xlsx", ".."):
        http.post("/v1/region-sets", content=name, params={"name": name, "collection": "odd"})
    assert cli("export", "odd", "--out", tmp_path / "out", *remote).status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len({path.name.casefold() for path in (tmp_path / "out").iterdir()}) == 6


def test_mistakes_are_named_and_make_no_store(cli, peak_files, tmp_path):
    (tmp_path / "sheet.csv").write_text("path,tissue\ngm.bed,blood\n")
    assert "no 'file' column" in cli("add", tmp_path / "sheet.csv").err
    assert "not KEY=VALUE" in cli("add", peak_files["gm"], "--label", "blood").err
    assert "peakmatch add" in cli("list").err
    assert not (tmp_path / "home").exists()
