"""The answers, at once and for stored sets, in both modes."""

import gzip
import json
import subprocess
import sys

import numpy as np
import pytest

from peakmatch.service.queries import local_queries
from peakmatch_client.options import EmbedOptions, PredictOptions, SearchOptions
from tests.servers import store

AS_CURL = {"Content-Type": "application/x-www-form-urlencoded"}


def search(http, data, **options):
    response = http.post("/v1/search", content=data, params=options)
    assert response.status_code == 200, response.text
    return response.json()


def rounded(answer):
    return json.loads(json.dumps(answer), parse_float=lambda text: pytest.approx(float(text), abs=1e-5))


@pytest.mark.parametrize(
    ("call", "options"), [("search", SearchOptions), ("predict", PredictOptions), ("embed", EmbedOptions)]
)
def test_http_and_this_process_give_the_same_answer(http, peaks, call, options):
    here = getattr(local_queries(), call)(peaks(), options(name="a.bed")).model_dump(mode="json")
    assert http.post(f"/v1/{call}", files={"file": ("a.bed", peaks())}).json() == rounded(here)


def test_a_query_without_a_store_is_light_and_writes_nothing(peaks, tmp_path):
    script = (
        "import sys; from peakmatch.service import queries; from peakmatch_client import options\n"
        "assert queries.local_queries().search(sys.stdin.buffer.read(), options.SearchOptions()).neighbors\n"
        "print(*{'sqlalchemy', 'faiss', 'fastapi', 'fsspec', 'torch'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=peaks(), capture_output=True, check=True)
    assert done.stdout.strip() == b""
    assert not (tmp_path / "home").exists()


def test_every_way_of_sending_a_file_and_its_options_is_read_alike(http, peaks):
    options = {"genome": "hg38", "k": 3, "where": ["target!=CTCF", "biosample!=K562"], "name": "x"}
    expected = search(http, peaks(), **options)
    assert len(expected["neighbors"]) == 3
    assert not expected["input"]["genome_inferred"]
    assert http.post("/v1/search", files={"file": ("y", peaks())}, data=options).json() == expected
    assert http.post("/v1/search", content=peaks(), params=options, headers=AS_CURL).json() == expected
    assert search(http, iter([gzip.compress(peaks())]), **options) == expected


@pytest.mark.parametrize(
    ("options", "status", "code", "hint"),
    [
        ({"genom": "hg38"}, 422, "unknown_option", "'genome'"),
        ({"k": 0}, 422, "bad_option", "k:"),
        ({"model": "word2vec"}, 422, "bad_option", "re-vae"),
        ({"genome": ["hg19", "hg38"]}, 422, "bad_option", "twice"),
        ({"where": "blood"}, 422, "bad_filter", "KEY=VALUE"),
        ({"where": "biosampel!=K562"}, 422, "bad_filter", "biosample"),
        ({"name": "a\0b"}, 422, "bad_option", "NUL"),
        ({"collection": "nowhere"}, 404, "collection_not_found", "nowhere"),
    ],
)
@pytest.mark.parametrize("where", ["params", "data"])
def test_a_wrong_option_is_refused_with_its_cause(http, peaks, where, options, status, code, hint):
    response = http.post("/v1/search", files={"file": peaks()}, **{where: options})
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert hint in response.json()["detail"]


def test_requests_without_a_usable_file_are_refused(http, peaks):
    assert http.post("/v1/search", files={"peaks": peaks()}).json()["code"] == "no_file"
    assert http.post("/v1/search", files=[("file", peaks()), ("file", peaks(1))]).status_code == 400
    assert http.post("/v1/search", content=b"Dear colleague,\n").status_code == 422
    assert http.post("/v1/search").status_code == 422
    assert (
        "--data-binary" in http.post("/v1/search", content=peaks().replace(b"\n", b""), headers=AS_CURL).text
    )
    assert http.get("/v1/models", params={"verbose": 1}).json()["code"] == "unknown_option"


@pytest.mark.parametrize("options", [{}, {"model": "re-vae", "by": "origin", "method": "pcc"}])
def test_a_stored_set_gets_the_answers_of_its_file(http, peaks, options):
    store(http, peaks(1))
    before = search(http, peaks(), name="a.bed", **options)
    set_id = store(http, peaks(), "a.bed")
    assert http.get(f"/v1/region-sets/{set_id}/neighbors", params=options).json() == before
    method = {"method": options.get("method", "head")}
    predicted = http.post("/v1/predict", content=peaks(), params={"name": "a.bed", **method}).json()
    assert http.get(f"/v1/region-sets/{set_id}/predictions", params=method).json() == predicted

    best, *others = search(http, peaks(), **options)["neighbors"]
    assert (best["id"], best["collection"], best["jaccard"]) == (set_id, "default", 1)
    assert best["score"] == pytest.approx(1, abs=1e-5)
    assert others == before["neighbors"][:-1]


def test_search_spans_the_chosen_collections_and_filters_exactly(http, peaks):
    labels = [["donor=A-1", "sex=f"], ["donor=b2", "sex=f"], ["Donor=a-1", "sex=m"], []]
    ids = [store(http, peaks(n), collection=f"lab{n % 2}", label=label) for n, label in enumerate(labels)]

    def found(**options):
        return {one["id"] for one in search(http, peaks(9), **options)["neighbors"]}

    both = ["lab0", "LAB1"]
    assert found(collection=both) == set(ids)
    assert found(collection="lab1") == {ids[1], ids[3]}
    assert not found(collection="reference", k=1000) & set(ids)
    assert found(where="donor=a-1") == {ids[0], ids[2]}
    assert found(where=["donor=a-1", "donor=B2", "sex!=m"]) == {ids[0], ids[1]}
    assert found(where="donor!=a-1", collection=both) == {ids[1], ids[3]}
    assert found(where="donor=nobody") == set()


def test_scores_of_stored_sets_are_dot_products_in_the_space(http, peaks):
    queries = local_queries()

    def point(seed):
        vector = queries.embed(peaks(seed), EmbedOptions()).vector
        return queries.bundle.first.space("region-set2vec", "origin").project(np.float32(vector))

    expected = {store(http, peaks(seed)): float(point(seed) @ point(0)) for seed in (1, 2, 3)}
    neighbors = search(http, peaks(0), collection="default", by="origin", k=2)["neighbors"]
    assert [one["id"] for one in neighbors] == sorted(expected, key=expected.get, reverse=True)[:2]
    assert [one["score"] for one in neighbors] == [
        pytest.approx(expected[one["id"]], abs=1e-5) for one in neighbors
    ]


def test_references_are_read_like_stored_sets_but_never_changed(http, peaks):
    reference = search(http, peaks())["neighbors"][0]
    path = f"/v1/region-sets/{reference['id']}"
    assert http.get(path).json()["labels"] == reference["labels"]
    neighbors = http.get(f"{path}/neighbors", params={"k": 4}).json()["neighbors"]
    assert len({one["id"] for one in neighbors} - {reference["id"]}) == 4
    assert "target" in http.get(f"{path}/predictions").json()["predictions"]
    assert http.get(f"{path}/file").json()["code"] == "no_original"
    refused = [
        http.delete(path),
        http.patch(path, json={"name": "mine"}),
        http.delete("/v1/collections/reference"),
        http.post("/v1/region-sets", content=peaks(), params={"collection": "Reference"}),
    ]
    assert {response.json()["code"] for response in refused} == {"read_only"}


def test_a_bad_json_body_is_refused_with_its_cause(http):
    def refusal(body, kind="application/json"):
        return http.post("/v1/collections", content=body, headers={"Content-Type": kind}).json()["detail"]

    assert "not valid JSON" in refusal(b'{"name": ')
    assert "application/json" in refusal(b'{"name": "x"}', "text/plain")
    assert "name:" in refusal(b'{"name": "a\\u0000"}')
    assert "over the limit" in refusal(iter([b" " * (1 << 20), b"{}"]))
