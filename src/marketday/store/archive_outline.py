"""An archive without its pages and files: only its notes, and where the others are.

A sealed segment never changes, so the outline of each is cached under its name, size and time.
The cache may be deleted at any time.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import TypeAdapter

from marketday import lazy
from marketday.messages import RecordRef
from marketday.store.cache import SourceCache
from marketday.store.files import FileInfo
from marketday.store.store import Store
from marketday.store.warc import Record

log = logging.getLogger(__name__)

_CACHE_NAME, _CACHE_VERSION = "archive-outline", "1"
_MAX_UNCACHED_BYTES, _MAX_UNCACHED_SEGMENTS = 2**20, 16
"""Less than this is read faster than the cache is written."""
_NOTE_FIELDS = ("WARC-Type", "WARC-Date", "Marketday-Note")


@dataclass(frozen=True, slots=True)
class ArchivedFile:
    """An imported file, or a member of a zip, and one way of reading it."""

    ref: RecordRef
    url: str
    digest: str
    at: datetime


@dataclass(slots=True)
class _Segment:
    info: FileInfo
    pages: list[tuple[str, int, int]] = field(default_factory=list)
    """The id, offset and length of each response."""
    files: list[ArchivedFile] = field(default_factory=list)
    notes: list[tuple[dict[str, str], str]] = field(default_factory=list)


_JSON = lazy.constant(lambda: TypeAdapter(list[_Segment]))


class ArchiveOutline:
    """The caller holds the source's lock."""

    def __init__(self, store: Store, source: str) -> None:
        self._archive = store.archive(source)
        self._cache = SourceCache(store.files, source, _CACHE_VERSION)
        cached = self._cache.read(_CACHE_NAME)
        self._segments = {each.info: each for each in _JSON.validate_json(cached or b"[]")}
        self._cached = set(self._segments)
        self.update()

    def update(self) -> None:
        """Read the segments that are new. Raises StoreError if one of them is damaged."""
        while True:
            listed = self._archive.segments()
            try:
                for info in (info for info in listed if info not in self._segments):
                    self._segments[info] = self._read(info)
                break
            except FileNotFoundError:
                if listed == self._archive.segments():  # otherwise a compaction has merged it
                    raise
        self._segments = {info: self._segments[info] for info in listed}
        sizes = [info.size for info in listed if info not in self._cached]
        if sum(sizes) > _MAX_UNCACHED_BYTES or len(sizes) > _MAX_UNCACHED_SEGMENTS:
            self._cache.write(_CACHE_NAME, [_JSON.dump_json([*self._segments.values()])])
            self._cached = set(listed)

    def files(self) -> Iterator[ArchivedFile]:
        return (file for segment in self._segments.values() for file in segment.files)

    def notes(self) -> Iterator[Record]:
        for segment in self._segments.values():
            yield from (Record(fields, text.encode()) for fields, text in segment.notes)

    def refs(self) -> Iterator[RecordRef]:
        """Those of the responses and of the files."""
        for info, segment in self._segments.items():
            yield from (RecordRef(id, info.path, *place) for id, *place in segment.pages)
            yield from (file.ref for file in segment.files)

    def _read(self, info: FileInfo) -> _Segment:
        log.debug("Reading the archive segment %s", info.path)
        segment = _Segment(info)
        for ref, record, digest in self._archive.skim(info.path):
            if record.type == "response":
                segment.pages.append((ref.id, ref.offset, ref.length))
            elif record.type == "resource":
                segment.files.append(ArchivedFile(ref, record.response().url, digest, record.at))
            elif record.note:
                fields = {name: record.fields[name] for name in _NOTE_FIELDS}
                segment.notes.append((fields, record.block.decode()))
        return segment
