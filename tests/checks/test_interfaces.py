import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from peakmatch.examples import example_peaks
from peakmatch.models.universe import unpack
from peakmatch.regions.region_set import RegionSet
from peakmatch.sheets.reading import read_sheet
from peakmatch_client import Client, NotFoundError

VERDICTS = ["agrees", "conflicts", "agrees", "conflicts", "agrees", "unsure", "unsure", "unsure"]


@pytest.fixture
def client(cli_server):
    with Client(cli_server.url, api_key=cli_server.key) as client:
        yield client


def test_check_names_the_swap_the_replicates_and_the_duplicate(cli, sheet, tmp_path):
    done = cli("check", sheet, "--json")
    rows = done.objects
    assert done.status == 1
    assert [row["verdict"] for row in rows] == VERDICTS
    assert {(one["kind"], *one["files"]) for row in rows for one in row["findings"]} == {
        ("swap", "b.bed", "d.bed"),
        ("replicates", "a.bed", "d.bed"),
        ("replicates", "b.bed", "c.bed"),
        ("duplicate", "e.bed", "f.bed"),
    }
    assert [row["file"] for row in rows if row["error"]] == ["letter.txt", "gone.bed"]
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("rows", "status"),
    [("a.bed,K562\nc.bed,my line", 0), ("a.bed,K562\ngone.bed,K562", 1), ("gone.bed,K562", 1)],
)
def test_unsure_passes_and_a_refusal_does_not(cli, sheet, rows, status):
    (other := sheet.with_name("other.csv")).write_text(f"file,biosample\n{rows}\n")
    done = cli("check", other, "--json")
    assert (done.status, done.objects[-1]["verdict"]) == (status, "unsure")


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_server_prints_the_same_and_stores_nothing(cli, remote, client, sheet, form):
    before = client.list_jobs().total, client.list_region_sets().total
    assert cli("check", sheet, *form, *remote) == cli("check", sheet, *form)
    assert (client.list_jobs().total, client.list_region_sets().total) == before


def test_reports_keep_text_as_text_and_are_the_same_through_the_sdk(cli, client, sheet, tmp_path):
    page, table = tmp_path / "check.html", tmp_path / "run_mqc.json"
    assert "look swapped" in cli("check", sheet, "--html", page, "--multiqc", table).out
    pictures = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page.read_text())
    labels, files = ("".join(ElementTree.fromstring(base64.b64decode(one)).itertext()) for one in pictures)
    assert "<b>$my line$</b>" in labels
    assert "f.bed" in files
    assert "<b>$my" not in page.read_text() + table.read_text()
    content = json.loads(table.read_text())["data"]
    assert [row["Verdict"] for row in content.values()] == VERDICTS
    assert "Swapped (d.bed)" in content["b"]["Pairs"]

    result = client.check([(row.path, {"labels": row.labels}) for row in read_sheet(sheet)], progress=False)
    assert result.to_pandas().verdict.tolist() == VERDICTS
    assert client.check_report(result) == page.read_bytes()
    assert client.check_report(result, format="multiqc") == table.read_bytes()


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("--html", "a.bed", "already exists"),
        ("--html", "no/x.html", "cannot be"),
        ("--multiqc", "x.json", "_mqc"),
    ],
)
def test_a_bad_report_name_is_refused_before_the_work(cli, sheet, option, name, message):
    done = cli("check", sheet, option, sheet.parent / name)
    assert (done.status, done.out) == (1, "")
    assert message in done.err


@pytest.mark.parametrize("route", ["/v1/check", "/v1/check/report"])
@pytest.mark.parametrize("body", [b"", b"file\ttarget\nx.bed\tCTCF\n", b'{"file": "x"}'])
def test_other_bodies_are_refused(cli_server, route, body):
    answer = cli_server.client(cli_server.key).post(route, content=body)
    assert (answer.status_code, answer.json()["code"]) == (422, "bad_evidence")


def test_audit_leaves_out_the_own_experiment_and_is_private(
    cli, remote, cli_server, client, bundle, sheet, tmp_path
):
    """Under a label of one reference only, a copy of that reference can vouch for itself in `check` alone."""
    [row] = np.flatnonzero(bundle.atlas.column("target") == "RUNX3")
    covered = unpack(bundle.atlas.profiles[row], len(bundle.universe))
    start, end = (bounds[covered] for bounds in bundle.universe.intervals("hg19"))
    middle = (start + end) // 2
    copy = tmp_path / "copy.bed"
    copy.write_bytes(RegionSet.sorting(bundle.assemblies["hg19"], middle, middle + 1, None).to_bed())
    assert client.check_file(copy, labels={"target": "RUNX3"}, genome="hg19").checks[0].probability > 0.5

    printed = []
    for where in ((), remote):
        cli("add", sheet, "--collection", "run", *where)
        cli("add", copy, "--collection", "run", "--label", "target=RUNX3", "--genome", "hg19", *where)
        done = cli("audit", "run", "--json", *where)
        assert done.status == 1
        printed.append([row | {"id": None} for row in done.objects])
    assert printed[0] == printed[1]
    rows = {row["file"]: row for row in printed[0]}
    assert [name for name, row in rows.items() if row["verdict"] == "conflicts"] == ["b.bed", "d.bed"]
    assert rows["c.bed"]["verdict"] == "agrees"
    assert rows["b.bed"]["findings"][0]["files"] == ["b.bed", "d.bed"]
    assert rows["letter.txt"]["error"]
    assert rows["copy.bed"]["checks"][0]["read_as"] is None
    assert rows["copy.bed"]["left_out"] == [bundle.atlas.references[row].id]
    same = client.list_region_sets(collection="reference", where={"target": "H3K4me3", "biosample": "K562"})
    assert sorted(rows["a.bed"]["left_out"]) == sorted(one.id for one in same)

    with Client(cli_server.url, api_key=cli_server.create_key("stranger", "admin")) as stranger:
        with pytest.raises(NotFoundError):
            stranger.audit("run")
        assert stranger.list_jobs().total == 0


def test_deleting_a_set_withdraws_the_audits_that_name_it(client, bundle):
    first, _ = (
        client.upload(example_peaks(bundle, seed=seed, peaks=3000), name=name, collection="audited")
        for seed, name in enumerate(("patient-7", "other"))
    )
    job = client.wait(client.start_audit("audited").id)
    assert "patient-7" in str(job.result)
    client.delete_region_set(first.id)
    assert "patient-7" not in str(list(client.list_jobs()))
    assert client.get_job(job.id).error.code == "collection_changed"
