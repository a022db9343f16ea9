"""Looking after one's own sets, through the SDK on a server."""

import hashlib
import time
from pathlib import Path

import pytest
from openpyxl import load_workbook
from sqlalchemy import update

from peakmatch.service import purging
from peakmatch.store.files import original
from peakmatch.store.tables import Job
from peakmatch_client import Client, ConflictError, InputError, JobError, NotFoundError
from tests.servers import peakmatch, wait_until


@pytest.fixture
def key(site):
    return site.key()


@pytest.fixture
def client(site, key):
    with Client(site.server.url, api_key=key) as connected:
        yield connected


def found_in(client, collection, data):
    return [neighbor.id for neighbor in client.search(data, collection=collection).neighbors]


def test_a_moved_set_is_found_only_in_its_new_collection_and_outlives_the_old(client, peaks):
    moved, stays = (client.upload(peaks(seed), name="a.bed", collection="old") for seed in (0, 1))
    assert found_in(client, "old", peaks()) == [moved.id, stays.id]
    after = client.update_region_set(moved.id, collection="new", name="b.bed")
    assert (after.collection, after.name) == ("new", "b.bed")
    assert [found_in(client, name, peaks()) for name in ("old", "new")] == [[stays.id], [moved.id]]
    client.delete_collection("old")
    assert client.get_region_set(moved.id).status == "ready"
    assert client.download(moved.id) == peaks()
    twin = client.upload(peaks(), name="b.bed")
    with pytest.raises(ConflictError, match="already has"):
        client.update_region_set(twin.id, collection="new")


def test_a_sheet_relabels_the_sets_that_it_names_beyond_doubt(client, peaks, tmp_path):
    names = ["a.bed", "b.bed", "twice.bed", "twice.bed"]
    ids = [client.upload(peaks(n), name=name, labels={"dose": "1.5"}).id for n, name in enumerate(names)]

    def labels():
        return [client.get_region_set(set_id).labels for set_id in ids]

    with pytest.raises(InputError, match="Line 3"):
        client.relabel("default", b"file,dose\na.bed,7\nb.bed," + b"7" * 3000)
    done = client.relabel("default", b"file,dose\nrun/a.bed,15\nb.bed,\ntwice.bed,2\nabsent.bed,3\n")
    assert list(dict(done).values()) == [ids[:1], ids[1:2], ["absent.bed"], ["twice.bed"]]
    assert labels() == [{"dose": "15"}, *[{"dose": "1.5"}] * 3]

    book = load_workbook(sheet := client.export_sheet("default", tmp_path / "sheet.xlsx"))
    book.active["D4"], book.active["D5"] = "first", "second"
    book.save(sheet)
    assert client.relabel("default", sheet).changed == ids[2:]
    assert labels()[2:] == [{"dose": "first"}, {"dose": "second"}]


def test_an_upload_says_what_it_changes(client, peaks):
    genome = client.upload(peaks(), labels={"donor": "7"}).input.genome
    assert client.upload(peaks(), labels={"donor": "7"}, genome=genome).changes == []
    other = {"hg19": "hg38", "hg38": "hg19"}[genome]
    assert client.upload(peaks(), labels={"donor": "8"}, genome=other, wait=False).changes == [
        f"Its assembly changes from {genome} to {other}.",
        "Its label donor changes from 7 to 8.",
    ]


def test_a_refused_upload_is_not_counted_and_goes_after_a_day(site, client, peaks):
    kept, junk = client.upload(peaks()), b"These are nobody's peaks.\n"
    for data, options in [(junk, {}), (peaks(), {"genome": "danRer11"})]:
        with pytest.raises(JobError):
            client.upload(data, **options)
    collection = client.get_collection("default")
    assert (collection.region_sets, collection.refused) == (1, 1)
    (refused,) = client.list_region_sets(collection="default", status="failed")

    own = [job.id for job in client.list_jobs(status="failed")]
    with site.service.database.write() as write:
        discards = update(Job).where(Job.kind == "discard", Job.params["job_id"].as_string().in_(own))
        write.execute(discards.values(due_at=time.time()))
    purging.finish(site.service)
    wait_until(lambda: not site.service.files.exists(original(refused.sha256)), "the file to go")
    with pytest.raises(NotFoundError):
        client.get_region_set(refused.id)
    assert client.download(kept.id) == peaks()


@pytest.mark.parametrize("site", ["embedded"], indirect=True)
def test_export_names_a_lost_file_and_saves_the_rest_and_a_result_can_be_deleted(
    site, key, client, peaks, tmp_path
):
    files = [peaks() + b"# %d %s\n" % (number, key.encode()[:11]) for number in range(3)]
    for number, data in enumerate(files):
        client.upload(data, name=f"{number}.bed")
    cut, lost = (
        Path(site.service.settings.storage, original(hashlib.sha256(data).hexdigest())) for data in files[:2]
    )
    cut.write_bytes(files[0][:-1])
    lost.unlink()
    env, server = site.server.env | {"PEAKMATCH_API_KEY": key}, ["--server", site.server.url]
    done = peakmatch(env, "export", "default", "--out", tmp_path / "out", *server, check=False)
    assert (done.returncode, [f"{n}.bed" in done.stderr for n in range(3)]) == (1, [True, True, False])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["2.bed", "sheet.xlsx"]

    job = site.server.client(key).post("/v1/collections/default/audit").json()["id"]
    client.wait(job)
    assert job in peakmatch(env, "jobs", *server).stdout
    peakmatch(env, "delete", "--job", job, *server)
    assert job not in [listed.id for listed in client.list_jobs()]
    client.delete_collection("default")
