"""The running account of one source's run, and the report that it ends in."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import Literal

from marketday.prove import Missing, Period, Proven
from marketday.schema import format_range
from marketday.store import HeldBack, Snapshot


@dataclass(frozen=True, slots=True)
class Report:
    """What a crawl, re-parse or import did for one source.

    `days`, `rows` and `rejected` count all that was found whole: read in this run, or stored
    earlier and borne out by the site's count.
    """

    source: str
    complete: bool
    proof: Literal["counted", "exhausted", "incomplete"]
    declared: int | None
    rows: int
    rejected: int
    pages: int
    days: int
    days_written: int
    store_version: int
    missing: tuple[HeldBack, ...]
    mended: Mapping[str, int]
    """The faults that were met and cured, by cause."""
    notes: tuple[str, ...]
    accepted: tuple[HeldBack, ...] = ()
    """What is missing too, but does not count, because a user has accepted it."""
    error: str | None = None
    """What ended the crawl of this source, one of several."""


@dataclass(frozen=True, slots=True)
class Progress:
    source: str
    pages: int
    pages_expected: int | None
    days_written: int
    waiting: bool
    """Another process on this machine is writing the source."""


@dataclass(slots=True)
class Tally:
    source: str
    counted: bool
    kind: str = "prices"
    pages: int = 0
    pages_expected: int | None = None
    from_scratch: bool = False
    """One whole list is to be read, so its total tells how many pages to expect."""
    waiting: bool = False
    out_of_time: bool = False
    failure: Exception | None = None
    """What stopped the publisher. It ends the crawl at its next page."""
    found: dict[date, int] = field(default_factory=dict)
    unchanged: dict[date, int] = field(default_factory=dict)
    written: set[date] = field(default_factory=set)
    held: dict[date, Missing] = field(default_factory=dict)
    missing: list[Missing] = field(default_factory=list)
    shrunk: dict[date, Proven] = field(default_factory=dict)
    kept: set[date] = field(default_factory=set)
    mended: Counter[str] = field(default_factory=Counter)
    notes: dict[str, None] = field(default_factory=dict)

    def progress(self) -> Progress:
        return Progress(
            self.source, self.pages, self.pages_expected, len(self.written), self.waiting
        )

    def absorb(self, other: "Tally") -> None:
        """Add what an executor counted."""
        self.pages += other.pages
        self.mended += other.mended
        self.notes |= other.notes

    def note(self, text: str) -> None:
        self.notes[text] = None

    def publish(self, proven: Proven, refused: Mapping[date, str]) -> None:
        for day, rows in proven.days.items():
            if day in refused:
                self.hold(day, rows, refused[day])
            else:
                self.found[day] = rows
                self.held.pop(day, None)
                self.shrunk.pop(day, None)

    def hold(self, day: date, rows: int, reason: str) -> None:
        self.held[day] = Missing(day, day, reason, rows)

    def cut(self, day: date, rows: int, stored: int) -> None:
        self.kept.add(day)
        self.note(
            f"{day} ends the list with {rows:,} of its {stored:,} rows; it is kept as it was."
        )

    def is_done(self, day: date) -> bool:
        return day in self.found or day in self.kept

    def account_for(self, stored: Iterable[date], searched: Sequence[Period]) -> None:
        """Name the stored days that the site turned out not to have."""
        seen = self.found.keys() | self.unchanged.keys() | self.held.keys() | self.kept
        gone = [d for d in stored if d not in seen and any(a <= d <= b for a, b in searched)]
        oldest = min(seen, default=date.min)
        if aged := sorted(day for day in gone if day < oldest):
            self.note(
                f"The site no longer lists {format_range(aged[0], aged[-1])}; the store keeps it."
            )
        for day in gone:
            if day > oldest:
                self.hold(day, 0, "the site no longer lists it, so it is kept as it was")

    def report(
        self, snapshot: Snapshot, is_accepted: Callable[[HeldBack], bool] = lambda _: False
    ) -> Report:
        stored = snapshot.ledger(self.source, self.kind).days
        found = self.unchanged | self.found
        whole = [stored[d] for d in (found.keys() & stored.keys()) - self.held.keys() - self.kept]
        lacking = [*self.missing, *self.held.values()]
        missing = [m for m in lacking if not is_accepted(_as_held(m))]
        declared = sum(found[day.date] for day in whole) + sum(m.rows for m in missing)
        return Report(
            source=self.source,
            complete=not missing,
            proof="incomplete" if missing else "counted" if self.counted else "exhausted",
            declared=declared if self.counted and (whole or declared or not missing) else None,
            rows=sum(day.rows for day in whole),
            rejected=sum(len(day.rejected) for day in whole),
            pages=self.pages,
            days=len(whole),
            days_written=len(self.written),
            store_version=snapshot.version,
            missing=self._joined(set(missing)),
            mended=dict(self.mended.most_common()),
            notes=tuple(self.notes),
            accepted=self._joined({*lacking} - {*missing}),
        )

    def report_failure(self, version: int, error: str) -> Report:
        return Report(
            source=self.source,
            complete=False,
            proof="incomplete",
            declared=None,
            rows=0,
            rejected=0,
            pages=self.pages,
            days=0,
            days_written=len(self.written),
            store_version=version,
            missing=(HeldBack(None, None, error.rstrip(".")),),
            mended={},
            notes=(),
            error=error,
        )

    def _joined(self, chosen: Container[Missing]) -> tuple[HeldBack, ...]:
        """In date order, with neighbouring days that are held for one reason joined."""
        days = sorted({*self.found, *self.unchanged, *self.held})
        reasons = {day: held.reason for day, held in self.held.items() if held in chosen}
        ranges = [missing for missing in self.missing if missing in chosen]
        for reason, run in groupby(days, reasons.get):
            if reason:
                first, *others = run
                ranges.append(Missing(first, max(others, default=first), reason))
        return tuple(map(_as_held, sorted(ranges, key=lambda m: (m.first, m.last, m.reason))))


def _as_held(missing: Missing) -> HeldBack:
    first, last = (
        None if day in (date.min, date.max) else day for day in (missing.first, missing.last)
    )
    return HeldBack(first, last, missing.reason)
