"""What each cluster is, allowing for the matrix's own list of peaks.

A pool can only hold listed peaks, so it leans towards whatever cells the list was made from. Heads that are
fitted on references cut down to the list have no such leaning, but too little to be sure of much.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import Judgement, judge, predictions
from peakmatch.fitting.heads import HeadsFit
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import Kernel
from peakmatch.models.references import References
from peakmatch.models.universe import Profile
from peakmatch_client.results import Prediction

_ACCESSIBLE = ("open chromatin", "H3K27ac")


def name_pool(species: SpeciesBundle, listed: Profile, pool: Fingerprint) -> dict[str, Prediction]:
    """Every label but the target. The cut-down heads choose the guess; the usual ones may confirm it."""
    if (fitted := _cut_down(species, listed.tobytes())) is None:
        return {}
    usual = judge(species.heads, species.kernel, pool, mixtures=False)
    fair = judge(*fitted, pool, mixtures=False)
    return predictions({label: _confirmed(guess, usual[label]) for label, guess in fair.items()})


@lru_cache(maxsize=1)
def _cut_down(species: SpeciesBundle, listed: bytes) -> tuple[Heads, Kernel] | None:
    """Of the references that are most like ATAC-seq, if the atlas has any. Vectors cannot be cut down."""
    atlas, rows = species.atlas, species.heads.landmarks
    accessible = rows[np.isin(atlas.column("target")[rows], _ACCESSIBLE)]
    rows = accessible if len(accessible) else rows
    labels = [
        label
        for label in species.heads.by_label
        if label != "target" and len(set(atlas.column(label)[rows]) - {""}) > 1
    ]
    if not labels:
        return None
    references = References.of(atlas.references[row] for row in rows.tolist())
    cut = Atlas(references, {}, atlas.profiles[rows] & np.frombuffer(listed, np.uint64), atlas.figures[rows])
    heads = HeadsFit(cut, species.schema, labels, species.heads.word_chromosome, {}).heads()
    return heads, heads.kernel(cut.inputs)


def _confirmed(guess: Judgement, usual: Judgement) -> Judgement:
    """The narrowest term of the guess that `usual` is confident of takes its probability."""
    tree, theirs, chances = guess.head.tree, usual.head.tree, guess.probabilities
    sure = {
        theirs.names[node]: usual.probabilities[node]
        for node in theirs.path(usual.best)
        if usual.is_confident(node)
    }
    node = next((node for node in tree.path(guess.best) if tree.names[node] in sure), None)
    if node is None or guess.is_confident(node):
        return guess
    raised = max(sure[tree.names[node]], chances[node])
    above = tree.holds(tree.first[[node]])[0] & (np.arange(len(tree)) <= node)
    below = (tree.first >= tree.first[node]) & (tree.last <= tree.last[node]) & ~above
    # What the term gains, those outside it lose. No narrower one gains.
    others = above + (chances - above) * (1 - raised) / max(1 - chances[node], 1e-12)
    threshold = min(guess.threshold, raised - 1e-9)
    return replace(guess, probabilities=np.where(below, chances, others), threshold=threshold)
