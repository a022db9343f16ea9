"""Whether a file holds two biosamples, which two, and in roughly what shares.

The biosample head's ridge scores are linear, so both parts of a mixture score. So does a lineage that only
resembles the file; what tells them apart is whether the file contains that lineage's own regions.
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

WEIGHTS = np.array([0.83, 1.04, 1.47, -7.59, -3.17, -10.13, 7.74, 4.3, -17.1, -1.17])
CUT = -7.93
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
        present = np.flatnonzero(np.bincount(lineage[head.groups > 0]))
        if len(present) < 2 + _OTHER_LINEAGES:
            return None
        first, second = present[np.argsort(-energy[present])[:2]].tolist()
        if energy[second] < _LEAST_SCORE**2:
            return None
        columns = [int(np.where(lineage == part, scores, -1).argmax()) for part in (first, second)]
        *own, others = _nearest_landmarks(head, similarities, columns)
        if not all(len(rows) for rows in (*own, others)):
            return None
        rare, domains = similarities[[VIEWS.index("rare"), VIEWS.index("domains")]]
        evidence = [
            *_coverage(kernel.overlaps.landmarks, own, others, profile),
            *(domains[rows].max() - domains[others].max() for rows in own),
            rare[own[1]].max() - rare[others].max(),
            tree.sums(scores)[second],
            np.log(np.linalg.norm(by_expert[-1, lineage == second].clip(0)) + 0.02),
            np.sqrt(max(0, energy[0] - energy[first] - energy[second])),
            tree.parent[first] == tree.parent[second] != ROOT,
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


def _nearest_landmarks(
    head: Head, similarities: NDArray[np.float32], columns: list[int]
) -> list[NDArray[np.int64]]:
    """A few of each column's, and last one each of the nearest other lineages."""
    order = np.argsort(-similarities[VIEWS.index("rare")] - similarities[VIEWS.index("common")] / 2)
    order = order[head.landmark_column[order] >= 0]
    column, lineage = head.landmark_column[order], lineages(head.tree)
    found, own = lineage[column].tolist(), lineage[columns].tolist()
    nearest = [other for other in dict.fromkeys(found) if other not in own][:_OTHER_LINEAGES]
    others = order[[found.index(other) for other in nearest]]
    return [*(order[column == part][:_OWN_REFERENCES] for part in columns), others]


def _coverage(
    landmarks: Profile, own: list[NDArray[np.int64]], others: NDArray[np.int64], profile: Profile
) -> NDArray[np.float64]:
    """The logarithms of each part's containment, and of the lesser of their enrichments.

    Containment is the largest share that the file covers of one landmark's specific regions: those that the
    other part lacks, and at most one other lineage has. Enrichment compares the regions of only one part with
    those of neither, among regions that equally many other lineages share.
    """
    parts, strata = [landmarks[rows] for rows in own], _strata(landmarks[others])
    first, second = (np.bitwise_or.reduce(part, axis=0) for part in parts)
    cells = np.array([first & ~second, second & ~first, ~(first | second)])[:, None] & strata
    specific = [part & (cell[0] | cell[1]) for part, cell in zip(parts, cells[:2], strict=True)]
    containment = [((count(regions & profile) + 0.5) / (count(regions) + 20)).max() for regions in specific]
    covered, sizes = count(cells & profile), count(cells)
    expected = sizes[:2] @ ((covered[2] + 0.5) / (sizes[2] + 1))
    enrichment = (covered[:2].sum(axis=1) + 5) / (expected + 5)
    return np.log(np.array([*containment, enrichment.min()]))


def _strata(profiles: Profile) -> Profile:
    """The regions that exactly 0, 1, 2 and so on of the profiles cover. The commonest are in none."""
    at_least = np.zeros((_STRATA + 1, profiles.shape[1]), dtype=np.uint64)
    at_least[0] = ~at_least[0]
    for profile in profiles:
        at_least[1:] |= at_least[:-1] & profile
    return at_least[:-1] & ~at_least[1:]
