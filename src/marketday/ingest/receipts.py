"""Receipts: notes in the archive that say which rows of which pages make up each published day.

They are why the archive alone can rebuild the prices.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Self

from pydantic import TypeAdapter

from marketday import lazy
from marketday.config import toml
from marketday.days import Proof
from marketday.messages import RecordRef
from marketday.prove import Proven, RowSpan
from marketday.sources import Source
from marketday.store import Accepted, Archive, Ledger, Record
from marketday.store.archive_outline import ArchiveOutline

_RECEIPT, _DEFINITION, _REPARSED = "receipt", "definition", "reparse-definition"
_HELD, _UNREAD, _ACCEPTED = "spared", "unread", "accepted"


@dataclass(frozen=True, slots=True)
class Receipt:
    """For each day, the latest receipt is the current one."""

    days: dict[date, int]
    spans: list[tuple[str, int, int]]
    """A record's id and a slice of its rows. Compaction moves a record, but keeps its id."""
    proof: Proof
    at: datetime
    final: bool
    kind: str = "prices"
    decided: datetime | None = None
    """When a user made it the current one, if a user did."""
    withdrawn: bool = False
    pinned: bool = False

    @classmethod
    def of(cls, proven: Proven, kind: str) -> Self:
        spans = [(span.record.id, span.start, span.stop) for span in proven.spans]
        return cls(dict(proven.days), spans, proven.proof, proven.at, proven.final, kind)

    def only(self, *days: date) -> Self:
        return replace(self, days={day: self.days[day] for day in days})

    def write(self, archive: Archive, note: str = _RECEIPT) -> None:
        archive.add_note(note, _JSON.dump_json(self, exclude_defaults=True))


_JSON = lazy.constant(lambda: TypeAdapter(Receipt))
_ACCEPTED_JSON = lazy.constant(lambda: TypeAdapter(Sequence[Accepted]))


def archive_receipt(archive: Archive, proven: Proven, kind: str) -> None:
    Receipt.of(proven, kind).write(archive)


def archive_held(archive: Archive, proven: Proven, kind: str) -> None:
    """A complete reading that is not published unless a user accepts it."""
    Receipt.of(proven, kind).write(archive, _HELD)


def archive_unread(archive: Archive, since: datetime) -> None:
    """List the pages of a failed crawl. A corrected definition may be able to read them."""
    archive.seal()
    pages = (record for _, record in archive.scan(since) if "place" in record.context)
    if ids := [record.id for record in pages if record.response().status == 200]:
        archive.add_note(_UNREAD, json.dumps(ids).encode())


def archive_accepted(archive: Archive, days: Sequence[Accepted]) -> None:
    archive.add_note(_ACCEPTED, _ACCEPTED_JSON.dump_json(days))


def archive_definition(archive: Archive, source: Source, *, reparsed: bool = False) -> None:
    """A crawl calls this before its first request. No page is fetched under a `reparsed` one."""
    text = source.redacted().model_dump_json(by_alias=True, exclude_unset=True)
    archive.add_note(_REPARSED if reparsed else _DEFINITION, text.encode())


@dataclass(slots=True)
class ArchiveIndex:
    """The notes in a source's archive, and where each of its pages is."""

    receipts: list[Receipt] = field(default_factory=list)
    held: list[Receipt] = field(default_factory=list)
    written: list[tuple[datetime, Receipt]] = field(default_factory=list)
    """Both kinds of receipt, each with the time at which it was archived."""
    unread: list[list[str]] = field(default_factory=list)
    accepted: list[Accepted] = field(default_factory=list)
    refs: dict[str, RecordRef] = field(default_factory=dict)
    definitions: dict[datetime, bytes] = field(default_factory=dict)
    reparsed: set[datetime] = field(default_factory=set)
    """The definitions that `reparse` archived. The others are those of crawls."""

    @classmethod
    def of(cls, records: Iterable[tuple[RecordRef, Record]]) -> Self:
        index = cls()
        for ref, record in records:
            if record.type in ("response", "resource"):
                index.refs[ref.id] = ref
            else:
                index._add_note(record)
        return index

    @classmethod
    def outlined(cls, outline: ArchiveOutline) -> Self:
        """The same as `of` the whole archive, without reading it."""
        index = cls(refs={ref.id: ref for ref in outline.refs()})
        for record in outline.notes():
            index._add_note(record)
        return index

    def _add_note(self, record: Record) -> None:
        if record.note in (_RECEIPT, _HELD):
            receipt = _JSON.validate_json(record.block)
            (self.held if record.note == _HELD else self.receipts).append(receipt)
            self.written.append((record.at, receipt))
        elif record.note == _UNREAD:
            self.unread.append(json.loads(record.block))
        elif record.note == _ACCEPTED:
            self.accepted += _ACCEPTED_JSON.validate_json(record.block)
        elif record.note in (_DEFINITION, _REPARSED):
            self.definitions[record.at] = record.block
            if record.note == _REPARSED:
                self.reparsed.add(record.at)

    @classmethod
    def joined(cls, parts: Iterable["ArchiveIndex"]) -> Self:
        index = cls()
        for part in parts:
            index.receipts += part.receipts
            index.held += part.held
            index.written += part.written
            index.unread += part.unread
            index.accepted += part.accepted
            index.refs |= part.refs
            index.definitions |= part.definitions
            index.reparsed |= part.reparsed
        return index

    @property
    def kind(self) -> str:
        return self.receipts[-1].kind if self.receipts else "prices"

    def definition(self) -> Source | None:
        if not self.definitions:
            return None
        latest = json.loads(self.definitions[max(self.definitions)])
        return toml.validate(Source, latest, "the archived definition")

    def current(self, read_at: Mapping[date, datetime] | None = None) -> Iterator[Receipt]:
        """Each day's latest receipt; or, with `read_at`, the receipts of these days and times.

        Each is reduced to the days that it was chosen for.
        """
        done: set[date] = set()
        for receipt in sorted(self.receipts, key=lambda r: r.decided or r.at)[::-1]:
            days = {
                day: rows
                for day, rows in receipt.days.items()
                if day not in done and (read_at is None or read_at.get(day) == receipt.at)
            }
            if days:
                done.update(days)
                yield replace(receipt, days=days)

    def unrecorded(self, ledger: Ledger) -> set[date]:
        """The published days whose receipts are lost. The archive may have an older reading."""
        recorded_at = {day: r.decided or r.at for r in self.current() for day in r.days}
        stored = ledger.days_read
        return {
            day
            for day in stored
            if day not in recorded_at or recorded_at[day] < stored[day].read_at
        }

    def withdrawn(self) -> set[date]:
        return {day for receipt in self.current() if receipt.withdrawn for day in receipt.days}

    def days(self, read_at: Mapping[date, datetime] | None = None) -> Iterator[Proven]:
        return (self.proven(receipt) for receipt in self.current(read_at) if not receipt.withdrawn)

    def proven(self, receipt: Receipt) -> Proven:
        found = ((self.refs.get(id), start, stop) for id, start, stop in receipt.spans)
        spans = [RowSpan(ref, start, stop) for ref, start, stop in found if ref]
        final, pinned = receipt.final, receipt.pinned
        return Proven(receipt.days, spans, receipt.proof, receipt.at, final=final, pinned=pinned)
