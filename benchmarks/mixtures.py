"""How many mixtures are found, and how many pure files are taken for one: the figures of docs/mixtures.md.

python -m benchmarks.mixtures SAMPLE_SHEET [--fit]

Every other study or experiment, pure and mixed, serves `--fit`, which prints the detector's weights.
The rest are scored. The biosample head never learned a file's experiment, nor a pure file's small study.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from benchmarks.corpus import Corpus
from peakmatch.analysis import mixtures
from peakmatch.analysis.fingerprint import fingerprint_regions
from peakmatch.models.head import Head
from peakmatch.models.inputs import Inputs
from peakmatch.models.universe import count
from peakmatch.regions.region_set import RegionSet

PROJECTS = ("ENCODE", "Roadmap")
FALSE_ALARMS = 0.015
RATIOS = (1, 3, 9)


@dataclass(frozen=True)
class Trial:
    kinds: list[str]
    parts: mixtures.Parts | None
    truth: tuple[str, ...] = ()
    """The biosamples of a mixture, the larger part first."""

    def is_even_and_located(self) -> bool:
        tree = self.parts.head.tree
        own = np.isin(np.array(tree.names)[tree.leaf_of_column], self.truth)
        return self.kinds[0] == "1:1" and set(mixtures.lineages(tree)[own]) == set(self.parts.lineages)


class Trials:
    def __init__(self, corpus: Corpus, half: int) -> None:
        self._corpus, self._species = corpus, corpus.species
        heads = self._species.heads
        self._species.heads = replace(heads, by_label={"biosample": heads.by_label["biosample"]})
        self._target, self._biosample, self._study, self._peaks = (
            corpus.atlas.column(key) for key in ("target", "biosample", "study", "peaks")
        )
        self._experiment = self._biosample + "|" + self._target
        self._foreign = ~np.isin(self._study, PROJECTS)
        self._group = np.where(self._foreign, self._study, self._experiment)
        self._in_half = np.isin(self._group, np.unique(self._group)[half::2])

    def pure(self) -> Iterator[Trial]:
        atlas, group, terms = self._corpus.atlas, self._group, self._species.schema["biosample"]
        for name in np.unique(group[self._in_half]):
            head = self._corpus.heads_without(group == name).by_label["biosample"]
            for row in np.flatnonzero(group == name).tolist():
                whole = (terms.id(self._biosample[row]) or "").startswith("UBERON")
                kinds = [
                    "pure",
                    *["pure, other studies"] * int(self._foreign[row]),
                    *["pure, whole tissues"] * whole,
                ]
                yield Trial(kinds, self._parts(head, atlas.inputs.take(row)))
                for copy in np.flatnonzero(atlas.copies.file == row).tolist():
                    yield Trial(["pure, cut down"], self._parts(head, atlas.copies.inputs.take(copy)))

    def mixed(self) -> Iterator[Trial]:
        """The parts cover the model's regions in the ratio: the larger file keeps its strongest peaks."""
        for pair in self._pairs():
            rows, truth = list(pair), tuple(self._biosample[list(pair)])
            head = self._corpus.heads_without(np.isin(self._experiment, self._experiment[rows])).by_label[
                "biosample"
            ]
            size = count(self._corpus.atlas.profiles[rows]).min()
            for ratio in RATIOS:
                first, second = self._cut(rows[0], size), self._cut(rows[1], size / ratio)
                union = RegionSet.sorting(
                    first.assembly, np.r_[first.start, second.start], np.r_[first.end, second.end]
                )
                kinds = [f"{ratio}:1", *[f"1:1, {self._target[rows[0]]}"] * (ratio == 1)]
                yield Trial(kinds, self._parts(head, fingerprint_regions(self._species, union).inputs), truth)

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """Of one target and assembly and two lineages, whose biosamples the atlas has with other targets."""
        rng, tree = np.random.default_rng(0), self._species.heads.by_label["biosample"].tree
        lineage = dict(zip(np.array(tree.names)[tree.leaf_of_column], mixtures.lineages(tree), strict=True))
        targets = {name: len(set(self._target[self._biosample == name])) for name in lineage}
        usable = (self._peaks == "called") & np.array([targets.get(name, 0) > 1 for name in self._biosample])
        usable &= self._in_half
        genome = self._corpus.atlas.references.genomes.texts()
        for target in np.unique(self._target[usable]):
            pairs = [
                (a, b)
                for a, b in combinations(
                    rng.permutation(np.flatnonzero(usable & (self._target == target))).tolist(), 2
                )
                if lineage[self._biosample[a]] != lineage[self._biosample[b]] and genome[a] == genome[b]
            ]
            yield from (pairs[at] for at in rng.permutation(len(pairs))[: int(2 * len(pairs) ** 0.5)])

    def _cut(self, row: int, regions: float) -> RegionSet:
        whole, low, high = self._corpus.regions(row), 0.0, 1.0
        ranked = np.argsort(
            -(whole.end - whole.start if whole.signal is None else whole.signal)
            * np.random.default_rng(0).uniform(1, 1.001, len(whole))
        )
        rank = np.argsort(ranked) / len(whole)
        for _ in range(8):
            middle = (low + high) / 2
            enough = self._species.universe.covered(whole.take(rank < middle)).sum() >= regions
            low, high = (low, middle) if enough else (middle, high)
        return whole.take(rank < high)

    def _parts(self, head: Head, file: Inputs) -> mixtures.Parts | None:
        kernel = self._species.kernel
        return mixtures.Parts.of(head, kernel, kernel.similarities(file), file.profiles)


def fit(trials: list[Trial]) -> None:
    """On pure files, and on the even mixtures whose two lineages are the candidates."""
    tried = [trial for trial in trials if trial.parts and (not trial.truth or trial.is_even_and_located())]
    evidence = np.array([trial.parts.evidence for trial in tried])
    model = LogisticRegression().fit(scale(evidence), [bool(trial.truth) for trial in tried])
    weights = (model.coef_[0] / evidence.std(axis=0)).round(2)
    pure = [
        trial.parts.evidence @ weights if trial.parts else -1e9
        for trial in trials
        if trial.kinds[0] == "pure"
    ]
    print(f"WEIGHTS = np.array({weights.tolist()})\nCUT = {np.quantile(pure, 1 - FALSE_ALARMS):.2f}")


def score(trials: list[Trial], corpus: Corpus) -> None:
    by_kind, terms = defaultdict(list), corpus.species.schema["biosample"]
    for trial in trials:
        for kind in trial.kinds:
            by_kind[kind].append(trial)
    for kind, own in sorted(by_kind.items()):
        found = [trial for trial in own if trial.parts and trial.parts.are_mixed()]
        shares = []
        for trial in found if own[0].truth else []:
            parts = trial.parts.mixture().parts
            named = [
                [part.share for part in parts if part.label in (name, *terms.broader(name))]
                for name in trial.truth
            ]
            shares += named[0][:1] if all(named) else []
        named = (
            f"; both named {len(shares)}; first's share {np.quantile(shares, [0.1, 0.5, 0.9]).round(1)}"
            if shares
            else ""
        )
        if len(own) >= 8:
            print(f"{kind}: {len(found)} of {len(own)} ({len(found) / len(own):.1%}){named}")


def time_pure_files(corpus: Corpus) -> None:
    """Under heads that never learned them, since a reference itself is dismissed sooner."""
    atlas, kernel, spent = corpus.atlas, corpus.species.kernel, []
    tried = np.arange(len(atlas.profiles)) % 10 == 0
    head = corpus.heads_without(tried).by_label["biosample"]
    for file in map(atlas.inputs.take, np.flatnonzero(tried).tolist()):
        similarities, start = kernel.similarities(file), time.process_time()
        mixtures.find_mixture(head, kernel, similarities, file.profiles)
        spent.append(1000 * (time.process_time() - start))
    print(
        f"CPU ms for a pure file: mean {np.mean(spent):.2f}, 95th percentile {np.quantile(spent, 0.95):.2f}"
    )


if __name__ == "__main__":
    files, fitting = Corpus(Path(sys.argv[1])), "--fit" in sys.argv
    half = Trials(files, 0 if fitting else 1)
    tried = [*half.pure(), *half.mixed()]
    if fitting:
        fit(tried)
    else:
        score(tried, files)
        time_pure_files(files)
