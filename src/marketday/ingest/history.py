"""Protects stored history: a day may stay as it is, although a new reading is complete."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime

import polars as pl

from marketday.ingest.outcome import RunOutcome
from marketday.ingest.publish import Guard
from marketday.ingest.slices import clean_slices, in_batches
from marketday.ingest.stage import PriceCounts, Staged, Stager, count_prices
from marketday.prove import Proven
from marketday.sources import Source
from marketday.sources.calendar import UNSTATED
from marketday.store import UNREADABLE, DayVersion, Ledger

_SERIES = ("market", "region", "product", "category", "spec", "origin", "unit")


class HistoryGuard(Guard):
    """The guard of a crawl. Each decision is recorded in the `outcome`."""

    def __init__(self, source: Source, stager: Stager, before: Ledger, outcome: RunOutcome) -> None:
        """A crawl may correct a day that it has published, so rows are compared with `before`."""
        self._source, self._stager, self._before, self._outcome = source, stager, before, outcome
        self._has_lost_prices = self._has_lost_lists = False

    def keep(self, proven: Proven, stored: Mapping[date, DayVersion]) -> set[date]:
        """The stored days that stay as they are, for a reason that is no failure."""
        outcome, now = self._outcome, datetime.now(UTC)
        overruled = {day for day, version in stored.items() if version.withdrawn or version.pinned}
        newer = {day for day in stored.keys() - overruled if proven.at < stored[day].read_at <= now}
        outcome.kept |= overruled
        outcome.found |= {day: stored[day].listed for day in newer}
        before = self._before.days
        others = (stored.keys() & before.keys()) - overruled - newer
        smaller = sorted(day for day in others if proven.days[day] < before[day].listed)
        rolled, dropped = self._cut_off(proven, smaller) if smaller else ([], {})
        for day in rolled:
            outcome.record_cut_off(day, proven.days[day], before[day].listed)
        if any(2 * proven.days[day] < before[day].listed for day in dropped):
            self._has_lost_lists, dropped = True, {}
        outcome.record_dropped(dropped)
        if self._source.takes_dates and not outcome.counted and {*smaller} - {*rolled}:
            outcome.record_lost_rows()
        if proven.at_end:
            outcome.list_end = max(outcome.list_end, proven.at_end)
        return {*overruled, *newer, *rolled, *dropped}

    def hold(self, batch: Sequence[Proven], staged: Staged, ledger: Ledger) -> set[date]:
        """The staged days that have lost their prices. They wait for a user to accept them."""
        stored = self._stored_prices({d: v for d, v in ledger.days.items() if d in staged.prices})
        reasons = {
            day: f"it shrank from {sum(old):,} prices to {sum(new):,}, so it is kept as it was"
            for day, old in stored.items()
            if _loses_most(old, new := staged.prices[day])
        }
        self._has_lost_prices |= any(not any(staged.prices[day]) for day in reasons)
        for day in self._without_prices(staged, ledger):
            reasons.setdefault(day, "it has rows, but no price; the layout may have changed")
        for day in staged.prices if self._has_lost_lists else ():
            reasons.setdefault(day, "the site no longer lists most of the stored products")
        for proven in batch:
            for day in reasons.keys() & proven.days.keys():
                self._outcome.hold(day, proven.days[day], reasons[day])
                self._outcome.shrunk[day] = replace(proven, days={day: proven.days[day]})
        return set(reasons)

    def _without_prices(self, staged: Staged, ledger: Ledger) -> list[date]:
        """Some sites list a closed day with empty cells. A later day with prices shows that."""
        priced = [day for day, counts in staged.prices.items() if any(counts)]
        latest = date.min if self._has_lost_prices else max([date.min, *priced, *ledger.days])
        is_open = (self._source.calendar or UNSTATED).is_open
        blank = [d for d in staged.drafts if not d.inputs and not any(staged.prices[d.date])]
        blank = [draft for draft in blank if draft.date >= latest and is_open(draft.date)]
        # A day that is not over may not have its prices yet.
        is_sure = self._has_lost_prices or any(draft.final for draft in blank)
        return [draft.date for draft in blank] if is_sure else []

    def _stored_prices(self, days: Mapping[date, DayVersion]) -> dict[date, PriceCounts]:
        if days and self._stager.kind == "prices" and (rows := self._stored_rows(days)) is not None:
            return count_prices(rows)
        return {day: (0, version.rows, 0) for day, version in days.items()}

    def _stored_rows(self, days: Collection[date]) -> pl.DataFrame | None:
        """None if a file is damaged."""
        try:
            rows = self._stager.store.snapshot().scan(self._stager.source, min(days), max(days))
            chosen = rows.filter(pl.col("date").is_in([*days]))
            return chosen.select("date", *_SERIES, "low", "avg", "high").collect()
        except (FileNotFoundError, *UNREADABLE):
            return None

    def _cut_off(
        self, proven: Proven, smaller: Sequence[date]
    ) -> tuple[list[date], dict[date, list[str]]]:
        """Of the days that have fewer rows now, those that the site has not corrected.

        These are the days that have lost rows at the end of a rolling list, and those that have
        lost products which the site has dropped altogether.
        """
        source = self._source
        has_own_ends = source.has_many_lists and not source.takes_dates and source.kind == "prices"
        if not has_own_ends or (stored := self._stored_rows(smaller)) is None:
            return [day for day in smaller if proven.at_end and day <= proven.at_end], {}
        return _explain_losses(*_count_series(stored, self._listed_rows(proven)))

    def _listed_rows(self, proven: Proven) -> pl.DataFrame:
        """From all rows of the pages, also those of days that were not requested."""
        stager = self._stager
        days = {day for span in proven.spans for day in stager.cache.get(span.record).days}
        batches = in_batches(stager.cache.slices(proven.spans, days))
        cleaned = (clean_slices(batch, stager.source, stager.vocabulary) for batch in batches)
        return pl.concat(rows.select("date", *_SERIES) for rows, _ in cleaned)


def _loses_most(old: PriceCounts, new: PriceCounts) -> bool:
    """Most of all its prices, or most of one kind that most rows had."""
    usual = (pair for pair in zip(old, new, strict=True) if 2 * pair[0] > max(old))
    return any(2 * after < before for before, after in [(sum(old), sum(new)), *usual])


def _count_series(*readings: pl.DataFrame) -> list[pl.DataFrame]:
    """A market that lacks its region in some rows is compared by its name alone."""
    market = pl.col("market").fill_null("")
    unplaced = pl.concat(r.filter(pl.col("region").is_null()).select(market) for r in readings)
    region = pl.when(~market.is_in(unplaced["market"].unique().to_list())).then("region")
    series = pl.struct(_SERIES).hash()
    return [
        r.with_columns(region).group_by("date", "product", series=series).len() for r in readings
    ]


def _explain_losses(
    stored: pl.DataFrame, listed: pl.DataFrame
) -> tuple[list[date], dict[date, list[str]]]:
    """With many lists, each rolls on its own, so the rows that a day has lost tell the cause.

    If the site still has older rows of a series, it has taken this one back. If it has only later
    ones, the row has left the end of its list. If it has none, and several days have lost the
    series, the site has dropped it.
    """
    oldest = listed.group_by("series").agg(oldest=pl.col("date").min())
    lost = (
        stored.join(listed, on=["date", "series"], how="left", suffix="_now")
        .filter(pl.col("len") > pl.col("len_now").fill_null(0))
        .join(oldest, on="series", how="left")
    )
    rolled = lost.filter(pl.col("oldest") >= pl.col("date"), pl.col("date") < listed["date"].max())
    dropped = lost.filter(pl.col("oldest").is_null(), pl.len().over("series") > 1)
    dropped = dropped.join(rolled, on="date", how="anti").group_by("date").agg("product")
    return rolled["date"].unique().sort().to_list(), dict(dropped.rows())
