"""No paging: one response holds the whole list."""

from marketday.paginators.base import Paginator


class SinglePagePaginator(Paginator):
    description = "in one response"
