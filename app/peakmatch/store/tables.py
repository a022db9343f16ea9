"""The SQL tables. Times are seconds since the epoch; a change here needs a migration."""

import time
import uuid
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    MetaData,
    Text,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

SCHEMA_REVISION = "0004"


def new_id() -> str:
    return uuid.uuid4().hex


def _part_of(column: str) -> ForeignKey:
    return ForeignKey(column, ondelete="CASCADE")


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, float: Double, dict[str, Any]: JSON(none_as_null=True)}


class State(Table):
    """The one row that every writer locks first, so that revisions are committed in order."""

    __tablename__ = "state"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    revision: Mapped[int] = mapped_column(BigInteger)
    active_bundle: Mapped[str | None]
    next_bundle: Mapped[str | None]
    queued_through: Mapped[int]  # the last set that has been queued for `next_bundle`

    @property
    def live_bundles(self) -> list[str]:
        """The next bundle, if there is one, and then the active one."""
        return list(dict.fromkeys(filter(None, (self.next_bundle, self.active_bundle))))


class KeptBundle(Table):
    """A bundle of which storage holds a whole copy."""

    __tablename__ = "bundles"

    version: Mapped[str] = mapped_column(primary_key=True)
    shipped: Mapped[bool]


class BundleEncoder(Table):
    __tablename__ = "bundle_encoders"

    bundle: Mapped[str] = mapped_column(primary_key=True)
    encoder: Mapped[str] = mapped_column(primary_key=True)


class ApiKey(Table):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]
    scope: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    revoked_at: Mapped[float | None]


class Collection(Table):
    __tablename__ = "collections"
    __table_args__ = (UniqueConstraint("owner", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    owner: Mapped[str]
    name: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    public: Mapped[bool] = mapped_column(default=False)
    revision: Mapped[int] = mapped_column(BigInteger, default=0)  # of its sets' latest change
    created_at: Mapped[float] = mapped_column(default=time.time)


class StoredSet(Table):
    __tablename__ = "region_sets"
    __table_args__ = (
        UniqueConstraint("sha256", "collection_id", "name"),
        Index(None, "collection_id", "created_at", "id"),
        Index(None, "created_at", "id"),
        {"sqlite_autoincrement": True},  # FAISS knows a set by `pk`, so none is ever used again
    )

    pk: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True, default=new_id)
    collection_id: Mapped[str] = mapped_column(_part_of("collections.id"))
    name: Mapped[str]
    sha256: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    genome: Mapped[str | None]  # as declared
    strict: Mapped[bool]
    labels: Mapped[dict[str, Any]]
    search_text: Mapped[str]
    bedbase_id: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(default=time.time)


class Label(Table):
    """`StoredSet.labels` in the form that filters compare: a row for each of a value's index keys."""

    __tablename__ = "labels"
    __table_args__ = (Index(None, "key", "value_hash", "set_pk"),)

    set_pk: Mapped[int] = mapped_column(_part_of("region_sets.pk"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    value_hash: Mapped[str] = mapped_column(primary_key=True)  # a long value would not fit in an index entry


class Embedding(Table):
    """A set under the encoder of its species.

    Until its job succeeds the species is not known: `input` and `fingerprint` are null, and `encoder` is the
    version of the bundle.
    """

    __tablename__ = "embeddings"

    set_pk: Mapped[int] = mapped_column(_part_of("region_sets.pk"), primary_key=True)
    encoder: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[str]
    input: Mapped[dict[str, Any] | None]
    fingerprint: Mapped[bytes | None] = mapped_column(deferred=True)


class Vector(Table):
    __tablename__ = "vectors"
    __table_args__ = (
        ForeignKeyConstraint(
            ["set_pk", "encoder"],
            ["embeddings.set_pk", "embeddings.encoder"],
            "fk_vectors_set_pk_bundle",
            ondelete="CASCADE",
        ),
    )

    set_pk: Mapped[int] = mapped_column(primary_key=True)
    encoder: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    space: Mapped[str] = mapped_column(primary_key=True)
    values: Mapped[bytes]  # little-endian float32


class Change(Table):
    """A set was embedded, relabelled or deleted. Indexes catch up by reading these."""

    __tablename__ = "changes"

    collection_id: Mapped[str] = mapped_column(_part_of("collections.id"), primary_key=True)
    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True, index=True)
    set_pk: Mapped[int] = mapped_column(primary_key=True)
    made_at: Mapped[float] = mapped_column(default=time.time)  # tells two histories apart after a restore


class Head(Table):
    """Label heads fitted on a collection's sets of one species. `fitted` is null until there are some."""

    __tablename__ = "heads"

    collection_id: Mapped[str] = mapped_column(_part_of("collections.id"), primary_key=True)
    encoder: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[str]
    revision: Mapped[int | None] = mapped_column(BigInteger)  # the collection's, when it was fitted
    fitted: Mapped[bytes | None] = mapped_column(deferred=True)


class Job(Table):
    """A piece of work. It shows to callers who are its `owner` and may read its collection, where set."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "status", "lane", "turn", "due_at"),
        Index(None, "status", "lane", "requester", "turn"),
        Index(None, "created_at", "id"),
        Index(None, "collection_id", "owner"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    kind: Mapped[str]
    params: Mapped[dict[str, Any]] = mapped_column(default=dict)
    owner: Mapped[str | None]
    collection_id: Mapped[str | None] = mapped_column(_part_of("collections.id"))
    set_pk: Mapped[int | None] = mapped_column(_part_of("region_sets.pk"), index=True)
    bundle: Mapped[str | None]
    lane: Mapped[str] = mapped_column(server_default="analyses")
    requester: Mapped[str] = mapped_column(server_default="")  # the owner whose turn it uses
    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")
    worker: Mapped[str | None]  # whose slot last took it
    status: Mapped[str] = mapped_column(default="queued")
    due_at: Mapped[float] = mapped_column(default=time.time)  # when it may start, or its lease ends
    attempts: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    result: Mapped[dict[str, Any] | None]
    error: Mapped[dict[str, Any] | None]
    created_at: Mapped[float] = mapped_column(default=time.time)
    finished_at: Mapped[float | None]
