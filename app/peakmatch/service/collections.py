"""Collections: finding the one that a caller means, and making, changing and deleting them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from peakmatch.errors import ConflictError, ForbiddenError, InputError
from peakmatch.service import purging
from peakmatch.service.access import Caller
from peakmatch.service.atlas import AtlasCollection
from peakmatch.service.core import Service
from peakmatch.service.refusals import REFUSED
from peakmatch.service.sources import is_reference, no_collection
from peakmatch.store.database import Write
from peakmatch.store.encoders import encoders_of
from peakmatch.store.tables import Collection, Head, Job, StoredSet
from peakmatch_client.options import (
    DEFAULT_COLLECTION,
    REFERENCE_COLLECTION,
    CollectionChanges,
    NewCollection,
)
from peakmatch_client.paging import Page
from peakmatch_client.records import Collection as CollectionRecord
from peakmatch_client.records import Head as HeadRecord

ID_PATTERN = re.compile("[0-9a-f]{32}")


def read_only_atlas() -> ForbiddenError:
    return ForbiddenError("read_only", "The reference atlas is read-only. Use a collection of your own.")


def chosen(session: Session, caller: Caller, names: Sequence[str] = ()) -> list[Collection]:
    """The named stored collections, or with no names all that the caller may read."""
    readable = list(
        session.scalars(select(Collection).where(caller.readable).order_by(Collection.created_at))
    )
    if not names:
        return readable
    found = {name: _named(readable, caller, name) for name in names if not is_reference(name)}
    if missing := [name for name, collection in found.items() if collection is None]:
        raise no_collection(missing[0])
    return [collection for collection in readable if collection in found.values()]


def find(session: Session, caller: Caller, name: str) -> Collection:
    if is_reference(name):
        raise read_only_atlas()
    return chosen(session, caller, [name])[0]


def _named(readable: list[Collection], caller: Caller, name: str) -> Collection | None:
    """An id, else the caller's own collection of that name, else somebody's public one."""
    matches = [match for match in readable if name.casefold() in (match.id, match.name.casefold())]
    own = [match for match in matches if match.owner == caller.owner]
    matches = own if own or name.casefold() == DEFAULT_COLLECTION else matches
    if len(matches) > 1:
        ids = ", ".join(f"{match.id} (of {match.owner})" for match in matches)
        raise InputError(
            "ambiguous_collection", f"Several collections are called {name!r}. Use an id: {ids}."
        )
    return matches[0] if matches else None


def writable(caller: Caller, collection: Collection) -> Collection:
    caller.require("write")
    if not caller.may_write(collection):
        message = f"The collection {collection.name!r} belongs to {collection.owner!r}; you may only read it."
        raise ForbiddenError("read_only", message)
    return collection


def destination(session: Session, caller: Caller, name: str) -> Collection | None:
    """Where an upload goes. None means that the collection has yet to be made."""
    caller.require("write")
    if is_reference(name):
        raise read_only_atlas()
    if found := _named(chosen(session, caller), caller, name):
        if found.owner != caller.owner and name.casefold() != found.id:  # a chance name must publish nothing
            message = (
                f"{name!r} is a public collection of {found.owner!r}. Choose another name, or use its id."
            )
            raise ForbiddenError("read_only", message)
        return writable(caller, found)
    if ID_PATTERN.fullmatch(name):
        raise no_collection(name)
    _check_spelling(name)  # whether it is free is known only under the write lock
    return None


def found_or_made(write: Write, caller: Caller, name: str) -> Collection:
    return destination(write, caller, name) or add_collection(write, caller, NewCollection(name=name))


def add_collection(write: Write, caller: Caller, new: NewCollection) -> Collection:
    caller.require("write")
    _check_name(write, caller.owner, new.name)
    collection = Collection(owner=caller.owner, **new.model_dump())
    write.add(collection)
    write.flush()
    return collection


def _check_spelling(name: str) -> None:
    if "/" in name or not name.strip(".") or not name.isprintable() or ID_PATTERN.fullmatch(name.casefold()):
        message = "A collection's name must be one line without `/`, and neither mere dots nor like an id."
        raise InputError("bad_name", message)


def _check_name(session: Session, owner: str, name: str, renamed: str | None = None) -> None:
    _check_spelling(name)
    others = session.scalars(
        select(Collection.name).where(Collection.owner == owner, Collection.id != renamed)
    )
    if name.casefold() in {REFERENCE_COLLECTION, *(other.casefold() for other in others)}:
        raise ConflictError("collection_exists", f"There is already a collection called {name!r}.")


def owned_names(service: Service, owner: str) -> list[str]:
    with service.database.read() as session:
        return list(session.scalars(select(Collection.name).filter_by(owner=owner)))


def create_collection(service: Service, caller: Caller, new: NewCollection) -> CollectionRecord:
    with service.database.write() as write:
        collection = add_collection(write, caller, new)
    return get_collection(service, caller, collection.id)


def get_collection(service: Service, caller: Caller, name: str) -> CollectionRecord:
    return _records(service, caller, [name])[0]


def list_collections(service: Service, caller: Caller) -> Page[CollectionRecord]:
    records = _records(service, caller, [])
    return Page(items=records, total=len(records))


def update_collection(
    service: Service, caller: Caller, name: str, changes: CollectionChanges
) -> CollectionRecord:
    with service.database.write() as write:
        collection = writable(caller, find(write, caller, name))
        if changes.name is not None:
            _check_name(write, collection.owner, changes.name, collection.id)
        for column, value in changes.model_dump(exclude_none=True).items():
            setattr(collection, column, value)
    # An admin who has just made somebody's collection private still gets this one answer.
    return _stored_records(service, caller, [collection])[0]


def delete_collection(service: Service, caller: Caller, name: str) -> None:
    def deletion() -> None:
        with service.database.write() as write:
            collection = writable(caller, find(write, caller, name))
            hashes = write.scalars(select(StoredSet.sha256).filter_by(collection_id=collection.id).distinct())
            purges = purging.queue_purges(write, hashes.all())
            purges += purging.hasten_purges(write, collection.owner)
            write.execute(delete(Collection).filter_by(id=collection.id))
        service.indexes.snapshots.discard_collection(collection.id)
        purging.start(service, purges)

    purging.making_room(service, deletion, stepwise=partial(_empty, service, caller, name))


def _empty(service: Service, caller: Caller, name: str) -> None:
    """In transactions that fit in the reserve, each followed by the removal of its files."""
    while True:
        with service.database.write() as write:
            collection = writable(caller, find(write, caller, name))
            sets = write.scalars(select(StoredSet).filter_by(collection_id=collection.id).limit(10)).all()
            for stored in sets:
                write.note_change(stored)
                write.delete(stored)
            purges = purging.queue_purges(write, [stored.sha256 for stored in sets])
        if not sets:
            return
        purging.start(service, purges)


def _records(service: Service, caller: Caller, names: list[str]) -> list[CollectionRecord]:
    with service.database.read() as session:
        collections = chosen(session, caller, names)
    stored = _stored_records(service, caller, collections)
    if names and not any(map(is_reference, names)):
        return stored
    return [AtlasCollection(service.bundle()).record(), *stored]


def _stored_records(
    service: Service, caller: Caller, collections: list[Collection]
) -> list[CollectionRecord]:
    ids, bundle = [collection.id for collection in collections], service.state().active_bundle
    counting = select(StoredSet.collection_id, func.count()).where(StoredSet.collection_id.in_(ids))
    with service.database.read() as session:
        counts = dict(session.execute(counting.group_by(StoredSet.collection_id)).all())
        refused = Counter(
            stored.collection_id for stored in session.execute(REFUSED.where(Job.collection_id.in_(ids)))
        )
        fitted = session.scalars(
            select(Head).where(Head.collection_id.in_(ids), Head.encoder.in_(encoders_of([bundle or ""])))
        )
        heads = {head.collection_id: head for head in fitted}  # one job fits every species
    return [
        CollectionRecord(
            id=collection.id,
            name=collection.name,
            description=collection.description,
            owner=collection.owner,
            public=collection.public,
            writable=caller.may_write(collection),
            region_sets=counts.get(collection.id, 0) - refused[collection.id],
            refused=refused[collection.id],
            head=_head_record(heads[collection.id], collection) if collection.id in heads else None,
            created_at=collection.created_at,
        )
        for collection in collections
    ]


def _head_record(head: Head, collection: Collection) -> HeadRecord:
    stale = head.revision not in (None, collection.revision)
    return HeadRecord(job_id=head.job_id, fitted=head.revision is not None, stale=stale)
