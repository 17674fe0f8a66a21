"""Keeps every parsed document of a crawl, because parsing a file again may take seconds."""

import os
import pickle
import threading
import weakref
from tempfile import SpooledTemporaryFile

from marketday.extract.layout import Layout
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage
from marketday.messages import RecordRef
from marketday.sources import Source
from marketday.store import Archive

BYTES_IN_MEMORY = 16 << 20


class SpooledPages(PageCache):
    """What does not fit in memory goes to a temporary file."""

    def __init__(self, archive: Archive, source: Source) -> None:
        super().__init__(archive, source)
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file_lock = threading.Lock()
        self._places: dict[str, tuple[int, Layout]] = {}
        self._layouts: list[Layout] = [source]

    def put(self, ref: RecordRef, page: ParsedPage) -> None:
        with self._file_lock:
            # A worker returns a copy of the layout. Pages that share one are cleaned together.
            if page.layout not in self._layouts:
                self._layouts.append(page.layout)
            layout = self._layouts[self._layouts.index(page.layout)]
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump((page.cells, page.days), self._file)
            self._places[ref.id] = offset, layout

    def get(self, ref: RecordRef) -> ParsedPage:
        if ref.id not in self._places:
            return super().get(ref)
        offset, layout = self._places[ref.id]
        with self._file_lock:
            self._file.seek(offset)
            cells, days = pickle.load(self._file)
        return ParsedPage(cells, days, layout)
