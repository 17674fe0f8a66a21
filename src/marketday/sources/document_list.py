"""The `[documents]` section: the request's pages list documents, and those have the prices."""

from datetime import date
from typing import Self

from pydantic import NonNegativeInt, model_validator

from marketday.config.toml import Section
from marketday.config.validators import Pattern, Selector
from marketday.extract.layout import Pick


class Records(Section):
    """A list in JSON. `link`, `text` and `posted` name a record's keys, as in "/news?id={id}"."""

    at: str = ""
    link: str
    text: str = ""
    posted: str = ""


class DocumentList(Section):
    links: Selector = "a[href]"
    records: Records | None = None
    pattern: Pattern | None = None
    """Matches the URLs of the list's entries, also of those that are only notices."""
    also: Pattern | None = None
    """Matches the URLs of entries elsewhere on the first page. `[paging]` does not count them."""
    titles: Pattern | None = None
    """Entries whose text does not match are notices, and are not fetched."""
    skip: Pattern | None = None
    """Entries and attachments whose text or URL matches are not fetched."""
    attachments: Selector | None = None
    """The links that lead from an article to its files."""
    lists: Pattern | None = None
    """Matches the URLs of further lists that a list links to, such as one for each year."""
    hosts: tuple[str, ...] = ()
    """Other hosts that documents may be on."""
    date_format: str | None = None
    """For the dates in the list."""
    url_date_format: str | None = None
    """An empty one means that the dates in URLs cannot be trusted."""
    earliest: date = date.min
    """Older documents are left alone, for example because they have another layout."""
    posted: Pick | None = None
    """The day on which an article was posted, if the list does not show it."""
    unread_parts: NonNegativeInt = 0
    """How many scanned pages, or tables that look like prices, the layout may pass over."""
    drop: tuple[str, ...] = ()
    """Parameters that do not change a document, such as a session id."""

    @model_validator(mode="after")
    def _check_one_list(self) -> Self:
        if self.records and "links" in self.model_fields_set:
            raise ValueError("give links or records, not both")
        return self
