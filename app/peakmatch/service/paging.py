"""Pages in order of creation. A cursor names a position, so deleting while paging skips nothing."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, literal, select, tuple_
from sqlalchemy.orm import Session

from peakmatch.errors import InputError
from peakmatch.store.tables import Job, StoredSet
from peakmatch_client.options import Paging
from peakmatch_client.paging import Item, Page

Position = tuple[float, str]  # time of creation, id


def start(paging: Paging) -> Position:
    created_at, _, last_id = (paging.cursor or "0_").partition("_")
    try:
        return float(created_at), last_id
    except ValueError:
        raise InputError("bad_option", "cursor: pass a page's next_cursor as it came.") from None


def fetch(
    session: Session, query: Select[*tuple[Any, ...]], table: type[Job | StoredSet], paging: Paging
) -> tuple[Sequence[Any], int]:
    """A page's rows and one more, and the number of rows on all pages."""
    total = session.execute(select(func.count()).select_from(query.subquery())).scalar_one()
    later = query.where(tuple_(table.created_at, table.id) > tuple_(*map(literal, start(paging))))
    return session.execute(later.order_by(table.created_at, table.id).limit(paging.limit + 1)).all(), total


def page(entries: Sequence[tuple[Position, Item]], total: int, paging: Paging) -> Page[Item]:
    shown = entries[: paging.limit]
    cursor = "{!r}_{}".format(*shown[-1][0]) if len(entries) > len(shown) else None
    return Page(items=[item for _, item in shown], total=total, next_cursor=cursor)
