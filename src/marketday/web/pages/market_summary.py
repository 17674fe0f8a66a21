"""The summary of a market as of a date: its index, movers and alerts."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple, get_args

import polars as pl

from marketday.analysis import resample
from marketday.analysis.geks import long_gaps
from marketday.analysis.movers import changes as changes_since
from marketday.read.series import SERIES_KEY
from marketday.web import queries
from marketday.web.cache import RecentCache, VersionCache, cached
from marketday.web.queries import Answer, MarketInfo, View

ChangePeriod = Literal["day", "week", "month", "year"]
CHANGE_PERIODS: tuple[ChangePeriod, ...] = get_args(ChangePeriod)
IndexPeriod = Literal["day", "week", "month"]

_INDEX_SPANS = {"day": timedelta(days=92), "week": timedelta(weeks=52)}
_SEVERITY = {
    "severe": ("crisis", "abnormally_high", "spike"),
    "moderate": ("alert", "moderately_high", "drop"),
    "mild": ("stress", "typing_error"),
}


class Change(NamedTuple):
    share: float
    since: date
    until: date
    by: str
    """Whether the dates stand for days, weeks or months."""


class Movers(NamedTuple):
    over: ChangePeriod
    answer: Answer

    def side(self, kind: str) -> pl.DataFrame | None:
        """The "rises" or the "falls", the largest first."""
        if (rows := self.answer.rows) is None:
            return None
        change = pl.col("change")
        return rows.filter(change > 0) if kind == "rises" else rows.filter(change < 0).reverse()


@dataclass(frozen=True, slots=True)
class MarketIndex:
    """One index with one base. A page shows its level, its changes and its chart."""

    by: IndexPeriod
    answer: Answer
    changes: dict[str, Change | None]
    earlier: list[tuple[date, date]]
    """The first and last period of each index that a gap or a change of series cuts off."""


@dataclass(frozen=True, slots=True)
class MarketSummary:
    market: MarketInfo
    index: MarketIndex
    movers: Movers
    alerts: Answer | None
    """The most severe alert of each series. None while the older years are being loaded."""

    @property
    def notes(self) -> list[str]:
        if self.alerts is None:  # their number is shown, and it is not known yet
            return []
        answers = self.index.answer, self.movers.answer, self.alerts
        return list(dict.fromkeys(note for answer in answers for note in answer.notes))


@cached
def summarize_market(
    cache: VersionCache, view: View, market: MarketInfo, over: ChangePeriod | None
) -> MarketSummary:
    found = None if isinstance(cache, RecentCache) else _worst_alerts(cache, view, market)
    moves = movers(cache, view, over, **market.options())
    return MarketSummary(market, market_index(cache, view, market), moves, found)


@cached
def market_index(
    cache: VersionCache,
    view: View,
    market: MarketInfo,
    by: IndexPeriod | None = None,
    category: str | None = None,
    start: date | None = None,
) -> MarketIndex:
    """Without `by`, daily for a quarter, or monthly if the last year has more months than that."""

    def index(by: str, start: date | None) -> Answer:
        options = {"by": by, "start": start, "category": category, **market.options()}
        return queries.analysis(cache, "index", view, **options)

    def length(answer: Answer) -> int:
        return 0 if answer.rows is None else len(answer.rows)

    last_year = index("month", date(market.last.year - 1, market.last.month, 1))
    if by is None:
        days = length(index("day", market.last - _INDEX_SPANS["day"]))
        by = "day" if days and days >= length(last_year) else "month"
    default_start = market.last - _INDEX_SPANS[by] if by in _INDEX_SPANS else None
    answer, earlier = index(by, start or default_start), []
    while not start and answer.rows is not None:  # open on the latest run of linked periods
        periods = answer.rows["period"].to_list()
        runs_out = periods[-1], resample.after(periods[-1], 1, by)
        last, following = next(iter(long_gaps(periods)), runs_out)
        if following > market.last or (later := index(by, following)).rows is None:
            break
        answer = later
        earlier.append((periods[0], last))
    found = _index_changes(answer, by)
    if by != "month":  # an index of days or weeks drifts over a year
        found["year"] = _index_changes(last_year, "month")["year"]
    return MarketIndex(by, answer, found, earlier)


def movers(cache: VersionCache, view: View, over: ChangePeriod | None, **choice: Any) -> Movers:
    """Without `over`, use the shortest span that has results. Some sources are only monthly."""
    tried = []
    for span in [over] if over else CHANGE_PERIODS:
        answer = queries.analysis(cache, "movers", view, over=span, limit=10**9, **choice)
        if answer.rows is not None:
            return Movers(span, answer)
        tried.append(Movers(span, answer))
    return tried[0]


def alerts(answer: Answer) -> Answer:
    """Add a `severity` column, and sort by it and then newest first."""
    if answer.rows is None:
        return answer
    named = {level: severity for severity, levels in _SEVERITY.items() for level in levels}
    severity = pl.col("level").replace_strict(
        named, default="mild", return_dtype=pl.Enum(list(_SEVERITY))
    )
    graded = answer.rows.with_columns(severity=severity)
    newest_first = -pl.col("date").cast(pl.Int32)
    return answer._replace(rows=graded.sort("severity", newest_first, maintain_order=True))


def changes(values: pl.DataFrame, by: str = "day") -> dict[str, Change | None]:
    """The last value's change over each span that is no shorter than `by`, as in `movers`.

    `values` has the columns `date` and `avg`, and is sorted by date.
    """
    days = values.select("date", "avg", series=0, typing_error=False)

    def change(span: str) -> Change | None:
        pairs = changes_since(days.tail(1), days, span).to_dicts()
        return next((Change(p["change"], p["since"], p["date"], by) for p in pairs), None)

    return {span: change(span) for span in CHANGE_PERIODS[CHANGE_PERIODS.index(by) :]}


def _worst_alerts(cache: VersionCache, view: View, market: MarketInfo) -> Answer:
    found = alerts(queries.analysis(cache, "alerts", view, **market.options()))
    if found.rows is None:
        return found
    return found._replace(rows=found.rows.unique(SERIES_KEY, keep="first", maintain_order=True))


def _index_changes(index: Answer, by: str) -> dict[str, Change | None]:
    if index.rows is None:
        return dict.fromkeys(CHANGE_PERIODS)
    return changes(index.rows.select(date="period", avg="index"), by)
