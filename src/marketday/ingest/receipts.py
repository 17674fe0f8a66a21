"""The archive's own record of which pages' rows were published as which days."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Self

from pydantic import TypeAdapter

from marketday.config import toml
from marketday.messages import RecordRef
from marketday.prove import Proven, RowSpan
from marketday.schema import Proof
from marketday.sources import Source
from marketday.store import Accepted, Archive, Ledger, Record

_RECEIPT, _DEFINITION = "receipt", "definition"
_SPARED, _UNREAD, _ACCEPTED = "spared", "unread", "accepted"


@dataclass(frozen=True, slots=True)
class Receipt:
    """For each day, the latest receipt is the one in force."""

    days: dict[date, int]
    spans: list[tuple[str, int, int]]
    """A record's id and a slice of its rows. A record's place may change; its id does not."""
    proof: Proof
    at: datetime
    final: bool
    kind: str = "prices"
    decided: datetime | None = None
    """When a user put it in force, if it was not by being read."""
    withdrawn: bool = False
    pinned: bool = False

    @classmethod
    def of(cls, proven: Proven, kind: str) -> Self:
        spans = [(span.record.id, span.start, span.stop) for span in proven.spans]
        return cls(dict(proven.days), spans, proven.proof, proven.at, proven.final, kind)

    def only(self, day: date) -> Self:
        return replace(self, days={day: self.days[day]})

    def keep(self, archive: Archive, note: str = _RECEIPT) -> None:
        archive.keep_note(note, _JSON.dump_json(self, exclude_defaults=True))


_JSON = TypeAdapter(Receipt)
_ACCEPTED_JSON = TypeAdapter(Sequence[Accepted])


def archive_receipt(archive: Archive, proven: Proven, kind: str) -> None:
    Receipt.of(proven, kind).keep(archive)


def archive_held(archive: Archive, proven: Proven, kind: str) -> None:
    """A whole reading that is not published unless a user accepts it."""
    Receipt.of(proven, kind).keep(archive, _SPARED)


def archive_unread(archive: Archive, since: datetime) -> None:
    """Name the pages of a crawl that failed, which a mended definition may be able to read."""
    archive.seal()
    pages = (record for _, record in archive.scan(since) if "place" in record.context)
    if ids := [record.id for record in pages if record.response().status == 200]:
        archive.keep_note(_UNREAD, json.dumps(ids).encode())


def archive_accepted(archive: Archive, days: Sequence[Accepted]) -> None:
    archive.keep_note(_ACCEPTED, _ACCEPTED_JSON.dump_json(days))


def archive_definition(archive: Archive, source: Source) -> None:
    archive.keep_note(
        _DEFINITION, source.model_dump_json(by_alias=True, exclude_unset=True).encode()
    )


@dataclass(slots=True)
class ArchiveIndex:
    """What a source's whole archive says."""

    receipts: list[Receipt] = field(default_factory=list)
    spared: list[Receipt] = field(default_factory=list)
    unread: list[list[str]] = field(default_factory=list)
    accepted: list[Accepted] = field(default_factory=list)
    places: dict[str, RecordRef] = field(default_factory=dict)
    definitions: dict[datetime, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Iterable[tuple[RecordRef, Record]]) -> Self:
        history = cls()
        for ref, record in records:
            if record.type in ("response", "resource"):
                history.places[ref.id] = ref
            elif record.note == _RECEIPT:
                history.receipts.append(_JSON.validate_json(record.block))
            elif record.note == _SPARED:
                history.spared.append(_JSON.validate_json(record.block))
            elif record.note == _UNREAD:
                history.unread.append(json.loads(record.block))
            elif record.note == _ACCEPTED:
                history.accepted += _ACCEPTED_JSON.validate_json(record.block)
            elif record.note == _DEFINITION:
                history.definitions[record.at] = record.block
        return history

    @classmethod
    def joined(cls, parts: Iterable["ArchiveIndex"]) -> Self:
        history = cls()
        for part in parts:
            history.receipts += part.receipts
            history.spared += part.spared
            history.unread += part.unread
            history.accepted += part.accepted
            history.places |= part.places
            history.definitions |= part.definitions
        return history

    @property
    def kind(self) -> str:
        return self.receipts[-1].kind if self.receipts else "prices"

    def definition(self) -> Source | None:
        if not self.definitions:
            return None
        latest = json.loads(self.definitions[max(self.definitions)])
        return toml.validate(Source, latest, "the archived definition")

    def in_force(self, read_at: Mapping[date, datetime] | None = None) -> Iterator[Receipt]:
        """Receipts, cut to the days that they rule; or to these days, as read at these times."""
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
        ruled = {day: r.decided or r.at for r in self.in_force() for day in r.days}
        stored = ledger.days_read
        return {day for day in stored if day not in ruled or ruled[day] < stored[day].read_at}

    def withdrawn(self) -> set[date]:
        return {day for receipt in self.in_force() if receipt.withdrawn for day in receipt.days}

    def days(self, read_at: Mapping[date, datetime] | None = None) -> Iterator[Proven]:
        return (self.proven(receipt) for receipt in self.in_force(read_at) if not receipt.withdrawn)

    def proven(self, receipt: Receipt) -> Proven:
        found = ((self.places.get(id), start, stop) for id, start, stop in receipt.spans)
        spans = [RowSpan(ref, start, stop) for ref, start, stop in found if ref]
        final, pinned = receipt.final, receipt.pinned
        return Proven(receipt.days, spans, receipt.proof, receipt.at, final=final, pinned=pinned)
