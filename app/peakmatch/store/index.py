"""FAISS indexes that follow SQL: one for each collection, encoder, model and space."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from peakmatch.store.encoders import encoders_of
from peakmatch.store.nearest import Allowed, Nearest, cells_for
from peakmatch.store.snapshots import Snapshots
from peakmatch.store.tables import Change, Collection, StoredSet, Vector

PARTITION_FROM = 50_000  # a smaller collection is searched exactly, and loads from SQL in under a second
SNAPSHOT_SECONDS = 60  # at least this long between two snapshots of one index
VECTOR_TYPE = np.dtype("<f4")
RAW_SPACE = "raw"  # a model's own vector, before any search space's projection


class IndexKey(NamedTuple):
    collection_id: str
    encoder: str
    model: str
    space: str

    def vectors(self) -> Select[int, bytes]:
        return (
            select(Vector.set_pk, Vector.values)
            .filter_by(encoder=self.encoder, model=self.model, space=self.space)
            .join(StoredSet, StoredSet.pk == Vector.set_pk)
            .where(StoredSet.collection_id == self.collection_id)
        )


def as_matrix(vectors: Sequence[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(vectors), VECTOR_TYPE).reshape(len(vectors), -1)


class Index:
    def __init__(self, key: IndexKey, nearest: Nearest, revision: int, snapshots: Snapshots) -> None:
        self._key, self._nearest, self._revision, self._snapshots = key, nearest, revision, snapshots
        self._unsaved, self._saved_at = 0, -np.inf
        self._lock = threading.RLock()

    def catch_up(self, session: Session, revision: int) -> None:
        """Take in every change up to `revision`. Later ones that slip in are replayed harmlessly."""
        with self._lock:
            if revision <= self._revision:
                return
            fresh = self._key.vectors()
            changed = select(Change.set_pk).where(Change.collection_id == self._key.collection_id)
            if len(self._nearest):
                changed = changed.where(Change.revision > self._revision, Change.revision <= revision)
                pks = np.fromiter(session.scalars(changed), np.int64)
                if self._nearest.remove(pks):  # a deleted set must not live on in the snapshot
                    self._snapshots.discard(self._key)
                self._unsaved += len(pks)
                fresh = fresh.where(Vector.set_pk.in_(changed))
            for rows in session.execute(fresh.execution_options(yield_per=10_000)).partitions():
                found, vectors = zip(*rows, strict=True)
                self._nearest.add(np.array(found, np.int64), as_matrix(vectors))
            self._revision = revision

    def search(self, query: NDArray[np.float32], k: int, allowed: Allowed | None) -> list[tuple[float, int]]:
        with self._lock:
            return self._nearest.search(query, k, allowed)

    def partition(self, session: Session) -> None:
        """Once it is large, and again whenever it has doubled. Searches go on meanwhile."""
        with self._lock:
            size = len(self._nearest)
            if size < PARTITION_FROM or cells_for(size // 2) < self._nearest.cells:
                return
            contents, revision = self._nearest.contents(), self._revision
        nearest = Nearest.partitioned(*contents)
        with self._lock:
            self._nearest, self._revision, latest = nearest, revision, self._revision
            self._unsaved = size
            self.catch_up(session, latest)

    def save(self, session: Session) -> None:
        with self._lock:
            outdated = self._unsaved > len(self._nearest) / 20 or not self._snapshots.has(self._key)
            if self._nearest.cells > 1 and outdated and time.monotonic() > self._saved_at + SNAPSHOT_SECONDS:
                self._saved_at = time.monotonic()
                self._snapshots.save(session, self._key, self._revision, self._nearest)
                self._unsaved = 0


class Indexes:
    """A process's indexes. One is loaded when it is first searched or, if it has a snapshot, refreshed."""

    def __init__(self, snapshot_folder: Path) -> None:
        self.snapshots = Snapshots(snapshot_folder)
        self._loaded: dict[IndexKey, Index] = {}
        self._loading = threading.Lock()

    def current(self, session: Session, key: IndexKey, dimensions: int, revision: int) -> Index:
        if (index := self._loaded.get(key) or self._from_snapshot(session, key)) is None:
            index = self._loaded.setdefault(key, Index(key, Nearest.exact(dimensions), 0, self.snapshots))
        index.catch_up(session, revision)
        return index

    def refresh(self, session: Session, bundle: str | None) -> None:
        """Drop the vectors of deleted sets, deleted collections and retired encoders."""
        keys = {*self._loaded.copy(), *map(IndexKey._make, self.snapshots.keys())}
        revisions = dict(session.execute(select(Collection.id, Collection.revision)).all()) if keys else {}
        encoders = set(session.scalars(encoders_of([bundle]))) if keys and bundle else set()
        for key in keys:
            if key.encoder not in encoders or key.collection_id not in revisions:
                self._loaded.pop(key, None)
                self.snapshots.discard(key)
            elif index := self._loaded.get(key) or self._from_snapshot(session, key):
                index.catch_up(session, revisions[key.collection_id])

    def maintain(self, session: Session) -> None:
        """Partition and save the large indexes, which may take a minute."""
        for index in list(self._loaded.values()):
            index.partition(session)
            index.save(session)

    def _from_snapshot(self, session: Session, key: IndexKey) -> Index | None:
        if self.snapshots.has(key):
            with self._loading:
                if key not in self._loaded and (saved := self.snapshots.load(session, key)):
                    self._loaded[key] = Index(key, *saved, self.snapshots)
        return self._loaded.get(key)
