"""Whether a file holds two biosamples, which two, and in roughly what shares.

The biosample head's ridge scores are linear, so both parts of a mixture score. So does a lineage that only
resembles the file; what tells them apart is whether the file covers that lineage's own regions.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.head import Head
from peakmatch.models.kernel import VIEWS, Kernel
from peakmatch.models.term_tree import ROOT, TermTree
from peakmatch.models.universe import Profile, count
from peakmatch_client.results import Mixture, MixturePart

WEIGHTS = np.array([2.06, 1.86, 0.51, -2.17, 0.83, 1.66, 2.43, -0.09, 0.09, 0.59, 0.37, 0.69, -0.04, -4.82])
CUT = -1.76
"""A logistic regression on `Parts.evidence`, from `python -m benchmarks.mixtures --fit`."""

_LEAST_SCORE = 0.08
_OWN_REFERENCES, _OTHER_LINEAGES, _STRATA = 5, 8, 4
_DOMINANT = 0.8


def find_mixture(
    head: Head, kernel: Kernel, similarities: NDArray[np.float32], profile: Profile
) -> Mixture | None:
    """`head` is that of the biosample, and `similarities` are the file's under `kernel`."""
    parts = Parts.of(head, kernel, similarities, profile)
    return parts.mixture() if parts and parts.are_mixed() else None


@dataclass(frozen=True, eq=False)
class Parts:
    """The two lineages that score best, and what speaks for both being there."""

    head: Head
    lineages: tuple[int, int]
    energy: NDArray[np.float64]
    """Per node, the sum of the squares of its positive scores."""
    evidence: NDArray[np.float64]

    @classmethod
    def of(
        cls, head: Head, kernel: Kernel, similarities: NDArray[np.float32], profile: Profile
    ) -> Self | None:
        """None where no second lineage scores, or too few others are there to compare with."""
        tree, lineage = head.tree, lineages(head.tree)
        by_expert = head.scores(similarities)
        scores = by_expert.mean(axis=0)
        energy = tree.sums(scores.clip(0).astype(float) ** 2)
        present = np.unique(lineage[head.groups > 0])
        if len(present) < 2 + _OTHER_LINEAGES:
            return None
        first, second, third = present[np.argsort(-energy[present])[:3]].tolist()
        strengths = np.sqrt(energy[[first, second, third]])
        if strengths[1] < _LEAST_SCORE:
            return None
        nearness = similarities[VIEWS.index("rare")] + similarities[VIEWS.index("common")] / 2
        columns = [int(np.where(lineage == part, scores, -1).argmax()) for part in (first, second)]
        covered, expected = _own_regions(head, kernel, nearness, columns, profile)
        excess, regions = (covered - expected).clip(0), count(profile)
        evidence = [
            *np.log(strengths + 0.01),
            *tree.sums(scores)[[first, second]],
            *by_expert[:, columns[1]][[0, -1]],
            *np.log((covered + 5) / (expected + 5)),
            *np.log(excess / regions + 0.002),
            np.log(regions),
            np.log(tree.sums(head.groups)[second]),
            np.sqrt(max(0, energy[0] - energy[first] - energy[second])),
        ]
        return cls(head, (first, second), energy, np.array(evidence))

    def are_mixed(self) -> bool:
        """Two values right under one broadest term, as stem cell lines are, are too alike."""
        tree, nodes = self.head.tree, list(self.lineages)
        first, second = tree.parent[nodes]
        siblings = first == second != ROOT and tree.is_leaf[nodes].all()
        return bool(not siblings and self.evidence @ WEIGHTS > CUT)

    def mixture(self) -> Mixture:
        strengths = np.sqrt(self.energy[list(self.lineages)])
        share = round(float(strengths[0] / strengths.sum()), 1)
        names = [self.head.tree.names[self._narrowest(node)] for node in self.lineages]
        return Mixture(
            parts=[
                MixturePart(label=name, id=self.head.ids.get(name), share=round(own, 1))
                for name, own in zip(names, (share, 1 - share), strict=True)
            ]
        )

    def _narrowest(self, lineage: int) -> int:
        """The narrowest term that has most of the lineage's score."""
        tree = self.head.tree
        inside = (tree.first >= tree.first[lineage]) & (tree.last <= tree.last[lineage])
        return int(np.flatnonzero(inside & (self.energy >= _DOMINANT * self.energy[lineage]))[-1])


@lru_cache(maxsize=4)
def lineages(tree: TermTree) -> NDArray[np.int64]:
    """Each column's term of the second level, such as `myeloid cell`. Closer relatives share too much."""
    return np.array([tree.path(leaf)[-2:][0] for leaf in tree.leaf_of_column.tolist()])


def _own_regions(
    head: Head, kernel: Kernel, nearness: NDArray[np.float32], columns: list[int], profile: Profile
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Of the regions that the references of only one of two columns have: how many the file covers, and how
    many it would at its rate in regions that neither has, and that as many other lineages share."""
    order = np.argsort(-nearness)
    order = order[head.landmark_column[order] >= 0]
    column, lineage = head.landmark_column[order], lineages(head.tree)
    found, nearest = np.unique(lineage[column], return_index=True)
    others = order[np.sort(nearest[~np.isin(found, lineage[columns])])[:_OTHER_LINEAGES]]
    own = [order[column == part][:_OWN_REFERENCES] for part in columns]
    profiles = kernel.overlaps.landmarks[np.concatenate([*own, others])]
    *parts, background = np.split(profiles, np.cumsum([len(rows) for rows in own]))
    first, second = (np.bitwise_or.reduce(part, axis=0) for part in parts)
    cells = np.array([first & ~second, second & ~first, ~(first | second)])[:, None] & _strata(background)
    covered, regions = count(cells & profile), count(cells)
    return covered[:2].sum(axis=1), regions[:2] @ ((covered[2] + 0.5) / (regions[2] + 1))


def _strata(profiles: Profile) -> Profile:
    """The regions that exactly 0, 1, 2 and so on of the profiles cover. The commonest are in none."""
    at_least = np.zeros((_STRATA + 1, profiles.shape[1]), dtype=np.uint64)
    at_least[0] = ~at_least[0]
    for profile in profiles:
        at_least[1:] |= at_least[:-1] & profile
    return at_least[:-1] & ~at_least[1:]
