"""What a stored report is made from. Tells whether that has changed, without reading a price."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import accumulate
from typing import Self

from pydantic import BaseModel

from marketday.arguments import month
from marketday.config.reports import Basket, ReportSpec
from marketday.config.weekdays import WEEKDAYS
from marketday.cpi.stored import ranked_indices
from marketday.reports.basis import FAILURES, gap_of
from marketday.reports.period import ReportPeriod
from marketday.reports.reporter import Reporter
from marketday.sources.catalog import name_of
from marketday.store import Input, Ledger, Snapshot, blobs


class Recipe(BaseModel):
    """The settings that decide a report's content."""

    spec: ReportSpec
    basket: Basket | None = None
    aliases: dict[str, str] = {}
    precedence: tuple[str, ...] = ()
    vocabulary: tuple[str, ...] = ()
    """The digest of each of the user's files."""

    @classmethod
    def of(cls, reporter: Reporter, spec: ReportSpec) -> Self:
        settings, overlap = reporter.settings, reporter.reader.overlap
        keys = spec.model_dump(include=ReportSpec.model_fields.keys() - {"template"})
        files = (reporter.folder / path for path in settings.vocabulary)
        return cls(
            spec=ReportSpec.model_validate(keys | {"language": spec.language or settings.language}),
            basket=settings.baskets.get(spec.basket or ""),
            aliases=dict(sorted(overlap.aliases.items())),
            precedence=tuple(overlap.precedence),
            vocabulary=tuple(blobs.digest(f.read_bytes().hex()) for f in files if f.is_file()),
        )

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def period_of(self, day: date) -> ReportPeriod:
        return ReportPeriod.containing(day, self.spec.by, WEEKDAYS.index(self.spec.week_start))


@dataclass(frozen=True)
class ReportInputs:
    reporter: Reporter
    snapshot: Snapshot
    recipe: Recipe

    def fingerprint(self, period: ReportPeriod) -> str:
        """Changes with any day up to the period's end, which the chart and the alerts may use."""
        gaps = [(day, own) for day in period.compared_days if (own := self._gaps(day))]
        return blobs.digest(f"{self.fingerprint_until(period.last)} {gaps}")

    def fingerprint_until(self, last: date) -> str:
        """Event ids only grow, so the highest one among some days changes whenever a day does."""
        prices = {name: event for name, find in self._price_events.items() if (event := find(last))}
        indices = [find(max(last, self._base_month or last)) for find in self._index_events]
        return blobs.digest(f"{self._common} {prices} {[event for event in indices if event]}")

    def lacking_days(self, period: ReportPeriod) -> list[date]:
        """The days that are held back or not crawled."""
        return [day for day in period.days if any(gap in FAILURES for _, gap in self._gaps(day))]

    def last_held_day(self, until: date) -> date:
        held = self.reporter.reader.held_days().within(self._sources, date.min, until)
        return max((last for *_, last in held.ranges), default=date.min)

    def versions(self, period: ReportPeriod, sources: Iterable[str]) -> tuple[Input, ...]:
        """The prices of the compared periods, and the index of their months."""
        days = period.compared_days
        months = {day.replace(day=1) for day in (*days, self._base_month) if day}
        used = [(self.snapshot.ledger(source), set(days)) for source in sources]
        return tuple(
            Input(ledger.asset, day, ledger.days[day].version)
            for ledger, wanted in (*used, *((index, months) for index in self._indices))
            for day in sorted(wanted & ledger.days.keys())
        )

    @cached_property
    def _common(self) -> str:
        """A later month can change which of a currency's indices is used."""
        ranked = ranked_indices(self.snapshot, self.recipe.precedence) if self._indices else {}
        order = {currency: [index.source for index in own] for currency, own in ranked.items()}
        return f"{self.snapshot.id} {self.recipe} {sorted(order.items())}"

    @cached_property
    def _sources(self) -> list[str]:
        chosen = set(map(name_of, self.recipe.spec.source))
        return [name for name in self.snapshot.active_sources() if not chosen or name in chosen]

    @cached_property
    def _indices(self) -> list[Ledger]:
        """A monthly report uses them for FAO's indicator, even if its prices are nominal."""
        spec, snapshot = self.recipe.spec, self.snapshot
        names = snapshot.sources("cpi") if spec.real or spec.by == "month" else []
        return [snapshot.ledger(name, "cpi") for name in names]

    @cached_property
    def _base_month(self) -> date | None:
        return month(self.recipe.spec.real, "real")

    @cached_property
    def _price_events(self) -> dict[str, Callable[[date], int]]:
        return {source: _last_event(self.snapshot.ledger(source)) for source in self._sources}

    @cached_property
    def _index_events(self) -> list[Callable[[date], int]]:
        return [*map(_last_event, self._indices)]

    @cached_property
    def _gaps(self) -> Callable[[date], list[tuple[str, str]]]:
        """A day can be held back or accepted without an event."""
        coverages = [self.reporter.coverage(self.snapshot, source) for source in self._sources]
        return cache(lambda day: [(c.name, gap) for c in coverages if (gap := gap_of(c, day))])


def _last_event(ledger: Ledger) -> Callable[[date], int]:
    """Finds the highest event id among the days up to a date, or 0."""
    days = sorted(ledger.latest)
    highest = [*accumulate((ledger.latest[day].event for day in days), max, initial=0)]
    return lambda last: highest[bisect_right(days, last)]
