"""Lists that the server gives a page at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from peakmatch_client.frames import Record, Tabular


class Page[Item: Record](Record):
    items: list[Item]
    total: int
    next_cursor: str | None = None


class Listing[Item: Record](Tabular):
    """Iterate to get every item; pages after the first are fetched as they are reached."""

    def __init__(self, fetch: Callable[[Mapping[str, Any]], Page[Item]], options: Mapping[str, Any]) -> None:
        self._fetch, self._options = fetch, options
        self.first_page = fetch(options)
        self.total = self.first_page.total

    def __iter__(self) -> Iterator[Item]:
        page = self.first_page
        yield from page.items
        while page.next_cursor:
            page = self._fetch({**self._options, "cursor": page.next_cursor})
            yield from page.items

    def __repr__(self) -> str:
        return f"<Listing of {self.total:,}: iterate, or call to_pandas() or to_polars()>"

    def rows(self) -> Iterator[dict[str, Any]]:
        return (item.row() for item in self)
