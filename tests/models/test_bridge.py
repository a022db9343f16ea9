"""Two made-up species, whose genes lie in different orders and are spelt in different cases."""

from dataclasses import replace

import numpy as np
import pytest

from peakmatch.fitting.bridge import Side, fit_bridge
from peakmatch.models import storage
from peakmatch.models.atlas import Atlas
from peakmatch.models.bridge import Bridge
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.genes import Genes
from peakmatch.models.references import Reference, References
from peakmatch.models.shape import shape
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.region_set import RegionSet

GENES, SPACING = 1200, 40_000
TISSUES = ("brain", "liver", "heart")
FROM_TSS = {"H3K4me3": [0], "H3K4me1": [-12_000, -8000, 8000, 12_000]}
KINDS = [(target, tissue) for target in FROM_TSS for tissue in TISSUES]


def species(name, spell, labelled):
    """Gene g is active in tissue g % 3. There are four files of each kind."""
    rng, assembly = np.random.default_rng(len(name)), Assembly(name, {"chr1": GENES * SPACING})
    number, tss = rng.permutation(GENES), np.arange(GENES) * SPACING + 18_000
    everyone = np.ones(GENES, dtype=np.bool_)
    genes = Genes([spell(f"gene{gene}") for gene in number], tss, tss + 15_000, everyone, everyone)
    start = np.arange(0, assembly.span, 4000)
    tiles = Universe.of({name: (start, start + 4000)})
    catalogue = Catalogue(tiles, np.zeros(len(tiles), np.bool_), "", {}, {name: genes})
    files, references = [], []
    for row, (target, tissue) in enumerate(KINDS * 4):
        active = rng.random(GENES) < np.where(number % 3 == TISSUES.index(tissue), 0.8, 0.2)
        sites = (tss[active, None] + FROM_TSS[target]).ravel()
        files.append(RegionSet(assembly, sites, sites + 500))
        labels = {"target": target, "tissue": tissue, "biosample": tissue} if labelled else {}
        references.append(Reference(str(row), str(row), labels, None, name, False))
    profiles = np.array([tiles.profile(file) for file in files])
    atlas = Atlas(References.of(references), {}, profiles, np.zeros((len(files), 4)))
    return Side(tiles, catalogue, atlas, np.array([shape(catalogue, file) for file in files]))


@pytest.fixture(scope="module")
def human():
    return species("human", str.upper, labelled=True)


@pytest.fixture(scope="module")
def mouse():
    return species("mouse1", str.capitalize, labelled=False)


def test_human_labels_and_neighbours_carry_over(human, mouse):
    bridge = storage.load(Bridge, storage.dump(fit_bridge(human, mouse)))
    for profile, own_shape, (target, tissue) in zip(mouse.atlas.profiles, mouse.shapes, KINDS, strict=False):
        best = {
            key: [*bridge.classes[key]][s.argmax()] for key, s in bridge.scores(profile, own_shape).items()
        }
        nearest = (bridge.points @ bridge.point(profile, own_shape, "experiment")).argmax()
        assert best["target"] == human.atlas.references[nearest].labels["target"] == target
        if target == "H3K4me1":  # Only distal regions tell the tissue.
            assert best["tissue"] == human.atlas.references[nearest].labels["tissue"] == tissue


def test_files_of_specific_sites_teach_no_target(human, mouse):
    references = [
        replace(ref, labels=ref.labels | {"peaks": "specific" if ref.labels["target"] == "H3K4me1" else ""})
        for ref in human.atlas.references
    ]
    atlas = replace(human.atlas, references=References.of(references))
    classes = fit_bridge(replace(human, atlas=atlas), mouse).classes
    assert classes == {"target": {"H3K4me3": len(TISSUES)}, "tissue": dict.fromkeys(TISSUES, 1)}


def test_there_is_no_bridge_without_shared_genes_or_human_labels(human, mouse):
    assert fit_bridge(human, replace(mouse, catalogue=replace(mouse.catalogue, annotation={}))) is None
    assert fit_bridge(mouse, human) is None
