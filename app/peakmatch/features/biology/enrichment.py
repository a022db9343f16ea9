"""Tissue-specific enrichment of genes, as deTS (Pei et al. 2019) tests it, beside a control of our own."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch_client.biology import Enrichment

SIGNIFICANT = 0.05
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
    from scipy.stats import false_discovery_control, hypergeom

    names, tested = list(sets), background.intersection(genes)
    if len(genes) < MIN_GENES or not tested:
        return []
    members, lists = _indicators(sets.values(), background), _indicators([genes, *controls], background)
    overlaps, sizes, drawn = (lists @ members.T).toarray(), members.sum(axis=1), lists.sum(axis=1)

    def fisher(overlap: NDArray[np.int32], size: NDArray[np.int64], drawn: Any) -> NDArray[np.float64]:
        return hypergeom.sf(overlap - 1, len(background), size, drawn).clip(0, 1)

    p = fisher(overlaps[0], sizes, drawn[0])
    # Each control is judged by its best set, as the label is. Of sets of one size, that has the most overlap.
    order = np.argsort(sizes)
    distinct, firsts = np.unique(sizes[order], return_index=True)
    largest = np.maximum.reduceat(overlaps[1:, order], firsts, axis=1)
    rivals = fisher(largest, distinct, drawn[1:, None]).min(axis=1)
    adjusted, shown = false_discovery_control(p), np.argsort(p, kind="stable")[:MAX_SETS_SHOWN]
    shares = (1 + (rivals <= p[shown, None]).sum(axis=1)) / (1 + len(rivals))
    return [
        Enrichment(
            name=names[at],
            size=sizes[at],
            expected=round(sizes[at] * len(tested) / len(background), 2),
            genes=sorted(sets[names[at]] & tested),
            p=p[at],
            adjusted_p=adjusted[at],
            control=round(share, 4),
            finding=max(adjusted[at], share) <= SIGNIFICANT,
        )
        for at, share in zip(shown, shares, strict=True)
    ]


def _indicators(lists: Iterable[Collection[str]], background: frozenset[str]) -> Any:
    """A sparse array of which of the background's genes each list has."""
    from scipy import sparse

    number = {gene: column for column, gene in enumerate(background)}
    rows = [[number[gene] for gene in background.intersection(genes)] for genes in lists]
    columns, ends = np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones_like(columns), columns, ends), shape=(len(rows), len(number)))
