"""FAISS indexes that follow SQL: one for each collection, bundle, model and space."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from peakmatch.store.tables import Change, Collection, StoredSet, Vector

VECTOR_TYPE = np.dtype("<f4")
RAW_SPACE = "raw"  # a model's own vector, before any search space's projection


class IndexKey(NamedTuple):
    collection_id: str
    bundle: str
    model: str
    space: str

    def vectors(self) -> Select[int, bytes]:
        return (
            select(Vector.set_pk, Vector.values)
            .filter_by(bundle=self.bundle, model=self.model, space=self.space)
            .join(StoredSet, StoredSet.pk == Vector.set_pk)
            .where(StoredSet.collection_id == self.collection_id)
        )


class Selection(NamedTuple):
    """The sets that a search may return: `pks`, or all but them."""

    pks: Sequence[int]
    inverted: bool


def as_matrix(vectors: Sequence[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(vectors), VECTOR_TYPE).reshape(len(vectors), -1)


class Index:
    """Exact inner-product search. FAISS is imported late, so that a store with no sets stays light."""

    def __init__(self, key: IndexKey, dimensions: int) -> None:
        import faiss

        self._key = key
        self._faiss: Any = faiss.IndexIDMap(faiss.IndexFlatIP(dimensions))
        self._revision = 0
        self._lock = threading.Lock()

    def catch_up(self, session: Session, revision: int) -> None:
        """Take in every change up to `revision`. Later ones that slip in are replayed harmlessly."""
        with self._lock:
            if revision <= self._revision:
                return
            fresh = self._key.vectors()
            if self._revision == 0:
                self._faiss.reset()
            else:
                changed = select(Change.set_pk).where(
                    Change.collection_id == self._key.collection_id, Change.revision > self._revision
                )
                changed = changed.where(Change.revision <= revision)
                self._faiss.remove_ids(np.fromiter(session.scalars(changed), np.int64))
                fresh = fresh.where(Vector.set_pk.in_(changed))
            for rows in session.execute(fresh.execution_options(yield_per=10_000)).partitions():
                pks, vectors = zip(*rows, strict=True)
                self._faiss.add_with_ids(as_matrix(vectors), np.array(pks, np.int64))
            self._revision = revision

    def search(self, query: NDArray[np.float32], k: int, among: Selection) -> list[tuple[float, int]]:
        """The best `(score, set pk)` pairs."""
        import faiss

        faiss.omp_set_num_threads(1)  # set per thread; requests already run side by side
        listed = faiss.IDSelectorBatch(np.array(among.pks, np.int64))
        selector = faiss.IDSelectorNot(listed) if among.inverted else listed
        params = faiss.SearchParameters()
        if among.pks or not among.inverted:
            params.sel = selector
        with self._lock:
            scores, pks = self._faiss.search(query[None], k, params=params)
        return [(float(score), int(pk)) for score, pk in zip(scores[0], pks[0], strict=True) if pk >= 0]


class Indexes:
    """A process's indexes, each loaded when it is first searched."""

    def __init__(self) -> None:
        self._loaded: dict[IndexKey, Index] = {}

    def current(self, session: Session, key: IndexKey, dimensions: int, revision: int) -> Index:
        index = self._loaded.get(key) or self._loaded.setdefault(key, Index(key, dimensions))
        index.catch_up(session, revision)
        return index

    def refresh(self, session: Session, bundle: str | None) -> None:
        """Drop the vectors of deleted sets, deleted collections and retired bundles from memory."""
        loaded = self._loaded.copy()
        revisions = dict(session.execute(select(Collection.id, Collection.revision)).all()) if loaded else {}
        for key, index in loaded.items():
            if key.bundle == bundle and key.collection_id in revisions:
                index.catch_up(session, revisions[key.collection_id])
            else:
                del self._loaded[key]
