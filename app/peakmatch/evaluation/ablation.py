"""What each stage of training gives the region vectors, by search and under a linear head."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from peakmatch.evaluation.fold import Fold, Matrix
from peakmatch.evaluation.representations import EMBEDDING, commonest_assembly, move_to, on_one_assembly
from peakmatch.progress import silently
from peakmatch.training.examples import label_columns
from peakmatch.training.region_set2vec import train_region_set2vec
from peakmatch.training.spaces import label_free_spaces
from peakmatch.training.whitening import whitening

SHIPPED_VECTORS = "the shipped vectors"


def stages(fold: Fold) -> None:
    setup, training = fold.setup, fold.corpus.take(fold.training)
    plain = replace(setup.settings.word2vec, fine_tuned=False)
    for name, settings in {
        "the SVD alone": replace(plain, start_from_svd=True, shuffles=0),
        "word2vec from a random start": replace(plain, start_from_svd=False),
    }.items():
        model = train_region_set2vec(
            training,
            setup.reference,
            fold.bundle.universe,
            settings,
            seed=setup.settings.seed,
            progress=silently,
        )
        _note(fold, name, np.array(list(fold.corpus.map(model.embed, silently, ""))))
    shipped = fold.bundle.model(EMBEDDING)
    vectors = np.array(list(fold.corpus.map(shipped.embed, silently, "")))
    _note(fold, f"{SHIPPED_VECTORS}, label-free dimensions", vectors[:, : shipped.label_free_dimensions])
    for task, rows in fold.tasks.items():
        points = fold.bundle.space(EMBEDDING, task.by).project(vectors)
        fold.note_search(task, SHIPPED_VECTORS, points[rows] @ points[fold.training].T)
    _note_linear_head(fold, SHIPPED_VECTORS, _whitened(fold, vectors))


def paper(fold: Fold) -> None:
    setup, assembly = fold.setup, commonest_assembly(fold)
    assert setup.paper_word2vec
    corpus, reference = on_one_assembly(fold)
    model = train_region_set2vec(
        corpus, reference, reference.tiles, setup.paper_word2vec, seed=setup.settings.seed, progress=silently
    )
    vectors = fold.corpus.map(
        lambda regions: model.embed(move_to(assembly, regions, reference.tiles)), silently, ""
    )
    _note(fold, f"the paper's recipe, shuffles: {setup.paper_word2vec.shuffles}", np.array(list(vectors)))


def _note(fold: Fold, name: str, vectors: Matrix) -> None:
    """Every file of the sheet has a row of `vectors`. Whitening first spares them a few dominant axes."""
    whitened = _whitened(fold, vectors).astype(np.float32)
    spaces = label_free_spaces(
        whitened[fold.training], *label_columns(fold.corpus.take(fold.training).labels)
    )
    for task, rows in fold.tasks.items():
        points = spaces[task.by].project(whitened)
        fold.note_search(task, name, points[rows] @ points[fold.training].T)
    _note_linear_head(fold, name, whitened)


def _whitened(fold: Fold, vectors: Matrix) -> Matrix:
    vectors = vectors.astype(np.float32)
    return whitening(vectors[fold.training], np.full(len(fold.training), "all"), shrinkage=0).project(vectors)


def _note_linear_head(fold: Fold, name: str, points: Matrix) -> None:
    for task, rows in fold.tasks.items():
        member = fold.classes(task)
        goals = np.eye(member.max(initial=-1) + 1)[member]
        scores = Ridge().fit(points[fold.examples(task)], goals).predict(points[rows]) if len(member) else []
        fold.note_scores(task, f"{name}, linear head", np.reshape(scores, (len(rows), goals.shape[1])))
