"""Checking a file that the atlas may have learned from, so that it cannot vouch for itself."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.features.checks.sketches import correlations_with, sketch
from peakmatch.features.checks.verdicts import check_file
from peakmatch.features.checks.vocabulary import Vocabulary, meaning
from peakmatch.fitting.heads import HeadsFit
from peakmatch.labels import column_key, value_key
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.universe import count
from peakmatch_client.checks import FileEvidence

SAME_FILE = 0.9


class Auditor:
    def __init__(self, bundle: SpeciesBundle) -> None:
        self._bundle, self._vocabulary = bundle, Vocabulary(bundle)
        self._fit = HeadsFit.behind(bundle.heads, bundle.atlas, bundle.schema)
        self._sketches = sketch(bundle.atlas.profiles)
        self._sizes = count(self._sketches)
        self._ties = [
            self._ties_of(one.labels | {"accession": one.accession or ""}) for one in bundle.atlas.references
        ]
        self._tied = defaultdict(set)
        for row, ties in enumerate(self._ties):
            for tie in ties:
                self._tied[tie].add(row)

    def check(self, fingerprint: Fingerprint, name: str, labels: Mapping[str, str]) -> FileEvidence:
        own = self._own_experiment(fingerprint, labels)
        reduced = copy(self._bundle)
        if own:
            reduced.heads = self._fit.without(self._bundle.heads, np.array(own))
        evidence = check_file(reduced, self._vocabulary, fingerprint, name, labels)
        evidence.left_out = [self._bundle.atlas.references[row].id for row in own]
        return evidence

    def _own_experiment(self, fingerprint: Fingerprint, labels: Mapping[str, str]) -> list[int]:
        """The references that are this file or tied to its labels, and those that are tied to them."""
        likeness = correlations_with(sketch(fingerprint.profile), self._sketches, self._sizes)
        rows = set(np.flatnonzero(likeness >= SAME_FILE).tolist()) | self._rows(self._ties_of(labels))
        return sorted(rows | self._rows({tie for row in rows for tie in self._ties[row]}))

    def _rows(self, ties: set[tuple[str, str]]) -> set[int]:
        return {row for tie in ties for row in self._tied.get(tie, ())}

    def _ties_of(self, labels: Mapping[str, str]) -> set[tuple[str, str]]:
        """Files that share any of these count as one experiment."""
        ties = {(column_key(key), value_key(label)) for key, label in labels.items()}
        ties = {(key, label) for key, label in ties if label and key in ("experiment", "accession")}
        stated = self._vocabulary.stated(labels)
        if {"biosample", "target"} <= stated.keys():
            ties.add((meaning("biosample", stated["biosample"]), meaning("target", stated["target"])))
        return ties
