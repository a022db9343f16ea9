"""From each term's evidence to probabilities, from broad to narrow.

Under each term a softmax chooses among its children and "a value that the references lack". A term's
probability is the product of the choices on the way down to it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.term_tree import ROOT, TermTree


@dataclass(frozen=True, eq=False)
class Evidence:
    """What speaks for each node of a tree, for some files."""

    support: NDArray[np.float32]
    """For the node against its siblings: (files, nodes, features)."""
    doubt: NDArray[np.float32]
    """For an unseen child of the node: (files, nodes, other features)."""
    possible: NDArray[np.bool_]
    """Whether any reference stands under the node: (files, nodes)."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """The coefficients are shared by all terms, so a value with one reference is judged like any other."""

    support: NDArray[np.float64]
    doubt: NDArray[np.float64]
    novelty: NDArray[np.float64]
    """Per node, added log odds of an unseen child: high where left-out children passed for their siblings."""
    threshold: float
    """The probability that a confident answer needs."""
    ceiling: NDArray[np.float64] | None = None
    """Per node, the most that it may get of its parent's probability."""

    def probabilities(self, tree: TermTree, evidence: Evidence) -> NDArray[np.float64]:
        """Shape (files, nodes). What a node's children lack of its probability goes to an unseen child."""
        odds = np.exp((evidence.support @ self.support).clip(-50, 50)) * evidence.possible
        odds[:, ROOT] = 0
        totals = np.exp((evidence.doubt @ self.doubt + self.novelty).clip(-50, 50))
        np.add.at(totals.T, tree.parent, odds.T)
        probabilities = (odds / totals[:, tree.parent]).clip(0, self.ceiling)
        probabilities[:, ROOT] = 1
        for level in tree.levels:
            probabilities[:, level] *= probabilities[:, tree.parent[level]]
        return probabilities
