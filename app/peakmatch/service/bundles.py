"""Changing the store's bundle: the old one serves until every set has been tried under the new one.

A set whose species has the same encoder in both is not read again.
"""

import logging
import time
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Select, delete, func, select

from peakmatch.models.bundle import MANIFEST, SHIPPED_BUNDLE, Bundle, bundle_version
from peakmatch.service import heads, jobs, region_sets
from peakmatch.service.core import Service
from peakmatch.service.embedding import queue_embedding
from peakmatch.store.database import Write
from peakmatch.store.encoders import encoders_of, under
from peakmatch.store.files import bundle_folder
from peakmatch.store.tables import BundleEncoder, Collection, Embedding, Head, Job, KeptBundle, StoredSet
from peakmatch_client.records import RegionSet as RegionSetRecord

log = logging.getLogger(__name__)

BATCH = 200  # sets queued in one hold of the write lock


@dataclass(frozen=True)
class BundleStatus:
    active: str | None
    next: str | None
    waiting: int  # sets not yet tried under the newest of the two
    failed: list[RegionSetRecord]  # under the newest of the two


def offer_configured_bundle(service: Service) -> None:
    """At start-up, move to PEAKMATCH_BUNDLE, or to the bundle that an upgraded package brought.

    A shipped bundle never replaces one that the operator chose, nor comes back once the store has seen
    it: an old process that restarts during an upgrade must not undo the upgrade.
    """
    state, chosen = service.state(), service.settings.bundle
    version, newest = bundle_version(chosen or SHIPPED_BUNDLE), state.next_bundle or state.active_bundle
    with service.database.read() as session:
        kept = {row.version: row for row in session.scalars(select(KeptBundle))}
    wanted = newest is None or chosen is not None or (kept[newest].shipped and version not in kept)
    if wanted and version not in (state.active_bundle, state.next_bundle):
        use_bundle(service, chosen)


def use_bundle(service: Service, path: Path | None = None) -> str:
    """Start the move to a bundle, by default the shipped one. The active one: its failures are retried."""
    bundle = Bundle.load(path or SHIPPED_BUNDLE)
    version = _keep_copy(service, bundle)
    with service.database.write() as write:
        write.merge(KeptBundle(version=version, shipped=version == bundle_version(SHIPPED_BUNDLE)))
        for encoder in bundle.encoders:
            write.merge(BundleEncoder(bundle=version, encoder=encoder))
        write.state.next_bundle, write.state.queued_through = version, 0
        _advance(write, version)
    return version


def _keep_copy(service: Service, bundle: Bundle) -> str:
    for part in bundle.parts:
        part.verify()
    for path in (*(part.path for part in bundle.parts), bundle.path / MANIFEST):
        service.files.put_file(f"{bundle_folder(bundle.version)}/{path.name}", path)
    return bundle.version


def advance_switch(service: Service) -> bool:
    """Take the next step of a move, if one is due. False once no move is under way."""
    target = service.state().next_bundle
    if target is None:
        return False
    with service.database.read() as session:
        backlog = len(session.scalars(_unfinished(target).limit(BATCH)).all())
    if backlog < BATCH:
        with service.database.write() as write:
            if write.state.next_bundle == target:
                _advance(write, target)
        service.work_is_due.set()
    return True


def finish_switch(service: Service) -> None:
    """Work in this process until no move is under way."""
    while advance_switch(service):
        jobs.recover_lost_jobs(service)
        while jobs.run_next(service):
            pass
        time.sleep(0.1)


def _unfinished(bundle: str) -> Select[str]:
    return select(Job.id).where(Job.status.in_(jobs.UNFINISHED), Job.bundle == bundle)


def _advance(write: Write, target: str) -> None:
    state = write.state
    if (
        _queue_sets(write, target)
        or write.scalar(_unfinished(target).limit(1))
        or _queue_heads(write, target)
    ):
        return
    write.execute(delete(Head).where(Head.encoder.not_in(encoders_of([target]))))
    state.active_bundle, state.next_bundle = target, None
    log.info("Switched bundle", extra={"bundle": target})


def _queue_sets(write: Write, target: str) -> bool:
    """Walk on through the sets. Uploads made meanwhile queue their own jobs for both bundles."""
    state = write.state
    own = select(Embedding.set_pk).where(Embedding.set_pk == StoredSet.pk)
    tried = own.join(Job, Job.id == Embedding.job_id).where(under([target]), region_sets.STATUS != "failed")
    # The encoders before the active ones were kept until now, to make going back to them quick.
    retired = ~under(state.live_bundles)
    later = select(StoredSet, tried.exists()).where(
        StoredSet.pk > state.queued_through, ~tried.exists() | own.where(retired).exists()
    )
    batch = write.execute(later.order_by(StoredSet.pk).limit(BATCH)).all()
    if not batch:
        return False
    pks = [stored.pk for stored, _ in batch]
    write.execute(delete(Embedding).where(Embedding.set_pk.in_(pks), retired))
    for stored, settled in batch:
        if not settled:
            reading = {"genome": stored.genome, "strict": stored.strict}
            queue_embedding(write, stored, target, reading, background=True)
    state.queued_through = pks[-1]
    return True


def _queue_heads(write: Write, target: str) -> bool:
    fitted = select(Head.collection_id)
    lacking: set[str] = set()
    for encoder in write.scalars(encoders_of([target])).all():
        lacking.update(write.scalars(fitted.except_(fitted.filter_by(encoder=encoder))))
    for collection_id in lacking:
        heads.queue_fit(write, collection_id, target)
    return bool(lacking)


def bundle_status(service: Service) -> BundleStatus:
    """For the operator: it spans every collection, private ones too."""
    state = service.state()
    rows = region_sets.described(state.next_bundle or state.active_bundle or "")
    with service.database.read() as session:
        failures = rows.where(region_sets.STATUS == "failed").order_by(Collection.name, StoredSet.pk)
        failed = [region_sets.record(row) for row in session.execute(failures)]
        ready = rows.where(region_sets.STATUS == "ready").with_only_columns(func.count())
        total = session.execute(select(func.count(StoredSet.pk))).scalar_one()
        waiting = total - session.execute(ready).scalar_one() - len(failed)
    return BundleStatus(state.active_bundle, state.next_bundle, waiting, failed)
