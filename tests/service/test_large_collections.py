"""Partitioned indexes and their snapshots, against exact search in numpy."""

import numpy as np
import pytest
from sqlalchemy import update

from peakmatch.analysis.fingerprint import fingerprint
from peakmatch.service import bundles, collections, editing
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.service.queries import queries_for
from peakmatch.store.tables import Change, Vector
from peakmatch_client.options import SearchOptions, SetChanges
from tests.service.filling import BY, MODEL, fill, made_up_points

SETS = 6000


class Large:
    def __init__(self, service, data):
        self.service, self.data, bundle = service, data, service.bundle().first
        self.points, _ = made_up_points(bundle, SETS, np.random.default_rng(0))
        self.labels = [{"half": str(row % 2), "donor": str(row % 300)} for row in range(SETS)]
        self.pks = fill(service, "big", self.points, self.labels)
        self.query = bundle.space(MODEL, BY).project(fingerprint(bundle, data).vectors[MODEL])
        self.search()
        self.maintain()

    def maintain(self):
        with self.service.database.read() as session:
            self.service.indexes.maintain(session)

    def search(self, *where, service=None):
        options = SearchOptions.of(collection=["big"], where=list(where))
        return queries_for(service or self.service, LOCAL).search(self.data, options).neighbors

    def found(self, *where, service=None):
        return [int(one.name) for one in self.search(*where, service=service)]

    def truth(self, keep=lambda labels: True):
        order = np.argsort(-self.points @ self.query)
        return [self.pks[row] for row in order if keep(self.labels[row])][:10]

    def after_restart(self):
        with Service(self.service.settings) as restarted:
            return self.found(service=restarted)

    @property
    def snapshots(self):
        return list(self.service.settings.home.glob("cache/indexes/*"))


@pytest.fixture
def large(new_settings, peaks, monkeypatch):
    monkeypatch.setattr("peakmatch.store.index.PARTITION_FROM", SETS)
    monkeypatch.setattr("peakmatch.store.index.SNAPSHOT_SECONDS", 0)
    with Service(new_settings()) as service:
        bundles.offer_configured_bundle(service)
        yield Large(service, peaks())


def test_filters_and_changes_give_the_true_neighbours(large):
    assert large.found() == large.truth()
    assert large.found("half!=1") == large.truth(lambda labels: labels["half"] == "0")
    few = large.truth(lambda labels: labels["donor"] in ("7", "9"))
    assert large.found("donor=7", "donor=9", "donor=8", "half=1") == few

    best = large.search()[0]
    assert large.found("donor=new") == []
    editing.update_set(large.service, LOCAL, best.id, SetChanges(labels={"donor": "new"}))
    (added,) = fill(large.service, "big", large.query[None], [{"donor": "new"}])
    assert large.found("donor=new") == large.found()[:2] == [added, int(best.name)]
    assert large.found("donor!=new")[:9] == large.truth()[1:]


def test_a_restart_reads_the_snapshot_only_if_it_is_whole_and_of_this_history(large):
    (snapshot,) = large.snapshots
    whole, truth = snapshot.read_bytes(), large.truth()
    with large.service.database.write() as write:  # unannounced, so that only a load from SQL sees it
        write.execute(update(Vector).filter_by(set_pk=int(truth[0])).values(values=(-large.query).tobytes()))
    assert large.after_restart() == truth

    snapshot.write_bytes(whole[: len(whole) // 2])
    assert large.after_restart()[:9] == truth[1:]

    snapshot.write_bytes(whole)
    with large.service.database.write() as write:
        write.execute(update(Change).values(made_at=1.0))
    assert large.after_restart()[:9] == truth[1:]


def test_what_is_deleted_leaves_the_snapshot(large):
    best = large.search()[0]
    vector = large.points[large.pks == int(best.name)].tobytes()
    assert vector in large.snapshots[0].read_bytes()
    with Service(large.service.settings.model_copy()) as other:
        editing.delete_set(other, LOCAL, best.id)
    assert large.snapshots == []

    large.maintain()  # from an index that has yet to hear of the deletion
    assert large.found()[:9] == large.truth()[1:]
    large.maintain()
    assert vector not in large.snapshots[0].read_bytes()
    collections.delete_collection(large.service, LOCAL, "big")
    assert large.snapshots == []
