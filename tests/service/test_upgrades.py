"""What release 0.1.0 stored opens whole, and moves on to new atlases and further species."""

import json
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from peakmatch.cli.main import command_line
from peakmatch.errors import PeakmatchError
from peakmatch.local import LocalClient
from peakmatch.models.bundle import Bundle
from peakmatch.models.references import References
from peakmatch.models.writing import replace_atlas, write_bundle
from peakmatch.regions.assembly import known_assemblies
from peakmatch.service import access, backups, bundles
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch.training.settings import PRESETS
from tests.atlases.genomes import tissue_files, tissue_peaks
from tests.tiny_bundle import tiny_settings

MM10 = known_assemblies()["mm10"].lengths


@pytest.fixture(scope="module")
def before(released):
    return json.loads((released / "answers.json").read_text())


@pytest.fixture
def store(released, tmp_path):
    return Settings(home=shutil.copytree(released / "store", tmp_path / "store"))


@pytest.fixture(scope="module")
def two_species(released, tmp_path_factory):
    """The released bundle's fly, and a mouse whose vectors have the same length."""
    folder, small = tmp_path_factory.mktemp("mouse"), tiny_settings()
    files = tissue_files(MM10)
    for name, (_, peaks) in files.items():
        (folder / name).write_bytes(peaks)
    rows = [f"{name}\t{tissue}" for name, (tissue, _) in files.items()]
    (folder / "sheet.tsv").write_text("\n".join(["file\ttissue", *rows]))
    (folder / "sizes").write_text("".join(f"{name}\t{length}\n" for name, length in MM10.items()))
    command = ["train", folder / "sheet.tsv", "--out", folder / "bundle", "--with", released / "bundle"]
    command += ["--genome", "mm10", "--chrom-sizes", folder / "sizes"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PRESETS, "default", replace(small, word2vec=replace(small.word2vec, dimensions=8)))
        done = CliRunner().invoke(command_line(), list(map(str, command)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return folder / "bundle"


def scores(neighbors):
    return {(found["id"], name): found[name] for found in neighbors for name in ("score", "jaccard")}


def best(answer):
    return {key: found["label"] for key, found in answer["predictions"].items() if key != "dose"}


def assert_answers_as_before(client, released, before):
    kept = ("id", "name", "labels", "status", "sha256", "bedbase_id", "error")
    assert [{name: found.model_dump()[name] for name in kept} for found in client.list_region_sets()] == [
        {name: found[name] for name in kept} for found in before["sets"]
    ]
    now = client.search(released / "query.bed", k=100).model_dump()
    assert scores(now["neighbors"]) == pytest.approx(scores(before["search"]["neighbors"]), abs=2e-4)
    assert len(now["neighbors"]) == 18
    assert best(now) == best(before["search"]) == {"tissue": "brain"}
    own = client.predict(released / "query.bed", labels_from="lab").model_dump()
    assert best(own) == best(before["own_labels"]) == {"Organ": "Brain"}


def switch(settings, bundle):
    with Service(settings) as service:
        bundles.use_bundle(service, bundle)
        bundles.finish_switch(service)


def embeddings_made(client):
    return sum(job.kind == "embed" and job.status == "succeeded" for job in client.list_jobs())


def test_a_store_opens_whole(store, released, before):
    assert_whole(store, released, before)


def test_a_backup_restores_whole(new_settings, released, before):
    with Service(new_settings()) as service:
        backups.restore(service, released / "backup")
    assert_whole(service.settings, released, before)


def assert_whole(store, released, before):
    client = LocalClient(store)
    assert_answers_as_before(client, released, before)
    assert len(list(client.list_region_sets(where="dose=1.5"))) == 5
    assert client.download(before["sets"][0]["id"]).startswith(b"2L\t")
    client.close()
    with Service(store) as service:
        assert access.authenticate(service, before["key"]).owner == "local"


def test_a_trained_bundle_answers_and_has_a_map(released, before, tmp_path):
    client = LocalClient(Settings(home=tmp_path / "none", bundle=released / "bundle"))
    now = client.search(released / "query.bed", k=100).model_dump()
    references = [found for found in before["search"]["neighbors"] if found["collection"] == "reference"]
    assert scores(now["neighbors"]) == pytest.approx(scores(references), abs=2e-4)
    assert best(now) == {"tissue": "brain"}
    assert len({(point.x, point.y) for point in client.atlas_map().references}) == 9
    assert not (tmp_path / "none").exists()


def test_a_corrected_label_embeds_nothing_again(store, released, before, tmp_path):
    fly, client = Bundle.load(released / "bundle").first, LocalClient(store)
    first, *others = fly.atlas.references
    corrected = References.of([replace(first, labels=first.labels | {"donor": "D1"}), *others])
    new = replace_atlas(tmp_path / "new", fly, replace(fly.atlas, references=corrected), fly.heads)
    assert_answers_as_before(LocalClient(store.model_copy(update={"bundle": new.path})), released, before)
    switch(store, new.path)
    found = client.search(released / "query.bed", where="donor=D1")
    assert (found.bundle, [neighbor.id for neighbor in found.neighbors]) == (new.version, [first.id])
    assert_answers_as_before(client, released, before)
    assert embeddings_made(client) == 9


def test_a_second_species_joins_and_never_meets_the_first(store, released, before, two_species, tmp_path):
    switch(store, two_species)
    client, query = LocalClient(store), tissue_peaks(MM10, "heart", 99)
    assert_answers_as_before(client, released, before)
    assert embeddings_made(client) == 9

    for name, (tissue, peaks) in tissue_files(MM10).items():
        receipt = client.upload(peaks, name=name, collection="lab", labels={"Organ": f"mouse {tissue}"})
        client.wait(receipt.job_id)
    mice = {found.id for found in client.list_region_sets() if found.input and found.input.species}
    found = {neighbor.id for neighbor in client.search(query, k=100).neighbors}
    assert found == mice | {f"ref-mouse-{number}-bed" for number in range(9)}
    assert len(client.search(released / "query.bed", k=100).neighbors) == 18
    assert len(list(client.list_region_sets(collection="reference", limit=4))) == 18

    client.wait(client.fit_head("lab").id)
    assert client.predict(query, labels_from="lab").predictions["Organ"].label == "mouse heart"
    assert client.predict(released / "query.bed", labels_from="lab").predictions["Organ"].label == "Brain"

    with pytest.raises(PeakmatchError, match="our-fly and mouse"):
        client.export_vectors("lab", tmp_path / "both.parquet")
    exported = pq.read_table(client.export_vectors("lab", tmp_path / "mice.parquet", species="mouse"))
    assert set(exported["id"].to_pylist()) == mice
    with pytest.raises(PeakmatchError, match="two species"):
        client.heatmap([client.embed(query, model="re-vae"), before["sets"][0]["id"]])

    audit = client.audit("lab")
    rows = {kind: [at for at, file in enumerate(audit.files) if (file.id in mice) == kind] for kind in (0, 1)}
    assert sum(file.error is None for file in audit.files) == 18
    assert {audit.correlations[fly][mouse] for fly in rows[False] for mouse in rows[True]} == {0}


def test_a_new_encoder_embeds_its_own_species_again(store, released, before, two_species, tmp_path):
    both, client = Bundle.load(two_species), LocalClient(store)
    switch(store, two_species)
    client.wait(client.upload(tissue_peaks(MM10, "heart", 1), collection="mice").job_id)
    fly = both.first
    spaces = {model: dict.fromkeys(by, by["origin"]) for model, by in fly.search.spaces.items()}
    encoder = replace(fly.encoder, search=replace(fly.search, spaces=spaces))
    new = write_bundle(tmp_path / "new", encoder, fly.atlas, fly.heads, fly.schema, {}, beside=both)
    switch(store, new.path)
    assert embeddings_made(client) == 9 + 1 + 9
    now = client.search(released / "query.bed", k=100, labels_from="lab")
    assert now.neighbors == client.search(released / "query.bed", k=100, by="origin").neighbors
    assert (now.bundle, len(now.neighbors), now.predictions["Organ"].label) == (new.version, 18, "Brain")
