"""Tissue-specific enrichment of genes, as deTS (Pei et al. 2019) tests it, beside a control of our own."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch_client.biology import Enrichment

MIN_GENES = 20
"""deTS tests no shorter list. It counts them before matching them to the background."""
MAX_SETS_SHOWN = 100


def enrichment(
    genes: Collection[str],
    sets: Mapping[str, frozenset[str]],
    background: frozenset[str],
    controls: Sequence[Collection[str]],
) -> list[Enrichment]:
    """The most enriched sets, best first. `controls` are other lists of genes, chosen in the same way.

    Symbols match exactly, and genes outside the background do not count.
    """
    from scipy.stats import false_discovery_control

    names, members = list(sets), [one & background for one in sets.values()]
    tested = background.intersection(genes)
    p = fisher([tested], members, len(background))[0]
    adjusted, shown = false_discovery_control(p), np.argsort(p, kind="stable")[:MAX_SETS_SHOWN]
    others = [background.intersection(one) for one in controls]
    rivals = (fisher(others, [members[at] for at in shown], len(background)) <= p[shown]).mean(axis=0)
    return [
        Enrichment(
            name=names[at],
            size=len(members[at]),
            expected=round(len(members[at]) * len(tested) / len(background), 2),
            genes=sorted(members[at] & tested),
            p=p[at],
            adjusted_p=adjusted[at],
            control=round(share, 4),
        )
        for at, share in zip(shown, rivals, strict=True)
    ]


def fisher(
    lists: Sequence[frozenset[str]], sets: Sequence[frozenset[str]], background: int
) -> NDArray[np.float64]:
    """The chance of so large an overlap, (lists, sets). All their genes are in the background."""
    from scipy.stats import hypergeom

    overlaps = np.array([[len(genes & members) for members in sets] for genes in lists])
    sizes, drawn = [len(members) for members in sets], [[len(genes)] for genes in lists]
    return hypergeom.sf(overlaps - 1, background, sizes, drawn).clip(0, 1)
