"""One fold: a bundle trained without the fold's files, and what it makes of them."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint_regions
from peakmatch.analysis.predictions import predict
from peakmatch.errors import InputError
from peakmatch.evaluation.plan import Plan, Split, Task
from peakmatch.fitting.heads import fit_heads
from peakmatch.models.bundle import MANIFEST, Bundle, SpeciesBundle
from peakmatch.models.head import best_by_column
from peakmatch.models.references import References
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.pipeline import train_bundle
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.settings import TrainingSettings, Word2VecSettings
from peakmatch_client.options import Method
from peakmatch_client.results import Prediction

Record = dict[str, Any]
Matrix = NDArray[np.floating]
WHOLE = "whole file"
SHIPPED = "peakmatch"
NEIGHBORS = 10


@dataclass(frozen=True, eq=False)
class Setup:
    """What all folds share."""

    plan: Plan
    reference: ReferenceGenome
    settings: TrainingSettings
    paper_word2vec: Word2VecSettings | None = None
    beside: Bundle | None = None


@dataclass(eq=False)
class Fold:
    setup: Setup
    split: Split
    name: str
    folder: Path
    """For its bundle. The encoder and atlas of one that is there already are used."""
    records: list[Record] = field(default_factory=list)
    """Raw observations. Nothing is fitted on them."""
    _fingerprints: dict[int, Fingerprint | None] = field(default_factory=dict)

    @property
    def corpus(self) -> Corpus:
        return self.setup.plan.corpus

    @cached_property
    def training(self) -> NDArray[np.int64]:
        """The rows of the sheet that are the atlas's references, in its order."""
        return np.flatnonzero((self.split.fold != self.name) & ~self.setup.plan.excluded)

    @cached_property
    def held_out(self) -> list[int]:
        return np.flatnonzero(self.split.fold == self.name).tolist()

    @cached_property
    def tasks(self) -> dict[Task, list[int]]:
        """The tasks that score any held-out file, and those files."""
        scored = {task: [row for row in self.held_out if task.scored[row]] for task in self.split.tasks}
        return {task: rows for task, rows in scored.items() if rows}

    @cached_property
    def bundle(self) -> SpeciesBundle:
        """Read back from disk, as a user's would be."""
        setup, kept = self.setup, (self.folder / MANIFEST).is_file()
        if not kept:
            corpus = self.corpus.take(self.training)
            train_bundle(
                corpus, setup.reference, setup.settings, self.folder, beside=setup.beside, maps=False
            )
        species = Bundle.load(self.folder, cached=False).on(setup.reference.primary.name)
        return self.refitted(species) if kept else species

    def refitted(self, species: SpeciesBundle, without: Collection[str] = ()) -> SpeciesBundle:
        """With its heads fitted again, `without` some of their inputs."""
        human = species.bundle.species.get("human") if species.name != "human" else None
        copy, labels = replace(species), self.setup.plan.labels
        copy.atlas = species.atlas
        copy.heads = fit_heads(
            species.encoder, copy.atlas, species.schema, labels, human=human, without=without
        )
        return copy

    def forgetting(self, rows: NDArray[np.bool_]) -> SpeciesBundle:
        """The bundle with heads that have no label of these rows of the sheet to learn from."""
        pairs = zip(self.bundle.atlas.references, rows[self.training], strict=True)
        references = [replace(reference, labels={}) if lost else reference for reference, lost in pairs]
        copy = replace(self.bundle)
        copy.atlas = replace(self.bundle.atlas, references=References.of(references))
        return self.refitted(copy)

    def regions(self, row: int) -> RegionSet:
        return self.corpus.samples[row].regions()

    def rng(self, purpose: str, row: int = 0) -> np.random.Generator:
        """Draws that do not depend on which other parts run."""
        return np.random.default_rng([self.setup.settings.seed, zlib.crc32(purpose.encode()), row])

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

    def predict(
        self, fingerprint: Fingerprint | None, method: Method = "head", bundle: SpeciesBundle | None = None
    ) -> dict[str, Prediction]:
        if fingerprint is None:
            return {}
        return predict(bundle or self.bundle, fingerprint, method=method, ranking_length=None)

    def examples(self, task: Task) -> NDArray[np.int64]:
        """The training files of the task's classes, whichever task they belong to."""
        return self.training[np.isin(self.corpus.column(task.label)[self.training], task.classes)]

    def note(self, kind: str, /, **values: Any) -> None:
        self.records.append({"record": kind, "split": self.split.name, "fold": self.name, **values})

    def note_choice(
        self, task: Task, row: int, method: str, scores: dict[str, float], variant: str = WHOLE, **more: Any
    ) -> None:
        """A method's best among the task's classes, the first on a tie. With no score it is wrong."""
        scores = {name: score for name, score in scores.items() if name in task.classes}
        truth = self.corpus.samples[row].labels[task.label]
        chosen = max(scores, key=scores.__getitem__, default="")
        ranked = [scores.get(name, -1e9) for name in task.classes]
        about = {"task": task.name, "row": row, "method": method, "variant": variant, "truth": truth}
        self.note("choices", **about, chosen=chosen, right=chosen == truth, scores=ranked, **more)

    def note_scores(self, task: Task, method: str, scores: Matrix, variant: str = WHOLE) -> None:
        """`scores` has a row for each of the task's files, and a column for each class of its examples."""
        classes = np.unique(self.corpus.column(task.label)[self.examples(task)]).tolist()
        for row, values in zip(self.tasks[task], scores.tolist(), strict=True):
            self.note_choice(task, row, method, dict(zip(classes, values, strict=True)), variant)

    def classes(self, task: Task) -> NDArray[np.int64]:
        """The class of each of the task's examples, by number."""
        return np.unique(self.corpus.column(task.label)[self.examples(task)], return_inverse=True)[1]

    def nearest_classes(self, task: Task, likeness: Matrix) -> Matrix:
        """From the likeness of files to the task's examples, that to the nearest of each class."""
        member = self.classes(task)
        return best_by_column(likeness, member, int(member.max(initial=-1)) + 1)

    def note_search(self, task: Task, method: str, likeness: Matrix) -> None:
        """`likeness` is of the task's files to the training files. Their own experiments are left out."""
        values, experiment = self.corpus.column(task.label), self.corpus.column("experiment")
        for row, scores in zip(self.tasks[task], likeness, strict=True):
            ranked = self.training[np.argsort(-scores, kind="stable")] if scores.any() else self.training[:0]
            hits = values[ranked[(experiment[ranked] != experiment[row]) | (experiment[row] == "")]]
            pools = {"task": hits[np.isin(hits, task.classes)], "atlas": hits}
            precision = {
                f"precision_at_{k}_{among}": np.count_nonzero(pool[:k] == values[row]) / max(1, len(pool[:k]))
                for among, pool in pools.items()
                for k in (1, NEIGHBORS)
            }
            self.note("hits", task=task.name, row=row, method=method, **precision)
