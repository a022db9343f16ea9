"""One process's hold on the store."""

import threading
from typing import Self

from peakmatch.errors import BundleError
from peakmatch.models.bundle import Bundle
from peakmatch.settings import Settings
from peakmatch.store.database import Database
from peakmatch.store.files import Files, bundle_folder
from peakmatch.store.index import Indexes
from peakmatch.store.masks import LabelMasks
from peakmatch.store.tables import State


class Service:
    """Safe to share between threads. Opening it creates the store if there is none."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()
        self.database = Database(self.settings.database)
        self.database.prepare()
        self.files = Files(self.settings.storage)
        self.indexes = Indexes(self.settings.home / "cache" / "indexes")
        self.masks = LabelMasks()
        self.work_is_due = threading.Event()  # set after committing a job, to spare it the next poll
        self._bundles: dict[str, Bundle] = {}
        self._loading = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.engine.dispose()

    def state(self) -> State:
        with self.database.read() as session:
            return session.get_one(State, 1)

    def active_version(self) -> str:
        return active_version(self.state())

    def bundle(self, version: str | None = None) -> Bundle:
        """A bundle that the store keeps; by default the active one."""
        version = version or self.active_version()
        if found := self._bundles.get(version):
            return found
        with self._loading:
            # Always the store's own copy: a bundle is read part by part, and the package may be upgraded.
            path = self.files.on_disk(bundle_folder(version), self.settings.home / "cache")
            found = self._bundles.get(version) or Bundle.load(path)
            # Two are enough: the active one, and the next while sets are re-embedded.
            self._bundles = dict(list(self._bundles.items())[-1:]) | {version: found}
            return found


def active_version(state: State) -> str:
    if state.active_bundle is None:
        raise BundleError("no_bundle", "This store has no bundle yet. Run `peakmatch bundle use`.")
    return state.active_bundle
