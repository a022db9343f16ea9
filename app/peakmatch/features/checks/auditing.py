"""Checking a file that the atlas may have learned from, so that it cannot vouch for itself."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import judge
from peakmatch.features.checks.history import History
from peakmatch.features.checks.likeness import Likeness
from peakmatch.features.checks.samples import first_column
from peakmatch.features.checks.sketches import sketch
from peakmatch.features.checks.verdicts import check_judged
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch.fitting.heads import HeadsFit
from peakmatch.labels import value_key
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.references import Column
from peakmatch_client.checks import FileEvidence

SAME_FILE = 0.9


class Auditor:
    def __init__(self, bundle: SpeciesBundle, history: History | None = None) -> None:
        self._bundle, self._vocabulary, self._history = bundle, Vocabulary(bundle), history
        self._fit = HeadsFit.behind(bundle.heads, bundle.atlas, bundle.schema)
        self._likeness = Likeness(sketch(bundle.atlas.profiles))
        self._heads_without = lru_cache(maxsize=4)(self._refitted)
        references = bundle.atlas.references
        blank = Column.of([""] * len(references))
        experiment, self._biosample, self._target = (
            references.labels.get(key, blank) for key in ("experiment", "biosample", "target")
        )
        self._named = {"experiment": experiment, "accession": references.accessions}
        pair = self._biosample.codes.astype(np.int64) * len(self._target.bounds) + self._target.codes
        self._ties = [experiment.codes, references.accessions.codes]
        self._ties.append(pair * ((self._biosample.codes > 0) & (self._target.codes > 0)))

    def check(self, fingerprint: Fingerprint, name: str, labels: Mapping[str, str]) -> FileEvidence:
        bundle, own = self._bundle, self._own_experiment(fingerprint, labels)
        judgements = (
            judge(self._heads_without(own), bundle.kernel, fingerprint) if bundle.heads.by_label else {}
        )
        evidence = check_judged(
            bundle, self._vocabulary, fingerprint, name, labels, judgements, self._history
        )
        evidence.left_out = [bundle.atlas.references.ids[row] for row in own]
        return evidence

    def _refitted(self, without: tuple[int, ...]) -> Heads:
        return self._fit.without(self._bundle.heads, np.array(without)) if without else self._bundle.heads

    def _own_experiment(self, fingerprint: Fingerprint, labels: Mapping[str, str]) -> tuple[int, ...]:
        """The references that are this file or tied to its labels, and those that are tied to them."""
        rows = self._tied_to(labels)
        rows[self._likeness.at_least(SAME_FILE, sketch(fingerprint.profile))] = True
        further = [np.isin(codes, codes[rows]) & (codes > 0) for codes in self._ties]
        return tuple(np.flatnonzero(np.any([rows, *further], axis=0)).tolist())

    def _tied_to(self, labels: Mapping[str, str]) -> NDArray[np.bool_]:
        """Files count as one experiment if they share its name, an accession, or biosample and target."""
        stated = {
            key: self._vocabulary.terms(key).find(text) or text
            for key, text in self._vocabulary.stated(labels).items()
        }
        rows = np.zeros(len(self._target.codes), dtype=np.bool_)
        if {"biosample", "target"} <= stated.keys():
            rows |= _has(self._biosample, stated["biosample"]) & _has(self._target, stated["target"])
        for key, column in self._named.items():
            if spelt := first_column(labels, (key,)):
                rows |= _has(column, labels[spelt])
        return rows


def _has(column: Column, value: str) -> NDArray[np.bool_]:
    return column.indexed_by([value_key(value)])
