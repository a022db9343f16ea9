"""Predicting a collection's own labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import judge, predictions
from peakmatch.delimited import without_missing
from peakmatch.errors import BundleError, InputError
from peakmatch.fitting.classes import class_columns
from peakmatch.fitting.heads import HeadsFit, readable_dimensions, word_chromosomes
from peakmatch.labels import extend_schema
from peakmatch.models import storage
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.inputs import Inputs
from peakmatch.models.kernel import Kernel
from peakmatch.models.references import Reference, References
from peakmatch.models.universe import Profile
from peakmatch_client.results import Prediction

FORMAT = 2
MAX_SETS = 20_000
MAX_LABELS = 20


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
        atlas = _atlas(Inputs.stack([fingerprint.inputs for fingerprint in fingerprints]), unified)
        chromosomes, dimensions = word_chromosomes(bundle.genomes), readable_dimensions(bundle.models)
        return cls._of(HeadsFit(atlas, schema, columns, chromosomes, dimensions))

    @classmethod
    def _of(cls, fit: HeadsFit) -> Self:
        heads = fit.heads()
        return cls(
            replace(heads, landmarks=np.arange(len(heads.landmarks))), fit.atlas.inputs.take(heads.landmarks)
        )

    def to_bytes(self) -> bytes:
        return storage.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if (version := storage.format_of(data)) == 1:
            return cls._of(storage.load(_Format1, data).fit())
        if version != FORMAT:
            raise BundleError(
                "heads_format", f"These heads have format {version}, which needs a newer peakmatch."
            )
        return storage.load(cls, data)

    @cached_property
    def kernel(self) -> Kernel:
        return self.heads.kernel(self.landmarks)

    def predict(self, bundle: SpeciesBundle, fingerprint: Fingerprint) -> dict[str, Prediction]:
        return predictions(judge(self.heads, self.kernel, fingerprint))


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
        return HeadsFit(
            _atlas(Inputs(self.profiles, {}), labels), {}, list(heads), self.heads.word_chromosome, {}
        )
