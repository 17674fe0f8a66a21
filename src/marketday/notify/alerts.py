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
from marketday.notify.record import AlertRecord, Record, SeriesRecord, Span
from marketday.option_names import spelled
from marketday.read.series import NAME_COLUMNS, unit_label
from marketday.reports.document import format_cell

_DAY = timedelta(1)
_LATE_DAYS = timedelta(31)
"""A day that is published or corrected this long after its date can still raise an alert."""
_PRODUCT = NAME_COLUMNS.index("product")


@dataclass(frozen=True, slots=True)
class AlertFeed:
    name: str
    alert: PriceAlert
    today: date
    series: Sequence[Series]
    problem: str | None = None
    """Why it has no prices to judge."""

    @classmethod
    def load(cls, reader: PriceReader, name: str, alert: PriceAlert) -> Self:
        today = date.today()  # noqa: DTZ011
        try:
            with spelled(lambda key, _: f"`{key}`"):  # as in the settings, not as `--product`
                return cls(name, alert, today, find_crossings(reader, alert, today))
        except UsageError as error:
            return cls(name, alert, today, (), message("idle", name=name, reason=error.args[0]))

    def due(self, record: Record) -> list[Notice]:
        rule, own = self.alert.model_dump_json(exclude_defaults=True), record.alerts.get(self.name)
        if not own or own.rule != rule:
            own = record.alerts[self.name] = AlertRecord(rule=rule)
        if self.problem:
            return [] if own.problem_sent else [self._problem_notice(self.problem)]
        own.problem_sent = False
        return [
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
                since = _start(series, checked)
                known = SeriesRecord(
                    names=names, since=since, latest=series.latest, latest_seen=self.today
                )
                own.series.append(known)
            yield series, known

    def _notice(self, series: Series, crossing: Row) -> Notice:
        def mark_sent(record: Record) -> None:
            names = tuple(series.names.values())
            known = next(each for each in record.alerts[self.name].series if each.names == names)
            known.sent.append(Span.model_validate(crossing))

        alert, is_up = self.alert, crossing["side"] > 0
        values = {"day": crossing["first"], "price": self._amount(series, crossing["price"])}
        if alert.is_threshold:
            event, limit = ("above", alert.above) if is_up else ("below", alert.below)
            figures = {"threshold": limit, "threshold_unit": alert.unit}
            values["limit"] = f"{limit:,.15g} {unit_label(series.names['currency'], alert.unit)}"
        else:
            event = "rise" if is_up else "fall"
            figures = {key: crossing[key] for key in ("change", "before", "since")}
            values |= {
                "percent": format_cell(crossing["change"], "change").lstrip("+-"),
                "before": format_cell(crossing["before"], "price"),
                "since": crossing["since"],
            }
        text = message(event, series=series.label, **values)
        if series.latest > crossing["first"]:
            price = self._amount(series, series.price)
            text = sentences(text, message("latest", day=series.latest, price=price))
        fields = {"kind": "price", "alert": self.name, "event": event, **series.names, **figures}
        fields |= {"date": crossing["first"], "price": round(crossing["price"], 9)}
        return Notice(message("title_price"), self.name, text, fields, mark_sent)

    def _amount(self, series: Series, price: float) -> str:
        """As the dashboard shows it, and also in the alert's unit if that is another."""
        currency, unit = series.names["currency"], series.names["unit"]
        amount = f"{format_cell(price, 'price')} {unit_label(currency, unit)}".strip()
        if series.factor == 1:
            return amount
        converted = format_cell(price * series.factor, "price")
        return f"{amount} = {converted} {unit_label(currency, self.alert.unit)}"

    def _problem_notice(self, problem: str) -> Notice:
        def mark_sent(record: Record) -> None:
            record.alerts[self.name].problem_sent = True

        fields = {"kind": "problem", "alert": self.name}
        return Notice(message("title_problem"), self.name, problem, fields, mark_sent)


def _start(series: Series, checked: date | None) -> date:
    """For a new series, only its latest price is news, and those since the alert was checked."""
    if not series.is_current:
        return series.latest + _DAY
    start = max(checked + _DAY, series.latest - _LATE_DAYS) if checked else series.latest
    return min(start, series.latest)


def _unsent(series: Series, known: SeriesRecord, today: date) -> list[Row]:
    """The crossings that are due. `known` is brought up to date with all the others."""
    if series.latest - known.latest > today - known.latest_seen + LONG_GAP:
        known.since = _start(series, None)  # its dates outran the clock, so this is a backfill
    if series.latest != known.latest:
        known.latest, known.latest_seen = series.latest, today
    unsent = []
    for crossing in (each for each in series.crossings if each["last"] >= known.since):
        sent = [span for span in known.sent if _overlaps(span, crossing)]
        for span in sent:
            span.last = max(span.last, crossing["last"])
        if not sent:
            unsent.append(crossing)
    oldest_needed = min([series.latest - _LATE_DAYS, *(each["last"] for each in unsent)])
    known.since = max(known.since, oldest_needed)
    known.sent = [span for span in known.sent if span.last >= known.since]
    return unsent


def _overlaps(span: Span, crossing: Row) -> bool:
    """The days without a price before a crossing count too, since one may have been withdrawn."""
    after: date = crossing["previous"] or crossing["first"] - LONG_GAP
    return bool(
        span.side == crossing["side"] and span.first <= crossing["last"] and after < span.last
    )
