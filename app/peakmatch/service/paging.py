"""Pages in order of creation. A cursor names a position, so deleting while paging skips nothing."""

from collections.abc import Sequence

from peakmatch.errors import InputError
from peakmatch_client.frames import Record
from peakmatch_client.options import Paging
from peakmatch_client.paging import Page

Position = tuple[float, str]  # time of creation, id


def start(paging: Paging) -> Position:
    created_at, _, last_id = (paging.cursor or "0_").partition("_")
    try:
        return float(created_at), last_id
    except ValueError:
        raise InputError("bad_option", "cursor: pass a page's next_cursor as it came.") from None


def page[Item: Record](entries: Sequence[tuple[Position, Item]], total: int, paging: Paging) -> Page[Item]:
    shown = entries[: paging.limit]
    cursor = "{!r}_{}".format(*shown[-1][0]) if len(entries) > len(shown) else None
    return Page(items=[item for _, item in shown], total=total, next_cursor=cursor)
