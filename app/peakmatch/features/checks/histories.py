"""A stored collection's history, worked out when it is first asked for and after each change."""

from functools import lru_cache
from threading import Lock

import numpy as np

from peakmatch.features.checks.history import History, statements
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch.fitting.classes import class_columns
from peakmatch.fitting.heads import representatives
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.service.core import Service
from peakmatch.service.library import StoredCollections
from peakmatch.service.sources import SetSource
from peakmatch_client.options import SetListing

_LATEST = 20_000


def history_of(source: SetSource, species: SpeciesBundle) -> History | None:
    """None for the atlas, which judges every file anyway."""
    if not isinstance(source, StoredCollections):
        return None
    [collection] = source.members
    slot = _slot(source.service, collection.id, collection.name, collection.revision, species)
    with slot.lock:  # A run's files come at once, and one fit serves them all.
        slot.history = slot.history or learn(source, species)
        return slot.history


def learn(source: StoredCollections, species: SpeciesBundle, *, distrust: bool = False) -> History:
    """From the sets of one species; of many, from those that keep every value best represented."""
    listed, _ = source.listed(SetListing.model_construct(limit=source.count()))
    ready = [record for _, record in sorted(listed, key=lambda entry: entry[0]) if record.status == "ready"]
    records = [record for record in ready if record.input and record.input.genome in species.maps]
    mixed, records = len(records) < len(ready), records[-_LATEST:]
    vocabulary = Vocabulary(species)
    labels = [
        {key: said.text for key, said in statements(vocabulary, record.labels).items()} for record in records
    ]
    columns = [np.array([row.get(column, "") for row in labels]) for column in class_columns(labels)]
    chosen = {records[row].id: labels[row] for row in representatives(columns, len(records)).tolist()}
    found = source.fingerprints(list(chosen))
    sound = [set_id for set_id in chosen if set_id in found and not found[set_id].doubts]
    files, own = [found[set_id] for set_id in sound], [chosen[set_id] for set_id in sound]
    return History(source.members[0].name, species, files, own, distrust=distrust, mixed=mixed)


class _Slot:
    def __init__(self) -> None:
        self.lock = Lock()
        self.history: History | None = None


@lru_cache(maxsize=2)
def _slot(_service: Service, _collection: str, _name: str, _revision: int, _species: SpeciesBundle) -> _Slot:
    return _Slot()
