"""What a file is, from broad to narrow, how sure that is, and why not where it is not."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.mixtures import find_mixture
from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter
from peakmatch.labels.schema import label_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.head import Head, best_by_column, weigh_pcc
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import Kernel
from peakmatch.models.term_tree import ROOT
from peakmatch_client.options import Method
from peakmatch_client.results import BroaderTerm, Mixture, Prediction, RankedLabel

RANKING_LENGTH = 10


@dataclass(frozen=True, eq=False)
class Judgement:
    """One label of one file. Arrays have an entry for each node of the head's tree."""

    head: Head
    probabilities: NDArray[np.float64]
    threshold: float
    pcc: NDArray[np.float32] | None = None
    doubt: str | None = None
    """A reason to abstain at every level, whatever the probability."""
    mixture: Mixture | None = None

    def probability(self, term: str) -> float | None:
        """None for a term with no reference under it."""
        node = self.head.tree.nodes.get(term)
        return None if node is None else float(self.probabilities[node])

    @cached_property
    def narrowest(self) -> int:
        """The narrowest node that is probable enough; at worst the root."""
        return int(np.flatnonzero(self.probabilities >= self.threshold)[-1])

    @cached_property
    def ranked(self) -> NDArray[np.int64]:
        """The leaves, best first. The best guess always lies under the confident terms."""
        tree = self.head.tree
        if self.pcc is not None:
            return tree.leaves[np.argsort(-self.pcc[tree.leaves], kind="stable")]
        order = tree.leaves[np.argsort(-self.probabilities[tree.leaves], kind="stable")]
        first = tree.first[order]
        best = np.argmax((tree.first[self.narrowest] <= first) & (first < tree.last[self.narrowest]))
        return np.concatenate([order[best : best + 1], order[:best], order[best + 1 :]])

    @property
    def best(self) -> int:
        return int(self.ranked[0])

    def is_confident(self, node: int) -> bool:
        return self.doubt is None and bool(self.probabilities[node] >= self.threshold)


def predict(
    bundle: SpeciesBundle,
    fingerprint: Fingerprint,
    *,
    method: Method = "head",
    target: str | None = None,
    ranking_length: int | None = RANKING_LENGTH,
) -> dict[str, Prediction]:
    return predictions(judge_file(bundle, fingerprint, method=method, target=target), ranking_length)


def judge_file(
    bundle: SpeciesBundle, fingerprint: Fingerprint, *, method: Method = "head", target: str | None = None
) -> dict[str, Judgement]:
    """`target` ranks the other labels among the references of that mark or factor alone."""
    within = _references_of(bundle, target) if target else None
    if not bundle.heads.by_label:
        return {}
    judgements = judge(bundle.heads, bundle.kernel, fingerprint)
    if method == "pcc":
        return in_view_of_mixture(_by_pcc(bundle, fingerprint, within), mixture_of(judgements))
    if within is not None:
        for label in judgements.keys() - {"target"}:
            allowed = bundle.atlas.references.labels[label].distinct(within)
            judgements[label] = _restricted(judgements[label], allowed)
    return judgements


def judge(
    heads: Heads, kernel: Kernel, fingerprint: Fingerprint, *, mixtures: bool = True
) -> dict[str, Judgement]:
    similarities = kernel.similarities(fingerprint.inputs)
    judgements = {
        label: Judgement(head, chances, head.calibration.threshold, doubt=_doubt(fingerprint, label))
        for (label, head), chances in zip(
            heads.by_label.items(),
            heads.probabilities(similarities, fingerprint.inputs).values(),
            strict=True,
        )
    }
    if "tissue" in judgements and "biosample" in judgements:
        judgements["tissue"] = _in_view_of(judgements["biosample"], judgements["tissue"], heads.resident)
    if not mixtures or fingerprint.doubts or fingerprint.partial or "biosample" not in judgements:
        return judgements
    found = find_mixture(heads.by_label["biosample"], kernel, similarities, fingerprint.profile)
    return in_view_of_mixture(judgements, found)


def mixture_of(judgements: Mapping[str, Judgement]) -> Mixture | None:
    return next((judgement.mixture for judgement in judgements.values() if judgement.mixture), None)


def in_view_of_mixture(judgements: dict[str, Judgement], mixture: Mixture | None) -> dict[str, Judgement]:
    """Two biosamples have one target, and perhaps no other label in common."""
    return {
        label: replace(judgement, doubt=mixture.message, mixture=mixture)
        if mixture and label_of(label) != "target"
        else judgement
        for label, judgement in judgements.items()
    }


def predictions(
    judgements: dict[str, Judgement], length: int | None = RANKING_LENGTH
) -> dict[str, Prediction]:
    return {label: _prediction(label, judgement, length) for label, judgement in judgements.items()}


def _doubt(fingerprint: Fingerprint, label: str) -> str | None:
    return " ".join(fingerprint.doubts) or (None if label_of(label) == "target" else fingerprint.partial)


def _references_of(bundle: SpeciesBundle, target: str) -> NDArray[np.bool_]:
    rows = bundle.atlas.references.found_by([LabelFilter.parse(f"target={target}", bundle.schema)])
    if not rows.any():
        raise InputError("unknown_target", f"The atlas has no reference with the target {target!r}.")
    return rows


def _in_view_of(biosample: Judgement, tissue: Judgement, resident: list[str]) -> Judgement:
    """A recognised biosample or lineage brings the tissue that all its references have.

    A lineage that lives in many tissues says nothing of where an unrecognised sample was taken from.
    """
    tree, known = biosample.head.tree, biosample.narrowest
    lineages = [node for node in tree.path(biosample.best) if tree.names[node] in resident]
    if known != biosample.best and lineages and biosample.probabilities[lineages[-1]] >= 0.5:
        reason = f"It looks like a {tree.names[lineages[-1]]}, and those live in many tissues."
        return replace(tissue, doubt=tissue.doubt or reason)
    members = set(tree.members(known)) if known != ROOT else set()
    columns = [column for column, name in enumerate(tissue.head.biosamples) if name in members]
    if not columns:
        return tissue
    shared = np.logical_and.reduce(tissue.head.tree.holds(np.array(columns)))
    if not shared[ROOT + 1 :].any():
        return tissue
    # What the shared terms gain, the terms outside them lose; those inside keep their shares.
    inner = np.flatnonzero(shared)[-1]
    own, terms = tissue.probabilities[inner].clip(1e-12, 1 - 1e-12), tissue.head.tree
    inside = (terms.first >= terms.first[inner]) & (terms.last <= terms.last[inner])
    raised = max(own, biosample.probabilities[known])
    outside = shared * raised + (tissue.probabilities - shared * own) * (1 - raised) / (1 - own)
    probabilities = np.where(inside & ~shared, tissue.probabilities * raised / own, outside)
    return replace(tissue, probabilities=probabilities, threshold=min(tissue.threshold, raised - 1e-9))


def _restricted(judgement: Judgement, allowed: set[str]) -> Judgement:
    """Drop the other values without passing their probability on: a poor match stays poor."""
    tree = judgement.head.tree
    kept = tree.sums(np.array([name in allowed for name in tree.names], dtype=int)[tree.leaf_of_column]) > 0
    if not kept.any():
        return replace(judgement, doubt=judgement.doubt or "No reference of this target has the label.")
    name = tree.names[judgement.best]
    lacking = f"The file is more like {name}, of which the atlas has no reference with this target."
    doubt = judgement.doubt or (None if kept[judgement.best] else lacking)
    return replace(judgement, probabilities=judgement.probabilities * kept, doubt=doubt)


def _by_pcc(
    bundle: SpeciesBundle, fingerprint: Fingerprint, within: NDArray[np.bool_] | None
) -> dict[str, Judgement]:
    """The RE-VAE paper's rule: a label is as good as its best reference's Pearson correlation."""
    point = bundle.space("re-vae", "experiment").project(fingerprint.vectors["re-vae"])
    pcc = bundle.atlas_points("re-vae", "experiment") @ point
    judgements = {}
    for label, head in bundle.heads.by_label.items():
        tree, values, calibration = head.tree, bundle.atlas.references.labels[label], bundle.heads.pcc[label]
        first = {tree.names[leaf]: tree.first[leaf] for leaf in tree.leaves}
        column = np.array([first.get(value, -1) for value in values.values])[values.codes]
        if within is not None and label != "target":
            column[~within] = -1
        if (column >= 0).any():
            evidence = weigh_pcc(tree, best_by_column(pcc[None], column, len(head.files)))
            chances, best = calibration.probabilities(tree, evidence)[0], evidence.support[0, :, 0]
            judgements[label] = Judgement(
                head, chances, calibration.threshold, best, _doubt(fingerprint, label)
            )
    return judgements


def _prediction(label: str, judgement: Judgement, length: int | None) -> Prediction:
    head, best, chances = judgement.head, judgement.best, judgement.probabilities
    names, possible = head.tree.names, judgement.ranked[1:][chances[judgement.ranked[1:]] > 0]
    ranking = [
        RankedLabel(
            label=names[leaf],
            probability=round(float(chances[leaf]), 4),
            references=head.references[names[leaf]],
            pcc=None if judgement.pcc is None else round(float(judgement.pcc[leaf]), 4),
        )
        for leaf in [best, *possible.tolist()][:length]
    ]
    broader = [
        BroaderTerm(
            label=names[node],
            id=head.ids.get(names[node]),
            probability=round(float(chances[node]), 4),
            confident=judgement.is_confident(node),
            members=head.tree.members(node),
        )
        for node in head.tree.path(best)[1:]
    ]
    return Prediction(
        label=names[best],
        id=head.ids.get(names[best]),
        probability=ranking[0].probability,
        confident=judgement.is_confident(best),
        reason=None if judgement.is_confident(best) else judgement.doubt or _weakness(label, judgement),
        references=ranking[0].references,
        ranking=ranking,
        broader=broader,
    )


def _weakness(label: str, judgement: Judgement) -> str:
    chances, names = judgement.probabilities[judgement.ranked], judgement.head.tree.names
    first, *rivals = (names[leaf] for leaf in judgement.ranked[:2])
    if rivals and chances[1] > max(1 - chances.sum(), chances[0] / 4):
        return f"The evidence is split between {first} and {rivals[0]}."
    return f"The match to {first} is not close enough to rule out a {label} that the references lack."
