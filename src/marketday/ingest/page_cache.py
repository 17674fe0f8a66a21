"""Holds pages' rows from the time they are read until their days are proven."""

import json
import logging
import threading
from collections.abc import Container, Iterable, Iterator
from datetime import date
from urllib.parse import unquote

from cachetools import FIFOCache

from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.layout import Layout
from marketday.ingest.cpi_pages import parse_cpi_page
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.ingest.slices import Slice, true_runs
from marketday.messages import RecordRef
from marketday.option_names import option
from marketday.prove import RowSpan
from marketday.sources import Source
from marketday.store import Archive, Record

log = logging.getLogger(__name__)

_ROWS_IN_MEMORY = 100_000


class PageCache:
    """Only the latest pages stay in memory. The others are parsed again from the archive."""

    def __init__(
        self, archive: Archive, source: Source | None, history: LayoutHistory | None = None
    ) -> None:
        """`source` is for crawled pages. An imported file is archived with its own layout.

        Pages of past crawls need `history`. A running crawl has none: it reads every page with
        the source's current layout.
        """
        self._archive, self._source, self.history = archive, source, history
        self._pages = FIFOCache[str, ParsedPage](_ROWS_IN_MEMORY, getsizeof=_size)
        self._lock = threading.Lock()

    def put(self, ref: RecordRef, page: ParsedPage) -> None:
        with self._lock:
            self._pages[ref.id] = page

    def get(self, ref: RecordRef) -> ParsedPage:
        with self._lock:
            page = self._pages.get(ref.id)
        if page is None:
            self.put(ref, page := self._read(self._archive.load(ref)))
        return page

    def imported_file(self, ref: RecordRef) -> Document | None:
        """None for a crawled page."""
        record = self._archive.load(ref)
        return Document(record.response()) if record.layout else None

    def _read(self, record: Record) -> ParsedPage:
        if record.layout:
            return _read_imported(record, Layout.model_validate(json.loads(record.layout)))
        if (source := self._source) is None:
            raise PageError("has no definition to read it with")
        if source.documents and "link_url" in record.context:
            from marketday.ingest.listed_pages import parse_listed

            return parse_listed(record.response(), source)[1]

        def read_as(layout: Layout) -> ParsedPage:
            document = Document(record.response(), layout.table.encoding, source.request.encoding)
            return parse_page(document, layout)

        return self.history.read(source, record, read_as) if self.history else read_as(source)

    def slices(self, spans: Iterable[RowSpan], days: Container[date]) -> Iterator[Slice]:
        """The spans' rows that belong to these days, in order."""
        for record, start, stop in spans:
            page = self.get(record)
            chosen = [day in days for day in page.days[start:stop]]
            yield from (Slice(record.id, page, a, b) for a, b in true_runs(chosen, start))


def _read_imported(record: Record, layout: Layout) -> ParsedPage:
    parse = parse_cpi_page if record.options.get("kind") == "cpi" else parse_page
    page = parse(Document(record.response(), layout.table.encoding, packs_rows=True), layout)
    if page.cells.guessed_codec:  # older imports did not store the encoding that they detected
        log.warning(
            "%s was imported with no stored encoding, and is now read as %s. If that is wrong, "
            "withdraw its days and import it again with %s.",
            unquote(record.response().url),
            page.cells.guessed_codec,
            option("encoding"),
        )
    return page


def _size(page: ParsedPage) -> int:
    """A page that is larger than the whole cache takes all of it, and is not refused."""
    return min(page.cells.count + 1, _ROWS_IN_MEMORY)
