"""Predicting a collection's own labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import predict_with_heads
from peakmatch.delimited import without_missing
from peakmatch.errors import InputError
from peakmatch.fitting.groups import class_columns
from peakmatch.fitting.heads import fit_heads
from peakmatch.labels import extend_schema
from peakmatch.models import storage
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.kernel import ProfileKernel
from peakmatch.models.universe import Profile
from peakmatch_client.results import Prediction

MAX_SETS = 20_000
MAX_LABELS = 20


@dataclass(frozen=True, eq=False)
class CollectionHeads:
    heads: Heads
    profiles: Profile
    format: int = 1

    @classmethod
    def fit(
        cls, bundle: SpeciesBundle, fingerprints: Sequence[Fingerprint], labels: Sequence[Mapping[str, str]]
    ) -> Self:
        _, unified = extend_schema(bundle.schema, without_missing(labels), as_typed=True)
        columns = class_columns(unified)
        if not columns:
            raise InputError(
                "nothing_to_learn", "No label sorts the collection's sets into two or more classes."
            )
        if len(fingerprints) > MAX_SETS or len(columns) > MAX_LABELS:
            raise InputError(
                "too_large", f"Heads are fitted on at most {MAX_SETS:,} sets and {MAX_LABELS} labels."
            )
        profiles = np.array([fingerprint.profile for fingerprint in fingerprints])
        heads = fit_heads(profiles, unified, columns, bundle.heads.word_chromosome)
        return cls(replace(heads, rows=np.arange(len(heads.rows))), profiles[heads.rows])

    def to_bytes(self) -> bytes:
        return storage.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return storage.load(cls, data)

    @cached_property
    def _kernel(self) -> ProfileKernel:
        return self.heads.kernel(self.profiles)

    def predict(self, bundle: SpeciesBundle, fingerprint: Fingerprint) -> dict[str, Prediction]:
        return predict_with_heads(self.heads, self._kernel, fingerprint)
