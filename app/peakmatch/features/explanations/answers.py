"""Why this answer: the regions that drive it, their genes, and the proof by removing them."""

from collections import defaultdict
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.explanations.attribution import Attribution
from peakmatch.models.bundle import SpeciesBundle
from peakmatch_client.explanations import DrivingGene, DrivingRegion, Outcome, Removal

REMOVED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)
RANDOM_DRAWS = 3
MAX_GENES = 25


def findings(bundle: SpeciesBundle, attribution: Attribution, genome: str, top: int) -> dict[str, Any]:
    """The fields of an `Explanation` that an attribution gives. It lists only regions that help."""
    order = np.argsort(-attribution.effects, kind="stable")
    helping = order[attribution.effects[order] > 0]
    regions = _regions(bundle, attribution, genome, helping[:top])
    sizes = {len(regions), *(min(len(helping), round(share * len(order))) for share in REMOVED_SHARES)}
    draws = [np.random.default_rng(seed).permutation(len(order)) for seed in range(RANDOM_DRAWS)]
    removals = [
        Removal(
            regions=size,
            driving=_outcome(attribution, [order[:size]]),
            random=_outcome(attribution, [draw[:size] for draw in draws]),
        )
        for size in sorted(sizes - {0})
    ]
    return {
        "outcome": _outcome(attribution, [order[:0]]),
        "covered": len(order),
        "regions": regions,
        "genes": _genes(regions),
        "removals": removals,
    }


def _regions(
    bundle: SpeciesBundle, attribution: Attribution, genome: str, rows: NDArray[np.int64]
) -> list[DrivingRegion]:
    assembly = bundle.assemblies[genome]
    start, end = (edge[attribution.regions[rows]] for edge in attribution.universe.intervals(genome))
    nearest, distances = bundle.catalogue.genes_on(genome).nearest(assembly, start, end)
    linked = bundle.catalogue.linked_genes(genome, start, end)
    return [
        DrivingRegion(
            chrom=chrom,
            start=left,
            end=right,
            effect=_short(attribution.effects[rows[at]]),
            nearest_gene=nearest[at],
            distance=distances[at],
            linked_genes=linked[at],
            genes=list(dict.fromkeys(filter(None, [nearest[at], *linked[at]]))),
        )
        for at, (chrom, left, right) in enumerate(assembly.rows(start, end))
    ]


def _genes(regions: list[DrivingRegion]) -> list[DrivingGene]:
    """By nearest gene or, for a bundle that has no gene positions, by best linked gene."""
    linked = not any(region.nearest_gene for region in regions)
    effects = defaultdict(list)
    for region in regions:
        if gene := next(iter(region.linked_genes), None) if linked else region.nearest_gene:
            effects[gene].append(region.effect)
    genes = [
        DrivingGene(gene=gene, linked=linked, regions=len(own), effect=_short(sum(own)))
        for gene, own in effects.items()
    ]
    return sorted(genes, key=lambda gene: -gene.effect)[:MAX_GENES]


def _outcome(attribution: Attribution, removals: list[NDArray[np.int64]]) -> Outcome:
    """The mean over the removals."""
    scores, chances = [], []
    for removed in removals:
        kept = np.ones(len(attribution.regions), dtype=np.bool_)
        kept[removed] = False
        score, chance = attribution.rescore(kept)
        scores.append(score)
        chances += [] if chance is None else [chance]
    probability = round(fmean(chances), 4) if len(chances) == len(scores) else None
    return Outcome(score=round(fmean(scores), 4), probability=probability)


def _short(effect: float) -> float:
    return float(f"{effect:.4g}")
