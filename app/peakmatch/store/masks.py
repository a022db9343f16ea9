"""Which sets pass some label filters, kept in memory: asking SQL for a million pks takes a second."""

import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from peakmatch.labels import LabelFilter
from peakmatch.store.labelling import carrying_any
from peakmatch.store.nearest import Allowed
from peakmatch.store.tables import Change, Label, StoredSet

LABELS_KEPT, COMBINATIONS_KEPT = 128, 32
_LATEST = select(*(select(func.max(column)).scalar_subquery() for column in (Change.revision, StoredSet.pk)))


@dataclass(eq=False)
class _Mask:
    """By pk, the sets that carry one label."""

    label: LabelFilter
    revision: int | None = None
    marked: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, dtype=np.bool_))
    lock: threading.Lock = field(default_factory=threading.Lock)

    def current(self, session: Session, revision: int, size: int) -> NDArray[np.bool_]:
        with self.lock:
            if self.revision is None or self.revision < revision or len(self.marked) < size:
                # A new array, since other threads may be reading the last one.
                marked = np.pad(self.marked, (0, max(0, size - len(self.marked))))
                carrying = carrying_any([self.label]).where(Label.set_pk < len(marked))
                if self.revision is not None:
                    changed = select(Change.set_pk).where(Change.revision > self.revision)
                    marked[session.scalars(changed.where(Change.set_pk < len(marked))).all()] = False
                    carrying = carrying.where(Label.set_pk.in_(changed))
                marked[session.scalars(carrying).all()] = True
                self.marked, self.revision = marked, max(revision, self.revision or 0)
            return self.marked[:size]


class LabelMasks:
    """Masks cover every collection, so they only ever narrow what a caller may search anyway."""

    def __init__(self) -> None:
        self._mask = lru_cache(LABELS_KEPT)(_Mask)
        self._recent: dict[tuple[object, ...], Allowed] = {}

    def passing(self, session: Session, filters: list[LabelFilter]) -> Allowed:
        """The same object again, until a set changes."""
        revision, last = (value or 0 for value in session.execute(_LATEST).one())
        if (allowed := self._recent.get(key := (revision, last, *filters))) is None:
            allowed = Allowed(self._combined(session, filters, revision, last))
            self._recent = dict(list(self._recent.items())[1 - COMBINATIONS_KEPT :]) | {key: allowed}
        return allowed

    def _combined(
        self, session: Session, filters: list[LabelFilter], revision: int, last: int
    ) -> NDArray[np.bool_]:
        allowed = np.ones(last + 1, dtype=np.bool_)
        by_key: dict[str, NDArray[np.bool_]] = {}
        for rule in filters:
            mask = self._mask(replace(rule, negated=False)).current(session, revision, last + 1)
            if rule.negated:
                allowed &= ~mask
            else:
                by_key[rule.key] = mask | by_key[rule.key] if rule.key in by_key else mask
        for mask in by_key.values():
            allowed &= mask
        return allowed
