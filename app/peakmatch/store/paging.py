"""A page of a query's rows, in order of creation."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, literal, select, tuple_
from sqlalchemy.orm import Session

from peakmatch.store.tables import Job, StoredSet


def fetch_page(
    session: Session,
    query: Select[*tuple[Any, ...]],
    table: type[Job | StoredSet],
    after: tuple[float, str],
    limit: int,
) -> tuple[Sequence[Any], int]:
    """A page's rows and one more, and the number of rows on all pages."""
    total = session.execute(select(func.count()).select_from(query.subquery())).scalar_one()
    later = query.where(tuple_(table.created_at, table.id) > tuple_(*map(literal, after)))
    return session.execute(later.order_by(table.created_at, table.id).limit(limit + 1)).all(), total
