"""Fitting the label heads. Needs numpy alone, so that a server can fit them for a collection.

Ridge regression has a closed form for "what would this file get, had its group been left out".
The stacking of the experts, the calibration and the threshold of confidence all rest on those answers.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.calibration import Trials, calibrate
from peakmatch.fitting.groups import Classes, Labels, classes_of
from peakmatch.models.heads import Head, Heads, best_by_class, head_features
from peakmatch.models.kernel import ProfileKernel
from peakmatch.models.universe import Profile, Universe, count, pack, unpack
from peakmatch.progress import Progress, silently
from peakmatch.regions.assembly import Assembly

MAX_ANCHOR_FILES = 2000
_EXPERTS = (((0.45, 0.35, 0.15, 0.05), 0.05), ((0.1, 0.4, 0.25, 0.25), 0.4), ((0.05, 0.15, 0.5, 0.3), 0.03))
"""Each expert's mix of the kernel's views, and its penalty: fine, balanced and smooth, coarse."""
_PRIOR = np.array([2.0, 2.0, 2.0, 4.0, 0.0, 0.0, 0.0, 0.0, 3.0, 4.5, 0.0, 0.0])
"""Coefficients of `head_features` under which a score of 0.3 is as likely as a class that is lacking."""
_COMMON_SHARE = 0.2
_THINNED_REGIONS = (500, 5000)


def fit_heads(
    profiles: Profile,
    labels: Labels,
    columns: Sequence[str],
    word_chromosome: NDArray[np.int64],
    *,
    strongest: Profile | None = None,
    seed: int = 0,
    progress: Progress = silently,
) -> Heads:
    """`strongest` holds the profile of each file's best peaks, to stand for a stricter peak caller."""
    rng = np.random.default_rng(seed)
    rows = _anchor_rows(labels, columns, rng)
    extra = profiles[:0] if strongest is None else strongest[rows]
    anchors = np.concatenate([profiles[rows], extra])
    common = _common_regions(profiles[rows])
    # Thinned copies are judged but not learned from: they teach the calibration how little a small file says.
    queries = np.concatenate([anchors, [_thinned(profile, rng) for profile in profiles[rows]]])
    views = ProfileKernel(anchors, common, word_chromosome).similarities(queries)
    by_label = {}
    for label in progress(columns, "Fitting label heads"):
        classes = classes_of(label, labels, profiles)
        by_label[label] = _fit_head(_Problem.of(views, count(queries), classes, rows), classes)
    cancer = {one["biosample"] for one in labels if one.get("cancer_line") == "yes" and "biosample" in one}
    return Heads(by_label, rows, extra, common, word_chromosome, _tissue_of(labels), sorted(cancer))


def word_chromosomes(universe: Universe, assembly: Assembly) -> NDArray[np.int64]:
    """The chromosome that each word of a profile starts on."""
    return assembly.chromosome_of(universe.intervals(assembly.name)[0][::64])


@dataclass(frozen=True, eq=False)
class _Problem:
    """The labelled queries of one head. The first `views.shape[2]` of them are the anchors themselves."""

    views: NDArray[np.float32]
    is_anchor: NDArray[np.bool_]
    """Which of the kernel's anchors have the label."""
    regions: NDArray[np.int64]
    member: NDArray[np.int64]
    group: NDArray[np.int64]
    file: NDArray[np.int64]
    form: NDArray[np.int64]
    weight: NDArray[np.float64]
    classes: int

    @classmethod
    def of(
        cls, views: NDArray[np.float32], regions: NDArray[np.int64], classes: Classes, rows: NDArray[np.int64]
    ) -> "_Problem":
        form, file = np.divmod(np.arange(views.shape[1]), len(rows))
        member, group = classes.member[rows][file], classes.group[rows][file]
        kept = member >= 0
        is_anchor = kept[: views.shape[2]]
        # Replicates share one vote, so that a much-studied cell line does not become its tissue.
        cell = (group * len(classes.names) + member)[kept]
        weight = (form.max() + 1) / np.bincount(cell)[cell]
        views = views[:, kept][:, :, is_anchor]
        return cls(
            views,
            is_anchor,
            regions[kept],
            member[kept],
            group[kept],
            file[kept],
            form[kept],
            weight,
            len(classes.names),
        )


class _Ridge:
    def __init__(self, problem: _Problem, mix: Sequence[float], penalty: float) -> None:
        self.mix = np.array(mix, dtype=np.float32)
        self.kernel = np.tensordot(self.mix, problem.views, 1).astype(np.float64)
        self.anchors = self.kernel.shape[1]
        self.inverse = np.linalg.inv(
            self.kernel[: self.anchors] + np.diag(penalty / problem.weight[: self.anchors])
        )
        self.weights = self.inverse @ np.eye(problem.classes)[problem.member[: self.anchors]]
        self.smoother = self.kernel @ self.inverse

    def scores_leaving_out(self, group: NDArray[np.int64]) -> NDArray[np.float64]:
        """Every query's scores under the fit that the anchors outside its `group` would have given."""
        scores = self.kernel @ self.weights
        for value in np.unique(group[group >= 0]):
            queries, out = np.flatnonzero(group == value), np.flatnonzero(group[: self.anchors] == value)
            lost = np.linalg.solve(self.inverse[np.ix_(out, out)], self.weights[out])
            scores[queries] -= self.smoother[np.ix_(queries, out)] @ lost
        return scores


def _trials(problem: _Problem, experts: list[_Ridge], group: NDArray[np.int64]) -> Trials:
    """Every query, as the head would see it had its `group` never been in training; -1 leaves nothing out."""
    own, classes = slice(experts[0].anchors), problem.classes
    support = np.empty((len(group), classes), dtype=np.int64)
    for value in np.unique(group):
        left = (group != value) | (value < 0)
        support[group == value] = _groups_per_class(problem.member[left], problem.group[left], classes)
    others = np.where((group[:, None] == group[own]) & (group[own] >= 0), -1, experts[0].kernel)
    nearest = best_by_class(others, problem.member[own], classes)
    scores = np.array([expert.scores_leaving_out(group) for expert in experts])
    features = head_features(scores, nearest, support, problem.regions)
    weight = np.sqrt(problem.weight) / (problem.form.max() + 1)
    return Trials.of(features, support > 0, problem.member, weight, problem.form)


def _fit_head(problem: _Problem, classes: Classes) -> Head:
    experts = [_Ridge(problem, mix, penalty) for mix, penalty in _EXPERTS]
    weights = np.zeros((len(experts), len(problem.is_anchor), problem.classes), dtype=np.float32)
    weights[:, problem.is_anchor] = [expert.weights for expert in experts]
    member = np.full(len(problem.is_anchor), -1)
    member[problem.is_anchor] = problem.member[: experts[0].anchors]
    held_out, unknown = _trials(problem, experts, problem.group), _trials(problem, experts, problem.member)
    # Users also bring replicates of references, and references themselves. Without such trials the
    # calibration would have to extrapolate to them; they have no say in the threshold.
    familiar = [
        (_trials(problem, experts, problem.file), 0.5),
        (_trials(problem, experts, np.full_like(problem.file, -1)), 0.1),
    ]
    return Head(
        classes=classes.names,
        references=np.bincount(classes.member[classes.member >= 0]),
        groups=_groups_per_class(problem.member, problem.group, problem.classes),
        member=member,
        mixes=np.array([expert.mix for expert in experts]),
        weights=weights,
        calibration=calibrate(held_out, unknown, _PRIOR, also=familiar),
    )


def _groups_per_class(member: NDArray[np.int64], group: NDArray[np.int64], classes: int) -> NDArray[np.int64]:
    return np.bincount(np.unique(group * classes + member) % classes, minlength=classes)


def _anchor_rows(labels: Labels, columns: Sequence[str], rng: np.random.Generator) -> NDArray[np.int64]:
    """All files or, of a large collection, those that keep the rarest classes best represented."""
    seen: dict[tuple[str, str], int] = defaultdict(int)
    turn = np.full(len(labels), len(labels))
    for row in rng.permutation(len(labels)):
        for key in ((column, labels[row][column]) for column in columns if column in labels[row]):
            turn[row] = min(turn[row], seen[key])
            seen[key] += 1
    return np.sort(np.argsort(turn, kind="stable")[:MAX_ANCHOR_FILES])


def _common_regions(profiles: Profile) -> Profile:
    files = np.zeros(64 * profiles.shape[1], dtype=np.int32)
    for profile in profiles:
        files += unpack(profile)
    return pack(files >= max(1, np.quantile(files, 1 - _COMMON_SHARE)))


def _thinned(profile: Profile, rng: np.random.Generator) -> Profile:
    covered = unpack(profile)
    kept = int(np.exp(rng.uniform(*np.log(_THINNED_REGIONS))))
    covered[rng.permutation(np.flatnonzero(covered))[kept:]] = False
    return pack(covered)


def _tissue_of(labels: Labels) -> dict[str, str]:
    tissues = defaultdict(set)
    for one in labels:
        if "biosample" in one and "tissue" in one:
            tissues[one["biosample"]].add(one["tissue"])
    return {biosample: found.pop() for biosample, found in tissues.items() if len(found) == 1}
