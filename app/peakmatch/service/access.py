"""API keys, and who a caller is."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal, get_args

from sqlalchemy import ColumnElement, select

from peakmatch.errors import ConflictError, ForbiddenError, InputError, NotFoundError, UnauthorizedError
from peakmatch.service.core import Service
from peakmatch.store.tables import ApiKey, Collection

Scope = Literal["read", "write", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)  # each includes those before it


@dataclass(frozen=True)
class Caller:
    owner: str
    scope: str
    key_id: str | None = None

    def has(self, scope: Scope) -> bool:
        return self.scope in SCOPES[SCOPES.index(scope) :]

    def require(self, scope: Scope) -> None:
        if not self.has(scope):
            message = f"This needs a key with the {scope} scope, and yours has {self.scope}."
            raise ForbiddenError("insufficient_scope", message)

    @property
    def readable(self) -> ColumnElement[bool]:
        """The one rule of privacy. It holds for admins too."""
        return (Collection.owner == self.owner) | Collection.public

    def may_write(self, collection: Collection) -> bool:
        if collection.owner == self.owner:
            return self.has("write")
        return collection.public and self.has("admin")


LOCAL = Caller("local", "admin")  # the command line, and everyone on a server that has no keys


def has_keys(service: Service) -> bool:
    """Revoked keys count: revoking the last one must not open the server."""
    with service.database.read() as session:
        return session.scalar(select(ApiKey.id).limit(1)) is not None


def authenticate(service: Service, secret: str | None) -> Caller:
    if secret is None:
        if not has_keys(service):
            return LOCAL
        raise UnauthorizedError("key_required", "Send an API key in the header `Authorization: Bearer KEY`.")
    with service.database.read() as session:
        key = session.scalar(select(ApiKey).filter_by(sha256=_hashed(secret), revoked_at=None))
    if key is None:
        raise UnauthorizedError("invalid_key", "This API key is unknown or revoked.")
    return Caller(key.owner, key.scope, key.id)


def create_key(service: Service, owner: str, scope: Scope = "write", *, additional: bool = False) -> str:
    """The new key, which cannot be had again. Keys of one owner share that owner's collections."""
    owner = owner.strip()
    if not 0 < len(owner) <= 100 or not owner.isprintable():
        raise InputError("bad_owner", "A key's owner is 1 to 100 printable characters.")
    key_id = secrets.token_hex(4)
    secret = f"pm_{key_id}_{secrets.token_urlsafe(32)}"
    with service.database.write() as write:
        if not additional and write.scalar(select(ApiKey.id).filter_by(owner=owner).limit(1)):
            raise ConflictError(
                "owner_exists",
                f"{owner!r} has had a key before, and a new one would open the same private collections. "
                "Pass --additional if you mean that, or choose another name.",
            )
        write.add(ApiKey(id=key_id, owner=owner, scope=scope, sha256=_hashed(secret)))
    return secret


def list_keys(service: Service) -> list[ApiKey]:
    with service.database.read() as session:
        return list(session.scalars(select(ApiKey).order_by(ApiKey.created_at)))


def revoke_key(service: Service, key_id: str) -> None:
    with service.database.write() as write:
        key = write.get(ApiKey, key_id)
        if key is None:
            raise NotFoundError("key_not_found", "No key has this id. `peakmatch keys list` shows the ids.")
        key.revoked_at = key.revoked_at or time.time()


def _hashed(secret: str) -> str:
    """A key is 256 random bits, so a fast hash is safe."""
    return hashlib.sha256(secret.encode()).hexdigest()
