"""What the library asks of a back end, and what it hands to one."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol, Self
from urllib.parse import unquote

from marketday.documents import Document
from marketday.errors import MarketdayError
from marketday.search.query import Query
from marketday.search.results import Article
from marketday.search.tokenizer import GAP, terms

FORMAT = 1
DOCUMENTS, BULLETINS = "documents", "bulletins"
TITLE_WEIGHT = 5


class UnusableIndex(MarketdayError):
    def __init__(self, place: object, fault: str) -> None:
        super().__init__(
            f"The search index at {place} {fault}. `marketday index --rebuild` makes it anew."
        )

    @classmethod
    def of_format(cls, place: object, found: object) -> Self:
        return cls(place, f"has format {found}, and this marketday reads format {FORMAT}")


@dataclass(frozen=True, slots=True)
class Entry:
    """A key is unique in its collection only, so no document can displace a bulletin."""

    collection: str
    key: str
    fingerprint: str
    document: Document

    def fields(self) -> dict[str, Any]:
        """The prepared record, and what else the index keeps."""
        record = self.document.record()
        parts = (record["body"], *record["tags"], *record["identifiers"])
        return record | {
            "collection": self.collection,
            "key": self.key,
            "fingerprint": self.fingerprint,
            "path": unquote(record["url"]),
            "markdown": self.document.markdown,
            "title_terms": " ".join(terms(record["title"])),
            "body_terms": f" {GAP} ".join(" ".join(terms(part)) for part in parts),
        }


SHOWN = ("doc_id", "title", "url", "section", "tags", "modified", "markdown")


def as_article(fields: Mapping[str, Any]) -> Article:
    typed = {"tags": tuple(fields["tags"]), "modified": date.fromisoformat(fields["modified"])}
    return Article(**{**fields, **typed})


class Index(Protocol):
    """Where there is no index yet, reading finds nothing and creates nothing."""

    def exists(self) -> bool: ...

    def turn(self) -> AbstractContextManager[object]:
        """Held from reading the fingerprints until the changes are written."""

    def fingerprints(self, collection: str) -> dict[str, str]:
        """By key."""

    def apply(self, collection: str, entries: Iterable[Entry], gone: Collection[str]) -> None:
        """Add or replace the entries, and only then delete the keys that are gone."""

    def replace(self, entries: Iterable[Entry]) -> None:
        """Make a new index, and put it in the old one's place in one step."""

    def find(self, query: Query, limit: int, *, in_title: bool) -> list[tuple[float, Article]]:
        """The best first; for a query without clauses, the newest."""

    def article(self, path: str) -> Article | None:
        """A public one. Of two at one path, the bulletin."""

    def newest(self, limit: int) -> list[Article]:
        """The public entries of the documents' collection."""
