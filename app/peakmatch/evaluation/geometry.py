"""What the vector spaces look like: maps of the files, and how far a perturbation moves one."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.evaluation.alterations import perturbed
from peakmatch.evaluation.fold import Fold
from peakmatch.evaluation.representations import EMBEDDING, MIDDLE_TFIDF, UNION, cosines, gram, represent
from peakmatch.features.cells.graph import Graph
from peakmatch.models.layout import Layout

_KINDS = {"add": ["add"], "drop": ["drop"], "shift": ["shift"], "all three": ["add", "drop", "shift"]}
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
                fold.note("perturbations", representation=name, kind=kind, rate=rate, cosine=cosine)


def maps(fold: Fold) -> None:
    """Pictures, not scores: they show all files in one fold's spaces."""
    _map_tasks(fold)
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
        caption = f"UMAP of the {task.name} task's files, training files included. Diamonds are centroids."
        for name in _MAPPED if len(rows) >= _MIN_POINTS else ():
            points = _umap(fold, mixing @ gram(vectors[name][rows], vectors[name][rows]) @ mixing.T)
            shown = {"points": points, "labels": np.r_[values, classes], "files": len(rows)}
            fold.note("maps", caption=caption, title=name, **shown)


def _map_perturbations(fold: Fold) -> None:
    fitted, _ = represent(fold)
    regions, rng = fold.regions(_typical(fold)), fold.rng("perturbation map")
    rates = np.repeat(_RATES, _MAP_REPLICATES)
    encoded = fitted.encode(perturbed(regions, rng, add=rate, drop=rate, shift=rate) for rate in rates)
    caption = "UMAP of one file with peaks added, dropped and shifted, ten times at each rate."
    for name in _MAPPED:
        points, labels = _umap(fold, gram(encoded[name], encoded[name])), [f"{rate:.0%}" for rate in rates]
        fold.note("maps", caption=caption, title=name, points=points, labels=labels, files=len(rates))


def _map_latents(fold: Fold) -> None:
    """By the first label, and by tissue within the three marks that have the most tissues."""
    corpus, first = fold.corpus, fold.setup.plan.labels[0]
    target, tissue = corpus.column("target"), corpus.column("tissue")
    marks = sorted(set(target.tolist()) - {""}, key=lambda mark: (-len(set(tissue[target == mark])), mark))
    panels = [("All files", first, corpus.column(first) != "")]
    panels += [(mark, "tissue", (target == mark) & (tissue != "")) for mark in marks[:3]]
    for title, label, wanted in panels:
        if len(rows := _shown(fold, wanted)) >= _MIN_POINTS:
            latent = np.array([fold.bundle.model("re-vae").embed(fold.regions(row)) for row in rows])
            points = Layout.of(fold.bundle.space("re-vae", "experiment").project(latent)).positions
            shown = {"points": points, "labels": corpus.column(label)[rows], "files": len(rows)}
            fold.note("maps", caption=f"t-SNE of RE-VAE's latent means, by {label}.", title=title, **shown)


def _umap(fold: Fold, dots: NDArray[np.float64]) -> NDArray[np.float32]:
    """Of the points that have these dot products."""
    squares, axes = np.linalg.eigh(dots)
    return Graph.of((axes * np.sqrt(squares.clip(0))).astype(np.float32)).umap(fold.setup.settings.seed)
