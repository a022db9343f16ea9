"""The client against a real server."""

import subprocess
import sys

import polars as pl
import pytest

import peakmatch
import peakmatch_client as sdk
from peakmatch.examples import example_peaks
from peakmatch.regions.reading import MAX_SENT_BYTES
from peakmatch_client.peaks import MAX_BYTES

QUESTIONS = [
    ("search", {"k": 4, "by": "origin", "where": "biosample!=K562", "collection": "reference"}),
    ("search", {"where": {"tissue": "blood"}, "collection": ["reference"], "model": "re-vae"}),
    ("predict", {"method": "pcc", "target": "H3K4me3", "genome": "hg38", "strict": True}),
    ("embed", {"model": "re-vae", "name": "a&b=ü.bed"}),
]


@pytest.mark.parametrize(("call", "options"), QUESTIONS)
def test_a_server_and_this_process_agree(client, peak_file, call, options):
    remote = getattr(client, call)(peak_file, **options)
    assert remote == getattr(peakmatch, call)(peak_file, **options)
    assert remote.file == options.get("name", peak_file.name)


def test_options_reach_the_server(client, peak_file):
    found = client.search(peak_file, k=7, where=["biosample!=K562", "tissue=blood"], collection="reference")
    assert len(found.neighbors) == 7
    assert {one.labels["tissue"] for one in found.neighbors} == {"blood"}
    assert "K562" not in {one.labels.get("biosample") for one in found.neighbors}


def test_a_filter_may_list_alternatives_and_the_url_may_end_in_the_version(sdk_server, peak_file):
    with sdk.Client(f"{sdk_server.url}/v1/", api_key=sdk_server.key) as client:
        found = client.search(peak_file, k=100, where={"biosample": ["HeLa-S3", "HepG2"]})
    assert {one.labels["biosample"] for one in found.neighbors} == {"HeLa-S3", "HepG2"}


def test_the_life_of_an_upload(client, peak_file, tmp_path):
    made = client.create_collection("life & times?", description="one file")
    labels = {"batch": "a=b", "blank": float("nan")}
    stored = client.upload(peak_file, collection=made.name, labels=labels)
    assert (stored.status, stored.labels, stored.duplicate) == ("ready", {"batch": "a=b"}, False)
    assert client.upload(peak_file, collection=made.id, wait=False).id == stored.id
    assert client.search(peak_file, collection=made.name).neighbors[0].id == stored.id
    assert client.predictions(stored.id) == client.predict(peak_file)
    assert stored.id not in [one.id for one in client.neighbors(stored.id).neighbors]
    assert client.download(stored.id) == peak_file.read_bytes()
    assert client.track(stored.id) == client.file_track(peak_file)
    assert client.describe_track(stored.id, genome="hg19").shows == "model_regions"
    assert client.update_region_set(stored.id, labels={"batch": None, "x": "y"}).labels == {"x": "y"}
    assert client.get_job(stored.job_id) in list(client.list_jobs(status="succeeded"))

    vectors = pl.read_parquet(client.export_vectors(made.name, tmp_path / "v.parquet"))
    assert vectors["vector"][0].to_list() == client.embed(peak_file).vector

    assert client.update_collection(made.name, public=True).description == "one file"
    client.delete_region_set(stored.id)
    assert client.get_collection(made.name).region_sets == 0
    client.delete_collection(made.name)
    assert made.id not in [one.id for one in client.list_collections()]


def test_a_bulk_upload_passes_bad_files_and_resumes(client, bundle, tmp_path, capsys):
    good = [
        (example_peaks(bundle, seed=seed, peaks=3000), {"name": f"{seed}.bed", "labels": {"seed": seed}})
        for seed in range(4)
    ]
    files = [good[0], tmp_path / "missing.bed", b"no peaks here\n", b"x" * 8_000_000, *good[1:]]
    shared = {"lab": "ours", "t=0": "a", "t=1": "b"}
    first = client.upload_many(iter(files), collection="bulk", labels=shared)
    assert "7file" in capsys.readouterr().err
    assert [one.error.code for one in first.refused] == ["file_not_found", "unknown_layout", "too_large"]
    assert [one.labels for one in first.stored] == [shared | {"seed": str(seed)} for seed in range(4)]
    assert list(first.to_polars()["status"]) == ["ready", *["failed"] * 3, *["ready"] * 3]

    again = client.upload_many(good, collection="bulk", progress=False)
    assert [(one.id, one.duplicate) for one in again] == [(one.id, True) for one in first.stored]
    assert client.list_region_sets(collection="bulk", status="ready").total == 4


def test_a_listing_goes_through_every_page(client, bundle):
    listing = client.list_region_sets(collection="reference", limit=300)
    assert len(listing.first_page.items) == 300
    references = [one for species in bundle.bundle.species.values() for one in species.atlas.references]
    assert sorted(one.id for one in listing) == sorted(one.id for one in references)
    assert len(listing.to_pandas()) == listing.total


def test_the_server_describes_itself(client, bundle):
    assert client.models()["version"] == client.ready()["bundle"] == bundle.version
    assert client.health() == {"status": "ok"}
    assert "peakmatch_jobs" in client.metrics()
    assert client.predict(client.example()).input.genome == "hg38"
    assert b"chr1\t248956422\n" in client.chromosome_sizes("hg38")


def test_exceptions_carry_the_cause(client, sdk_server, peak_file):
    with pytest.raises(sdk.InputError, match="Did you mean 'genome'") as refused:
        client.search(peak_file, genom="hg38")
    assert (refused.value.code, refused.value.status) == ("unknown_option", 422)
    assert refused.value.request_id
    with pytest.raises(sdk.JobError, match="chromosome, start and end"):
        client.upload(b"no peaks here\n", collection="errors")
    with pytest.raises(sdk.NotFoundError, match="'nothing'"):
        client.get_region_set("nothing")
    with pytest.raises(sdk.ConflictError):
        client.create_collection("errors")
    with sdk.Client(sdk_server.url, api_key="wrong") as stranger, pytest.raises(sdk.AccessError):
        stranger.upload_many([peak_file], progress=False)


@pytest.mark.parametrize("id", ["", "..", "../collections/errors"])
def test_an_id_cannot_name_another_route(client, id):
    with pytest.raises(sdk.InputError):
        client.delete_region_set(id)


def test_the_sdk_and_the_reader_have_one_limit(tmp_path):
    assert MAX_BYTES == MAX_SENT_BYTES
    with (tmp_path / "reads.bam").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(peakmatch.PeakmatchError, match="over 256 MB"):
        peakmatch.predict(tmp_path / "reads.bam")


def test_the_sdk_imports_no_numerical_library_and_no_server(sdk_server, peak_file):
    script = (
        "import sys; from peakmatch_client import Client\n"
        "Client(sys.argv[1], sys.argv[2]).search(sys.argv[3])._repr_html_(); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, sdk_server.url, sdk_server.key, peak_file]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "httpx" in loaded
    assert not loaded & {"numpy", "pandas", "polars", "pyranges", "bioframe", "peakmatch", "fastapi"}


def test_a_server_without_workers_stores_a_file_in_one_request(sdk_server, peak_file):
    asked = {"eager": True, "collection": "eager", "name": "a"}
    answers = (
        sdk_server.client(sdk_server.key).post("/v1/region-sets", content=data, params=asked).json()
        for data in (peak_file.read_bytes() + b"#%d\n" % number for number in range(5))
    )
    assert any(answer["status"] == "ready" for answer in answers)  # an idle thread may take a job first
