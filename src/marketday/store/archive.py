"""One source's archive: its requests and responses, and receipts that link pages to days."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from isal import isal_zlib

from marketday.config.settings import Hdfs
from marketday.errors import StoreError
from marketday.messages import RecordRef, Request, Response
from marketday.store import warc
from marketday.store.files import FileInfo, Files, open_files
from marketday.store.warc import Record

log = logging.getLogger(__name__)

SUFFIX = ".warc.gz"
MAX_SEGMENT_BYTES = 64 * 2**20
_FLUSH_SECONDS = 0.1
_TIME_FORMAT = "%Y%m%dT%H%M%S%f"
_INFO = b"software: marketday\r\nformat: WARC File Format 1.1\r\n"


@dataclass(slots=True)
class _OpenSegment:
    path: str
    temp: Path
    file: BinaryIO
    size: int = 0
    flush_timer: threading.Timer | None = None


class Archive:
    """Safe to share between threads."""

    def __init__(self, files: Files, source: str) -> None:
        self._files, self._source = files, source
        self._folder = f"archive/{source}"
        self._open: _OpenSegment | None = None
        self._moved: dict[str, RecordRef] = {}
        self._lock = threading.RLock()

    def add(self, request: Request, response: Response) -> RecordRef:
        sent = Record.of_request(request)
        return self._append(sent, Record.of_response(response, sent))

    def add_unanswered(self, request: Request) -> None:
        self._append(Record.of_request(request))

    def add_file(self, file: Response, layout: str, options: str) -> RecordRef:
        return self._append(Record.of_file(file, layout, options))

    def add_note(self, kind: str, content: bytes) -> None:
        """Add one of marketday's own JSON records."""
        fields = {"WARC-Target-URI": f"marketday://{kind}", "Marketday-Note": kind}
        self._append(Record.new("metadata", "application/json", content, fields))

    def seal(self) -> None:
        """Make all records written so far durable, and visible to other machines."""
        with self._lock:
            if segment := self._open:
                self._open = None
                if segment.flush_timer:
                    segment.flush_timer.cancel()
                segment.file.close()
                self._files.commit(segment.temp, segment.path)

    def load(self, ref: RecordRef) -> Record:
        with self._lock:
            if self._open and self._open.path == ref.segment:
                self.seal()
        ref = self._moved.get(ref.id, ref)
        try:
            return Record.unpack(self._files.read(ref.segment, ref.offset, ref.length))
        except FileNotFoundError:
            self._find_moved(ref)
            if self._moved.get(ref.id, ref) == ref:
                raise
            return self.load(ref)
        except isal_zlib.error:  # type: ignore[misc]
            raise self._damage_error(ref.segment, ref.offset) from None

    def segments(self) -> list[FileInfo]:
        """The sealed segments, oldest first."""
        return [entry for entry in self._files.list(self._folder) if entry.path.endswith(SUFFIX)]

    def scan(self, since: datetime | None = None) -> Iterator[tuple[RecordRef, Record]]:
        """The records of all segments, or only of those started at or after `since`."""
        earliest = f"{self._folder}/{since.strftime(_TIME_FORMAT) if since else ''}"
        return self.scan_segments(
            [entry.path for entry in self.segments() if entry.path >= earliest]
        )

    def scan_segments(self, paths: Sequence[str]) -> Iterator[tuple[RecordRef, Record]]:
        """If a compaction merges segments meanwhile, a record may be repeated, but none is lost."""
        for done, path in enumerate(paths):
            try:
                content = self._files.read(path)
            except FileNotFoundError:
                now = (entry.path for entry in self.segments())
                yield from self.scan_segments([other for other in now if other not in paths[:done]])
                return
            yield from self._records(path, content)

    def skim(self, path: str) -> Iterator[tuple[RecordRef, Record, str]]:
        """A segment's records as `warc.skim` gives them, each with its SHA-256 if it is a file."""
        content, offset = self._files.read(path), 0
        while offset < len(content):
            if not (found := warc.skim(content, offset)):
                raise self._damage_error(path, offset)
            record, digest, length = found
            yield RecordRef(record.id, path, offset, length), record, digest
            offset += length

    def merge(self, paths: Sequence[str]) -> None:
        """Merge segments into one, and drop the duplicates that an interrupted merge left."""

        def packed() -> Iterator[bytes]:
            seen = set()
            for path in paths:
                content = self._files.read(path)
                for ref, _ in self._records(path, content):
                    if ref.id not in seen:
                        seen.add(ref.id)
                        yield content[ref.offset : ref.offset + ref.length]

        with suppress(FileNotFoundError):  # another compaction was first
            # Named after the newest segment, so that `scan(since)` does not skip it.
            self._files.write_chunks(_sibling_path(paths[-1]), packed())
            for path in paths:
                self._files.delete(path)

    def repair(self) -> list[str]:
        """Replace each damaged segment with its intact records, and return the damaged paths.

        The originals are kept under damaged/, because archived data is never deleted.
        """
        damaged = []
        for path in (entry.path for entry in self.segments()):
            content = self._files.read(path)
            intact = b"".join(warc.intact(content))
            if not intact or intact != content:
                self._files.write(f"damaged/{path}", content)
                if intact:
                    self._files.write(_sibling_path(path), intact)
                self._files.delete(path)
                damaged.append(path)
        return damaged

    def recover(self) -> None:
        """Seal the segments that a killed process left open, without their incomplete last record.

        The caller must hold the source's lock.
        """
        for temp, path in self._files.temp_files(self._folder):
            if path.endswith(SUFFIX):
                content = temp.read_bytes()
                if end := max((at + length for at, length, _ in warc.records(content)), default=0):
                    self._files.write(path, content[:end])
                    log.info("Recovered %s, which an interrupted run left open", path)
                temp.unlink()

    def _find_moved(self, ref: RecordRef) -> None:
        """A compaction names a merged segment after its newest part, so older ones come last."""
        paths = [entry.path for entry in self.segments()]
        for path in sorted(paths, key=lambda path: _start_time(path) < _start_time(ref.segment)):
            found = {other.id: other for other, _ in self.scan_segments([path])}
            self._moved |= found
            if ref.id in found:
                return

    def _records(self, path: str, content: bytes) -> Iterator[tuple[RecordRef, Record]]:
        end = 0
        for offset, length, record in warc.records(content):
            end = offset + length
            yield RecordRef(record.id, path, offset, length), record
        if end < len(content):
            raise self._damage_error(path, end)

    def _append(self, *records: Record) -> RecordRef:
        """Write records next to each other, and return the position of the last one."""
        packed = [record.pack() for record in records]
        with self._lock:
            segment = self._open or self._start_segment()
            end = segment.size = segment.size + segment.file.write(b"".join(packed))
            if (
                segment.flush_timer is None
            ):  # a killed crawl loses only the pages since the last flush
                segment.file.flush()
                segment.flush_timer = threading.Timer(_FLUSH_SECONDS, self._flush, [segment])
                segment.flush_timer.start()
            if end >= MAX_SEGMENT_BYTES:
                self.seal()
        return RecordRef(records[-1].id, segment.path, end - len(packed[-1]), len(packed[-1]))

    def _flush(self, segment: _OpenSegment) -> None:
        with self._lock, suppress(OSError):  # the next write raises the same error
            segment.flush_timer = None
            if segment is self._open:
                segment.file.flush()

    def _start_segment(self) -> _OpenSegment:
        name = f"{datetime.now(UTC).strftime(_TIME_FORMAT)}-{uuid.uuid4().hex[:8]}{SUFFIX}"
        temp = self._files.temp_path(f"{self._folder}/{name}")
        self._open = _OpenSegment(f"{self._folder}/{name}", temp, temp.open("wb", 2**20))
        info = Record.new("warcinfo", "application/warc-fields", _INFO, {"WARC-Filename": name})
        self._open.size = self._open.file.write(info.pack())
        return self._open

    def _damage_error(self, path: str, offset: int) -> StoreError:
        return StoreError(
            f"{path} in the store at {self._files.url} is damaged at byte {offset:,}. Restore it "
            f"from a backup, or run `marketday mend {self._source}` to keep its intact records."
        )


def open_archive(address: str, hdfs: Hdfs | None, source: str) -> Archive:
    return Archive(open_files(address, hdfs), source)


def _start_time(path: str) -> str:
    return path.rpartition("/")[2].rpartition("-")[0]


def _sibling_path(path: str) -> str:
    """A new name for a segment with the same start time."""
    return f"{path.rpartition('-')[0]}-{uuid.uuid4().hex[:8]}{SUFFIX}"
