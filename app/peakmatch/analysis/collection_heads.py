"""Predicting a collection's own labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.familiarity import Familiarity
from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import Judgement, in_view_of_mixture, judge, mixture_of
from peakmatch.delimited import without_missing
from peakmatch.errors import BundleError, InputError
from peakmatch.fitting.classes import Classes, class_columns
from peakmatch.fitting.heads import HeadsFit, readable_dimensions, word_chromosomes
from peakmatch.labels import Schema, extend_schema
from peakmatch.models import storage
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.inputs import Inputs
from peakmatch.models.kernel import Kernel
from peakmatch.models.references import Reference, References
from peakmatch.models.universe import Profile
from peakmatch_client.records import FittedLabel

FORMAT = 2
MAX_SETS = 20_000
MAX_LABELS = 20
_FRAME, _FEW = 32, 100


@dataclass(frozen=True, eq=False)
class CollectionHeads:
    heads: Heads
    landmarks: Inputs
    format: int = FORMAT

    @classmethod
    def fit(
        cls, bundle: SpeciesBundle, fingerprints: Sequence[Fingerprint], labels: Sequence[Mapping[str, str]]
    ) -> Self:
        schema, unified = extend_schema(bundle.schema, without_missing(labels), as_typed=True)
        columns = class_columns(unified)
        if not columns:
            raise InputError(
                "nothing_to_learn", "No label sorts the collection's sets into two or more classes."
            )
        if len(fingerprints) > MAX_SETS or len(columns) > MAX_LABELS:
            raise InputError(
                "too_large", f"Heads are fitted on at most {MAX_SETS:,} sets and {MAX_LABELS} labels."
            )
        return cls.of(OwnFit.of(bundle, fingerprints, unified, schema, columns))

    @classmethod
    def of(cls, fit: HeadsFit) -> Self:
        heads = fit.heads()
        return cls(
            replace(heads, landmarks=np.arange(len(heads.landmarks))), fit.atlas.inputs.take(heads.landmarks)
        )

    def to_bytes(self) -> bytes:
        return storage.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if (version := storage.format_of(data)) == 1:
            return cls.of(storage.load(_Format1, data).fit())
        if version != FORMAT:
            raise BundleError(
                "heads_format", f"These heads have format {version}, which needs a newer peakmatch."
            )
        return storage.load(cls, data)

    @cached_property
    def kernel(self) -> Kernel:
        return self.heads.kernel(self.landmarks)

    @cached_property
    def _familiarity(self) -> Familiarity:
        return Familiarity(self.landmarks)

    def judge(
        self,
        bundle: SpeciesBundle,
        fingerprint: Fingerprint,
        atlas: Mapping[str, Judgement],
        heads: Heads | None = None,
    ) -> dict[str, Judgement]:
        """`atlas` is what the bundle's heads make of the file. `heads` are these, less some of their sets."""
        similarities = self.kernel.similarities(fingerprint.inputs)
        opinion = {label: judgement.probabilities for label, judgement in atlas.items()}
        judgements = {
            label: self._familiarity.tempered(label, judgement, similarities, (bundle, opinion))
            for label, judgement in judge(
                heads or self.heads, self.kernel, fingerprint, mixtures=False
            ).items()
        }
        return in_view_of_mixture(judgements, mixture_of(atlas))

    def summary(self, species: str) -> list[FittedLabel]:
        return [
            FittedLabel(species=species, key=label, values=head.references, accuracy=head.accuracy)
            for label, head in self.heads.by_label.items()
        ]


class OwnFit(HeadsFit):
    """Each set counts, and is left out, alone: a lab's class is often one experiment, repeated."""

    @classmethod
    def of(
        cls,
        bundle: SpeciesBundle,
        files: Sequence[Fingerprint],
        rows: Sequence[dict[str, str]],
        schema: Schema,
        labels: Sequence[str],
    ) -> Self:
        """Some references join the sets, unlabelled: a few sets cannot say what is common, or average."""
        total = len(bundle.atlas.profiles)
        frame = np.random.default_rng(0).choice(total, min(total, _FRAME), replace=False).tolist()
        inputs = Inputs.stack([*(file.inputs for file in files), *map(bundle.atlas.inputs.take, frame)])
        chromosomes, dimensions = word_chromosomes(bundle.genomes), readable_dimensions(bundle.models)
        return cls(_atlas(inputs, [*rows, *[{}] * len(frame)]), schema, labels, chromosomes, dimensions)

    def heads(self) -> Heads:
        """On a few sets, a calibration can learn its trials by heart, so it has no say in the accuracy."""
        heads = super().heads()
        if len(self.atlas.profiles) > _FEW + _FRAME:
            return heads
        by_label = {}
        for label, leads in self.leads(heads).items():
            tried = leads[~np.isnan(leads)]
            by_label[label] = replace(
                heads.by_label[label], accuracy=float(np.mean(tried > 0)) if len(tried) else None
            )
        return replace(heads, by_label=by_label)

    def leads(self, heads: Heads) -> dict[str, NDArray[np.float64]]:
        """By how much each left-out set's own value outscores the next; NaN if no other set has it."""
        leads = {label: np.full(len(self.atlas.profiles), np.nan) for label in heads.by_label}
        for row, reference in enumerate(self.atlas.references):
            for label, head in (
                self.without(heads, np.array([row])).by_label.items() if reference.labels else ()
            ):
                if head.references.get(value := reference.labels.get(label, "")):
                    tree, scores = head.tree, head.scores(self._rows.similarities[:, row]).mean(axis=0)
                    own, by_leaf = np.array(tree.names)[tree.leaves] == value, tree.sums(scores)[tree.leaves]
                    leads[label][row] = by_leaf[own].max() - by_leaf[~own].max()
        return leads

    def _classes(self, label: str) -> Classes:
        alone, usual = np.arange(len(self.atlas.profiles)), super()._classes(label)
        own = _OwnClasses(*(getattr(usual, field.name) for field in fields(usual)))
        return replace(own, group=alone, study=alone, foreign=alone < 0)


class _OwnClasses(Classes):
    def groups(self, without: NDArray[np.int64]) -> NDArray[np.int64]:
        """Among classes of one size, the one that is a set short would give the left-out set away."""
        return self.files(without[:0]) * (self.files(without) > 0)


def _atlas(inputs: Inputs, labels: Sequence[dict[str, str]]) -> Atlas:
    references = References.of(
        Reference(str(row), "", own, None, "", False) for row, own in enumerate(labels)
    )
    return Atlas(
        references, inputs.vectors, inputs.profiles, np.empty((len(labels), 0)), shapes=inputs.shapes
    )


@dataclass(frozen=True, eq=False)
class _Head1:
    classes: list[str]
    member: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class _Heads1:
    by_label: dict[str, _Head1]
    word_chromosome: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class _Format1:
    """It holds its sets' profiles and labels, which is enough to fit it again."""

    heads: _Heads1
    profiles: Profile

    def fit(self) -> HeadsFit:
        heads = self.heads.by_label
        labels = [
            {label: head.classes[head.member[row]] for label, head in heads.items() if head.member[row] >= 0}
            for row in range(len(self.profiles))
        ]
        return OwnFit(
            _atlas(Inputs(self.profiles, {}), labels), {}, list(heads), self.heads.word_chromosome, {}
        )
