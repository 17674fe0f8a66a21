"""Decides which crossings of a price alert are news to a recipient, and words them.

A crossing is known by its series and its days, never by a version or an event. So it stays the
same through a correction, a reparse, a compaction or a backfill of the days before it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from operator import eq
from typing import Self

from marketday.analysis.price_reader import PriceReader
from marketday.config.notify import PriceAlert
from marketday.errors import UsageError
from marketday.localized import sentences
from marketday.notify.crossings import LONG_GAP, Row, Series, find_crossings
from marketday.notify.notice import Notice, message
from marketday.notify.record import AlertRecord, Record, SeriesRecord
from marketday.option_names import spelled
from marketday.read.notes import Note
from marketday.read.series import NAME_COLUMNS
from marketday.reports.document import format_cell

_DAY = timedelta(1)
_LATE_DAYS = timedelta(31)
"""A day that is published or corrected this long after its date can still raise an alert."""
_MAX_OLDER_DAYS = 200
"""How many days before `since` are kept, because a withdrawal moves `since` back."""
_MAX_DECIMALS = 9
_PRODUCT = NAME_COLUMNS.index("product")


@dataclass(frozen=True, slots=True)
class AlertFeed:
    name: str
    alert: PriceAlert
    today: date
    series: Sequence[Series]
    problem: str | None = None
    """Why it is not checked, or only in part."""

    @classmethod
    def load(cls, reader: PriceReader, name: str, alert: PriceAlert, warn: Note) -> Self:
        """`warn` is told of the series that cannot raise the alert."""

        def skipped(reason: str) -> None:
            warn(message("named", name=f"[alerts.{name}]", text=reason))

        today, unmatched = date.today(), list[str]()  # noqa: DTZ011
        try:
            with spelled(lambda key, _: f"`{key}`"):  # as in the settings, not as `--product`
                series = find_crossings(reader, alert, today, unmatched.append, skipped)
        except UsageError as error:
            return cls(name, alert, today, (), message("idle", name=name, reason=error.args[0]))
        problem = message("partial", name=name, reason=sentences(*unmatched)) if unmatched else None
        return cls(name, alert, today, series, problem)

    def due(self, record: Record) -> list[Notice]:
        rule, own = self.alert.model_dump_json(exclude_defaults=True), record.alerts.get(self.name)
        if not own or own.rule != rule:
            own = record.alerts[self.name] = AlertRecord(rule=rule)
        problems = []
        if not self.problem:
            own.problem = None
        elif self.problem != own.problem:
            problems.append(self._problem_notice(self.problem))
        return problems + [
            self._notice(series, crossing)
            for series, known in self._with_records(own)
            for crossing in _unsent(series, known, self.today)
        ]

    def _with_records(self, own: AlertRecord) -> Iterator[tuple[Series, SeriesRecord]]:
        """A series that appears while one of the same product is gone has been renamed."""
        records = {known.names: known for known in own.series}
        current = {tuple(series.names.values()): series for series in self.series}
        gone = [known for names, known in records.items() if names not in current]
        checked = max((known.latest for known in own.series), default=None)
        for names, series in current.items():
            product = series.names["product"].lower()
            if names in records:
                known = records[names]
            elif same := [each for each in gone if str(each.names[_PRODUCT]).lower() == product]:
                gone.remove(known := max(same, key=lambda each: sum(map(eq, each.names, names))))
                known.names = names
            else:
                known = SeriesRecord(
                    names=names,
                    since=_start(series, checked),
                    first=series.first,
                    latest=series.latest,
                    latest_seen=self.today,
                )
                own.series.append(known)
            yield series, known

    def _notice(self, series: Series, crossing: Row) -> Notice:
        def mark_sent(record: Record) -> None:
            names = tuple(series.names.values())
            known = next(each for each in record.alerts[self.name].series if each.names == names)
            known.sent[crossing["side"]].update(crossing["days"])

        alert, is_up, day = self.alert, crossing["side"] > 0, crossing["days"][0]
        if alert.is_threshold:
            event, limit = ("above", alert.above) if is_up else ("below", alert.below)
            figures = {"threshold": limit, "threshold_unit": alert.unit}
            values = {"limit": _amount(f"{limit:,.15g}", series.alert_unit_label)}
        else:
            event, limit = "rise" if is_up else "fall", crossing["before"]
            figures = {key: crossing[key] for key in ("change", "before", "since")}
            values = {
                "percent": format_cell(crossing["change"], "change").lstrip("+-"),
                "before": _number(crossing["before"], crossing["price"]),
                "since": crossing["since"],
            }
        price = _price(series, crossing["price"], limit)
        text = message(event, series=series.label, day=day, price=price, **values)
        if series.latest > day:
            price = _price(series, series.price, limit)
            text = sentences(text, message("latest", day=series.latest, price=price))
        fields = {"kind": "price", "alert": self.name, "event": event, **series.names, **figures}
        fields |= {"date": day, "price": round(crossing["price"], _MAX_DECIMALS)}
        return Notice(message("title_price"), self.name, text, fields, mark_sent)

    def _problem_notice(self, problem: str) -> Notice:
        def mark_sent(record: Record) -> None:
            record.alerts[self.name].problem = str(problem)

        fields = {"kind": "problem", "alert": self.name}
        return Notice(message("title_problem"), self.name, problem, fields, mark_sent)


def _price(series: Series, price: float, limit: float | None) -> str:
    """As the dashboard shows it, and also in the alert's unit if that is another."""
    converted = _number(price * series.factor, limit or 0)
    if series.factor == 1:
        return _amount(converted, series.unit_label)
    own = _amount(format_cell(price, "price"), series.unit_label)
    return message("converted", own=own, other=_amount(converted, series.alert_unit_label))


def _amount(number: str, unit: str) -> str:
    return message("amount", number=number, unit=unit) if unit else number


def _number(price: float, other: float) -> str:
    """With more decimals than usual, if only they show on which side of `other` the price is."""
    usual, difference = format_cell(price, "price"), round(price - other, _MAX_DECIMALS)
    longer = (f"{price:,.{n}f}" for n in range(len(usual.partition(".")[2]) + 1, _MAX_DECIMALS + 1))
    texts = (t for t in (usual, *longer) if (float(t.replace(",", "")) - other) * difference > 0)
    return next(texts, usual)


def _start(series: Series, checked: date | None) -> date:
    """For a new series, only its latest price is news, and those since the alert was checked."""
    if not series.is_current:
        return series.latest + _DAY
    start = max(checked + _DAY, series.latest - _LATE_DAYS) if checked else series.latest
    return min(start, series.latest)


def _unsent(series: Series, known: SeriesRecord, today: date) -> list[Row]:
    """The crossings that are due. `known` is brought up to date with all the others."""
    current, since = _start(series, None), known.since
    if series.latest - known.latest > today - known.latest_seen + LONG_GAP:
        since = current  # its dates outran the clock, so this is a backfill
    elif known.first - series.first > LONG_GAP:
        since = max(since, known.first)  # a backfill of the days before
    if series.latest != known.latest:
        known.latest, known.latest_seen = series.latest, today
    sent, history = known.sent, known.history
    holding = {each["side"] for each in series.crossings if each["days"][-1] == series.latest}
    for side in sent.keys() - holding:
        if series.latest in sent[side]:  # withdrawn prices were replaced, and will not come back
            sent[side] = {day for day in sent[side] if day <= series.latest}
    unsent = []
    for crossing in series.crossings:
        side, last = crossing["side"], crossing["days"][-1]
        if not sent[side].isdisjoint(crossing["days"]):
            sent[side].update(crossing["days"])
        elif last >= current or (last >= since and last not in history[side]):
            unsent.append(crossing)
            history[side].discard(last)  # it stays due until it is delivered
        else:
            history[side].update(crossing["days"])
    known.first = series.first
    known.since = min([series.latest - _LATE_DAYS, *(each["days"][-1] for each in unsent)])
    for days in (*sent.values(), *history.values()):
        days.difference_update(sorted(day for day in days if day < known.since)[:-_MAX_OLDER_DAYS])
    return unsent
