"""Reading stored sets together with their fingerprints."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from peakmatch.analysis.fingerprint import Fingerprint
from peakmatch.store.encoders import under
from peakmatch.store.tables import Embedding, StoredSet


def with_fingerprints(bundle: str) -> Select[StoredSet, bytes]:
    return (
        select(StoredSet, Embedding.fingerprint)  # type: ignore[return-value]
        .join(Embedding)
        .where(under([bundle]), Embedding.input.is_not(None))
    )


def embedded_sets(
    session: Session, collection_id: str, bundle: str, most: int | None = None
) -> list[tuple[StoredSet, Fingerprint]]:
    """A collection's ready sets, oldest first."""
    query = with_fingerprints(bundle).where(StoredSet.collection_id == collection_id)
    rows = session.execute(query.order_by(StoredSet.pk).limit(most))
    return [(stored, Fingerprint.from_bytes(data)) for stored, data in rows]
