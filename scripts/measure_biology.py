"""The controls of docs/biology.md. Usage: python scripts/measure_biology.py DETS_TABLE"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import false_discovery_control

from peakmatch.features.biology.dimensions import Contrast, genes_by_direction
from peakmatch.features.biology.enrichment import fisher
from peakmatch.features.biology.gene_sets import GeneSets, read_gene_sets
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.references import References
from peakmatch.service.queries import local_queries

BLOOD = "Whole Blood"
SHUFFLES = 200


def blood_by_direction(bundle: SpeciesBundle, dets: GeneSets) -> dict[tuple[int, int], float]:
    """The adjusted p of blood's genes, at either end of every dimension."""
    assert dets.background
    lists = genes_by_direction(bundle)
    tested = [genes & dets.background for genes in lists.values()]
    p = false_discovery_control(fisher(tested, list(dets.sets.values()), len(dets.background)), axis=1)
    return dict(zip(lists, p[:, list(dets.sets).index(BLOOD)], strict=True))


def shuffled(atlas: Atlas, seed: int) -> Atlas:
    """The tissues dealt out again among the biosamples, so that no dimension truly goes with one."""
    references = atlas.references
    donors = [one.labels.get("biosample", one.id) for one in references]
    tissues = {donor: one.labels.get("tissue", "") for donor, one in zip(donors, references, strict=True)}
    dealt = dict(zip(tissues, np.random.default_rng(seed).permutation(list(tissues.values())), strict=True))
    pairs = zip(references, donors, strict=True)
    return replace(
        atlas,
        references=References.of(
            replace(one, labels=one.labels | {"tissue": dealt[of]}) for one, of in pairs
        ),
    )


def main(table: str) -> None:
    bundle = local_queries().bundle.first
    tests = {one.dimension: one for one in Contrast.of(bundle.atlas, "tissue", "blood", "group", []).test()}
    blood = blood_by_direction(bundle, read_gene_sets(Path(table).read_bytes()))
    for name, side in (("towards blood", 1), ("away from blood", -1), ("not associated", 0)):
        chosen = [
            p
            for (number, sign), p in blood.items()
            if side == sign * np.sign(tests[number].t) * (tests[number].adjusted_p <= 0.05)
        ]
        print(f"Directions {name}: {sum(p <= 0.05 for p in chosen)} of {len(chosen)} are enriched")
    atlases = [shuffled(bundle.atlas, seed) for seed in range(SHUFFLES)]
    for unit in ("group", "file"):
        least = [Contrast.of(one, "tissue", "blood", unit, []).test()[0].adjusted_p for one in atlases]
        print(f"unit={unit}: {sum(p <= 0.05 for p in least)} of {SHUFFLES} shuffles find a dimension")


if __name__ == "__main__":
    main(*sys.argv[1:])
