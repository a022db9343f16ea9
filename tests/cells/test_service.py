import anndata
import numpy as np
import pytest

from peakmatch.features.cells.service import cell_file
from peakmatch.service import backups
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch_client import AccessError, Client, ConflictError, JobError, NotFoundError
from tests.servers import finished_job, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("cells") / "home"
    with serving(home) as server:
        server.key, server.other_key = server.create_key("lab"), server.create_key("visitor", "read")
        server.stored = lambda: [path for path in (home / "storage" / "cells").rglob("*") if path.is_file()]
        yield server


@pytest.fixture
def client(server):
    with Client(server.url, server.key) as client:
        yield client


def test_a_server_gives_what_the_command_does(server, cells, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PEAKMATCH_API_KEY", server.key)
    matrix = cells.folder(tmp_path / "in", prefix="GSM1_", packed=True) / "GSM1_matrix.mtx.gz"
    here = cli("cells", matrix, "--no-umap", "--json", "--out", tmp_path / "here")
    there = cli("cells", matrix, "--no-umap", "--json", "--out", tmp_path / "there", "--server", server.url)
    assert (there.status, there.objects) == (0, here.objects)
    assert there.objects[0]["method"] == "train"
    first, second = (anndata.read_h5ad(tmp_path / name / "cells.h5ad") for name in ("here", "there"))
    np.testing.assert_array_equal(first.obsm["X_peakmatch"], second.obsm["X_peakmatch"])
    assert server.stored() == []


def test_results_are_their_owners_until_deleted(server, client, cells, tmp_path):
    job = client.embed_cells(cells.anndata(), clusters="Kind", umap=False, train=False, k=2)
    assert client.get_cells(job.id).method == "embed"
    table = client.get_cells(job.id).to_pandas()
    assert (len(table), table.cluster[0], table.biosample[0]) == (12, "GM12878", "GM12878")
    assert "GM12878" in client.save_cells(job.id, tmp_path / "page.html", part="report").read_text()
    with pytest.raises(NotFoundError, match="umap=false"):
        client.save_cells(job.id, tmp_path / "map.png", part="umap")
    with Client(server.url, server.other_key) as visitor:
        with pytest.raises(NotFoundError):
            visitor.save_cells(job.id, tmp_path / "theirs.h5ad")
        with pytest.raises(AccessError):
            visitor.embed_cells(b"cells")
    with Service(Settings(home=server.env["PEAKMATCH_HOME"])) as served:
        backups.back_up(served, tmp_path / "backup")
    with Service(Settings(home=tmp_path / "restored")) as restored:
        assert backups.restore(restored, tmp_path / "backup").faults == []
        report = cell_file(restored, Caller("lab", "read"), job.id, "report")
    assert report == (tmp_path / "page.html").read_bytes()
    client.delete_cells(job.id)
    with pytest.raises(NotFoundError):
        client.get_cells(job.id)
    assert server.stored() == []


def test_a_refused_matrix_fails_its_job(server, client):
    http = server.client(server.key)
    assert http.post("/v1/cells", content=b"x", params={"where": "tissue"}).json()["code"] == "bad_filter"
    accepted = http.post("/v1/cells", files={"file": ("peaks.bed", b"chr1\t1\t2\n")})
    job = finished_job(http, accepted.json()["id"])
    assert (accepted.status_code, job["error"]["code"]) == (202, "bad_matrix")
    with pytest.raises(JobError, match="Matrix Market"):
        client.wait(job["id"])
    with pytest.raises(ConflictError):
        client.get_cells(job["id"])
    client.delete_cells(job["id"])
    assert server.stored() == []
