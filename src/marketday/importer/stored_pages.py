"""The rows of a source's archived files. Those of a large file are kept in the store's cache."""

import hashlib
import json
import sys
from array import array
from datetime import date
from functools import cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path

from marketday.extract import Cells
from marketday.extract.layout import Layout
from marketday.extract.packed import PackedColumn, interned
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage
from marketday.messages import RecordRef
from marketday.store import Archive, Store
from marketday.store.cache import SourceCache

MIN_CACHED_ROWS = 5_000
_PARSER = ("extract/**/*", "clean/**/*", "ingest/*pages.py", "importer/stored_pages.py", "*.py")


class StoredPages(PageCache):
    """It keeps every page that it is given, packed, so that no file is parsed twice."""

    def __init__(self, store: Store, source: str, archive: Archive) -> None:
        super().__init__(archive, None)
        self._store, self._name = store, source
        self._known: dict[str, ParsedPage] = {}

    def put(self, ref: RecordRef, page: ParsedPage) -> None:
        self._known[ref.id] = page = page.packed()
        # A detected encoding is not cached, because each reading of it has to warn.
        if len(page.days) >= MIN_CACHED_ROWS and not page.cells.guessed_codec:
            self._disk().write(_file_name(ref), _dump(page))

    def use(self, ref: RecordRef, page: ParsedPage) -> None:
        """The rows of a file that is imported again. They need not be read from the store."""
        self._known[ref.id] = page

    def get(self, ref: RecordRef) -> ParsedPage:
        if ref.id not in self._known:
            if content := self._disk().read(_file_name(ref)):
                self._known[ref.id] = _load(content)
            else:
                super().get(ref)
        return self._known[ref.id]

    def _disk(self) -> SourceCache:
        return SourceCache(self._store.files, self._name, _parser_version())


def layout_json(layout: Layout) -> str:
    return json.dumps(layout.model_dump(mode="json", by_alias=True, exclude_unset=True))


@cache
def _parser_version() -> str:
    """A checksum of the code that turns a file into cells. A release's number may stay the same."""
    root, digest = Path(str(files("marketday"))), hashlib.sha256(sys.byteorder.encode())
    for path in sorted(path for pattern in _PARSER for path in root.glob(pattern)):
        if path.suffix in (".py", ".toml", ".tsv"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _file_name(ref: RecordRef) -> str:
    return hashlib.sha256(ref.id.encode()).hexdigest()[:32]


def _dump(page: ParsedPage) -> list[bytes]:
    """A line of JSON, and then the codes of each column."""
    days = PackedColumn.of(page.days)
    columns = {name: PackedColumn.of(texts) for name, texts in page.cells.fields.items()}
    columns["day"] = PackedColumn([day.isoformat() for day in days.values], days.codes)
    values = {name: (column.codes.typecode, column.values) for name, column in columns.items()}
    head = json.dumps([layout_json(page.layout), len(days), values])
    return [f"{head}\n".encode(), *(column.codes.tobytes() for column in columns.values())]


def _load(content: bytes) -> ParsedPage:
    file, columns = BytesIO(content), {}
    layout, count, values = json.loads(file.readline())
    for name, (typecode, texts) in values.items():
        (codes := array(typecode)).fromfile(file, count)
        columns[name] = interned(texts, codes)
    days = columns.pop("day")
    dates = PackedColumn([*map(date.fromisoformat, days.values)], days.codes)
    return ParsedPage(Cells(count, columns), dates, Layout.model_validate(json.loads(layout)))
