"""Paging by a token that each page gives for the next: `?cursor=c2Vjb25k`."""

from marketday.config.template import Value
from marketday.paginators.base import Paginator


class CursorPaginator(Paginator):
    description = "by the cursor that each gives"
    placeholder = "cursor"
    is_chained = True

    def validate(self) -> None:
        if not self.paging.next:
            raise ValueError("give next, which says where the next page's cursor is")

    def values(self, number: int, offset: int, token: str | None) -> dict[str, Value]:
        return {"cursor": self.paging.first_cursor if number == 1 else token}
