"""The predictor of one label: a few kernel ridge regressions, weighed into probabilities over its terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.calibration import Calibration, Evidence
from peakmatch.models.term_tree import ROOT, TermTree


def best_by_column(
    values: NDArray[np.floating], column: NDArray[np.int64], columns: int
) -> NDArray[np.float32]:
    """Per row of `values`, the largest of those that belong to each column; -1 if none is larger."""
    best = np.full((len(values), columns + 1), -1, dtype=np.float32)  # the last takes those of no column
    for row, largest in zip(values.astype(np.float32, copy=False), best, strict=True):
        np.maximum.at(largest, column, row)
    return best[:, :-1]


def weigh(
    tree: TermTree,
    scores: NDArray[np.floating],
    carried: NDArray[np.float32] | None,
    nearest: NDArray[np.float32],
    groups: NDArray[np.int64],
    cancer: NDArray[np.bool_],
    regions: NDArray[np.int64],
) -> Evidence:
    """What the calibration weighs.

    That is each expert's ridge `scores`, (experts, files, columns), and those `carried` from another species,
    as they are and beside the file's other scores; the similarity of each column's `nearest` landmark, and
    whether that is all but the same file; how many independent `groups` stand behind a column, since ridge
    shrinks rare ones; the score that comes from `cancer` lines; and each file's count of `regions`.
    """
    scores = (scores * (groups > 0)).astype(np.float32)
    mean: NDArray[Any] = scores.mean(axis=0)
    if carried is not None:
        scores, mean = np.concatenate([scores, carried[None]]), mean / 2 + carried
    backing = tree.sums(groups) + np.zeros((len(regions), 1), dtype=np.int64)
    total, best, energy = tree.sums(mean), _root(tree.maxima(mean)), _root(tree.sums(mean.clip(0) ** 2))
    strength, length = _root(total), np.linalg.norm(mean, axis=1, keepdims=True) + 1e-3
    support = np.log(np.maximum(backing, 1) / 4, dtype=np.float32) / 2
    size = np.log(np.maximum(regions, 100) / 20_000, dtype=np.float32)[:, None] / 2 + np.zeros_like(total)
    near = tree.maxima(nearest).clip(0)
    both = [best, _root(energy), energy / length, support, near, near / near[:, :1].clip(1e-3)]
    twin, from_cancer = 10 * (near - 0.9).clip(0), _root(tree.sums(mean * cancer))
    own = [total, twin, (total / length).clip(0, 2), from_cancer, strength * support, strength * size]
    # The broadest choice is far surer than one between siblings, so the main features count apart there.
    main, ones = [total, *both[1:3], near], np.ones_like(size)
    leaf, top, root = tree.is_leaf, tree.parent == ROOT, np.arange(len(tree)) == ROOT
    by_level = [feature * level for level in (leaf, top) for feature in main]
    at_root = [feature * root for feature in (size, best, *main[1:])]
    return Evidence(
        np.stack([*_root(tree.sums(scores)), *own, *both, *by_level, ones * leaf], axis=-1),
        np.stack([ones, size, strength, *both, *at_root], axis=-1),
        backing > 0,
    )


def weigh_pcc(tree: TermTree, best: NDArray[np.float32]) -> Evidence:
    """The evidence of the RE-VAE paper's rule, from each column's `best_by_column` correlation."""
    best = tree.maxima(best)
    return Evidence(best[..., None], np.stack([np.ones_like(best), best], axis=-1), best > -1)


def on_columns(scores: NDArray[np.float32], columns: NDArray[np.int64], size: int) -> NDArray[np.float32]:
    """Scores by another species' values, in a head's `carried` columns."""
    spread = np.zeros((*scores.shape[:-1], size), dtype=np.float32)
    spread[..., columns] = scores
    return spread


def _root(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.sqrt(np.maximum(scores, 0))


@dataclass(frozen=True, eq=False)
class Head:
    """Its columns are those of `tree`: a value each or, for a tissue, a biosample of it."""

    tree: TermTree
    ids: dict[str, str]
    """The ontology id of each term that has one."""
    biosamples: list[str]
    """For a tissue, each column's."""
    carried: NDArray[np.int64]
    """The column of each value that another species' references score."""
    files: NDArray[np.int64]
    """How many references stand behind each column."""
    groups: NDArray[np.int64]
    """How many independent groups they form."""
    cancer: NDArray[np.bool_]
    landmark_column: NDArray[np.int64]
    """-1 for a landmark without the label."""
    mixes: NDArray[np.float32]
    """Each expert's weight on each of the kernel's views."""
    weights: NDArray[np.float32]
    """Shape (experts, landmarks, columns)."""
    calibration: Calibration
    accuracy: float | None
    """How often the best guess was right with a file's whole group left out, where its value remained."""

    @property
    def classes(self) -> list[str]:
        return list(self.references)

    @cached_property
    def references(self) -> dict[str, int]:
        """How many references have each value."""
        files = self.tree.sums(self.files)
        return dict(sorted((self.tree.names[leaf], int(files[leaf])) for leaf in self.tree.leaves))

    def probabilities(
        self, similarities: NDArray[np.float32], regions: int, carried: NDArray[np.float32] | None = None
    ) -> NDArray[np.float64]:
        """Of each node, from one file's (views, landmarks) similarities and any other species' scores."""
        kernels = (self.mixes @ similarities)[:, None]
        if carried is not None:
            carried = on_columns(carried[None], self.carried, len(self.files))
        nearest = best_by_column(kernels[0], self.landmark_column, len(self.files))
        evidence = weigh(
            self.tree, kernels @ self.weights, carried, nearest, self.groups, self.cancer, np.array([regions])
        )
        return self.calibration.probabilities(self.tree, evidence)[0]

    def scores(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each expert's ridge score of each column."""
        return ((self.mixes @ similarities)[:, None] @ self.weights)[:, 0] * (self.groups > 0)

    def view_weights(self, term: str) -> NDArray[np.float64]:
        """The (views, landmarks) weights under which similarities add up to a term's mean ridge score."""
        node = self.tree.nodes[term]
        chosen = self.weights[:, :, self.tree.first[node] : self.tree.last[node]].sum(
            axis=2, dtype=np.float64
        )
        return self.mixes.T @ chosen / len(self.mixes)
