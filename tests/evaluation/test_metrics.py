import numpy as np
import pytest
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from peakmatch.evaluation import metrics
from peakmatch.evaluation.baselines import svm_scores
from peakmatch.evaluation.representations import cosines, gram
from peakmatch.models.universe import pack


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_reliability_agrees_with_scikit_learn(rng):
    probability = np.r_[rng.uniform(0.3, 1, 500), 0, 0.5, 1]
    right = rng.random(503) < probability**2
    stated, accuracy, sizes = metrics.reliability(probability, right)
    np.testing.assert_allclose(
        [accuracy, stated], calibration_curve(right, probability, n_bins=10, strategy="uniform")
    )
    assert sizes.sum() == 503


def test_calibration_error_weighs_bins_by_their_files():
    error = metrics.calibration_error([0.95, 0.95, 0.95, 0.15], [True, True, False, False])
    assert error == pytest.approx(0.75 * (0.95 - 2 / 3) + 0.25 * 0.15)


def test_the_interval_agrees_with_scipy_and_copies_do_not_narrow_it(rng):
    right = rng.random(200) < 0.7
    expected = stats.bootstrap([right], np.mean, method="percentile", rng=rng).confidence_interval
    assert metrics.bootstrap_interval(right, np.arange(200), 0) == pytest.approx(expected, abs=0.011)
    copied = metrics.bootstrap_interval(right.repeat(9), np.arange(200).repeat(9), 0)
    assert copied == pytest.approx(expected, abs=0.011)


def test_the_paired_test_needs_differences_that_vary():
    assert metrics.paired_p([0.9, 0.8, 0.7], [0.8, 0.6, 0.4]) == pytest.approx(2 * stats.t.sf(12**0.5, 2))
    assert metrics.paired_p([0.9, 0.8], [0.8, 0.7]) is None


def test_products_of_profiles_are_those_of_their_bits(rng):
    bits = rng.random((6, 300)) < 0.3
    profiles = np.array([pack(row) for row in bits])
    np.testing.assert_array_equal(gram(profiles[:2], profiles), bits[:2].astype(int) @ bits.T)
    np.testing.assert_allclose(cosines(profiles, profiles[0]), cosine_similarity(bits)[0])


@pytest.mark.parametrize("components", [None, 5])
def test_kernel_svms_are_linear_svms_on_the_features(rng, components):
    member = np.arange(60) % 3
    vectors = rng.normal(3, 1, (60, 30)) + 4 * np.eye(30)[member]
    known, asked = vectors[:45], vectors[45:]
    scores = svm_scores(known @ known.T, asked @ known.T, member[:45], components=components)

    pca = PCA(components).fit(known)
    scale = 10 / pca.transform(known).var(axis=0).sum() ** 0.5
    oracle = OneVsRestClassifier(SVC(kernel="linear")).fit(scale * pca.transform(known), member[:45])
    np.testing.assert_allclose(scores, oracle.decision_function(scale * pca.transform(asked)), atol=0.01)
