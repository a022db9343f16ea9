"""A label's whole direction in RE-VAE's latent space, and those that shuffled labels get."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.biology.dimensions import groups_of, having, labelled
from peakmatch.labels import LabelFilter, hierarchy_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.training.whitening import group_means

SHUFFLES = 200
_SILENCING = frozenset({"heterochromatin", "Polycomb"})
_RIDGE = 0.3
"""The share of the mean variance that is added to every axis."""


def label_directions(
    bundle: SpeciesBundle, decoder: NDArray[np.float32], key: str, value: str, filters: list[LabelFilter]
) -> NDArray[np.float32]:
    """(1 + SHUFFLES, dimensions): the label's direction, then those of labels dealt out at random.

    It is the linear discriminant of the groups of related references. Unlike the plain difference of means,
    it discounts what varies among all samples, such as how fibroblast-like a culture is. The ridge acts on
    decoded regions, so the answer does not depend on how the latent axes happen to be turned or scaled.
    """
    inside, outside = _sides(bundle, key, value, filters)
    centred = np.concatenate([inside, outside])
    centred -= centred.mean(axis=0)
    scatter = centred.T @ centred @ (decoder.T @ decoder)
    ridge = _RIDGE * max(np.trace(scatter), 1e-30) / len(scatter)
    discounted = np.linalg.solve(scatter + ridge * np.eye(len(scatter)), centred.T).T
    contrast = np.repeat([1 / len(inside), -1 / len(outside)], [len(inside), len(outside)])
    shuffled = np.random.default_rng(0).permuted(np.tile(contrast, (SHUFFLES, 1)), axis=1)
    directions = np.vstack([contrast, shuffled]) @ discounted
    return (directions / np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-300)).astype(np.float32)


def _sides(
    bundle: SpeciesBundle, key: str, value: str, filters: list[LabelFilter]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The groups' mean vectors with the value and without. Targets are evened out, if the label allows."""
    atlas = bundle.atlas
    usable, has_value = labelled(atlas, key, filters), having(bundle, key, value)
    vectors, targets = atlas.vectors["re-vae"].astype(np.float64), atlas.column("target")
    shared = set(targets[usable & has_value]) & set(targets[usable & ~has_value])
    if shared:
        member = np.unique(targets, return_inverse=True)[1]
        vectors -= group_means(vectors, member)[member]
    if shared - (silencing := _silencing(bundle, set(targets))):
        usable &= ~np.isin(targets, list(silencing))  # their peaks mark the genes that are off
    groups = groups_of(atlas, key)
    inside, outside = (
        group_means(vectors[usable & side], groups[usable & side]) for side in (has_value, ~has_value)
    )
    return inside, outside


def _silencing(bundle: SpeciesBundle, targets: set[str]) -> set[str]:
    terms = hierarchy_of(bundle.schema, "target")
    return {target for target in targets if _SILENCING.intersection(terms.broader(target))}
