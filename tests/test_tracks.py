"""Tracks, the map, and the files of the page and the plugins, through HTTP."""

import shlex
import shutil
import subprocess

import numpy as np
import pytest
from fastapi.testclient import TestClient
from sklearn.manifold import trustworthiness

from peakmatch.api.app import create_app
from peakmatch.examples import example_peaks
from peakmatch.models import layout as maps
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.service.access import Caller, create_key
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch_client.options import UploadOptions
from tests.service.filling import add_set


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(Settings(home=tmp_path_factory.mktemp("home"))) as opened:
        yield opened


@pytest.fixture(scope="module")
def http(service):
    return TestClient(create_app(service), headers={"Authorization": f"Bearer {create_key(service, 'a')}"})


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load(SHIPPED_BUNDLE).first


@pytest.fixture(scope="module")
def peaks(bundle):
    return example_peaks(bundle, genome="hg19", target="CTCF", peaks=3000)


@pytest.fixture(scope="module")
def stored(service, http, peaks):
    receipt = add_set(service, Caller("a", "write"), peaks, UploadOptions(name="mine"))
    return f"/v1/region-sets/{receipt.id}"


def bed(response):
    """The track line's settings, and the rows."""
    assert response.status_code == 200, response.text
    line, *rows = response.text.splitlines()
    return dict(word.split("=") for word in shlex.split(line)[1:]), rows


def test_a_set_on_its_own_assembly_shows_its_peaks(http, stored, peaks):
    track = http.get(f"{stored}/track?genome=GRCh37").json()
    assert (track["genome"], track["shows"], track["format"]) == ("hg19", "peaks", "narrowPeak")
    settings, rows = bed(http.get(f"{stored}/track.bed"))
    assert settings == {"name": "mine", "description": track["note"], "db": "hg19", "type": "narrowPeak"}
    assert rows == peaks.decode().splitlines()[1:]


@pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools")
def test_a_set_on_the_other_assembly_shows_the_regions_that_it_covers(http, stored, peaks, bundle, tmp_path):
    def regions(genome):
        rows = bundle.assemblies[genome].rows(*bundle.universe.intervals(genome))
        return ["\t".join(map(str, row)) for row in rows]

    def bedtools(rows, *arguments):
        text = "\n".join(rows) + "\n"
        return subprocess.check_output(["bedtools", *arguments], input=text, text=True).splitlines()

    (tmp_path / "peaks.bed").write_bytes(peaks)
    counted = bedtools(regions("hg19"), "intersect", "-c", "-a", "-", "-b", tmp_path / "peaks.bed")
    covered = [row for row, count in zip(regions("hg38"), counted, strict=True) if not count.endswith("\t0")]
    settings, rows = bed(http.get(f"{stored}/track.bed?genome=hg38"))
    assert sorted(rows) == sorted(bedtools(bedtools(covered, "sort"), "merge"))
    assert "not its original peaks: those are on hg19" in settings["description"]
    assert http.get(f"{stored}/track?genome=hg38").json()["shows"] == "model_regions"


def test_a_reference_says_that_it_shows_the_model_regions(http, bundle):
    reference = f"/v1/region-sets/{bundle.atlas.references[0].id}"
    track = http.get(f"{reference}/track").json()
    assert (track["shows"], track["format"]) == ("model_regions", "bed")
    settings, rows = bed(http.get(f"{reference}/track.bed"))
    assert "not its original peaks" in settings["description"]
    assert {row.count("\t") for row in rows} == {2}


@pytest.mark.parametrize("part", ["track", "track.bed", "map"])
def test_a_private_set_stays_private(service, http, stored, part):
    stranger = create_key(service, f"b {part}", "admin")
    assert http.get(f"{stored}/{part}").status_code == 200
    assert http.get(f"{stored}/{part}", headers={"Authorization": f"Bearer {stranger}"}).status_code == 404
    assert http.get(f"{stored}/{part}", headers={"Authorization": ""}).status_code == 401


def test_an_assembly_that_is_not_served_is_refused(http, stored):
    for path in (f"{stored}/track.bed?genome=mm10", "/v1/genomes/hg18/chrom.sizes"):
        assert http.get(path).json()["code"] == "genome_unsupported"


def test_a_file_becomes_a_clean_track_whose_name_stays_text(http, peaks):
    _, *clean = peaks.decode().splitlines()
    messy = "\n".join(row.removeprefix("chr") for row in [*reversed(clean), clean[0]])
    name = 'a" url="x"\nchr1\t1\t2 <img>&amp;\\'
    response = http.post("/v1/track", content=messy, params={"name": name})
    settings, rows = bed(response)
    assert rows == clean
    assert list(settings) == ["name", "description", "db", "type"]
    assert not set(settings["name"]) & set('<>&"\t')
    assert bed(http.post("/v1/track", content=response.content))[1] == clean


def test_a_browser_gets_chromosomes_and_promoters(http):
    assert "chr1\t248956422" in http.get("/v1/genomes/GRCh38/chrom.sizes").text.splitlines()
    rows = [row.split("\t") for row in http.get("/v1/genomes/hg19/promoters.bed").text.splitlines()]
    for gene, chrom, tss in (("GAPDH", "chr12", 6_643_700), ("MYC", "chr8", 128_748_314)):
        named = [row for row in rows if row[3] == gene]
        assert {(row[0], int(row[1]) - 2000 < tss < int(row[2]) + 2000) for row in named} == {(chrom, True)}


@pytest.mark.parametrize(
    ("genome", "row"),
    [
        ("hg19", "chr8 128748314 128753680 MYC 0 +"),
        ("hg38", "chr12 7789395 7796061 NANOG 0 +"),
        ("hg38", "chr10 87863437 87971930 PTEN 0 +"),
        ("mm10", "chr19 32757497 32826160 Pten 0 +"),
        ("mm39", "chr15 61857240 61862223 Myc 0 +"),
    ],
)
def test_genes_are_whole_and_in_their_place(http, shipped, genome, row):
    assert row.replace(" ", "\t") in http.get(f"/v1/genomes/{genome}/genes.bed").text.splitlines()
    species, (chrom, start, end, symbol, *_) = shipped.bundle.on(genome), row.split()
    assembly = species.assemblies[genome]
    spelt, gene = species.catalogue.genes_on(genome).locate(assembly, symbol.swapcase())
    assert (spelt, assembly.rows(gene.start, gene.end)) == (symbol, [(chrom, int(start), int(end))])


def test_the_map_keeps_neighbours_together_and_puts_a_file_among_its_own(http, stored, peaks, bundle):
    drawn = http.post("/v1/map", content=peaks).json()
    assert http.get(f"{stored}/map").json() == drawn
    assert http.get("/v1/map").json() == drawn | {"query": None}
    places = np.array([[one["x"], one["y"]] for one in drawn["references"]])
    points = bundle.atlas_points(drawn["model"], drawn["by"])
    assert trustworthiness(points, places, n_neighbors=10) > 0.9

    distances = np.hypot(*(places - [drawn["query"]["x"], drawn["query"]["y"]]).T)
    beside = {drawn["references"][row]["id"] for row in distances.argsort()[:10]}
    nearest = http.post("/v1/search?collection=reference&k=5", content=peaks).json()["neighbors"]
    assert beside & {one["id"] for one in nearest}


@pytest.mark.parametrize("count", [1, 2, 3, 4, 12, 90, 400])
def test_a_map_of_any_size_is_repeatable_and_separates_clusters(monkeypatch, count):
    monkeypatch.setattr(maps, "MAX_LANDMARKS", 100)
    cluster = np.arange(count) % 3
    points = (np.eye(8)[cluster] + np.random.default_rng(0).normal(0, 0.05, (count, 8))).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    layout = maps.Layout.of(points)
    assert np.array_equal(layout.positions, maps.Layout.of(points).positions)
    centres = layout.place(np.eye(8, dtype=np.float32)[: min(3, count)])
    nearest = np.linalg.norm(layout.positions[:, None] - centres, axis=2).argmin(axis=1)
    assert np.array_equal(nearest, cluster)


def test_the_page_and_plugins_need_no_key_and_are_not_part_of_the_api(http):
    anyone = TestClient(http.app)
    assert "script-src 'self';" in anyone.get("/").headers["content-security-policy"]
    assert anyone.get("/plugins/jbrowse.js").headers["content-type"].startswith("text/javascript")
    for path in ("/plugins/nothing.js", "/plugins/..%2F__init__.py", "/web/%00", "/web/"):
        assert anyone.get(path).status_code == 404
    assert not [
        path for path in anyone.get("/openapi.json").json()["paths"] if path == "/" or "{path}" in path
    ]
