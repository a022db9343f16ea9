"""One fold: a bundle trained without the fold's files, and what it makes of them."""

import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint_regions
from peakmatch.analysis.predictions import predict
from peakmatch.errors import InputError
from peakmatch.evaluation.plan import Plan, Split, Task
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.pipeline import train_bundle
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.settings import TrainingSettings, Word2VecSettings
from peakmatch_client.options import Method
from peakmatch_client.results import Prediction

Record = dict[str, Any]
WHOLE = "whole file"
SHIPPED = "peakmatch"


@dataclass(frozen=True, eq=False)
class Study:
    """What all folds share."""

    plan: Plan
    reference: ReferenceGenome
    settings: TrainingSettings
    paper_word2vec: Word2VecSettings | None = None
    records: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))
    """Every raw observation, by kind. Nothing is fitted on them."""


@dataclass(eq=False)
class Fold:
    study: Study
    split: Split
    name: str
    folder: Path
    _fingerprints: dict[int, Fingerprint | None] = field(default_factory=dict)

    @property
    def corpus(self) -> Corpus:
        return self.study.plan.corpus

    @cached_property
    def training(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.split.fold != self.name)

    @cached_property
    def held_out(self) -> list[int]:
        return np.flatnonzero(self.split.fold == self.name).tolist()

    @property
    def in_first_split(self) -> bool:
        """One split holds every file out once, which is enough for what involves no task."""
        return self.split is self.study.plan.splits[0]

    @property
    def is_first(self) -> bool:
        return self.name == self.split.folds[0]

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for task in self.study.plan.tasks if task.split is self.split]

    @cached_property
    def bundle(self) -> SpeciesBundle:
        """Read back from disk, as a user's would be."""
        study = self.study
        train_bundle(
            self.corpus.take(self.training), study.reference, study.settings, self.folder, maps=False
        )
        return Bundle.load(self.folder, cached=False).first

    def scored(self, task: Task) -> list[int]:
        return [row for row in self.held_out if task.scored[row]]

    def scored_anywhere(self) -> list[int]:
        return sorted({row for task in self.tasks for row in self.scored(task)})

    def examples(self, task: Task) -> NDArray[np.int64]:
        """The training files of the task's classes, whichever task they belong to."""
        return self.training[np.isin(self.corpus.column(task.label)[self.training], task.classes)]

    def regions(self, row: int) -> RegionSet:
        return self.corpus.samples[row].regions()

    def rng(self, purpose: str, row: int = 0) -> np.random.Generator:
        """Draws that do not depend on which other parts run."""
        return np.random.default_rng([self.study.settings.seed, zlib.crc32(purpose.encode()), row])

    def read(self, regions: RegionSet) -> Fingerprint | None:
        """None where the product refuses the file."""
        try:
            return fingerprint_regions(self.bundle, regions)
        except InputError:
            return None

    def fingerprint(self, row: int) -> Fingerprint | None:
        if row not in self._fingerprints:
            self._fingerprints[row] = self.read(self.regions(row))
        return self._fingerprints[row]

    def predict(self, fingerprint: Fingerprint | None, method: Method = "head") -> dict[str, Prediction]:
        return predict(self.bundle, fingerprint, method=method, ranking_length=None) if fingerprint else {}

    def note(self, kind: str, /, **values: Any) -> None:
        self.study.records[kind].append({"split": self.split.name, "fold": self.name, **values})

    def note_choice(
        self, task: Task, row: int, method: str, scores: dict[str, float], variant: str = WHOLE, **more: Any
    ) -> None:
        """A method's best among the task's classes, the first on a tie. With no score it is wrong."""
        scores = {name: score for name, score in scores.items() if name in task.classes}
        truth = self.corpus.samples[row].labels[task.label]
        chosen = max(scores, key=lambda name: scores[name], default="")
        self.note(
            "choices",
            task=task.name,
            row=row,
            group=int(self.split.group[row]),
            method=method,
            variant=variant,
            truth=truth,
            chosen=chosen,
            right=chosen == truth,
            scores=[scores.get(name, -np.inf) for name in task.classes],
            **more,
        )
