"""One source's archive: every exchange, and receipts that say which pages made which days."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from isal import isal_zlib

from marketday.errors import StoreError
from marketday.messages import RecordRef, Request, Response
from marketday.store import warc
from marketday.store.files import Entry, Files
from marketday.store.warc import Record

SUFFIX = ".warc.gz"
MAX_SEGMENT_BYTES = 64 * 2**20
_FLUSH_SECONDS = 0.1
_STAMP = "%Y%m%dT%H%M%S%f"
_INFO = b"software: marketday\r\nformat: WARC File Format 1.1\r\n"


@dataclass(slots=True)
class _OpenSegment:
    path: str
    draft: Path
    file: BinaryIO
    size: int = 0
    flushing: threading.Timer | None = None


class Archive:
    """Safe to share between threads."""

    def __init__(self, files: Files, source: str) -> None:
        self._files, self._source = files, source
        self._folder = f"archive/{source}"
        self._open: _OpenSegment | None = None
        self._moved: dict[str, RecordRef] = {}
        self._lock = threading.RLock()

    def keep(self, request: Request, response: Response) -> RecordRef:
        record = Record.of_response(response)
        return self._append(Record.of_request(request, record), record)

    def keep_unanswered(self, request: Request) -> None:
        self._append(Record.of_request(request, None))

    def keep_file(self, file: Response, layout: str, options: str) -> RecordRef:
        return self._append(Record.of_file(file, layout, options))

    def keep_note(self, kind: str, content: bytes) -> None:
        """Add one of marketday's own JSON records."""
        fields = {"WARC-Target-URI": f"marketday://{kind}", "Marketday-Note": kind}
        self._append(Record.new("metadata", "application/json", content, fields))

    def seal(self) -> None:
        """Make all that was kept so far durable, and visible to other machines."""
        with self._lock:
            if segment := self._open:
                self._open = None
                if segment.flushing:
                    segment.flushing.cancel()
                segment.file.close()
                self._files.commit(segment.draft, segment.path)

    def load(self, ref: RecordRef) -> Record:
        with self._lock:
            if self._open and self._open.path == ref.segment:
                self.seal()
        ref = self._moved.get(ref.id, ref)
        try:
            return Record.unpack(self._files.read(ref.segment, ref.offset, ref.length))
        except FileNotFoundError:
            self._moved = {found.id: found for found, _ in self.scan()}  # merged by a compaction
            if self._moved.get(ref.id, ref) == ref:
                raise
            return self.load(ref)
        except isal_zlib.error:  # type: ignore[misc]
            raise self._damaged(ref.segment, ref.offset) from None

    def segments(self) -> list[Entry]:
        """The sealed ones, oldest first."""
        return [entry for entry in self._files.list(self._folder) if entry.path.endswith(SUFFIX)]

    def scan(self, since: datetime | None = None) -> Iterator[tuple[RecordRef, Record]]:
        """The records of all segments, or of those that hold any begun `since` a time."""
        earliest = f"{self._folder}/{since.strftime(_STAMP) if since else ''}"
        return self.scan_segments(
            [entry.path for entry in self.segments() if entry.path >= earliest]
        )

    def scan_segments(self, paths: Sequence[str]) -> Iterator[tuple[RecordRef, Record]]:
        """If a compaction merges some away meanwhile, records may come twice, but all come."""
        for done, path in enumerate(paths):
            try:
                content = self._files.read(path)
            except FileNotFoundError:
                now = (entry.path for entry in self.segments())
                yield from self.scan_segments([other for other in now if other not in paths[:done]])
                return
            yield from self._records(path, content)

    def merge(self, paths: Sequence[str]) -> None:
        """Replace segments by one. A record that a killed merge has left twice is kept once."""

        def packed() -> Iterator[bytes]:
            seen = set()
            for path in paths:
                content = self._files.read(path)
                for ref, _ in self._records(path, content):
                    if ref.id not in seen:
                        seen.add(ref.id)
                        yield content[ref.offset : ref.offset + ref.length]

        with suppress(FileNotFoundError):  # another compaction was first
            self._files.write_chunks(_beside(paths[-1]), packed())  # the newest, for `scan`
            for path in paths:
                self._files.delete(path)

    def mend(self) -> list[str]:
        """Replace each damaged segment by its whole records. Returns the paths of those segments.

        The originals are kept under damaged/, since nothing in an archive is ever thrown away.
        """
        damaged = []
        for path in (entry.path for entry in self.segments()):
            content = self._files.read(path)
            whole = b"".join(warc.intact(content))
            if not whole or whole != content:
                self._files.write(f"damaged/{path}", content)
                if whole:
                    self._files.write(_beside(path), whole)
                self._files.delete(path)
                damaged.append(path)
        return damaged

    def recover(self) -> None:
        """Seal what a killed process left open, less its torn record. Needs the source's lock."""
        for draft, path in self._files.drafts(self._folder):
            if path.endswith(SUFFIX):
                content = draft.read_bytes()
                if end := max((at + length for at, length, _ in warc.records(content)), default=0):
                    self._files.write(path, content[:end])
                draft.unlink()

    def _records(self, path: str, content: bytes) -> Iterator[tuple[RecordRef, Record]]:
        end = 0
        for offset, length, record in warc.records(content):
            end = offset + length
            yield RecordRef(record.id, path, offset, length), record
        if end < len(content):
            raise self._damaged(path, end)

    def _append(self, *records: Record) -> RecordRef:
        """Write records side by side, and return where the last one lies."""
        packed = [record.pack() for record in records]
        with self._lock:
            segment = self._open or self._begin()
            end = segment.size = segment.size + segment.file.write(b"".join(packed))
            if segment.flushing is None:  # a crawl that is killed loses only the pages since then
                segment.file.flush()
                segment.flushing = threading.Timer(_FLUSH_SECONDS, self._flush, [segment])
                segment.flushing.start()
            if end >= MAX_SEGMENT_BYTES:
                self.seal()
        return RecordRef(records[-1].id, segment.path, end - len(packed[-1]), len(packed[-1]))

    def _flush(self, segment: _OpenSegment) -> None:
        with self._lock, suppress(OSError):  # the next write meets the same fault, and raises it
            segment.flushing = None
            if segment is self._open:
                segment.file.flush()

    def _begin(self) -> _OpenSegment:
        name = f"{datetime.now(UTC).strftime(_STAMP)}-{uuid.uuid4().hex[:8]}{SUFFIX}"
        draft = self._files.temp_path(f"{self._folder}/{name}")
        self._open = _OpenSegment(f"{self._folder}/{name}", draft, draft.open("wb", 2**20))
        info = Record.new("warcinfo", "application/warc-fields", _INFO, {"WARC-Filename": name})
        self._open.size = self._open.file.write(info.pack())
        return self._open

    def _damaged(self, path: str, offset: int) -> StoreError:
        return StoreError(
            f"{path} in the store at {self._files.url} is damaged at byte {offset:,}. Restore it "
            f"from a backup, or run `marketday mend {self._source}`, which saves what is whole."
        )


def _beside(path: str) -> str:
    """A new name for a segment that was begun at the same time."""
    return f"{path.rpartition('-')[0]}-{uuid.uuid4().hex[:8]}{SUFFIX}"
