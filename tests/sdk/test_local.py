"""`import peakmatch` against a server: the same calls give the same answers and the same refusals."""

import pyarrow.parquet
import pytest

import peakmatch
from peakmatch_client import JobError, NotFoundError, PeakmatchError


def questions(client, path):
    embedded = client.embed(path, model="re-vae")
    return [
        embedded,
        client.search(path, k=2, where={"biosample": ["K562", "GM12878"]}, collection="reference"),
        client.check([(path, {"labels": {"target": "CTCF"}}), ("missing.bed", {})], progress=False),
        client.heatmap([embedded], k=2, where="target=CTCF"),
        client.file_track(path),
        client.chromosome_sizes("hg19"),
    ]


def test_questions_are_answered_alike_and_leave_nothing_on_disk(client, peak_file, tmp_path):
    assert questions(peakmatch, peak_file) == questions(client, peak_file)
    assert peakmatch.LocalClient().models() == client.models()
    assert not (tmp_path / "home").exists()


def test_calls_on_many_files_take_them_with_or_without_options_and_take_one(peak_file):
    labelled = {"labels": {"target": "CTCF"}}
    bare, paired = (peakmatch.check([(peak_file, own)], progress=False) for own in ({}, labelled))
    assert bare != paired
    for files in (peak_file, str(peak_file), [peak_file], (peak_file,), peak_file.parent.glob("*")):
        assert peakmatch.check(files, progress=False) == bare
    for files in ((peak_file, labelled), [[peak_file, labelled]], {peak_file: labelled}):
        assert peakmatch.check(files, progress=False) == paired
    with peak_file.open("rb") as file:
        assert [stored.name for stored in peakmatch.upload_many(file, progress=False)] == [peak_file.name]


@pytest.mark.parametrize("options", [{"k": 0}, {"where": "tissue"}, {"genome": "hg99"}, {"collection": "x"}])
def test_refusals_are_alike(client, peak_file, options):
    found = []
    for backend in (peakmatch, client):
        with pytest.raises(PeakmatchError) as refusal:
            backend.search(peak_file, **options)
        found.append((type(refusal.value), refusal.value.code, refusal.value.message))
    assert found[0] == found[1]


def test_a_collection_is_kept_without_a_server(peak_file, tmp_path):
    with peakmatch.LocalClient() as local:
        stored = local.upload(peak_file, collection="my lab", labels={"batch": "1"})
        with pytest.raises(JobError, match="No chromosome"):
            local.upload(b"Dear colleague,\n", collection="my lab")
        assert local.update_region_set(stored.id, labels={"batch": None, "kit": "A"}).labels == {"kit": "A"}
        assert [found.id for found in local.list_region_sets(where="kit=A", limit=1)] == [stored.id]
        assert local.search(peak_file, k=1).neighbors[0].id == stored.id
        assert local.predictions(stored.id).predictions == local.predict(peak_file).predictions
        assert local.download(stored.id) == peak_file.read_bytes()
        vectors = pyarrow.parquet.read_table(local.export_vectors("my lab", tmp_path / "v.parquet"))
        assert vectors["id"].to_pylist() == [stored.id]
        reference = local.search(peak_file, k=1, collection="reference").neighbors[0]
        assert "no test" in local.predictions(reference.id).warnings[0]
        local.delete_collection("my lab")
        with pytest.raises(NotFoundError):
            local.get_region_set(stored.id)
