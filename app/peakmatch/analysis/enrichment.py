"""Tissue-specific enrichment of genes, as deTS (Pei et al. 2019) tests it."""

from collections.abc import Collection, Mapping

import numpy as np

from peakmatch.analysis.biology_results import Enrichment

MIN_GENES = 20
"""deTS tests no shorter list. It counts them before matching them to the background."""


def enrichment(
    genes: Collection[str], sets: Mapping[str, frozenset[str]], background: frozenset[str]
) -> list[Enrichment]:
    """Most enriched first. Symbols match exactly, and genes outside the background do not count."""
    from scipy.stats import false_discovery_control, hypergeom

    tested = background.intersection(genes)
    sizes = np.array([len(members & background) for members in sets.values()])
    overlaps = [sorted(members & tested) for members in sets.values()]
    counts = np.array([len(overlap) for overlap in overlaps])
    p = hypergeom.sf(counts - 1, len(background), sizes, len(tested)).clip(0, 1)
    expected = (sizes * len(tested) / len(background)).round(2)
    columns = (sizes.tolist(), expected.tolist(), overlaps, p.tolist(), false_discovery_control(p).tolist())
    found = [
        Enrichment(name=name, size=size, expected=mean, genes=overlap, p=raw, adjusted_p=adjusted)
        for name, size, mean, overlap, raw, adjusted in zip(sets, *columns, strict=True)
    ]
    return sorted(found, key=lambda one: one.p)
