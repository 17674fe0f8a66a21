"""Paging by the position of a page's first row: `?offset=200`."""

from marketday.config.template import Value
from marketday.paginators.base import Paginator


class OffsetPaginator(Paginator):
    description = "by the offset of their first row"
    placeholder = "offset"
    is_numbered = True

    def values(self, number: int, offset: int, token: str | None) -> dict[str, Value]:
        return {"offset": offset + (self.paging.first or 0)}
