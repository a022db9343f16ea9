"""A collection's head, its history in a check, and its audit, through the client."""

import pytest

import peakmatch
from peakmatch.errors import NotFoundError
from peakmatch.examples import example_peaks

DOSES = {"1.5": "K562", "15": "GM12878"}


@pytest.fixture
def peaks(shipped):
    def draw(biosample, seed, target="H3K27ac"):
        return example_peaks(shipped, seed=seed, target=target, biosample=biosample, peaks=8000)

    return draw


@pytest.fixture
def client():
    with peakmatch.LocalClient() as client:
        yield client


def add(client, data, **labels):
    return client.upload(data, collection="lab", labels=labels)


def own(client, data):
    return client.predict(data, labels_from="lab")


def test_a_head_of_histone_marks_abstains_on_open_chromatin(client, peaks):
    marks, lines = ("H3K27ac", "H3K36me3", "H3K27me3"), ("K562", "HUVEC", "HeLa-S3")
    for mark in marks:
        for line in lines:
            add(client, peaks(line, 0, mark), target=mark)
    [fitted] = client.fit_head("lab").result["labels"]
    assert (fitted["key"], fitted["values"]) == ("target", dict.fromkeys(marks, 3))
    assert fitted["accuracy"] > 0.7

    for mark in marks:
        assert own(client, peaks("K562", 9, mark)).predictions["target"].answer.label == mark
    stranger = own(client, peaks("K562", 9, "open chromatin"))
    assert stranger.predictions["target"].answer is None
    assert stranger.predictions["target"].probability < 0.5
    assert "Usual for" not in str(stranger.report())


def test_two_doses_stay_apart_and_other_cells_get_neither(client, peaks):
    for dose, line in DOSES.items():
        for seed in range(3):
            add(client, peaks(line, seed), dose=dose)
    assert client.fit_head("lab").result["labels"][0]["accuracy"] == 1
    for dose, line in DOSES.items():
        assert own(client, peaks(line, 9)).predictions["dose"].answer.label == dose
    for stranger in (peaks("HeLa-S3", 9), peaks("HUVEC", 9), peaks("K562", 9, "CTCF")):
        assert own(client, stranger).predictions["dose"].answer is None


def test_a_labs_hierarchy_is_answered_from_broad_to_narrow(client, peaks):
    """Nothing tells the two subsets apart."""
    kinds = {"T cell > Treg": "K562", "T cell > Th1": "K562", "B cell > naive": "GM12878"}
    for number, (kind, line) in enumerate(kinds.items()):
        for seed in range(3):
            add(client, peaks(line, 3 * number + seed), sort=kind)
    client.fit_head("lab")
    assert own(client, peaks("K562", 20)).predictions["sort"].answer.label == "T cell"
    naive = own(client, peaks("GM12878", 20)).predictions["sort"]
    assert [term.label for term in (naive, *naive.broader) if term.confident] == ["naive", "B cell"]


def test_a_check_finds_a_swap_of_lines_that_only_the_lab_knows(client, peaks):
    lines = {"donor 7": "K562", "donor 9": "GM12878"}
    for donor, line in lines.items():
        for seed in range(3):
            add(client, peaks(line, seed), cell_line=donor, replicate=str(seed))

    def check(stated, **options):
        labels = [{"Cell line": donor, "replicate": "1"} for donor in stated]
        run = [
            (peaks(line, 9), {"labels": row} | options)
            for line, row in zip(lines.values(), labels, strict=True)
        ]
        return client.check(run, progress=False)

    assert {file.verdict for file in check(reversed(lines)).files} == {"unsure"}
    assert {file.verdict for file in check(lines, collection="lab").files} == {"agrees"}
    swapped = check(reversed(lines), collection="lab")
    assert {file.verdict for file in swapped.files} == {"conflicts"}
    assert [finding.kind for finding in swapped.findings] == ["swap"]
    assert [(found.key, found.collection) for found in swapped.files[0].checks] == [("biosample", "lab")]
    with pytest.raises(NotFoundError):
        client.check_file(peaks("K562", 9), collection="absent")

    for record in client.list_region_sets(collection="lab"):
        [other] = lines.keys() - {record.labels["cell_line"]}
        client.update_region_set(record.id, labels={"cell_line": other})
    assert {file.verdict for file in check(reversed(lines), collection="lab").files} == {"agrees"}


def test_no_file_vouches_for_itself_in_an_audit_or_a_check(client, peaks):
    for dose, line in DOSES.items():
        for seed in range(3):
            add(client, peaks(line, seed), dose=dose)
    wrong = {
        add(client, peaks(line, 9), dose=dose).id
        for dose, line in zip(reversed(DOSES), DOSES.values(), strict=True)
    }
    audit = client.audit("lab")
    assert {file.id for file in audit.files if file.verdict != "agrees"} == wrong
    assert [finding.kind for finding in audit.findings] == ["swap"]
    assert client.check_file(peaks("K562", 9), labels={"dose": "15"}, collection="lab").verdict != "agrees"
