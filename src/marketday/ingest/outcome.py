"""What one run of a source has done so far: the outcome of each day."""

import logging
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

from marketday.days import format_range
from marketday.localized import name_list
from marketday.prove import Missing, Period, Proven, periods
from marketday.store import HeldBack

log = logging.getLogger(__name__)

_MAX_SEPARATE_RANGES = 3


@dataclass(slots=True)
class RunOutcome:
    """What happened to each day. The numbers are rows."""

    source: str
    kind: str
    counted: bool
    """The site declares a total."""
    found: dict[date, int] = field(default_factory=dict)
    """Read in full, and now in the store."""
    written: set[date] = field(default_factory=set)
    """Given a new version."""
    unchanged: dict[date, int] = field(default_factory=dict)
    """Not read, because the site's count matches the store's."""
    kept: set[date] = field(default_factory=set)
    """Read, but left as stored, for a reason that is not a failure."""
    missing: list[Missing] = field(default_factory=list)
    """Ranges that could not be proven."""
    held: dict[date, Missing] = field(default_factory=dict)
    """Proven, but not published."""
    shrunk: dict[date, Proven] = field(default_factory=dict)
    """The held days that lost most of their prices. `accept` publishes them."""
    has_lost_rows: bool = False
    """A stored day has fewer rows now, and no total explains that."""
    list_end: date = date.min
    """Days up to this one may have left the end of a rolling list."""
    deadline_exceeded: bool = False
    notes: list[str] = field(default_factory=list)

    def record_published(self, proven: Proven, refused: Mapping[date, str]) -> None:
        for day, rows in proven.days.items():
            if day in refused:
                self.hold(day, rows, refused[day])
            else:
                self.found[day] = rows
                self.held.pop(day, None)
                self.shrunk.pop(day, None)

    def hold(self, day: date, rows: int, reason: str) -> None:
        log.info("%s is held back, because %s", day, reason)
        self.held[day] = Missing(day, day, reason, rows)

    def record_cut_off(self, day: date, rows: int, stored: int) -> None:
        """A list that drops its oldest rows has dropped some of this day's."""
        self.kept.add(day)
        self._note(f"{day} ends a list with {rows:,} of its {stored:,} rows; it is kept as it was.")

    def record_dropped(self, products: Mapping[date, Iterable[str]]) -> None:
        """The site no longer lists some products on any day."""
        self.kept.update(products)
        if names := sorted({name for names in products.values() for name in names}):
            listed = name_list(names, 3)
            days = format_range(min(products), max(products))
            self._note(f"The site no longer lists {listed}; the store keeps {days} as it was.")

    def record_lost_rows(self) -> None:
        self.has_lost_rows = True
        self._note("Some stored days have fewer rows now. The next crawl reads them again.")

    def record_guessed_codecs(self, codecs: Iterable[str]) -> None:
        for codec in sorted(set(codecs)):
            self._note(
                f"The encoding of some pages was detected as {codec}. If names look wrong, set "
                "table.encoding and run `marketday reparse`."
            )

    def record_vanished(self, stored: Iterable[date], searched: Sequence[Period]) -> None:
        """Report the stored days that the site no longer has.

        Days older than all that it still has are only noted: many sites keep a limited history.
        """
        seen = self.confirmed | self.held.keys()
        gone = [d for d in stored if d not in seen and periods.contain(searched, d)]
        oldest = max(min(seen, default=date.min), self.list_end)
        if expired := sorted(day for day in gone if day < oldest):
            days = format_range(expired[0], expired[-1])
            self.notes.append(f"The site no longer lists {days}; the store keeps it.")
        for day in gone:
            if day > oldest:
                self.hold(day, 0, "the site no longer lists it, so it is kept as it was")

    @property
    def confirmed(self) -> set[date]:
        return self.found.keys() | self.unchanged.keys() | self.kept

    def is_done(self, day: date) -> bool:
        return day in self.found or day in self.kept

    def as_ranges(self, chosen: Container[Missing]) -> tuple[HeldBack, ...]:
        """Some of `missing` and `held`, in date order. Neighbours with one reason are joined."""
        days = sorted({*self.found, *self.unchanged, *self.held})
        reasons = {day: held.reason for day, held in self.held.items() if held in chosen}
        ranges = [*_joined(missing for missing in self.missing if missing in chosen)]
        for reason, run in groupby(days, reasons.get):
            if reason:
                first, *others = run
                ranges.append(Missing(first, max(others, default=first), reason))
        return tuple(map(as_held_back, sorted(ranges, key=lambda m: (m.first, m.last, m.reason))))

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _joined(missing: Iterable[Missing]) -> Iterator[Missing]:
    """A long run of adjacent ranges becomes one, with the reason of its newest."""
    runs: list[list[Missing]] = []
    for gap in sorted(missing, key=lambda gap: gap.last, reverse=True):
        if runs and (runs[-1][-1].first - gap.last).days == 1:
            runs[-1].append(gap)
        else:
            runs.append([gap])
    for run in runs:
        if len(run) <= _MAX_SEPARATE_RANGES:
            yield from run
        else:
            reason = f"{run[0].reason}, and the days before it failed too"
            yield Missing(run[-1].first, run[0].last, reason, sum(gap.rows for gap in run))


def as_held_back(missing: Missing) -> HeldBack:
    first, last = (
        None if day in (date.min, date.max) else day for day in (missing.first, missing.last)
    )
    return HeldBack(first, last, missing.reason)
