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
from peakmatch.models.universe import Profile, count

Opinion = Mapping[str, NDArray[np.float64]]
"""By label, the atlas's probability of each term."""

_NEAREST, _ASKED, _MOST_COMPARED = 3, 6, 50
_LONE_OVERLAP = 0.6
_MOST_MARGIN, _BROAD_MARGIN, _MARGIN_WEIGHT = 0.5, 0.3, 1.3
_EVEN_ODDS, _STEEPNESS = 1.15, 20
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
        profile: Profile,
        atlas: tuple[SpeciesBundle, Opinion],
    ) -> Judgement:
        """Each term's probability, times the chance that the file is of a kind that the term has."""
        head, tree = judgement.head, judgement.head.tree
        path, scores = tree.path(judgement.best), head.scores(similarities).mean(axis=0)
        members = [self._members(judgement, node) for node in path]
        margins = [_margin(scores, tree.first[node], tree.last[node]) for node in path]
        margins = [max(margins[0], min(margin, _BROAD_MARGIN)) for margin in margins]
        nearest = members[0][np.argsort(-(head.mixes[0] @ similarities)[members[0]])[:_MOST_COMPARED]]
        fit = self._resemblance(profile, nearest) + _MARGIN_WEIGHT * np.minimum(margins, _MOST_MARGIN)
        chances = 1 / (1 + np.exp((_STEEPNESS * (_EVEN_ODDS - fit)).clip(-50, 50)))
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

    def _resemblance(self, profile: Profile, members: NDArray[np.int64]) -> float:
        """The file's overlap with the nearest files of a class, over theirs with their own nearest."""
        if not len(members):
            return 0.0
        profiles = self._landmarks.profiles[members]
        overlaps = cosines(profile, profiles)
        nearest = np.argsort(-overlaps)[:_NEAREST]
        usual = [np.sort(np.delete(cosines(profiles[row], profiles), row))[-_NEAREST:] for row in nearest]
        return float(
            overlaps[nearest].mean() / (max(np.mean(usual), 0.01) if len(members) > 1 else _LONE_OVERLAP)
        )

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


def cosines(profile: Profile, others: Profile) -> NDArray[np.float64]:
    return count(others & profile) / np.sqrt((count(others) * count(profile)).clip(1))


def _margin(scores: NDArray[np.float32], first: int, last: int) -> float:
    """By how much the columns of a term outscore the best other one."""
    return float(scores[first:last].sum() - np.delete(scores, slice(first, last)).max(initial=0))
