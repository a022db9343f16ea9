"""The regressions and the tree of terms, against scikit-learn and plain sums."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from peakmatch.fitting.ridge import JITTER, Ridge
from peakmatch.models.term_tree import TermTree

PATHS = {"RAD21": ["cohesin", "factor"], "SMC3": ["cohesin", "factor"], "MYC": ["factor"]}


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(60, 200))
    return points @ points.T / 2, rng.integers(0, 4, 60), rng.uniform(0.2, 1, 60)


def test_with_every_row_a_landmark_it_is_kernel_ridge(problem):
    kernel, column, weight = problem
    ridge = Ridge(kernel, np.arange(60), column, weight, 4, penalty=30)
    oracle = KernelRidge(alpha=30, kernel="precomputed").fit(kernel, np.eye(4)[column], sample_weight=weight)
    np.testing.assert_allclose(ridge.scores(np.arange(60)), oracle.predict(kernel), atol=JITTER / 50)


def test_leaving_out_equals_fitting_without(problem):
    kernel, column, weight = problem
    out, kept = np.r_[0:5, 50:60], np.arange(5, 50)
    whole = Ridge(kernel[:, :40], np.arange(40), column, weight, 4, penalty=30)
    fresh = Ridge(kernel[kept, 5:40], np.arange(35), column[kept], weight[kept], 4, penalty=30)
    np.testing.assert_allclose(
        whole.scores_without(out, np.arange(5)), kernel[out, 5:40] @ fresh.weights, atol=1e-8
    )


def test_evidence_sums_upward():
    values = ["SMC3", "H3K4me3", "MYC", "RAD21", "RAD21", "cohesin"]
    tree, place = TermTree.of(values, lambda value: {**PATHS, "cohesin": ["factor"]}.get(value, []))
    scores = np.zeros(6)
    scores[place] = [1, 2, 4, 8, 16, 32]
    sums = {name: tree.sums(scores)[node] for name, node in tree.nodes.items()}
    assert sums == {"H3K4me3": 2, "factor": 61, "MYC": 4, "cohesin": 57, "RAD21": 24, "SMC3": 1}
    assert tree.members(tree.nodes["factor"]) == ["MYC", "RAD21", "SMC3", "cohesin"]
