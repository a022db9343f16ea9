"""What the vector spaces look like: maps of the files, and how far a perturbation moves one."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from peakmatch.evaluation.alterations import perturbed
from peakmatch.evaluation.fold import Fold
from peakmatch.evaluation.representations import EMBEDDING, MIDDLE_TFIDF, UNION, cosines, gram, represent

ALL_THREE = "all three"
_KINDS = {"add": ["add"], "drop": ["drop"], "shift": ["shift"], ALL_THREE: ["add", "drop", "shift"]}
_RATES = [tenths / 10 for tenths in range(1, 10)]
_MAPPED = (UNION, MIDDLE_TFIDF, EMBEDDING)
_MAP_REPLICATES = 10
_MIN_POINTS = 5
_MAX_POINTS = 1500


def perturbation(fold: Fold) -> None:
    """One held-out file of each fold, perturbed at each rate."""
    fitted, vectors = represent(fold)
    row = _typical(fold)
    regions, rng = fold.regions(row), fold.rng("perturbation", row)
    for kind, changes in _KINDS.items():
        encoded = fitted.encode(perturbed(regions, rng, **dict.fromkeys(changes, rate)) for rate in _RATES)
        for name, matrix in encoded.items():
            for rate, cosine in zip(_RATES, cosines(matrix, vectors[name][row]).tolist(), strict=True):
                fold.note("perturbations", row=row, representation=name, kind=kind, rate=rate, cosine=cosine)


def maps(fold: Fold) -> None:
    """Pictures, not scores: they show all files in the spaces of a split's first fold."""
    if fold.is_first:
        _map_tasks(fold)
    if fold.is_first and fold.in_first_split:
        _map_perturbations(fold)
        _map_latents(fold)


def _typical(fold: Fold) -> int:
    return sorted(fold.held_out, key=lambda row: len(fold.regions(row)))[len(fold.held_out) // 2]


def _shown(fold: Fold, wanted: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.sort(fold.rng("maps").permutation(np.flatnonzero(wanted))[:_MAX_POINTS])


def _map_tasks(fold: Fold) -> None:
    _, vectors = represent(fold)
    for task in fold.tasks:
        rows = _shown(fold, task.scored)
        values = fold.corpus.column(task.label)[rows]
        classes = np.unique(values)
        # A centroid is the mean of its class's vectors, mapped as one more point.
        inside = classes[:, None] == values
        mixing = np.vstack([np.eye(len(rows)), inside / inside.sum(axis=1, keepdims=True)])
        for name in _MAPPED if len(rows) >= _MIN_POINTS else ():
            dots = mixing @ gram(vectors[name][rows], vectors[name][rows]) @ mixing.T
            squares = dots.diagonal()[:, None] + dots.diagonal() - 2 * dots
            points = _umap(np.sqrt(squares.clip(0)), fold.study.settings.seed)
            centroids = dict(zip(classes.tolist(), points[len(rows) :], strict=True))
            shown = {"points": points[: len(rows)], "values": values, "centroids": centroids}
            fold.note("maps", figure=("umap", task.name), title=name, **shown)


def _map_perturbations(fold: Fold) -> None:
    fitted, _ = represent(fold)
    regions, rng = fold.regions(_typical(fold)), fold.rng("perturbation map")
    rates = np.repeat(_RATES, _MAP_REPLICATES)
    encoded = fitted.encode(perturbed(regions, rng, add=rate, drop=rate, shift=rate) for rate in rates)
    for name in _MAPPED:
        distances = 1 - np.array([cosines(encoded[name], vector) for vector in encoded[name]])
        points = _umap(distances.clip(0), fold.study.settings.seed)
        fold.note("maps", figure=("perturbation", ""), title=name, points=points, values=rates)


def _map_latents(fold: Fold) -> None:
    """By the first label, and by tissue within the three marks that have the most tissues."""
    corpus, first = fold.corpus, fold.study.plan.labels[0]
    target, tissue = corpus.column("target"), corpus.column("tissue")
    marks = sorted(set(target.tolist()) - {""}, key=lambda mark: (-len(set(tissue[target == mark])), mark))
    panels = [("t-sne", f"All files, by {first}", first, corpus.column(first) != "")]
    panels += [("t-sne within", mark, "tissue", (target == mark) & (tissue != "")) for mark in marks[:3]]
    for figure, title, label, wanted in panels:
        if len(rows := _shown(fold, wanted)) >= _MIN_POINTS:
            latent = np.array([fold.bundle.model("re-vae").embed(fold.regions(row)) for row in rows])
            tsne = TSNE(perplexity=min(30, (len(rows) - 1) / 3), random_state=fold.study.settings.seed)
            points, values = tsne.fit_transform(latent), corpus.column(label)[rows]
            fold.note("maps", figure=(figure, ""), title=title, points=points, values=values)


def _umap(distances: NDArray[np.float64], seed: int) -> NDArray[np.float32]:
    with warnings.catch_warnings():
        # UMAP warns of features that are not used here: TensorFlow, and inverting a precomputed metric.
        warnings.filterwarnings("ignore", "Tensorflow not installed|using precomputed metric")
        from umap.umap_ import UMAP  # Takes seconds to import.

        neighbors = min(30, max(2, len(distances) // 4))
        mapper = UMAP(
            neighbors,
            metric="precomputed",
            min_dist=0.3,
            compatibility_layout=True,
            random_state=seed,
            n_jobs=1,
        )
        return mapper.fit_transform((distances + distances.T) / 2)
