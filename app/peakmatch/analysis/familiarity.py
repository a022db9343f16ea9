"""Whether a file is like anything that a collection's head learned from.

A head only compares its classes with each other, and a few files cannot show it what else there is.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.predictions import Judgement
from peakmatch.labels.schema import label_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.inputs import Inputs
from peakmatch.models.term_tree import ROOT

Opinion = Mapping[str, NDArray[np.float64]]
"""By label, the atlas's probability of each term."""

_EVEN_ODDS, _STEEPNESS = 0.3, 30
"""A ridge score is near 1 for a copy of a class's files, and near 0 for a file unlike them."""
_ASKED = 6
_DISAGREEMENT = 0.8
_TELLING = {"target": ("target",), "biosample": ("biosample",), "tissue": ()}
"""The atlas's labels that bear on a standard label. A mark is the same mark in other cells."""
_ANY = ("target", "biosample")


class Familiarity:
    def __init__(self, landmarks: Inputs) -> None:
        self._landmarks = landmarks
        self._opinions: dict[tuple[str, int], Opinion] = {}

    def tempered(
        self,
        label: str,
        judgement: Judgement,
        similarities: NDArray[np.float32],
        atlas: tuple[SpeciesBundle, Opinion],
    ) -> Judgement:
        """Each term's probability, times the chance that the file is of a kind that the term has."""
        head, tree = judgement.head, judgement.head.tree
        path, scores = tree.path(judgement.best), head.scores(similarities).mean(axis=0)
        members = [self._members(judgement, node) for node in path]
        strengths = np.array([_strength(scores, slice(tree.first[node], tree.last[node])) for node in path])
        chances = 1 / (1 + np.exp((_STEEPNESS * (_EVEN_ODDS - strengths)).clip(-50, 50)))
        disagreements = [self._disagreement(label, rows, *atlas) for rows in members]
        chances *= [1 - strength if reason else 1 for strength, reason in disagreements]
        factors = np.full(len(tree), chances.min())
        factors[path], factors[ROOT] = np.minimum.accumulate(chances[::-1])[::-1], 1
        doubt = judgement.doubt or disagreements[-1][1]
        return replace(judgement, probabilities=judgement.probabilities * factors, doubt=doubt)

    def _members(self, judgement: Judgement, node: int) -> NDArray[np.int64]:
        """The landmarks under a node, by column."""
        tree, column = judgement.head.tree, judgement.head.landmark_column
        rows = np.flatnonzero((tree.first[node] <= column) & (column < tree.last[node]))
        return rows[np.argsort(column[rows], kind="stable")]

    def _disagreement(
        self, label: str, members: NDArray[np.int64], species: SpeciesBundle, file: Opinion
    ) -> tuple[float, str | None]:
        """The atlas may see something in all files of a term and not in this one, or the reverse."""
        if not len(members) or not self._landmarks.vectors:  # Heads of format 1 kept no vectors.
            return 0.0, None
        asked = np.unique(members[np.linspace(0, len(members) - 1, _ASKED).astype(int)]).tolist()
        opinions, telling = [self._opinion(species, row) for row in asked], _TELLING.get(label_of(label))
        for key in (key for key in (_ANY if telling is None else telling) if key in file):
            theirs, names = (
                np.array([opinion[key] for opinion in opinions]),
                species.heads.by_label[key].tree.names,
            )
            lacking, foreign = theirs.min(axis=0) - file[key], file[key] - theirs.max(axis=0)
            if lacking.max() > _DISAGREEMENT:
                term = names[np.flatnonzero(lacking > _DISAGREEMENT)[0]]
                return float(
                    lacking.max()
                ), f"The collection's nearest files look like {term}; this one does not."
            if telling and foreign.max() > _DISAGREEMENT:
                term = names[np.flatnonzero(foreign > _DISAGREEMENT)[0]]
                return float(foreign.max()), f"It looks like {term}; the collection's nearest files do not."
        return 0.0, None

    def _opinion(self, species: SpeciesBundle, row: int) -> Opinion:
        if (key := (species.version, row)) not in self._opinions:
            file = self._landmarks.take(row)
            self._opinions[key] = species.heads.probabilities(species.kernel.similarities(file), file)
        return self._opinions[key]


def _strength(scores: NDArray[np.float32], columns: slice) -> float:
    """The score of a term's columns together, less half that of the best other one."""
    return float(np.linalg.norm(scores[columns].clip(0)) - np.delete(scores, columns).max(initial=0) / 2)
