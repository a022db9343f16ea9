"""A backup is an embedded store in a folder, so it restores into either kind of database.

Format 2 has a manifest. Format 1 has none, and holds no files of single-cell jobs.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, delete, func, insert, select

from peakmatch.errors import BundleError, ConflictError, InputError, PeakmatchError
from peakmatch.models.bundle import Bundle
from peakmatch.service import job_files
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch.store.database import translated
from peakmatch.store.errors import FILE_FAULTS
from peakmatch.store.files import bundle_folder, original, sha256_of
from peakmatch.store.tables import ApiKey, Change, Collection, Job, KeptBundle, StoredSet, Table

FORMAT = 2
MANIFEST = "backup.json"


class _Manifest(BaseModel):
    format: int
    database_sha256: str | None = None  # the database has the hashes of the files


@dataclass(frozen=True)
class Copied:
    region_sets: int
    faults: list[str]  # a sentence for each set, job or bundle whose records were copied without a file


def back_up(service: Service, folder: Path) -> Copied:
    """Copy the store as it is at one moment, while it goes on serving."""
    if folder.exists():
        raise InputError("backup_exists", f"{folder} already exists. Name a new folder.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Only a finished backup gets the name that was asked for.
        partial = tempfile.TemporaryDirectory(dir=folder.parent, prefix=f"{folder.name}.partial-")
    except OSError as error:
        raise InputError("unwritable", f"{folder} cannot be made: {error.strerror}.") from error
    with partial as scratch:
        settings = _embedded(Path(scratch, "store"))
        with Service(settings) as copy:
            with _snapshot(service) as source, copy.database.write() as write:
                _copy_rows(source, write.connection())
            faults = [*_copy_originals(copy, service, copy), *_copy_job_files(copy, service, copy)]
            faults += _copy_bundles(copy, service, copy)
            copied = Copied(_count(copy, StoredSet), faults)
        _write_manifest(settings)
        settings.home.rename(folder)
    return copied


def restore(service: Service, folder: Path) -> Copied:
    """Fill an empty store from a backup. If it is interrupted, the store stays empty."""
    backup = _embedded(folder)
    manifest = _read_manifest(backup)
    _require_empty(service)
    with tempfile.TemporaryDirectory() as scratch:
        # An older backup is migrated on opening, and that must not touch the backup itself.
        for file in folder.glob(f"{backup.sqlite_file.name}*"):
            shutil.copyfile(file, Path(scratch, file.name))
        with Service(_embedded(Path(scratch), backup.storage)) as source:
            faults = [*_copy_originals(source, source, service), *_copy_bundles(source, source, service)]
            if manifest.format > 1:
                faults += _copy_job_files(source, source, service)
            with _snapshot(source) as rows, service.database.write() as write:
                _require_empty(service)
                _copy_rows(rows, write.connection())
                if not service.database.is_sqlite:
                    last = write.scalar(select(func.max(StoredSet.pk))) or 1
                    last = max(last, write.scalar(select(func.max(Change.set_pk))) or 1)
                    write.execute(select(func.setval("region_sets_pk_seq", last)))
    return Copied(_count(service, StoredSet), faults)


def _write_manifest(backup: Settings) -> None:
    manifest = _Manifest(format=FORMAT, database_sha256=sha256_of(backup.sqlite_file))
    (backup.home / MANIFEST).write_text(manifest.model_dump_json(indent=1))


def _read_manifest(backup: Settings) -> _Manifest:
    if not backup.has_store:
        raise InputError("not_a_backup", f"{backup.home} is not a folder that `peakmatch backup` made.")
    path = backup.home / MANIFEST
    try:
        manifest = _Manifest.model_validate_json(path.read_bytes()) if path.exists() else _Manifest(format=1)
    except ValidationError:
        raise InputError("backup_damaged", f"{path} is damaged. Use another backup.") from None
    if manifest.format > FORMAT:
        message = f"This backup has format {manifest.format}, from a newer peakmatch. Upgrade this one."
        raise InputError("backup_format", message)
    if manifest.database_sha256 not in (None, sha256_of(backup.sqlite_file)):
        message = f"{backup.sqlite_file} has changed since it was backed up. Use another backup."
        raise InputError("backup_damaged", message)
    return manifest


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


def _copy_file(source: Service, target: Service, key: str, sha256: str | None) -> str | None:
    """Or say what is wrong with it. An outage is raised."""
    try:
        data = source.files.get(key, sha256)
    except PeakmatchError as error:
        if error.code not in FILE_FAULTS:
            raise
        return FILE_FAULTS[error.code]
    target.files.put(key, data)
    return None


def _copy_originals(snapshot: Service, source: Service, target: Service) -> Iterator[str]:
    with snapshot.database.read() as session:
        hashes = session.scalars(select(StoredSet.sha256).distinct()).all()
    for sha256 in hashes:
        if not (fault := _copy_file(source, target, original(sha256), sha256)):
            continue
        with source.database.read() as session:
            holders = select(StoredSet, Collection).join(Collection).where(StoredSet.sha256 == sha256)
            rows = session.execute(holders).all()
        for stored, collection in rows:
            place = f"in the collection {collection.name!r} of {collection.owner!r}"
            yield f"The file of {stored.name!r} ({stored.id}) {place} is {fault}. Add it again to repair it."
        if not rows:  # they were deleted after the snapshot
            with snapshot.database.write() as write:
                write.execute(delete(StoredSet).filter_by(sha256=sha256))


def _copy_job_files(snapshot: Service, source: Service, target: Service) -> Iterator[str]:
    with snapshot.database.read() as session:
        analyses = select(Job.id, Job.owner, Job.params).where(Job.params["folder"].as_string().is_not(None))
        rows = session.execute(analyses).all()
    for job_id, owner, params in rows:
        hashes = job_files.listed(source, params)
        faults = {key: _copy_file(source, target, key, sha256) for key, sha256 in hashes.items()}
        if not any(faults.values()):
            continue
        with source.database.read() as session:
            remains = session.scalar(select(Job.id).filter_by(id=job_id))
        if remains:
            what = " and ".join(f"{Path(key).name} is {fault}" for key, fault in faults.items() if fault)
            yield f"Of the single-cell job {job_id} of {owner!r}, {what}. Delete the job and run it again."
        else:
            with snapshot.database.write() as write:
                write.execute(delete(Job).filter_by(id=job_id))


def _copy_bundles(snapshot: Service, source: Service, target: Service) -> Iterator[str]:
    with snapshot.database.read() as session:
        versions = session.scalars(select(KeptBundle.version)).all()
    for version in versions:
        folder = bundle_folder(version)
        keys = source.files.find(folder)
        for key in keys:
            source.files.copy_to(target.files, key)
        if not (keys and _is_whole(snapshot.files.on_disk(folder, snapshot.settings.home))):
            yield f"The store's copy of the bundle {version} is damaged. `peakmatch bundle use` repairs it."


def _is_whole(bundle: Path) -> bool:
    try:
        for part in Bundle.load(bundle).parts:
            part.verify()
    except BundleError:
        return False
    return True
