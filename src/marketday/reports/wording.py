"""How a report writes names, units, dates and changes in its language."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal

from babel.dates import format_date
from babel.numbers import get_currency_name

from marketday.analysis.items import KILOGRAM
from marketday.clean import Vocabulary
from marketday.localized import MessageTable, name_list, translate
from marketday.monitor.coverage import as_periods
from marketday.read.products import translated_name
from marketday.read.series import unit_label
from marketday.reports.document import Column, Kind, format_cell, percent
from marketday.reports.period import ReportPeriod

message = MessageTable(Path(__file__).with_name("words.toml"))

_MAX_DAY_RANGES = 12
_SPACE_BESIDE_HAN = re.compile(r"(?<=[一-鿿]) (?=\d)|(?<=\d) (?=[一-鿿])")


@dataclass(frozen=True, slots=True)
class Wording:
    language: Literal["en", "zh"]
    by: str
    vocabulary: Vocabulary
    names_trade: bool
    """The report has both trades, so each item says which it is."""

    def __call__(self, key: str, /, **values: object) -> str:
        """Every text can use the words for the period: `this`, `previous`, `change` and so on."""
        words = ("period", "this", "previous", "last_year", "change", "year_change")
        of_period = {word: message(f"{self.by}_{word}") for word in words}
        return self.translated(message(key, **of_period | values))

    def translated(self, text: str) -> str:
        return str(translate(text, self.language))

    def note(self, text: str) -> str:
        """Messages have spaces around numbers in Chinese, but formal documents do not."""
        text = self.translated(text)
        return _SPACE_BESIDE_HAN.sub("", text) if self.language == "zh" else text

    def sentences(self, texts: Iterable[str | None]) -> str:
        return self("between_sentences").join(filter(None, texts))

    def listed(self, names: Iterable[object], limit: int = 10) -> str:
        return self.translated(name_list(names, limit))

    def columns(self, **kinds: Kind) -> tuple[Column, ...]:
        return tuple(Column(self.heading(name), kind) for name, kind in kinds.items())

    def heading(self, column: str) -> str:
        return capitalized(self(f"column_{column}"))

    def item(self, item: Mapping[str, Any]) -> str:
        """A translated name is followed by the market's own, which tells varieties apart."""
        name, details = item["product"], [item.get("spec")]
        if name in self.vocabulary.commodities:
            chinese, english, _ = self.vocabulary.names(name)
            name = (self.language == "zh" and chinese) or english
        elif translation := translated_name(name, self.language, self.vocabulary):
            name, details = translation, [name, *details]
        if self.names_trade:
            details.append(self(item["trade"]))
        detail = self("between_details").join(filter(None, details))
        key = "after_brackets" if name.endswith((")", "）")) else "with_detail"
        return capitalized(self(key, name=name, detail=detail) if detail else name)

    def money(self, currency: str | None) -> str:
        if self.language == "en" or not currency:
            return currency or ""
        return "元" if currency == "CNY" else get_currency_name(currency, locale=self.language)

    def measure(self, unit: str | None) -> str | None:
        return self("kilogram") if unit == KILOGRAM else unit

    def unit(self, currency: str | None, unit: str | None = KILOGRAM) -> str:
        """Such as CNY/kg."""
        if unit == KILOGRAM and not currency:
            return self("per_kilogram")
        return unit_label(self.money(currency), self.measure(unit))

    def amount(self, price: float, unit: str) -> str:
        return self("amount", number=format_cell(price, "price"), unit=unit).strip()

    def moved(self, change: float, form: str = "first") -> str:
        """Such as "rose 2.1%". The form "again" follows a change in the same direction."""
        return self(f"{self.direction(change)}_{form}", percent=f"{abs(percent(change)):,}%")

    def direction(self, change: float) -> str:
        shown = percent(change)
        return "rose" if shown > 0 else "fell" if shown < 0 else "unchanged"

    def day(self, day: date, form: str = "date") -> str:
        return format_date(day, self(f"format_{form}"), locale=self.language)

    def days(self, first: date, last: date) -> str:
        """The year and the month are written once, where the language has them."""
        if first == last:
            return self.day(first)
        common = "date" if first.year != last.year else "day" if first.month == last.month else "md"
        forms = ("date", common) if self.language == "zh" else (common, "date")
        return self("day_range", first=self.day(first, forms[0]), last=self.day(last, forms[1]))

    def day_list(self, days: Sequence[date]) -> str:
        return self.listed((self.days(*run) for run in as_periods(days)), _MAX_DAY_RANGES)

    def period(self, period: ReportPeriod) -> str:
        if period.by == "month":
            return self.day(period.first, "month")
        return self.days(period.first, period.last)


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it keeps the other letters as they are."""
    return text[:1].upper() + text[1:]
