"""What is known of each document in a source's list. A crawl that lacks it fetches all again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum
from typing import Self

from pydantic import TypeAdapter, ValidationError

from marketday import lazy
from marketday.messages import RecordRef
from marketday.store.archive import Archive
from marketday.store.files import Files

PATH = "lists/{}.json"


class Content(StrEnum):
    """What the last attempt to read a document found."""

    NOT_READ = "not read"
    PRICES = "prices"
    TEXT = "text"
    """An article or a file with no table of numbers."""
    FIGURES = "figures"
    """A table, a scan or a file that the layout cannot read."""
    PART = "part"
    """Prices in some of its attachments, but another one cannot be read."""
    DEAD = "dead"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class PriceFile:
    """An archived page or file that has prices."""

    url: str
    final_url: str
    record: RecordRef
    at: datetime
    """When the site last confirmed it."""
    days: tuple[date, ...]
    rows: int
    body: int
    """A hash of its bytes."""
    etag: str = ""
    modified: str = ""
    is_confirmed: bool = False
    """A 304 can stand for it: two crawls have downloaded it, or its format shows a missing part."""

    @property
    def is_redirected(self) -> bool:
        return self.final_url != self.url


@dataclass(slots=True)
class ListedDocument:
    """An entry of the list."""

    key: str
    url: str
    text: str
    row: str
    list_url: str
    list_key: str
    """The same for all pages of one list."""
    first: date | None = None
    last: date | None = None
    """The days that its link gives, which may be the day of posting."""
    is_named: bool = False
    """The link's own text gives those days."""
    posted: date | None = None
    content: Content = Content.NOT_READ
    problem: str = ""
    """Why it gave no prices. Continues a sentence that starts with its name."""
    files: tuple[PriceFile, ...] = ()
    """From its last good reading."""
    tried: datetime | None = None
    is_listed: bool = True
    """False once it has left the end of the list, or a later issue has taken its URL."""

    @property
    def days(self) -> set[date]:
        return {day for file in self.files for day in file.days}

    @property
    def own_day(self) -> date | None:
        """The latest day that it has prices for. The others are repeated from earlier issues."""
        return max(self.days, default=None)

    def forget(self) -> None:
        """Its archived files are of no use. It is fetched again if it is still listed."""
        if self.is_listed:
            self.content = Content.NOT_READ
        else:
            self.content, self.files = Content.SKIPPED, ()

    def require_download(self) -> None:
        """Its next reading is not conditional, because a site may wrongly keep answering 304."""
        self.files = tuple(replace(file, is_confirmed=False) for file in self.files)

    def without_files(self) -> Self:
        return replace(self, files=())


@dataclass(slots=True)
class DocumentIndex:
    documents: list[ListedDocument] = field(default_factory=list)
    """In the order of the list."""
    unpublished: set[date] = field(default_factory=set)
    """Days whose documents have changed since the day was last published."""
    walked: datetime | None = None
    """When the whole list was last read. None if entries may be missing here."""
    totals: dict[str, int] = field(default_factory=dict)
    """How many entries each list declared."""
    rechecked: datetime | None = None
    layout: str = ""
    """A digest of the keys that the documents were parsed with."""
    attachments: str = ""
    """A digest of the keys that their attachments were chosen with."""


_JSON = lazy.constant(lambda: TypeAdapter(DocumentIndex))


class IndexFile:
    def __init__(
        self, files: Files, archive: Archive, source: str, hide: Callable[[str], str] = str
    ) -> None:
        """`hide` replaces secrets as in a page. An older release left some of them in the links."""
        self._files, self._archive, self._path = files, archive, PATH.format(source)
        try:
            self.index = _JSON.validate_json(hide(files.read(self._path).decode(errors="replace")))
        except (FileNotFoundError, ValidationError):
            self.index = DocumentIndex()

    def save(self) -> None:
        self._archive.seal()  # the index must never refer to a record that may be lost
        self._files.write(self._path, _JSON.dump_json(self.index, exclude_defaults=True))
