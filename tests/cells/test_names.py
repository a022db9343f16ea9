from peakmatch_client.cell_results import CellsResult
from tests.cells.matrices import KINDS

_LEUKAEMIA = {"myeloid cell"}
_LYMPHOBLASTOID = {"GM12878"}
TRUTH = {
    "AML Patient 070": _LEUKAEMIA,
    "AML Patient 353": _LEUKAEMIA,
    "ESCs": {"H1"},
    "Erythroblast": {"erythroblast"},
    "Fibroblasts": {"BJ"},
    "HL60 Leukemia": {"HL-60"},
    "K562 Erythroleukemia": {"K562"},
    "LCL 1": _LYMPHOBLASTOID,
    "LCL 2 Rep1": _LYMPHOBLASTOID,
    "LCL 2 Rep2": _LYMPHOBLASTOID,
    "LMPP": {"CD34+ cell"},
    "Monocyte": {"monocyte"},
}


def analysed(cli, path, column, out):
    done = cli("cells", path, "--clusters", column, "--no-train", "--no-umap", "--out", out, "--json")
    return CellsResult(**done.objects[0])


def test_clusters_are_named_in_the_answer_and_the_report(cli, cells, tmp_path):
    cells.anndata().write_h5ad(tmp_path / "in.h5ad")
    result = analysed(cli, tmp_path / "in.h5ad", "kind", tmp_path / "out")
    assert [cluster.predictions["biosample"].label for cluster in result.clusters] == sorted(KINDS)
    [names] = result.names()
    page = (tmp_path / "out" / "report.html").read_text()
    assert all(row[1].text.replace(">", "&gt;") in page for row in names.rows)


def test_real_groups_are_named_rightly_or_not_at_all(cli, shared, shipped, tmp_path):
    """Most of the matrix's peaks come from lymphoblastoid cells."""
    result, terms = (
        analysed(cli, shared / "single-cell", "label", tmp_path / "out"),
        shipped.schema["biosample"],
    )
    named = 0
    for cluster in result.clusters:
        guess = cluster.predictions["biosample"]
        assert (guess.label == "GM12878") <= cluster.name.startswith("LCL")
        if guess.answer:
            named += 1
            assert guess.answer.label in {
                term for name in TRUTH[cluster.name] for term in (name, *terms.broader(name))
            }
        if tissue := cluster.predictions["tissue"].answer:
            assert ("blood" in tissue.label) == (cluster.name not in ("ESCs", "Fibroblasts"))
    assert named >= 6
