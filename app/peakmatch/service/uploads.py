"""Taking a file in. The file, its record and its job are all durable before the caller hears of them."""

import hashlib
import logging
from collections.abc import Iterator, Sequence

from sqlalchemy import delete, select

from peakmatch.errors import InputError
from peakmatch.labels import column_key
from peakmatch.regions.assembly import genome_name
from peakmatch.service import collections, jobs, purging, region_sets
from peakmatch.service.access import Caller
from peakmatch.service.core import Service, active_version
from peakmatch.service.embedding import queue_embedding
from peakmatch.service.options import merged_labels, parse_labels
from peakmatch.service.queries import UNNAMED
from peakmatch.store.database import Write
from peakmatch.store.encoders import under
from peakmatch.store.files import original
from peakmatch.store.labelling import set_labels
from peakmatch.store.tables import Embedding, Job, StoredSet
from peakmatch_client.options import UploadOptions
from peakmatch_client.records import UploadReceipt

log = logging.getLogger(__name__)


def upload(service: Service, caller: Caller, data: bytes, options: UploadOptions) -> UploadReceipt:
    """Store a file and queue its job. The same bytes, name and collection again are the same set."""
    labels, sha256 = parse_labels(options.label), hashlib.sha256(data).hexdigest()
    if not data:
        raise InputError("empty_file", "The file is empty.")
    with service.database.read() as session:  # refuse before anything is written
        collections.destination(session, caller, options.collection)
    with purging.storing(service, caller.owner, original(sha256), data, files=[sha256]) as (write, written):
        collection = collections.found_or_made(write, caller, options.collection)
        content, name = {"collection_id": collection.id, "sha256": sha256}, options.name or UNNAMED
        known = _named(write.scalars(select(StoredSet).filter_by(**content)).all(), name)
        stored = known or StoredSet(
            **content, name=name, size=len(data), genome=options.genome, strict=options.strict
        )
        changes = [] if known is None else list(_changes(write, known, labels, options))
        if known and written:
            changes.append("Its stored file was damaged or missing, and is repaired.")
        if known is None:
            set_labels(write, stored, labels)
        elif (merged := merged_labels(known.labels, labels.items())) != known.labels:
            set_labels(write, known, merged)
            write.note_change(known)
        if known is None or _must_read_again(write, known, options):
            _queue(write, stored, options)
        described = region_sets.described(active_version(write.state)).where(StoredSet.pk == stored.pk)
        record = region_sets.record(write.execute(described).one())
    log.info("Upload accepted", extra={"region_set_id": record.id, "job_id": record.job_id})
    if options.eager and service.settings.broker_url is None and jobs.run_next(service, record.job_id):
        with service.database.read() as session:  # it may have been deleted meanwhile
            record = next(map(region_sets.record, session.execute(described).all()), record)
    else:
        service.work_is_due.set()
    return UploadReceipt(**dict(record), duplicate=known is not None, changes=changes)


def _named(copies: Sequence[StoredSet], name: str) -> StoredSet | None:
    """`peaks.bed` and `run1/peaks.bed` are one file, as seen from two folders."""
    alike = [
        stored
        for stored in copies
        if f"/{stored.name}".endswith(f"/{name}") or f"/{name}".endswith(f"/{stored.name}")
    ]
    return min(alike, key=lambda stored: (stored.name != name, stored.pk), default=None)


def _changes(
    write: Write, stored: StoredSet, labels: dict[str, str], options: UploadOptions
) -> Iterator[str]:
    """What sending a stored file again will do to its set."""
    described = region_sets.described(active_version(write.state)).where(StoredSet.pk == stored.pk)
    row = write.execute(described).first()
    before = region_sets.record(row) if row else None
    genome = before.input.genome if before and before.input else stored.genome
    if before and before.status == "failed":
        yield "It had failed, and is read again."
    elif options.genome and genome and genome_name(options.genome) != genome_name(genome):
        yield f"Its assembly changes from {genome} to {genome_name(options.genome)}."
    held = {column_key(key): value for key, value in stored.labels.items()}
    for key, value in labels.items():
        if (old := held.get(column_key(key))) is None:
            yield f"It gains the label {key}={value}."
        elif old != value:
            yield f"Its label {key} changes from {old} to {value}."


def _must_read_again(write: Write, stored: StoredSet, options: UploadOptions) -> bool:
    embedded = select(Embedding.job_id).where(
        Embedding.set_pk == stored.pk, under([active_version(write.state)])
    )
    job = write.scalar(select(Job).where(Job.id.in_(embedded)))
    return (
        job is None
        or job.status == "failed"
        or options.genome not in (None, job.params["genome"])
        or options.strict > job.params["strict"]
        or (job.status in jobs.UNFINISHED and options.strict < job.params["strict"])
    )


def _queue(write: Write, stored: StoredSet, options: UploadOptions) -> None:
    live, own = write.state.live_bundles, Embedding.set_pk == stored.pk
    embedded = write.scalar(select(Embedding.input).where(own, under([active_version(write.state)])))
    reading = {"genome": options.genome or (stored.genome if embedded else None), "strict": options.strict}
    write.execute(delete(Embedding).where(own, ~under(live)))
    for bundle in live:
        queue_embedding(write, stored, bundle, reading)
