"""One class for each way of paging. To add one, write its module and add it to `PAGINATORS`."""

from marketday.paginators.base import NextPage, Paginator
from marketday.paginators.cursor import CursorPaginator
from marketday.paginators.link import LinkPaginator
from marketday.paginators.offset import OffsetPaginator
from marketday.paginators.page import PageNumberPaginator
from marketday.paginators.postback import PostbackPaginator
from marketday.paginators.single import SinglePagePaginator

__all__ = ["PAGINATORS", "NextPage", "Paginator"]

PAGINATORS: dict[str, type[Paginator]] = {
    "none": SinglePagePaginator,
    "page": PageNumberPaginator,
    "offset": OffsetPaginator,
    "cursor": CursorPaginator,
    "link": LinkPaginator,
    "postback": PostbackPaginator,
}
"""By the value of `paging.by`."""
