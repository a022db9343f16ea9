"""What a file is, how sure that is, and why not where it is not."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.errors import InputError
from peakmatch.labels import value_key
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.calibration import MIN_PROBABILITY, option_features
from peakmatch.models.heads import Head, Heads, best_by_class
from peakmatch.models.kernel import ProfileKernel
from peakmatch.models.universe import count
from peakmatch_client.options import Method
from peakmatch_client.results import Prediction, RankedLabel

RANKING_LENGTH = 10
_CANCER_REASON = (
    "The evidence for {tissue} comes from cancer lines ({lines}) that this file is not recognised as. "
    "Cancer lines resemble each other more than their tissues of origin."
)


@dataclass(frozen=True, eq=False)
class _Judgement:
    head: Head
    scores: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    assurance: NDArray[np.float64]
    objection: str | None = None
    """A reason to abstain whatever the probability."""
    pcc: bool = False

    @property
    def best(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def name(self) -> str:
        return self.head.classes[self.best]

    @property
    def sure(self) -> bool:
        return bool(self.probabilities[self.best] >= MIN_PROBABILITY and self.assurance[self.best] >= 1)


def predict(
    bundle: SpeciesBundle,
    fingerprint: Fingerprint,
    *,
    method: Method = "head",
    target: str | None = None,
    ranking_length: int | None = RANKING_LENGTH,
) -> dict[str, Prediction]:
    """`target` ranks the other labels among the references of that mark or factor alone."""
    within = _references_of(bundle, target) if target else None
    if method == "pcc":
        judgements = _by_pcc(bundle, fingerprint, within)
    else:
        judgements = _by_heads(bundle.heads, bundle.kernel, fingerprint)
        if within is not None:
            for label in judgements.keys() - {"target"}:
                judgements[label] = _restricted(judgements[label], bundle.atlas.column(label)[within])
    return _predictions(judgements, fingerprint, ranking_length)


def predict_with_heads(
    heads: Heads, kernel: ProfileKernel, fingerprint: Fingerprint
) -> dict[str, Prediction]:
    return _predictions(_by_heads(heads, kernel, fingerprint), fingerprint, RANKING_LENGTH)


def _references_of(bundle: SpeciesBundle, target: str) -> NDArray[np.bool_]:
    targets = bundle.atlas.column("target")
    spellings = [
        name for name in np.unique(targets).tolist() if name and value_key(name) == value_key(target)
    ]
    if not spellings:
        raise InputError("unknown_target", f"The atlas has no reference with the target {target!r}.")
    return np.isin(targets, spellings)


def _by_heads(heads: Heads, kernel: ProfileKernel, fingerprint: Fingerprint) -> dict[str, _Judgement]:
    similarities, regions = kernel.similarities(fingerprint.profile[None]), int(count(fingerprint.profile))
    judgements = {
        label: _Judgement(head, *head.judge(similarities, regions)) for label, head in heads.by_label.items()
    }
    if "tissue" in judgements and "biosample" in judgements:
        judgements["tissue"] = _through_biosample(heads, judgements["tissue"], judgements["biosample"])
    return judgements


def _through_biosample(heads: Heads, tissue: _Judgement, biosample: _Judgement) -> _Judgement:
    """A known biosample brings its tissue. The tissue head speaks for the chance that it is a new one."""
    number = {name: index for index, name in enumerate(tissue.head.classes)}
    tissue_of = np.array([number.get(heads.tissue_of.get(name, ""), -1) for name in biosample.head.classes])
    known, assurance = (
        np.bincount(tissue_of + 1, values, len(number) + 1)[1:].astype(np.float64)
        for values in (biosample.probabilities, biosample.assurance)
    )
    mixed = replace(tissue, probabilities=known + (1 - known.sum()) * tissue.probabilities)
    if known[mixed.best] >= MIN_PROBABILITY and assurance[mixed.best] >= 1:
        return replace(mixed, assurance=assurance)
    # Ridge is linear, so a tissue's evidence is the sum of its biosamples'.
    evidence = np.where(tissue_of == mixed.best, biosample.scores.clip(0), 0)
    from_cancer = evidence * np.isin(biosample.head.classes, heads.cancer_lines)
    if from_cancer.sum() > evidence.sum() / 2:
        return replace(mixed, objection=_cancer_objection(mixed, biosample, from_cancer))
    return mixed


def _cancer_objection(tissue: _Judgement, biosample: _Judgement, evidence: NDArray[np.float64]) -> str:
    lines = [
        biosample.head.classes[row] for row in np.argsort(-evidence)[:3] if evidence[row] > evidence.max() / 4
    ]
    return _CANCER_REASON.format(tissue=tissue.name, lines=", ".join(lines))


def _restricted(judgement: _Judgement, allowed: NDArray[np.str_]) -> _Judgement:
    """Drop the other classes without passing their probability on: a poor match stays poor."""
    kept = np.isin(judgement.head.classes, allowed)
    if kept[judgement.best] or not kept.any():
        objection = judgement.objection if kept.any() else "No reference of this target has the label."
    else:
        objection = (
            f"The file is more like {judgement.name}, of which the atlas has no reference with this target."
        )
    probabilities = judgement.probabilities * kept if kept.any() else judgement.probabilities
    return replace(judgement, probabilities=probabilities, objection=objection)


def _by_pcc(
    bundle: SpeciesBundle, fingerprint: Fingerprint, within: NDArray[np.bool_] | None
) -> dict[str, _Judgement]:
    """The RE-VAE paper's rule: a label is as good as its best reference's Pearson correlation."""
    point = bundle.space("re-vae", "experiment").project(fingerprint.vectors["re-vae"])
    pcc = bundle.atlas_points("re-vae", "experiment") @ point
    judgements = {}
    for label, head in bundle.heads.by_label.items():
        values = bundle.atlas.column(label)
        usable = values != "" if within is None or label == "target" else within & (values != "")
        if usable.any():
            member = np.where(usable, np.searchsorted(head.classes, values), -1)
            best = best_by_class(pcc[None], member, len(head.classes))
            assessed = bundle.search.pcc[label].assess(
                option_features([best], []), np.append(best > -1, True)
            )
            judgements[label] = _Judgement(head, best[0], *assessed, pcc=True)
    tissue, line = judgements.get("tissue"), judgements.get("biosample")
    if tissue and line and line.name in bundle.heads.cancer_lines and not line.sure:
        objection = _CANCER_REASON.format(tissue=tissue.name, lines=line.name)
        judgements["tissue"] = replace(tissue, objection=objection)
    return judgements


def _predictions(
    judgements: dict[str, _Judgement], fingerprint: Fingerprint, length: int | None
) -> dict[str, Prediction]:
    predictions = {}
    for label, judgement in judgements.items():
        ranking = _ranking(judgement, length)
        reason = " ".join(fingerprint.doubts) or judgement.objection or _weakness(label, judgement)
        best = ranking[0]
        predictions[label] = Prediction(
            label=best.label,
            probability=best.probability,
            confident=reason is None,
            reason=reason,
            references=best.references,
            ranking=ranking,
        )
    return predictions


def _ranking(judgement: _Judgement, length: int | None) -> list[RankedLabel]:
    order = np.lexsort((-judgement.scores, -judgement.probabilities))
    return [
        RankedLabel(
            label=judgement.head.classes[row],
            probability=round(float(judgement.probabilities[row]), 4),
            references=int(judgement.head.references[row]),
            pcc=round(float(judgement.scores[row]), 4) if judgement.pcc else None,
        )
        for row in order[: max(1, np.count_nonzero(judgement.probabilities))][:length]
    ]


def _weakness(label: str, judgement: _Judgement) -> str | None:
    first, second = np.argsort(-judgement.probabilities)[:2]
    chances, names = judgement.probabilities, judgement.head.classes
    if judgement.sure:
        return None
    if chances[second] > max(1 - chances.sum(), chances[first] / 4):
        return f"The evidence is split between {names[first]} and {names[second]}."
    return f"The match to {names[first]} is not close enough to rule out a {label} that the references lack."
