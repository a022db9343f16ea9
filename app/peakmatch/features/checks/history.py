"""Judging a file by a lab's earlier files, which know cell types, donors and factors that the atlas lacks."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.collection_heads import MAX_LABELS, CollectionHeads, OwnFit
from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.analysis.predictions import Judgement
from peakmatch.delimited import is_missing, without_missing
from peakmatch.features.checks.claims import check_label
from peakmatch.features.checks.likeness import DUPLICATE, Likeness
from peakmatch.features.checks.sketches import sketch
from peakmatch.features.checks.vocabulary import Statement, Vocabulary
from peakmatch.fitting.classes import STANDARD_LABELS, class_columns
from peakmatch.labels import column_key, extend_schema, hierarchy_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.head import Head
from peakmatch_client.checks import LabelCheck

_LEARNABLE = 0.4
"""How far from guessing the commonest value towards never being wrong a lab's own label must get."""
_CLEAR = 0.9
"""The accuracy that will do instead in an audit, once the suspects are set aside."""


def statements(vocabulary: Vocabulary, labels: Mapping[str, str]) -> dict[str, Statement]:
    """The atlas's labels under its keys, and every other column under its own name."""
    given = {column: text.strip() for column, text in labels.items() if text.strip()}
    known = vocabulary.statements(given)
    used = {said.source for said in known.values()}
    own = {column: Statement(text, f"column {column}") for column, text in given.items()}
    return {column: said for column, said in own.items() if said.source not in used} | known


class History:
    def __init__(
        self,
        name: str,
        species: SpeciesBundle,
        files: Sequence[Fingerprint],
        labels: Sequence[Mapping[str, str]],
        *,
        distrust: bool = False,
        mixed: bool = False,
    ) -> None:
        """`labels` hold the texts of each file's `statements`, for no more files than heads have landmarks.

        With `distrust`, a label is not learned from a file that the others take for something else.
        `mixed` says that the collection also has sets of another species.
        """
        self.name, self._species, self._mixed = name, species, mixed
        self._schema, rows = extend_schema(species.schema, without_missing(labels), as_typed=True)
        self.labels = class_columns(rows)[:MAX_LABELS]
        if not self.labels:
            return
        self._likeness = Likeness(np.array([sketch(file.profile) for file in files]))
        self._learn(files, rows)
        learnable = {label for label, head in self._own.heads.by_label.items() if _is_learnable(label, head)}
        if distrust and (trusted := self._trusted(rows)) != rows:
            self._learn(files, trusted)
            heads = self._own.heads.by_label
            learnable |= {label for label, head in heads.items() if (head.accuracy or 0) >= _CLEAR}
        self.labels = [label for label in self.labels if label in learnable]

    def checks(
        self,
        fingerprint: Fingerprint,
        stated: Mapping[str, Statement],
        atlas: Mapping[str, Judgement],
        atlas_checks: list[LabelCheck],
    ) -> list[LabelCheck]:
        """The atlas's checks, with the lab's in place of those that it cannot settle; then the lab's own."""
        merged = {check.key: check for check in atlas_checks}
        said = {column_key(column): statement for column, statement in stated.items()}
        if not (labels := [label for label in self.labels if column_key(label) in said]):
            return atlas_checks
        heads = self._fit.without(self._own.heads, self._copies(fingerprint))
        judgements = self._own.judge(self._species, fingerprint, atlas, heads)
        keeper = f"collection's {self._species.name} part" if self._mixed else "collection"
        for label in labels:
            text, source = said[column_key(label)]
            terms = hierarchy_of(self._schema, label)
            own = check_label(label, text, judgements[label], terms, source, self.name, keeper)
            if own.read_as is None and is_missing(text):
                continue
            if label not in merged or _outranks(own, merged[label]):
                merged[label] = own
        return list(merged.values())

    def _learn(self, files: Sequence[Fingerprint], rows: Sequence[dict[str, str]]) -> None:
        self._fit = OwnFit.of(self._species, files, rows, self._schema, self.labels)
        self._own = CollectionHeads.of(self._fit)

    def _copies(self, fingerprint: Fingerprint) -> NDArray[np.int64]:
        """A file that is in the collection must not vouch for itself."""
        return self._likeness.at_least(DUPLICATE, sketch(fingerprint.profile))

    def _trusted(self, rows: Sequence[dict[str, str]]) -> list[dict[str, str]]:
        """Without each label's most contradicted quarter at most. Every value keeps two files."""
        trusted = [dict(row) for row in rows]
        for label, leads in self._fit.leads(self._own.heads).items():
            left = dict(self._own.heads.by_label[label].references)
            for row in np.argsort(leads)[: sum(left.values()) // 4].tolist():
                if leads[row] < 0 and left[rows[row][label]] > 2:
                    left[trusted[row].pop(label)] -= 1
        return trusted


def _is_learnable(label: str, head: Head) -> bool:
    """A replicate's number, say, shows in no peaks."""
    guessing = max(head.references.values()) / sum(head.references.values())
    return label in STANDARD_LABELS or (head.accuracy or 0) >= guessing + _LEARNABLE * (1 - guessing)


def _outranks(own: LabelCheck, atlas: LabelCheck) -> bool:
    """A verdict of the atlas stands: all of a lab's files of one line may be wrongly named."""
    if atlas.verdict != "unsure":
        return own.cause == atlas.cause == "differs"
    return own.verdict != "unsure" or (atlas.read_as is None and (own.read_as is not None or own.confident))
