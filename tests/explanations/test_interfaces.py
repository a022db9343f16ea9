"""The command line, HTTP and the SDK give one answer."""

import base64
import re
from xml.etree import ElementTree

import pytest

from peakmatch_client import Client, NotFoundError
from tests.servers import serving

HOSTILE = '<b>"x"=$a$\t&.bed'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("explanations") / "home") as running:
        running.key = running.create_key("owner")
        yield running


@pytest.fixture
def client(server):
    with Client(server.url, server.key) as connected:
        yield connected


@pytest.fixture
def both(cli, server, monkeypatch, tmp_path, k562, hela):
    """Run a command here and on the server. Output and written files must be the same; returns them."""
    monkeypatch.setenv("PEAKMATCH_API_KEY", server.key)
    monkeypatch.chdir(tmp_path)
    for name, data in {"k562.bed": k562, "hela.bed": hela, "bad.txt": b"no peaks\n"}.items():
        (tmp_path / name).write_bytes(data)

    def run(*arguments):
        seen = []
        for where in ((), ("--server", server.url)):
            done = cli(*arguments, *where)
            seen.append((done, {path.name: path.read_bytes() for path in tmp_path.glob("out.*")}))
            for name in seen[-1][1]:
                (tmp_path / name).unlink()
        assert seen[0] == seen[1]
        return seen[0]

    return run


def picture_texts(page):
    pictures = re.findall(rb"svg\+xml;base64,([^\"]+)", page)
    return {text for one in pictures for text in ElementTree.fromstring(base64.b64decode(one)).itertext()}


def test_explain(both, client, hela):
    question = {"label": "biosample", "top": 50}
    outputs = ("--track", "out.bed", "--report", "out.html")
    done, written = both("explain", "hela.bed", "--label", "biosample", "--top", 50, "--json", *outputs)
    found = client.explain("hela.bed", **question)
    assert done.objects == [found.model_dump()]
    assert written["out.bed"] == client.explain_track("hela.bed", **question)
    assert written["out.html"] == client.explain_page("hela.bed", **question)
    header, *rows = [line.split("\t") for line in written["out.bed"].decode().splitlines()]
    assert "db=hg19" in header[0]
    assert {(c, int(s), int(e)) for c, s, e, *_ in rows} == {(r.chrom, r.start, r.end) for r in found.regions}
    assert found.genes[0].gene in picture_texts(written["out.html"])
    assert len(found.to_pandas()) == len(rows) == 50


def test_explain_as_a_table_and_its_refusals(both, cli, tmp_path):
    done, _ = both("explain", "k562.bed", "--neighbor", 2, "--model", "re-vae")
    assert re.search(
        r"neighbour K562\S+ \(re-vae.*Driving regions.*Top genes.*Random ones", done.out, re.DOTALL
    )
    assert both("explain", "bad.txt", "--json")[0].objects[0]["file"] == "bad.txt"
    assert "Did you mean" in both("explain", "k562.bed", "--label", "tisue")[0].err
    assert cli("explain").status == 2
    refused = cli("explain", "k562.bed", "--track", "out.bed", "--report", "hela.bed")
    assert "already exists" in refused.err
    assert not (tmp_path / "out.bed").exists()


def test_biology(both, client, tmp_path):
    (tmp_path / "sets.gmt").write_text("made up\tx\t" + "\t".join(client.biology("blood").genes[:30]))
    done, written = both("biology", "blood", "--gene-sets", "sets.gmt", "--report", "out.html", "--json")
    assert done.objects == [client.biology("blood", gene_sets="sets.gmt").model_dump()]
    assert len(done.objects[0]["enrichment"][0]["genes"]) == 30
    assert written["out.html"] == client.biology_page("blood", gene_sets="sets.gmt")
    assert "made up" in picture_texts(written["out.html"])
    assert "lack whole blood" in both("biology", "tissue=blood", "--where", "biosample!=K562")[0].out
    (tmp_path / "empty.gmt").touch()
    assert "is empty" in both("biology", "blood", "--gene-sets", "empty.gmt")[0].err


def test_heatmap_goes_on_past_a_refused_file(both, client):
    done, written = both("heatmap", "k562.bed", "bad.txt", "hela.bed", "-k", 2, "--report", "out.html")
    queries = [client.embed(name, model="re-vae") for name in ("k562.bed", "hela.bed")]
    assert (done.status, "bad.txt" in done.err, "PCC to 2" in done.out) == (1, True, True)
    assert written["out.html"] == client.heatmap_page(queries, k=2)
    assert {one.name for one in client.heatmap(queries, k=2).samples} <= picture_texts(written["out.html"])


def test_stored_sets_are_explained_like_their_files_and_stay_private(server, client, k562, hela):
    first = client.upload(k562, name=HOSTILE, collection="lab", labels={"batch": "a"}).id
    second = client.upload(hela, name="hela", collection="lab", labels={"batch": "b"}).id
    client.upload(hela + b"chr1\t5\t9\n", name="again", collection="lab", labels={"batch": "b"})
    client.fit_head("lab")
    for question in ({"label": "tissue"}, {"neighbor": second, "model": "re-vae"}, {"labels_from": "lab"}):
        assert client.explanation(first, **question) == client.explain(k562, name=HOSTILE, **question)
    assert client.explanation(first, labels_from="lab").explained.value == "a"
    assert re.fullmatch(
        rb'track name="[^"<\t]+" description="[^"<\t]+" db=hg38 useScore=1',
        client.explanation_track(first).splitlines()[0],
    )
    page = client.heatmap_page([first, second], k=0)
    assert HOSTILE.replace("\t", " ") in picture_texts(page)
    assert b'<b>"x"' not in page + client.explanation_page(first)
    with Client(server.url, server.create_key("stranger")) as stranger:
        for ask in (
            lambda: stranger.explanation(first),
            lambda: stranger.explain(k562, neighbor=second),
            lambda: stranger.explain(k562, labels_from="lab"),
            lambda: stranger.heatmap([first]),
        ):
            with pytest.raises(NotFoundError):
                ask()
    client.delete_collection("lab")
