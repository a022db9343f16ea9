"""A new bundle takes over only when every stored set has been tried under it."""

import hashlib
import shutil
from pathlib import Path

import pytest

from peakmatch.errors import BundleError
from peakmatch.models.bundle import SHIPPED_BUNDLE, bundle_version
from peakmatch.service import bundles, heads, jobs
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.service.queries import local_queries, queries_for
from peakmatch.store.files import original
from peakmatch_client.options import SearchOptions, SetListing, UploadOptions
from tests.servers import peakmatch, store, wait_until
from tests.service.filling import add_set
from tests.tiny_bundle import build_tiny_bundle


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return build_tiny_bundle(tmp_path_factory.mktemp("tiny"), 0)


def searched(service, data, **options):
    answer = queries_for(service, LOCAL).search(data, SearchOptions(collection=["default"], **options))
    return answer.bundle, {one.id for one in answer.neighbors}


def test_the_old_bundle_serves_until_the_last_set_is_done(new_settings, tiny, peaks, monkeypatch):
    monkeypatch.setattr(bundles, "BATCH", 2)
    with Service(new_settings()) as service:
        old = bundles.use_bundle(service)
        kits = [UploadOptions(label=[f"kit={seed % 2}"]) for seed in range(6)]
        spoilt, *ids = (add_set(service, LOCAL, peaks(n), options).id for n, options in enumerate(kits))
        assert jobs.wait_for(service, LOCAL, heads.fit_heads(service, LOCAL, "default").id).error is None
        file = Path(service.settings.storage, original(hashlib.sha256(peaks(0)).hexdigest()))
        file.write_bytes(b"not peaks any more")

        new = bundles.use_bundle(service, tiny)
        assert bundles.bundle_status(service).waiting == 6
        ids.append(add_set(service, LOCAL, peaks(6), UploadOptions()).id)
        while service.state().next_bundle:
            assert searched(service, peaks(), labels_from="default") == (old, {spoilt, *ids})
            jobs.run_next(service)
            bundles.advance_switch(service)
        assert searched(service, peaks(), labels_from="default") == (new, set(ids))
        failed = queries_for(service, LOCAL).list_sets(SetListing(status="failed")).items
        assert [one.id for one in failed] == [spoilt]
        assert bundles.bundle_status(service).failed == failed

        file.write_bytes(peaks(0))
        bundles.use_bundle(service, tiny)
        bundles.finish_switch(service)
        assert searched(service, peaks()) == (new, {spoilt, *ids})


def test_upgrading_the_package_takes_nothing_away(new_settings, tiny, peaks, monkeypatch, tmp_path):
    settings, old_package = new_settings(), shutil.copytree(tiny, tmp_path / "old")

    def start(shipped):
        monkeypatch.setattr(bundles, "SHIPPED_BUNDLE", shipped)
        service = Service(settings)
        bundles.offer_configured_bundle(service)
        return service

    set_id = add_set(start(old_package), LOCAL, peaks(), UploadOptions()).id
    shutil.rmtree(old_package)
    upgraded = start(SHIPPED_BUNDLE)
    assert searched(upgraded, peaks()) == (bundle_version(tiny), {set_id})
    assert local_queries(settings).bundle.version == bundle_version(tiny)
    bundles.finish_switch(upgraded)
    assert searched(upgraded, peaks()) == (bundle_version(SHIPPED_BUNDLE), {set_id})
    straggler = start(tiny).state()
    assert (straggler.active_bundle, straggler.next_bundle) == (bundle_version(SHIPPED_BUNDLE), None)


def test_a_chosen_bundle_stays_and_a_damaged_one_is_refused(new_settings, tiny, tmp_path):
    settings = new_settings(bundle=tiny)
    bundles.offer_configured_bundle(Service(settings))
    with Service(settings.model_copy(update={"bundle": None})) as service:
        bundles.offer_configured_bundle(service)
        damaged = shutil.copytree(tiny, tmp_path / "damaged")
        max(damaged.iterdir(), key=lambda file: file.stat().st_size).write_bytes(b"")
        with pytest.raises(BundleError):
            bundles.use_bundle(service, damaged)
        assert (service.state().active_bundle, service.state().next_bundle) == (bundle_version(tiny), None)
    other = local_queries(settings.model_copy(update={"bundle": SHIPPED_BUNDLE}))
    assert other.bundle.version == bundle_version(SHIPPED_BUNDLE)


def test_a_running_cluster_switches_by_itself(deploy, tiny, peaks):
    with deploy("cluster") as site:
        http = site.server.http
        set_id = store(http, peaks())
        peakmatch(site.server.env, "bundle", "use", tiny, "--no-wait")
        wait_until(lambda: http.get("/readyz").json()["bundle"] == bundle_version(tiny), "the switch")
        answer = http.post("/v1/search", content=peaks(), params={"collection": "default"}).json()
        assert (answer["bundle"], answer["neighbors"][0]["id"]) == (bundle_version(tiny), set_id)
        assert "Could not be embedded: 0" in peakmatch(site.server.env, "bundle", "status").stdout
