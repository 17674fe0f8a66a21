"""Finds the archived response that a row's `page` names, and the ways in which it was read."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from threading import Condition
from urllib.parse import unquote, urlsplit

import polars as pl
from cachetools import LRUCache, cached

from marketday.errors import MarketdayError, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.layout import Layout
from marketday.ingest.listed_pages import parse_listed
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.ingest.receipts import ArchiveIndex
from marketday.sources import Source
from marketday.sources.catalog import Catalog
from marketday.store import Record, Store

_MAX_CACHED_BYTES = 64 * 2**20


class PageNotFound(MarketdayError):
    def __init__(self, source: str) -> None:
        super().__init__(
            f'No published row of "{source}" comes from an archived page with that id.'
        )


@dataclass(frozen=True, slots=True)
class ArchivedPage:
    url: str
    at: datetime
    media_type: str
    text: str | None
    """None for a workbook, and for anything else that is not text."""


@dataclass(frozen=True, slots=True)
class OriginalFile:
    name: str
    """As the site or the user named it, without a folder. It may be empty."""
    address: str
    """For display: a URL without its secrets, or an imported file's name."""
    at: datetime
    record: Record

    @property
    def content(self) -> bytes:
        """As it was received, but without the compression that HTTP added."""
        return Document(self.record.response()).content


@dataclass(frozen=True, slots=True)
class Reader:
    """One way to read a record: a layout, and for a crawled page its definition."""

    layout: Layout
    source: Source | None = None

    @property
    def key(self) -> tuple[str, str]:
        """Equal for readers that give the same rows."""
        return self.layout.model_dump_json(), self.source.model_dump_json() if self.source else ""

    @property
    def site_encoding(self) -> str | None:
        return self.source.request.encoding if self.source else None

    def parse(self, record: Record) -> tuple[Document, ParsedPage]:
        """As `reparse` does. The document is the one with the tables, so it is unpacked."""
        if self.source and self.source.documents and "link_url" in record.context:
            document, page = parse_listed(record.response(), self.source)
        else:
            document = Document(record.response(), self.layout.table.encoding, self.site_encoding)
            page = parse_page(document, self.layout)
        return document.opened(page.layout.table.member, page.layout.table.encoding), page


class Records:
    """The archived pages that have prices. Other records, such as a login, are never given out."""

    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store, self._catalog = store, catalog
        # A record that is larger than the whole cache takes all of it, and is not refused.
        records = LRUCache[object, Record](
            _MAX_CACHED_BYTES, lambda record: min(len(record.block) + 1000, _MAX_CACHED_BYTES)
        )
        self._load = cached(records, lambda *args: args[:2], condition=Condition())(self._scan_for)
        self._notes = cached(LRUCache(2), condition=Condition())(self._scan_notes)

    def published(self, source: str, id: str) -> Record:
        """Raises PageNotFound unless a row that is published now came from it."""
        snapshot = self._store.snapshot()
        if source in snapshot.sources():
            rows = snapshot.scan(source).filter(pl.col("page") == id)
            for day in rows.select("date").head(1).collect()["date"]:
                return self._load(source, id, snapshot.ledger(source).days[day].read_at)
        raise PageNotFound(source)

    def ever_published(self, source: str, id: str) -> Record:
        """Also finds a page whose days have been replaced since."""
        with suppress(PageNotFound):
            return self.published(source, id)
        if source in self._store.snapshot().active_sources():
            for receipt in self.notes(source).receipts:
                if any(span[0] == id for span in receipt.spans):
                    return self._load(source, id, receipt.at)
        raise PageNotFound(source)

    def notes(self, source: str) -> ArchiveIndex:
        """The receipts and the definitions. The first call reads the source's whole archive."""
        segments = self._store.archive(source).segments()
        return self._notes(source, tuple(entry.path for entry in segments))

    def readers(self, source: str, record: Record) -> Iterator[Reader]:
        """An imported file has its own layout. A crawled page may need an older definition."""
        if record.layout:
            with suppress(ValueError):
                yield Reader(Layout.model_validate(json.loads(record.layout)))
            return
        for definition in self._definitions(source):
            yield from (Reader(layout, definition) for layout in definition.layouts_at(record.at))

    def as_page(self, source: str, record: Record) -> ArchivedPage:
        response = record.response()
        media_type = response.header("Content-Type").partition(";")[0].strip().lower()
        return ArchivedPage(response.url, record.at, media_type, self._text(source, record))

    def as_file(self, source: str, record: Record) -> OriginalFile:
        from marketday.http.secrets import Secrets, mask_fields  # slow: it needs the HTTP client

        parts = urlsplit(record.response().url)
        if parts.scheme not in ("http", "https"):
            name = unquote(parts.path).replace("\\", "/").rpartition("/")[2]
            return OriginalFile(name, name, record.at, record)
        url = mask_fields(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
        if known := next(self._definitions(source), None):
            url = Secrets(known.request, set(), known.steps).mask(url, record.context)
        name = unquote(urlsplit(url).path.rpartition("/")[2].partition(";")[0])
        return OriginalFile(name, url, record.at, record)

    def _text(self, source: str, record: Record) -> str | None:
        """In the encoding that its rows were read with, or else in a detected one."""
        for reader in self.readers(source, record):
            table = reader.layout.table
            with suppress(PageError):
                document = Document(record.response(), table.encoding, reader.site_encoding)
                return _text_of(document.opened(table.member))
        with suppress(PageError):
            return _text_of(Document(record.response(), AUTO).opened())
        return None

    def _definitions(self, source: str) -> Iterator[Source]:
        """Today's, then those in the archive, newest first."""
        yield from self._catalog.known([source]).values()
        archived = sorted(self.notes(source).definitions.items(), reverse=True)
        for text in dict.fromkeys(text for _, text in archived):
            with suppress(ValueError):  # it is no longer valid
                yield Source.model_validate(json.loads(text))

    def _scan_for(self, source: str, id: str, read_at: datetime) -> Record:
        archive, moment = self._store.archive(source), read_at.timestamp()
        # The page is most likely in the segment that was sealed closest to when the day was read.
        nearest = sorted(archive.segments(), key=lambda entry: abs(entry.modified - moment))
        for ref, record in archive.scan_segments([entry.path for entry in nearest]):
            if ref.id == id:
                return record
        raise PageNotFound(source)

    def _scan_notes(self, source: str, segments: tuple[str, ...]) -> ArchiveIndex:
        records = self._store.archive(source).scan_segments(segments)
        return ArchiveIndex.of((ref, record) for ref, record in records if record.note)


def _text_of(document: Document) -> str | None:
    return None if document.is_binary else document.text
