"""Renaming, relabelling, moving and deleting stored sets."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from peakmatch.errors import ConflictError, InputError, LimitError
from peakmatch.service import collections, heads, jobs, purging, region_sets
from peakmatch.service.access import Caller
from peakmatch.service.atlas import AtlasCollection
from peakmatch.service.core import Service
from peakmatch.service.options import merged_labels
from peakmatch.service.sources import no_set
from peakmatch.store.database import Write
from peakmatch.store.labelling import set_labels
from peakmatch.store.tables import Collection, Job, StoredSet
from peakmatch_client.options import SetChanges
from peakmatch_client.records import RegionSet, Relabelling

if TYPE_CHECKING:
    from peakmatch.sheets.reading import SheetRow

MAX_SHEET_ROWS = 10_000  # they are applied under the write lock


def update_set(service: Service, caller: Caller, set_id: str, changes: SetChanges) -> RegionSet:
    _refuse_reference(service, set_id)
    with service.database.write() as write:
        stored = _writable_set(write, caller, set_id)
        name, source = changes.name or stored.name, stored.collection_id
        target = (
            collections.found_or_made(write, caller, changes.collection).id if changes.collection else source
        )
        twin = select(StoredSet.pk).filter_by(collection_id=target, sha256=stored.sha256, name=name)
        if write.scalar(twin.where(StoredSet.pk != stored.pk)):
            raise ConflictError("region_set_exists", "The collection already has this file by that name.")
        if target != source:
            _leave_collection(write, stored)
            write.execute(
                update(Job).filter_by(set_pk=stored.pk, collection_id=source).values(collection_id=target)
            )
        stored.name, stored.collection_id = name, target
        set_labels(write, stored, merged_labels(stored.labels, changes.labels.items()))
        write.note_change(stored)
    if target != source:
        service.indexes.snapshots.discard_collection(source)
        service.work_is_due.set()
    return region_sets.get_set(service, caller, set_id)


def delete_set(service: Service, caller: Caller, set_id: str) -> None:
    def deletion() -> None:
        with service.database.write() as write:
            stored = _writable_set(write, caller, set_id)
            _leave_collection(write, stored)
            purges = purging.queue_purges(write, [stored.sha256])
            write.execute(delete(StoredSet).filter_by(pk=stored.pk))
        service.indexes.snapshots.discard_collection(stored.collection_id)
        purging.start(service, purges)

    _refuse_reference(service, set_id)
    purging.making_room(service, deletion)


def _leave_collection(write: Write, stored: StoredSet) -> None:
    """Its readers must find no trace of the set there: in an index, a head or an audit."""
    write.note_change(stored)
    heads.forget_deleted_set(write, stored.collection_id)
    jobs.withdraw_results(write, stored.collection_id)


def _refuse_reference(service: Service, set_id: str) -> None:
    if AtlasCollection(service.bundle()).find(set_id):
        raise collections.read_only_atlas()


def _writable_set(session: Session, caller: Caller, set_id: str) -> StoredSet:
    query = select(StoredSet, Collection).join(Collection).where(StoredSet.id == set_id, caller.readable)
    row = session.execute(query).first()
    if row is None:
        raise no_set(set_id)
    collections.writable(caller, row[1])
    return row[0]


def relabel(service: Service, caller: Caller, name: str, sheet: bytes) -> Relabelling:
    """Merge a sample sheet's labels into the sets that its rows name: all of them, or on an error none."""
    from peakmatch.sheets.reading import parse_sheet

    rows = parse_sheet(sheet)
    if len(rows) > MAX_SHEET_ROWS:
        raise LimitError("too_many_rows", f"A sheet relabels {MAX_SHEET_ROWS:,} sets at most. Split it.")
    outcome = Relabelling(changed=[], unchanged=[], unmatched=[], ambiguous=[])
    with service.database.write() as write:
        collection = collections.writable(caller, collections.find(write, caller, name))
        matches = _named_sets(write, collection, rows)
        claims = Counter(stored.pk for found in matches for stored in found)
        for row, found in zip(rows, matches, strict=True):
            if len(found) == 1 and claims[found[0].pk] == 1:
                (outcome.changed if _apply(write, found[0], row) else outcome.unchanged).append(found[0].id)
            else:
                (outcome.ambiguous if found else outcome.unmatched).append(row.shown)
    return outcome


def _named_sets(session: Session, collection: Collection, rows: list[SheetRow]) -> list[list[StoredSet]]:
    """A set is called by its file's whole path, or else by the last part of it."""
    names = [[row.name] if row.name else [row.shown, PurePosixPath(row.shown).name] for row in rows]
    wanted = StoredSet.name.in_({name for pair in names for name in pair})
    by_name = defaultdict(list)
    for stored in session.scalars(select(StoredSet).filter_by(collection_id=collection.id).where(wanted)):
        by_name[stored.name].append(stored)
    # An export tells sets of one name apart by putting the id before all their files but the first.
    by_id = {row.file.partition("_")[0]: row for row in rows if row.name}
    return [
        _meant(row, by_name[pair[0]] or by_name[pair[-1]], by_id)
        for row, pair in zip(rows, names, strict=True)
    ]


def _meant(row: SheetRow, sets: list[StoredSet], by_id: Mapping[str, SheetRow]) -> list[StoredSet]:
    return [stored for stored in sets if by_id.get(stored.id) is row] or [
        stored for stored in sets if stored.id not in by_id
    ]


def _apply(write: Write, stored: StoredSet, row: SheetRow) -> bool:
    try:
        labels = merged_labels(stored.labels, SetChanges.of(labels=row.labels).labels.items())
    except InputError as error:
        raise InputError(error.code, f"Line {row.line} of the sheet: {error.message}") from None
    if labels == stored.labels:
        return False
    set_labels(write, stored, labels)
    write.note_change(stored)
    return True
