"""Paging by page number: `?page=3`."""

from marketday.config.template import Value
from marketday.paginators.base import Paginator


class PageNumberPaginator(Paginator):
    description = "by their number"
    placeholder = "page"
    is_numbered = True

    def site_number(self, number: int) -> int:
        return number if self.paging.first is None else number - 1 + self.paging.first

    def values(self, number: int, offset: int, token: str | None) -> dict[str, Value]:
        return {"page": self.site_number(number)}
