"""A backup is an embedded store in a folder, so it restores into either kind of database."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from peakmatch.errors import ConflictError, InputError
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch.store.database import translated
from peakmatch.store.errors import UnavailableError
from peakmatch.store.files import bundle_folder, original
from peakmatch.store.tables import ApiKey, Change, Collection, KeptBundle, StoredSet, Table


def back_up(service: Service, folder: Path) -> int:
    """Copy the store as it is at one moment, while it goes on serving. Returns the number of sets."""
    if folder.exists():
        raise InputError("backup_exists", f"{folder} already exists. Name a new folder.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Only a whole backup gets the name that was asked for.
        partial = tempfile.TemporaryDirectory(dir=folder.parent, prefix=f"{folder.name}.partial-")
    except OSError as error:
        raise InputError("unwritable", f"{folder} cannot be made: {error.strerror}.") from error
    with partial as scratch:
        with Service(_embedded(Path(scratch, "store"))) as copy:
            with _snapshot(service) as source, copy.database.write() as write:
                _copy_rows(source, write.connection())
            for sha256 in _hashes(copy):
                _copy_original_or_drop_its_sets(service, copy, sha256)
            _copy_bundles(copy, service, copy)
            count = _count(copy, StoredSet)
        Path(scratch, "store").rename(folder)
    return count


def restore(service: Service, folder: Path) -> int:
    """Fill an empty store from a backup. If it is interrupted, the store stays empty."""
    backup = _embedded(folder)
    if not backup.has_store:
        raise InputError("not_a_backup", f"{folder} is not a folder that `peakmatch backup` made.")
    _require_empty(service)
    with tempfile.TemporaryDirectory() as scratch:
        # An older backup is migrated on opening, and that must not touch the backup itself.
        for file in folder.glob(f"{backup.sqlite_file.name}*"):
            shutil.copyfile(file, Path(scratch, file.name))
        with Service(_embedded(Path(scratch), backup.storage)) as source:
            for key in map(original, _hashes(source)):
                service.files.put(key, source.files.get(key))
            _copy_bundles(source, source, service)
            with _snapshot(source) as rows, service.database.write() as write:
                _require_empty(service)
                _copy_rows(rows, write.connection())
                if not service.database.is_sqlite:
                    last = write.scalar(select(func.max(StoredSet.pk))) or 1
                    last = max(last, write.scalar(select(func.max(Change.set_pk))) or 1)
                    write.execute(select(func.setval("region_sets_pk_seq", last)))
    return _count(service, StoredSet)


def _embedded(home: Path, storage: str | None = None) -> Settings:
    return Settings(home=home, database_url=None, storage_url=storage)


def _count(service: Service, table: type[Table]) -> int:
    with service.database.read() as session:
        return session.execute(select(func.count()).select_from(table)).scalar_one()


def _require_empty(service: Service) -> None:
    if _count(service, Collection) or _count(service, ApiKey):
        message = "This store already has collections or keys. Restore into a new database or PEAKMATCH_HOME."
        raise ConflictError("store_not_empty", message)


@contextmanager
def _snapshot(service: Service) -> Iterator[Connection]:
    with translated(), service.database.engine.connect() as connection:
        sqlite = service.database.is_sqlite
        connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in Table.metadata.sorted_tables:
        target.execute(delete(table))
        for rows in source.execute(select(table).execution_options(yield_per=500)).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])


def _hashes(service: Service) -> list[str]:
    with service.database.read() as session:
        return list(session.scalars(select(StoredSet.sha256).distinct()))


def _copy_original_or_drop_its_sets(service: Service, copy: Service, sha256: str) -> None:
    try:
        data = service.files.get(original(sha256))
    except UnavailableError:
        with service.database.read() as session:
            if session.scalar(select(StoredSet.pk).filter_by(sha256=sha256).limit(1)):
                raise
        with copy.database.write() as write:  # they were deleted after the snapshot
            write.execute(delete(StoredSet).filter_by(sha256=sha256))
    else:
        copy.files.put(original(sha256), data)


def _copy_bundles(listed_by: Service, source: Service, target: Service) -> None:
    with listed_by.database.read() as session:
        versions = session.scalars(select(KeptBundle.version)).all()
    for version in versions:
        for key in source.files.keys(bundle_folder(version)):
            target.files.put(key, source.files.get(key))
