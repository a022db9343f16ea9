"""Fitting the spaces that search runs in: one for what was measured, and one for where it is from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.atlas import Atlas
from peakmatch.models.encoder import Model
from peakmatch.models.re_vae import ReVae
from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.space import Space
from peakmatch.training.examples import Column, label_codes, label_columns
from peakmatch.training.whitening import unit_deviations, whitening

_LABEL_FREE_WEIGHT = 0.3
_ORIGIN_DIMENSIONS = 64
_PENALTY = 0.1

Vectors = NDArray[np.float32]
Matrix = NDArray[np.floating]


def fit_spaces(atlas: Atlas, models: Mapping[str, Model]) -> dict[str, dict[str, Space]]:
    """By model, then by `experiment` or `origin`."""
    columns = label_columns(reference.labels for reference in atlas.references)
    return {name: model_spaces(model, atlas.vectors[name], *columns) for name, model in models.items()}


def model_spaces(
    model: Model, vectors: Vectors, target: Column, biosample: Column, tissue: Column
) -> dict[str, Space]:
    free = vectors[:, : model.label_free_dimensions]
    experiment, origin = label_free_spaces(free, target, biosample, tissue).values()
    if isinstance(model, ReVae):
        codes = label_codes([biosample, tissue], _ORIGIN_DIMENSIONS, balance=0.2)
        return {
            "experiment": Space.pearson(model.dimensions),
            "origin": _joined(vectors, origin, _regression(vectors, codes)),
        }
    targets = model.target_dimensions if isinstance(model, RegionSet2Vec) else 0
    _, by_target, by_origin = np.hsplit(np.eye(model.dimensions), [free.shape[1], free.shape[1] + targets])
    return {
        "experiment": _joined(vectors, experiment, by_target),
        "origin": _joined(vectors, origin, by_origin),
    }


def label_free_spaces(
    vectors: Vectors, target: Column, biosample: Column, tissue: Column
) -> dict[str, Space]:
    """For vectors that saw no labels: spaces that shrink the ways in which files of one value differ."""
    return {
        "experiment": whitening(vectors, target, shrinkage=0.2),
        "origin": whitening(vectors, np.where(biosample == "", tissue, biosample), shrinkage=0),
    }


def _regression(vectors: Vectors, codes: Matrix) -> Matrix:
    """Ridge regression from the directions of the labelled files' vectors to their codes."""
    directions = unit_deviations(vectors)[codes.any(axis=1)]
    gram = directions.T @ directions + _PENALTY * np.eye(vectors.shape[1])
    return np.linalg.solve(gram, directions.T @ codes[codes.any(axis=1)])


def _joined(vectors: Vectors, label_free: Space, towards_labels: Matrix) -> Space:
    """Labels lead; the rest orders the files of one label, and places those of labels never seen."""
    directions = unit_deviations(vectors)
    rest = np.pad(label_free.matrix, ((0, vectors.shape[1] - len(label_free.matrix)), (0, 0)))
    parts = [
        weight * part / max(float(np.linalg.norm(directions @ part)), 1e-30)
        for weight, part in ((_LABEL_FREE_WEIGHT, rest), (1.0, towards_labels))
    ]
    return Space(vectors.mean(axis=0), np.hstack(parts).astype(np.float32))
