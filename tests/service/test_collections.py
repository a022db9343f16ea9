"""Uploading, listing, editing, exporting and deleting, in both modes."""

import gzip
import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from sqlalchemy import func, select

from peakmatch import LocalClient
from peakmatch.regions.bedbase import bedbase_id
from peakmatch.service.access import LOCAL
from peakmatch.service.queries import local_queries
from peakmatch.store.tables import Embedding, Job, Label, StoredSet, Vector
from peakmatch_client import JobError
from peakmatch_client.options import SearchOptions, UploadOptions
from tests.servers import finished_job, store, upload, wait_until
from tests.service.filling import add_set


def listed(http, **options):
    response = http.get("/v1/region-sets", params=options)
    assert response.status_code == 200, response.text
    return [one["id"] for one in response.json()["items"]]


def copies(site, data):
    return list(Path(site.service.settings.storage).rglob(hashlib.sha256(data).hexdigest()))


def test_an_upload_comes_back_as_it_went_in(site, http, peaks):
    name = '../../etc/pass"wd é.bed'
    receipt = http.post("/v1/region-sets", content=peaks(), params={"name": name, "label": "note=a=b"})
    assert (receipt.status_code, receipt.json()["duplicate"]) == (202, False)
    assert finished_job(http, receipt.headers["location"].split("/")[-1])["status"] == "succeeded"
    path = f"/v1/region-sets/{receipt.json()['id']}"
    record = http.get(path).json()
    assert (record["name"], record["labels"], record["status"]) == (name, {"note": "a=b"}, "ready")
    assert (record["input"]["genome"], record["size"]) == ("hg38", len(peaks()))
    download = http.get(f"{path}/file")
    assert download.content == peaks()
    assert download.headers["content-disposition"].endswith("''pass%22wd%20%C3%A9.bed")
    assert not list(site.service.settings.home.parent.rglob("pass*wd*"))


def test_a_set_shows_its_bedbase_identifier(http, peaks):
    identifier = http.get(f"/v1/region-sets/{store(http, gzip.compress(peaks()))}").json()["bedbase_id"]
    assert identifier is not None
    assert identifier == bedbase_id(peaks())


def test_retries_at_the_same_moment_make_one_set_and_one_job(site, peaks):
    key = site.key()
    clients = [server.client(key) for server in site.servers * 6]
    with ThreadPoolExecutor(len(clients)) as pool:
        receipts = list(pool.map(lambda http: upload(http, peaks(), collection="new"), clients))
    assert len({(one["id"], one["job_id"]) for one in receipts}) == 1
    assert sum(not one["duplicate"] for one in receipts) == 1
    assert clients[0].get("/v1/jobs").json()["total"] == 1


def test_a_retry_corrects_labels_and_the_assembly(http, peaks):
    wrong = upload(http, peaks(), genome="hg19", label=["donor=1", "sex=f"])
    failure = finished_job(http, wrong["job_id"])["error"]
    assert "hg38" in failure["message"]
    assert http.get(f"/v1/region-sets/{wrong['id']}").json()["error"] == failure
    assert http.get(f"/v1/region-sets/{wrong['id']}/neighbors").status_code == 409
    assert listed(http, status="failed") == [wrong["id"]]

    assert store(http, peaks(), label="Donor=2") == wrong["id"]
    again = upload(http, peaks(), genome="hg19")
    assert finished_job(http, again["job_id"])["status"] == "failed"
    record = http.get(f"/v1/region-sets/{wrong['id']}").json()
    assert (record["status"], record["labels"]) == ("ready", {"Donor": "2", "sex": "f"})


def test_listing_filters_searches_and_pages(http, peaks):
    names = ["liver_1.bed", "Liver_2.bed", "100%.bed"]
    ids = [store(http, peaks(n), name, label=f"line=K-56{n}") for n, name in enumerate(names)]
    assert listed(http) == ids
    assert listed(http, q="LIVER") == ids[:2]
    assert listed(http, q="liver k561") == ids[1:2]
    assert listed(http, q="%") == ids[2:]
    assert listed(http, where="line!=k-560") == ids[1:]
    assert listed(http, sha256=hashlib.sha256(peaks(1)).hexdigest()) == ids[1:2]

    options = {"collection": ["reference", "default"], "limit": 359}
    pages = [http.get("/v1/region-sets", params=options).json()]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(http.get("/v1/region-sets", params=options | {"cursor": cursor}).json())
    seen = [one["id"] for page in pages for one in page["items"]]
    assert len(seen) == len(set(seen)) == pages[0]["total"]
    assert len(seen) == http.get("/v1/collections/reference").json()["region_sets"] + 3

    first = http.get("/v1/region-sets", params={"limit": 1}).json()
    http.delete(f"/v1/region-sets/{ids[0]}")
    assert listed(http, cursor=first["next_cursor"]) == ids[1:]


def test_edited_labels_reach_search(http, peaks):
    set_id = store(http, peaks(), label=["batch=1", "sex=f", "lab=x"])
    changes = {"name": "renamed", "labels": {"Batch": 2, "sex": None}}
    assert http.patch(f"/v1/region-sets/{set_id}", json=changes).json()["labels"] == {
        "Batch": "2",
        "lab": "x",
    }
    for where, names in {"batch=2": ["renamed"], "batch=1": []}.items():
        found = http.post("/v1/search", content=peaks(), params={"where": where}).json()["neighbors"]
        assert [one["name"] for one in found] == names
    assert http.patch(f"/v1/region-sets/{set_id}", json={"label": {}}).status_code == 422


def test_bytes_are_stored_once_and_go_with_their_last_set(site, http, peaks):
    data = peaks(100)
    first, second = store(http, data, "a", label="x=1"), store(http, data, "b", collection="other")
    with site.service.database.read() as session:
        pks = session.scalars(select(StoredSet.pk).where(StoredSet.id.in_([first, second]))).all()
    assert len(copies(site, data)) == 1
    assert http.delete(f"/v1/region-sets/{first}").status_code == 204
    assert http.get(f"/v1/region-sets/{first}").status_code == 404
    assert http.get(f"/v1/region-sets/{second}/file").content == data

    assert http.delete("/v1/collections/other").status_code == 204
    wait_until(lambda: not copies(site, data), "the file to go")
    with site.service.database.read() as session:
        for column in (StoredSet.pk, Embedding.set_pk, Vector.set_pk, Label.set_pk, Job.set_pk):
            assert session.scalar(select(func.count()).where(column.in_(pks))) == 0


def test_every_server_sees_a_finished_job_and_a_deletion_at_once(site, peaks):
    key = site.key()
    clients = [server.client(key) for server in site.servers]
    near, far = clients[0], clients[-1]

    def best(http, seed):
        options = {"collection": "default", "k": 1}
        return http.post("/v1/search", content=peaks(seed), params=options).json()["neighbors"][0]["id"]

    def store_and_find(seed):
        set_id = store(near, peaks(seed))
        assert best(far, seed) == set_id
        return set_id

    with ThreadPoolExecutor(6) as pool:
        *doomed, last = pool.map(store_and_find, range(12))
    for set_id in doomed:
        near.delete(f"/v1/region-sets/{set_id}")
    # With k=1, a deleted vector left in an index would crowd the last set out.
    assert {best(http, 0) for http in clients} == {last}


def test_collections_are_made_renamed_and_counted(http, peaks):
    made = http.post("/v1/collections", json={"name": "Pilot", "description": "First run"}).json()
    store(http, peaks(), collection=made["id"])
    assert http.post("/v1/collections", json={"name": "pilot"}).json()["code"] == "collection_exists"
    assert http.post("/v1/collections", json={"name": "a/b"}).json()["code"] == "bad_name"
    assert (
        http.patch("/v1/collections/pilot", json={"name": "Main study"}).json()["description"] == "First run"
    )
    atlas, own = http.get("/v1/collections").json()["items"]
    assert (atlas["name"], atlas["writable"]) == ("reference", False)
    assert (own["name"], own["region_sets"], own["writable"]) == ("Main study", 1, True)


@pytest.mark.parametrize("model", ["region-set2vec", "re-vae"])
def test_the_export_holds_the_vectors_that_embed_gives(http, peaks, model):
    def exported(collection):
        response = http.get(f"/v1/collections/{collection}/vectors", params={"model": model})
        return pq.read_table(io.BytesIO(response.content))

    set_id = store(http, peaks(), "a.bed", label="donor=1")
    embedded = http.post("/v1/embed", content=peaks(), params={"model": model}).json()
    table = exported("default")
    row = {"id": set_id, "name": "a.bed", "labels": [("donor", "1")], "vector": embedded["vector"]}
    assert table.to_pylist() == [row]
    assert table.schema.metadata[b"bundle"].decode() == embedded["bundle"]
    assert len(exported("reference")) == http.get("/v1/models").json()["species"]["human"]["references"]


def test_a_head_learns_a_collections_own_labels(http, peaks):
    def predict(target):
        return http.post("/v1/predict", content=peaks(50, target=target), params={"labels_from": "default"})

    def fit():
        return finished_job(http, http.post("/v1/collections/default/head").json()["id"])

    store(http, peaks(20))
    assert fit()["status"] == "failed"
    kits = {"H3K4me3": "red", "CTCF": "blue"}
    ids = [
        store(http, peaks(n, target=one), label=f"kit={kit}") for one, kit in kits.items() for n in range(4)
    ]
    assert predict("CTCF").json()["code"] == "head_not_fitted"
    assert fit()["result"]["region_sets"] == 9
    assert {one: predict(one).json()["predictions"]["kit"]["label"] for one in kits} == kits

    http.patch(f"/v1/region-sets/{ids[0]}", json={"labels": {"kit": "green"}})
    assert http.get("/v1/collections/default").json()["head"]["stale"]
    http.delete(f"/v1/region-sets/{ids[0]}")
    refit = http.get("/v1/collections/default").json()["head"]["job_id"]
    assert finished_job(http, refit)["result"]["region_sets"] == 8


def test_files_are_added_without_a_server(new_settings, peaks):
    settings = new_settings()
    with LocalClient(settings) as client:
        added = client.upload(peaks(), name="a.bed")
        assert client.upload(peaks(), name="a.bed").duplicate
        with pytest.raises(JobError):
            client.upload(b"Dear colleague,\n")
    assert added.status == "ready"
    assert local_queries(settings).search(peaks(), SearchOptions()).neighbors[0].id == added.id


def test_files_added_beside_a_server_are_found_by_it(site, peaks):
    added = add_set(site.service, LOCAL, peaks(), UploadOptions())
    found = site.user(owner="local").post("/v1/search", content=peaks()).json()["neighbors"]
    assert found[0]["id"] == added.id
