"""Large indexes on local disk, so that a restart takes seconds. They are a cache: any may be deleted."""

import json
import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from peakmatch.store.nearest import Nearest
from peakmatch.store.tables import Change

log = logging.getLogger(__name__)

Key = tuple[str, str, str, str]  # collection id, encoder, model, space


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keys(self) -> list[list[str]]:
        return [path.stem.split("~") for path in self._folder.glob("*~*~*~*.faiss")]

    def has(self, key: Key) -> bool:
        return self._path(key).exists()

    def save(self, session: Session, key: Key, revision: int, nearest: Nearest) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        prefix = f"{self._path(key).name}."
        # Leaving the block removes the partial file, if it has not been renamed.
        with (
            suppress(FileNotFoundError),
            tempfile.NamedTemporaryFile(dir=self._folder, prefix=prefix) as file,
        ):
            file.write(f"{json.dumps([revision, _stamp(session, key, revision)])}\n".encode())
            nearest.write(file.file)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file)
            Path(file.name).replace(self._path(key))

    def load(self, session: Session, key: Key) -> tuple[Nearest, int] | None:
        """The index and its revision, unless it is damaged or from a past that a restore has undone."""
        try:
            with self._path(key).open("rb") as file:
                revision, stamp = json.loads(file.readline())
                if stamp is not None and stamp == _stamp(session, key, revision):
                    return Nearest.read(file), revision
        except (OSError, ValueError, RuntimeError) as error:
            log.warning("An index snapshot cannot be read: %r", error)
        self.discard(key)
        return None

    def discard(self, key: Key) -> None:
        self._remove(f"{self._path(key).name}*")

    def discard_collection(self, collection_id: str) -> None:
        self._remove(f"{collection_id}~*")

    def _remove(self, pattern: str) -> None:
        for path in self._folder.glob(pattern):
            path.unlink(missing_ok=True)

    def _path(self, key: Key) -> Path:
        return self._folder / f"{'~'.join(key)}.faiss"


def _stamp(session: Session, key: Key, revision: int) -> float | None:
    change = select(Change.made_at).filter_by(collection_id=key[0], revision=revision)
    return session.scalar(change.order_by(Change.set_pk).limit(1))
