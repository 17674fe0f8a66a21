"""The interface that each search back end implements, and the entries that it stores."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import date
from typing import Any, Protocol, Self

from marketday.documents import without_hidden_text
from marketday.errors import MarketdayError
from marketday.option_names import option
from marketday.search.entries import IndexEntry
from marketday.search.query import SearchQuery
from marketday.search.results import Article, Kind

FORMAT = 1
DOCUMENTS, BULLETINS = "documents", "bulletins"
KINDS: Mapping[str, Kind] = {DOCUMENTS: "article", BULLETINS: "bulletin"}
"""What a user calls an entry of each collection, in the order that results list them."""
TITLE_WEIGHT = 5
ARTICLE_FIELDS = ("doc_id", "title", "url", "section", "tags", "modified", "markdown")


class UnusableIndex(MarketdayError):
    def __init__(self, place: object, fault: str) -> None:
        super().__init__(
            f"The search index at {place} {fault}. "
            f"To rebuild it, run `index` with {option('rebuild', True)}."
        )

    @classmethod
    def of_format(cls, place: object, found: object) -> Self:
        return cls(
            place, f"has format {found}, but this version of marketday reads format {FORMAT}"
        )


def as_article(fields: Mapping[str, Any]) -> Article:
    typed = {"tags": tuple(fields["tags"]), "modified": date.fromisoformat(fields["modified"])}
    # An index that an earlier release wrote has the hidden text until `index` runs again.
    return Article(**{**fields, **typed, "markdown": without_hidden_text(fields["markdown"])})


class SearchBackend(Protocol):
    """If there is no index yet, reads find nothing and create nothing."""

    def exists(self) -> bool: ...

    def write_lock(self) -> AbstractContextManager[object]:
        """Held from reading the fingerprints until the changes are written."""

    def fingerprints(self, collection: str) -> dict[str, str]:
        """The fingerprint of each entry in the collection, by key."""

    def apply(
        self, collection: str, entries: Iterable[IndexEntry], removed: Collection[str]
    ) -> None:
        """Add or replace the entries, and only then delete the `removed` keys."""

    def replace(self, entries: Iterable[IndexEntry]) -> None:
        """Build a new index, and replace the old one with it atomically."""

    def find(
        self, query: SearchQuery, limit: int, *, in_title: bool
    ) -> list[tuple[float, Article]]:
        """Scores and articles, best first. For a query without clauses, newest first."""

    def count(self, query: SearchQuery) -> int:
        """How many entries `find` can return."""

    def article(self, path: str) -> Article | None:
        """The public entry at the path. If a document and a bulletin share it, the bulletin."""

    def newest(self, limit: int) -> list[Article]:
        """The public documents, newest first, without bulletins."""
