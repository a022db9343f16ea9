"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Engine, create_engine, event, exc, inspect, make_url, text, update
from sqlalchemy.orm import Session
from sqlalchemy.pool import ConnectionPoolEntry

from peakmatch.errors import InputError, PeakmatchError
from peakmatch.store.errors import NO_ROOM, UnavailableError, disk_full
from peakmatch.store.tables import SCHEMA_REVISION, Change, Collection, State, StoredSet

log = logging.getLogger(__name__)

POSTGRES_DISK_FULL = "53100"
SQLITE_NO_ROOM_FOR_WAL_INDEX = sqlite3.SQLITE_IOERR_SHMSIZE
RESERVE_BYTES = 8 << 20  # twice the size at which SQLite's log starts over


class Write(Session):
    """A transaction that holds the store's one write lock, and so owns `state.revision`."""

    state: State

    def note_change(self, stored: StoredSet) -> None:
        self.add(Change(collection_id=stored.collection_id, revision=self.state.revision, set_pk=stored.pk))
        changed = update(Collection).filter_by(id=stored.collection_id)
        self.execute(changed.values(revision=self.state.revision))


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        weakref.finalize(self, self.engine.dispose)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # Threads queue here, because SQLite makes a waiting writer sleep and poll.
        self._turn = threading.Lock()
        self._reserve = Path(f"{self.engine.url.database}.reserve") if self.is_sqlite else None

    def keep_reserve(self) -> None:
        """Set aside the room that deleting needs on a full disk. Whatever stores more asks for it first."""
        if self._reserve is None:
            return
        try:
            with self._turn, self._reserve.open("ab") as file:
                file.write(os.urandom(max(0, RESERVE_BYTES - file.tell())))  # zeros could be compressed
        except OSError as error:
            if error.errno in NO_ROOM:
                raise disk_full() from error
            log.warning("The reserve cannot be written: %r", error)

    def release_reserve(self) -> None:
        if self._reserve is not None:
            self._reserve.unlink(missing_ok=True)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with translated(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Write]:
        """Commit on leaving. Writers take turns across all processes, so compute before entering."""
        with translated(), self._turn, Write(self.engine, expire_on_commit=False) as write, write.begin():
            if isinstance(write.connection().connection.dbapi_connection, _ReadOnly):
                raise disk_full()
            if not self.is_sqlite:  # a writer whose host vanishes must not keep the lock
                write.execute(text("SET LOCAL idle_in_transaction_session_timeout = '30s'"))
            locking = update(State).values(revision=State.revision + 1).returning(State)
            write.state = write.scalars(locking).one()
            yield write

    def schema_revision(self) -> str | None:
        with translated(), self.engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(text("SELECT version_num FROM alembic_version"))

    def prepare(self) -> None:
        """Create the tables. A shared database is upgraded only on request: others may be using it."""
        found = self.schema_revision()
        if found == SCHEMA_REVISION:
            return
        if found is not None and not self.is_sqlite:
            raise PeakmatchError(
                "wrong_schema",
                f"The database has schema {found} and this release needs {SCHEMA_REVISION}. "
                "Run `peakmatch migrate` from the newer release.",
            )
        self.migrate()

    def migrate(self) -> None:
        from alembic import command, config, util

        setup = config.Config()
        setup.set_main_option("script_location", "peakmatch_migrations:")
        with translated(), self.engine.begin() as connection:
            # Processes that start together migrate one after the other.
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else "SELECT pg_advisory_xact_lock(20211008)"
            connection.exec_driver_sql(lock)
            setup.attributes["connection"] = connection
            try:
                command.upgrade(setup, "head")
            except util.CommandError as error:
                message = f"A newer peakmatch wrote this database; upgrade this one. ({error})"
                raise PeakmatchError("wrong_schema", message) from error


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError) as error:
        # SQLite reports a damaged file as a bare DatabaseError.
        outage = type(error) in (exc.OperationalError, exc.TimeoutError, exc.DatabaseError)
        if not outage and not getattr(error, "connection_invalidated", False):
            raise
        cause = getattr(error, "orig", error)
        log.warning("The database failed: %s", cause)
        codes = getattr(cause, "sqlite_errorcode", None), getattr(cause, "sqlstate", None)
        if {sqlite3.SQLITE_FULL, SQLITE_NO_ROOM_FOR_WAL_INDEX, POSTGRES_DISK_FULL} & set(codes):
            raise disk_full() from error
        message = "The database cannot be reached or written. Try again shortly."
        raise UnavailableError("database_unavailable", message) from error


def _engine(address: str) -> Engine:
    if address.startswith(("postgres://", "postgresql://", "postgresql+psycopg://")):
        try:
            url = make_url(address).set(drivername="postgresql+psycopg")
        except ValueError:  # its message may quote a part of the password
            message = "PEAKMATCH_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME."
            raise InputError("bad_setting", message) from None
        patience = {"connect_timeout": 5, "tcp_user_timeout": 20_000}
        return create_engine(url, pool_pre_ping=True, pool_size=10, connect_args=patience)
    if not address.startswith("sqlite:///"):
        raise InputError("bad_setting", "PEAKMATCH_DATABASE_URL must start with postgresql:// or sqlite:///.")
    file = Path(address.removeprefix("sqlite:///"))
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"The store's folder cannot be made ({error}). Point PEAKMATCH_HOME at a writable one."
        raise InputError("bad_setting", message) from error
    engine = create_engine(make_url("sqlite://").set(database=str(file)), creator=partial(_connect, file))
    event.listen(engine, "checkin", _drop_if_read_only)
    return engine


class _ReadOnly(sqlite3.Connection):
    """Reads the database's file as it is, and so needs no room beside it."""


def _connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, timeout=30, check_same_thread=False)
    try:
        _set_pragmas(connection)
    except sqlite3.Error as error:
        connection.close()
        wal = Path(f"{file}-wal")
        if error.sqlite_errorcode != SQLITE_NO_ROOM_FOR_WAL_INDEX or (wal.exists() and wal.stat().st_size):
            raise
        # Without that index nobody is writing, and with an empty log the file is whole.
        address = f"{file.absolute().as_uri()}?immutable=1"
        return sqlite3.connect(address, uri=True, check_same_thread=False, factory=_ReadOnly)
    return connection


def _drop_if_read_only(connection: object, pooled: ConnectionPoolEntry) -> None:
    """It would never see a later write."""
    if isinstance(connection, _ReadOnly):
        pooled.close()


def _set_pragmas(connection: sqlite3.Connection) -> None:
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    # Two processes that switch a new file to WAL together do not wait for each other. One is enough.
    try:
        connection.execute("PRAGMA journal_mode=WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
