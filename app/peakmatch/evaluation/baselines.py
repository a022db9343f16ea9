"""The papers' methods. No setting here is tuned."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVC

from peakmatch.errors import InputError
from peakmatch.evaluation.alterations import THRESHOLDS
from peakmatch.evaluation.fold import WHOLE, Fold, Matrix
from peakmatch.evaluation.plan import Task
from peakmatch.evaluation.representations import UNION, cosines, gram, represent
from peakmatch.models.space import Space
from peakmatch.models.universe import Profile, count
from peakmatch.progress import silently
from peakmatch.training.re_vae import fit_re_vae
from peakmatch.training.settings import PAPER_VAE

COMPONENTS = 100
JACCARD = "Jaccard on the union"
_PAPER_PCC = "RE-VAE (paper preset), best PCC"


def baselines(fold: Fold) -> None:
    """Classifiers learn from whole files, and are tried on whole files and on their strongest peaks."""
    fitted, vectors = represent(fold)
    for task, rows in fold.tasks.items():
        cut = {
            variant: fitted.encode(fold.regions(row).strongest(share) for row in rows)
            for variant, share in THRESHOLDS.items()
        }
        for name, matrix in vectors.items():
            forms = {WHOLE: matrix[rows]} | {variant: cut[variant][name] for variant in cut}
            _note_svms(fold, task, name, matrix[fold.examples(task)], forms)
            for variant, form in forms.items():
                for cosine in cosines(form, forms[WHOLE]).tolist():
                    fold.note(
                        "cosines", task=task.name, method=f"{name}, SVM", variant=variant, cosine=cosine
                    )
        asked = vectors[UNION][rows]
        nearest = fold.nearest_classes(task, _jaccard(asked, vectors[UNION][fold.examples(task)]))
        fold.note_scores(task, f"{JACCARD}, nearest file", nearest)
        fold.note_search(task, JACCARD, _jaccard(asked, vectors[UNION][fold.training]))


def paper_re_vae(fold: Fold) -> None:
    setup, training = fold.setup, fold.corpus.take(fold.training)
    try:
        model, history = fit_re_vae(
            training,
            setup.reference.catalogue.elements,
            PAPER_VAE,
            seed=setup.settings.seed,
            progress=silently,
        )
    except InputError:  # No element has a peak in half of the files, so the paper's method has no answer.
        for task, rows in fold.tasks.items():
            for row in rows:
                fold.note_choice(task, row, _PAPER_PCC, {})
        return
    fold.note("losses", preset="paper", **asdict(history))
    points = Space.pearson(model.dimensions).project(
        np.array(list(fold.corpus.map(model.embed, silently, "")))
    )
    for task, rows in fold.tasks.items():
        fold.note_scores(
            task, _PAPER_PCC, fold.nearest_classes(task, gram(points[rows], points[fold.examples(task)]))
        )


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
    machines = (
        SVC(kernel="precomputed").fit(scale * among, member == number) for number in np.unique(member)
    )
    return np.column_stack([machine.decision_function(scale * across) for machine in machines])


def _note_svms(fold: Fold, task: Task, name: str, known: np.ndarray, forms: dict[str, np.ndarray]) -> None:
    member, asked = fold.classes(task), np.concatenate(list(forms.values()))
    classes, among, across = len(set(member)), gram(known, known), gram(asked, known)
    for method, components in ((f"{name}, SVM", None), (f"{name}, PCA + SVM", COMPONENTS)):
        scores = (
            svm_scores(among, across, member, components=components) if classes > 1 else across[:, :classes]
        )
        for variant, part in zip(forms, np.split(scores, len(forms)), strict=True):
            fold.note_scores(task, method, part, variant)


def _jaccard(first: Profile, second: Profile) -> Matrix:
    shared = gram(first, second)
    return shared / (count(first)[:, None] + count(second) - shared).clip(1)
