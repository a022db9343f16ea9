"""The papers' classifiers, and each of our models alone. No setting here is tuned."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import KernelCenterer, normalize
from sklearn.svm import SVC

from peakmatch.errors import InputError
from peakmatch.evaluation.alterations import THRESHOLDS
from peakmatch.evaluation.fold import WHOLE, Fold
from peakmatch.evaluation.plan import Task
from peakmatch.evaluation.product import NEIGHBORS
from peakmatch.evaluation.representations import EMBEDDING, UNION, Vectors, cosines, gram, represent
from peakmatch.models.head import best_by_column
from peakmatch.models.space import Space
from peakmatch.models.universe import count
from peakmatch.progress import silently
from peakmatch.training.re_vae import train_re_vae
from peakmatch.training.settings import PAPER_VAE
from peakmatch.training.vae_features import fit_features

Matrix = NDArray[np.float64]
Classifier = Callable[[NDArray[np.int64]], Matrix]
"""From each example's class to each query's score for each class."""

COMPONENTS = 100
PAPER_REFERENCE = f"{UNION}, PCA + SVM"
JACCARD = "Jaccard on the union, nearest file"
_PAPER_PCC = "RE-VAE (paper preset), best PCC"


def baselines(fold: Fold) -> None:
    """Classifiers learn from whole files, and are tried on whole files and on their strongest peaks."""
    fitted, vectors = represent(fold)
    for name, features in fitted.features.items():
        fold.note("features", representation=name, features=features)
    for task in fold.tasks:
        rows, examples = fold.scored(task), fold.examples(task)
        if not rows:
            continue
        forms = {WHOLE: _take(vectors, rows)}
        for variant, share in THRESHOLDS.items():
            forms[variant] = fitted.encode(fold.regions(row).strongest(share) for row in rows)
            for name, cut in forms[variant].items():
                for cosine in cosines(cut, forms[WHOLE][name]).tolist():
                    fold.note("cosines", task=task.name, representation=name, variant=variant, cosine=cosine)
        queries = {name: np.concatenate([form[name] for form in forms.values()]) for name in vectors}
        for method, classifier in _classifiers(_take(vectors, examples), queries):
            _note_scores(fold, task, method, classifier, list(forms))
        _note_jaccard_hits(fold, task, vectors[UNION])


def paper_re_vae(fold: Fold) -> None:
    """RE-VAE as published, beside the loss of the bundle's own."""
    study = fold.study
    training, elements = fold.corpus.take(fold.training), study.reference.catalogue.elements
    fold.note("losses", preset="peakmatch", **fold.bundle.training["re-vae"])
    try:
        features = fit_features(training, elements, PAPER_VAE, progress=silently)
    except InputError:  # No element has a peak in half of the files, so the paper's method has no answer.
        for task in fold.tasks:
            for row in fold.scored(task):
                fold.note_choice(task, row, _PAPER_PCC, {})
        return
    model, history = train_re_vae(features, PAPER_VAE, seed=study.settings.seed, progress=silently)
    fold.note("losses", preset="paper", **asdict(history))
    latent = np.array(list(fold.corpus.map(model.embed, silently, "")))
    points = Space.pearson(model.dimensions).project(latent)
    for task in fold.tasks:
        pcc = gram(points[fold.scored(task)], points[fold.examples(task)])
        _note_scores(fold, task, _PAPER_PCC, partial(_nearest, pcc), [WHOLE])


def svm_scores(among: Matrix, across: Matrix, member: NDArray[np.int64], *, components: int | None) -> Matrix:
    """One-versus-rest linear SVMs (C = 1), from the dot products among examples and of queries with them.

    Every representation is centred and given the total variance of 100 standardised features,
    so that one C suits them all. `components` first reduces it by PCA.
    """
    centring = KernelCenterer().fit(among)
    among, across = centring.transform(among), centring.transform(across)
    if components:
        axes = np.linalg.eigh(among)[1][:, -components:]
        among, across = among @ axes @ axes.T, across @ axes @ axes.T
    scale = COMPONENTS / max(among.diagonal().mean(), 1e-30)
    machines = (SVC(kernel="precomputed").fit(scale * among, member == one) for one in np.unique(member))
    return np.column_stack([machine.decision_function(scale * across) for machine in machines])


def _ridge_scores(examples: np.ndarray, queries: np.ndarray, member: NDArray[np.int64]) -> Matrix:
    """Ridge (penalty 1) on whitened vectors of unit length."""
    whitening = PCA(min(examples.shape[1], len(examples) // 2), whiten=True, svd_solver="full").fit(examples)
    known, asked = (normalize(whitening.transform(vectors)) for vectors in (examples, queries))
    return Ridge().fit(known, np.eye(member.max() + 1)[member]).predict(asked)


def _nearest(likeness: Matrix, member: NDArray[np.int64]) -> Matrix:
    return best_by_column(likeness, member, member.max() + 1)


def _classifiers(examples: Vectors, queries: Vectors) -> Iterator[tuple[str, Classifier]]:
    for name, known in examples.items():
        among, across = gram(known, known), gram(queries[name], known)
        if name.startswith(EMBEDDING):
            yield f"{name}, linear head", partial(_ridge_scores, known, queries[name])
        yield f"{name}, SVM", partial(svm_scores, among, across, components=None)
        yield f"{name}, PCA + SVM", partial(svm_scores, among, across, components=COMPONENTS)
        if name == UNION:
            yield JACCARD, partial(_nearest, _jaccard(queries[name], known, across))


def _jaccard(first: np.ndarray, second: np.ndarray, shared: Matrix) -> Matrix:
    return shared / (count(first)[:, None] + count(second) - shared).clip(1)


def _note_scores(fold: Fold, task: Task, method: str, classifier: Classifier, variants: list[str]) -> None:
    classes, member = np.unique(fold.corpus.column(task.label)[fold.examples(task)], return_inverse=True)
    asked = list(product(variants, fold.scored(task)))
    scores = classifier(member) if len(classes) > 1 else np.zeros((len(asked), len(classes)))
    for (variant, row), values in zip(asked, scores.tolist(), strict=True):
        fold.note_choice(task, row, method, dict(zip(classes.tolist(), values, strict=True)), variant)


def _note_jaccard_hits(fold: Fold, task: Task, profiles: np.ndarray) -> None:
    values, experiment = fold.corpus.column(task.label), fold.corpus.column("experiment")
    asked, known = profiles[fold.scored(task)], profiles[fold.training]
    for row, likeness in zip(fold.scored(task), _jaccard(asked, known, gram(asked, known)), strict=True):
        ranked = fold.training[np.argsort(-likeness, kind="stable")]
        ranked = ranked[(experiment[ranked] != experiment[row]) | (experiment[row] == "")]
        for among, hits in (("task", ranked[np.isin(values[ranked], task.classes)]), ("atlas", ranked)):
            found = (values[hits[:NEIGHBORS]] == values[row]).tolist()
            fold.note("hits", task=task.name, method="Jaccard on the union", among=among, found=found)


def _take(vectors: Vectors, rows: list[int] | NDArray[np.int64]) -> Vectors:
    return {name: matrix[rows] for name, matrix in vectors.items()}
