"""Dimensions, enrichment and the heat map against SciPy's own tests and NumPy's correlation."""

import copy
import gzip
import runpy
import zlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.cluster import hierarchy

from peakmatch.errors import InputError, LimitError
from peakmatch.features.biology.dimensions import Contrast
from peakmatch.features.biology.enrichment import enrichment
from peakmatch.features.biology.gene_sets import read_gene_sets, shipped_gene_sets
from peakmatch.features.biology.service import draw_heat_map, label_biology
from peakmatch.models.references import References
from peakmatch_client.biology import BiologyOptions, HeatMapRequest
from peakmatch_client.options import EmbedOptions

BLOOD = BiologyOptions(label="tissue=blood", method="dimension")


@pytest.fixture(scope="module")
def blood(shipped):
    return label_biology(shipped, BLOOD)


def test_t_tests_take_one_mean_for_each_biosample(shipped):
    groups = defaultdict(list)
    for one, vector in zip(shipped.atlas.references, shipped.atlas.vectors["re-vae"], strict=True):
        if "tissue" in one.labels:
            donor = one.labels.get("biosample", one.labels["tissue"])
            groups[one.labels["tissue"] == "skin", donor].append(vector.astype(float))
    sides = [[np.mean(rows, axis=0) for (skin, _), rows in groups.items() if skin == side] for side in (1, 0)]
    oracle = stats.ttest_ind(*sides, equal_var=False)
    found = label_biology(shipped, BiologyOptions(label="Skin")).dimensions
    order = [one.dimension for one in found]
    assert order == np.argsort(oracle.pvalue).tolist()
    np.testing.assert_allclose([one.t for one in found], oracle.statistic[order], atol=1e-4)
    np.testing.assert_allclose(
        [one.adjusted_p for one in found], stats.false_discovery_control(oracle.pvalue)[order]
    )


def test_a_broader_term_stands_for_its_members(shipped):
    def files(term):
        return len(label_biology(shipped.bundle, BiologyOptions(label=f"tissue={term}", unit="file")).inside)

    assert files("cardiovascular system") == files("heart") + files("blood vessel")


def test_copies_of_a_reference_add_no_evidence(shipped):
    atlas = shipped.atlas
    twice = replace(
        atlas,
        references=References.of([*atlas.references] * 2),
        vectors={"re-vae": np.tile(atlas.vectors["re-vae"], (2, 1))},
        profiles=np.tile(atlas.profiles, (2, 1)),
    )

    def best(one, unit):
        species = copy.copy(shipped)
        species.atlas = one
        return Contrast.of(species, "biosample", "K562", unit, []).test()[0].t

    assert best(twice, "group") == pytest.approx(best(atlas, "group"))
    assert best(twice, "file") == pytest.approx(2**0.5 * best(atlas, "file"), rel=0.02)


def test_the_regions_are_the_top_of_the_decoder_and_are_active_in_the_label(shipped, blood):
    model, assembly = shipped.model("re-vae"), shipped.assemblies[blood.genome]
    weights = model.decoder.matrix()[:, blood.dimension] * np.sign(blood.dimensions[0].t)
    best = np.sort(weights)[::-1][: len(weights) // 40]
    np.testing.assert_allclose([one.weight for one in blood.regions], best, atol=1e-4)
    weight_at = dict(zip(assembly.rows(*model.regions.intervals(assembly.name)), weights, strict=True))
    assert all(abs(weight_at[one.chrom, one.start, one.end] - one.weight) < 1e-4 for one in blood.regions)
    assert blood.enrichment[0].name == "Spleen"


def test_whitening_keeps_the_decoder_in_step_with_the_dimensions():
    from peakmatch.models.re_vae import FeatureScaling
    from peakmatch.models.universe import Universe
    from peakmatch.progress import silently
    from peakmatch.training.re_vae import train_re_vae
    from peakmatch.training.settings import VaeSettings
    from peakmatch.training.vae_features import Features

    rng, start = np.random.default_rng(0), 100 * np.arange(300)
    inputs = (rng.normal(size=(80, 3)) * [3, 1, 0.5] @ rng.normal(size=(3, 300)) > 0).astype(np.float32)
    scaling = FeatureScaling(True, *np.ones((3, 300), np.float32))
    features = Features(Universe.of({"toy": (start, start + 50)}), np.arange(300), scaling, inputs)
    latent, logits = [], []
    for whitened in (False, True):
        settings = VaeSettings(dimensions=6, epochs=20, whitened=whitened)
        model, _ = train_re_vae(features, settings, seed=0, progress=silently)
        latent.append(inputs / np.linalg.norm(inputs, axis=1, keepdims=True) @ model.encoder.matrix())
        logits.append((latent[-1] - latent[-1].mean(axis=0)) @ model.decoder.matrix().T)
    assert np.linalg.norm(latent[1] - latent[0]) > 0.3 * np.linalg.norm(latent[0])
    assert np.linalg.norm(logits[1] - logits[0]) < 0.1 * np.linalg.norm(logits[0])


def test_enrichment_is_fishers_test(blood):
    sets = shipped_gene_sets()
    genes = set(blood.genes) & sets.background
    oracle = {}
    for name, members in sets.sets.items():
        table = [[len(genes & members), len(genes - members)], [len(members - genes), 0]]
        table[1][1] = len(sets.background - genes - members)
        oracle[name] = stats.fisher_exact(table, alternative="greater").pvalue
    adjusted = dict(zip(oracle, stats.false_discovery_control(list(oracle.values())), strict=True))
    assert {one.name: one.p for one in blood.enrichment} == pytest.approx(oracle, rel=1e-6, abs=0)
    assert {one.name: one.adjusted_p for one in blood.enrichment} == pytest.approx(adjusted, rel=1e-6, abs=0)


def test_the_control_tells_a_set_of_one_dimension_from_a_set_of_all(shipped, blood):
    everywhere = {
        gene for element in shipped.model("re-vae").elements for gene in shipped.catalogue.genes_of(element)
    }
    gmt = "\t".join(["own", "", *blood.genes]) + "\n" + "\t".join(["all", "", *everywhere])
    own, every = label_biology(shipped, BLOOD, gmt.encode()).enrichment
    assert every.adjusted_p < 1e-10
    assert (own.finding, every.finding) == (True, False)


def test_the_control_is_the_share_of_other_lists_whose_best_set_is_as_enriched():
    rng, genes = np.random.default_rng(0), [f"G{at}" for at in range(300)]
    sets = {f"S{at}": frozenset(rng.choice(genes, 30 + at % 3, False)) for at in range(8)}
    own, *others = (set(rng.choice(genes, 40 + at % 5, False)) for at in range(50))

    def p(chosen, members):
        return stats.hypergeom.sf(len(chosen & members) - 1, 300, len(members), len(chosen))

    best = [min(p(other, members) for members in sets.values()) for other in others]
    oracle = {name: (1 + sum(rival <= p(own, sets[name]) for rival in best)) / 50 for name in sets}
    found = enrichment(own, sets, frozenset(genes), others)
    assert {test.name: test.control for test in found} == pytest.approx(oracle)
    assert min(oracle.values()) < 1


@pytest.mark.parametrize(("tissue", "own"), [("brain", "Brain"), ("liver", "Liver")])
def test_a_tissues_direction_finds_its_own_genes(shipped, tissue, own):
    found = label_biology(shipped, BiologyOptions(label=f"tissue={tissue}"))
    assert own in [test.name for test in found.enrichment[:3]]
    assert "Artery" not in found.report().html()


def test_a_label_that_means_nothing_has_no_finding(shipped):
    """Biosamples are sorted by a checksum of their names."""
    references = shipped.atlas.references
    lots = [str(zlib.crc32(known.labels.get("biosample", "").encode()) % 6) for known in references]
    dealt = [
        replace(known, labels={**known.labels, "lot": lot})
        for known, lot in zip(references, lots, strict=True)
    ]
    bundle = copy.copy(shipped)
    bundle.atlas = replace(shipped.atlas, references=References.of(dealt))
    answers = [label_biology(bundle, BiologyOptions(label=f"lot={lot}")) for lot in range(6)]
    assert sum(bool(answer.findings) for answer in answers) <= 1
    assert sum("No finding" in answer.report().html() for answer in answers) >= 5


def test_human_sets_are_spelt_as_a_mouse_bundle_spells_them():
    found = shipped_gene_sets().spelt_as(["Alb", "Gata1"])
    assert "Alb" in found.sets["Liver"]
    assert {"Alb", "Gata1"} <= found.background
    assert "ALB" not in found.background


ROWS = [[f"G{at}", f"{at}.5", "NA" if at > 20 else f"-{at}"] for at in range(41)]
TABLES = {
    "tsv": "\n".join(map("\t".join, [["symbol", "Up", "Down"], *ROWS])).encode(),
    "R, without a first heading": "\n".join(map("\t".join, [['"Up"', '"Down"'], *ROWS])).encode(),
    "csv": gzip.compress("\r\n".join(map(",".join, [["", "Up", "Down"], *ROWS, ["", ""]])).encode()),
    "German": "\n".join(map(";".join, [["T"], ["g", "Up", "Down"], *ROWS]))
    .replace(".", ",")
    .encode("utf-16"),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_tissues_genes_are_strictly_above_its_95th_percentile(form):
    found = read_gene_sets(TABLES[form])
    assert found.sets == {"Up": {"G39", "G40"}, "Down": {"G0"}}
    assert len(found.background) == 41


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n", "empty"),
        (b"GATA1\nTAL1\n", "Line 1 is neither"),
        (b"a\t\tGATA1\na\t\tTAL1\n", "twice"),
        (b"a\tmouse\tGata1\tTal1\n", "Use symbols"),
        (b"a\tna\t2623\t6886\nb\tna\t1\t2\nc\tna\t3\n", "needs gene symbols"),
        (TABLES["tsv"].replace(b"\t0.5", b"\t#DIV/0!"), "Line 2"),
        (TABLES["tsv"] + b"\nG99\t1\tlots", "Line 43"),
        (b"PK\x03\x04 no workbook", "damaged workbook"),
    ],
)
def test_bad_gene_sets_are_refused_with_the_cause(shipped, data, message):
    with pytest.raises(InputError, match=message):
        label_biology(shipped, BLOOD, data)


def test_gene_sets_past_the_limit_are_refused():
    with pytest.raises(LimitError):
        read_gene_sets(gzip.compress(b"a\tb\tc\n" * (6 << 20), 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "tissue"}, "Name a value"),
        ({"label": "tissue=blood", "method": "direction", "dimension": 1}, "Leave one option out"),
        ({"label": "tissue=cervix"}, "3 independent references"),
        ({"label": "tissue=blood", "where": ["biosampel!=K562"]}, "Did you mean 'biosample'"),
        ({"label": "tissue=blood", "dimension": 5000}, "numbered 0 to"),
        ({"label": "tissue=blood", "genome": "mm10"}, "hg19 and hg38"),
    ],
)
def test_bad_questions_are_refused_with_the_cause(shipped, options, message):
    with pytest.raises(InputError, match=message):
        label_biology(shipped, BiologyOptions(**options))


def test_the_dets_table_gives_its_published_sets_and_the_papers_finding(shipped, shared):
    found = label_biology(shipped, BLOOD, (shared / "reference" / "dets_gtex_t_score.tsv.gz").read_bytes())
    assert (found.background, len(found.enrichment)) == (14_725, 47)
    assert {one.size for one in found.enrichment} == {735, 736}
    assert "Whole Blood" in [one.name for one in found.enrichment[:2] if one.adjusted_p < 1e-3]


def test_the_script_rebuilds_the_shipped_sets(shared, tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "gtex_gene_sets.py"))
    script["main"](shared / "reference" / "gtex_29_tissue_tpm.tsv.gz", tmp_path / "sets")
    assert read_gene_sets((tmp_path / "sets").read_bytes()).sets == shipped_gene_sets().sets
    assert "ALB" in shipped_gene_sets().sets["Liver"]


def test_the_heat_map_is_the_clustered_correlation(shipped, queries, k562, hela):
    files = {"k562": k562, "hela": hela}
    embedded = [queries.embed(data, EmbedOptions(model="re-vae", name=name)) for name, data in files.items()]
    request = HeatMapRequest(queries=[one.model_dump() for one in embedded], k=4, where=["biosample!=K562"])
    found, atlas = draw_heat_map(queries, request), shipped.atlas
    vectors = {one.name: row for one, row in zip(atlas.references, atlas.vectors["re-vae"], strict=True)}
    allowed = [one.name for one in atlas.references if one.labels.get("biosample") != "K562"]
    closest = set(files)
    for one in embedded:
        closest |= set(sorted(allowed, key=lambda name: np.corrcoef(one.vector, vectors[name])[0, 1])[-4:])
        vectors[one.file] = one.vector
    assert {one.name for one in found.samples} == closest
    matrix = np.array([vectors[one.name] for one in found.samples])
    np.testing.assert_allclose(found.pcc, np.corrcoef(matrix), atol=1e-4)
    tree = hierarchy.from_mlab_linkage([[one.left + 1, one.right + 1, one.distance] for one in found.merges])
    assert hierarchy.leaves_list(tree).tolist() == list(range(len(matrix)))
    oracle = hierarchy.cophenet(hierarchy.linkage(matrix, "average", "correlation"))
    np.testing.assert_allclose(hierarchy.cophenet(tree), oracle, atol=1e-4)


def test_the_heat_map_takes_no_vector_of_another_model(queries, k562):
    with pytest.raises(InputError, match="model=re-vae"):
        draw_heat_map(queries, HeatMapRequest(queries=[queries.embed(k562, EmbedOptions()).model_dump()]))
