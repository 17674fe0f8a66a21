"""Finds the dates and ranges in a marked text, and works out which days they mean."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import NamedTuple, Self

from marketday.clean.dates import shapes
from marketday.clean.dates.words import MONTH_MARKERS

# Ending before 2050 excludes Bikram Sambat years, which look like Gregorian ones.
YEARS = range(1950, 2050)
LONG_YEAR_FORMATS = ("%d/%m/%Y", "%m/%d/%Y")
MONTH_FORMAT = "%b-%y"

SHORT_YEAR_FORMATS = ("%d/%m/%y", "%m/%d/%y", "%y/%m/%d")
_ROC_EPOCH = 1911
_LEAP_YEAR = 2000
# A range that leaves out its first month or year and runs into the next one is short.
_MAX_DAYS_ACROSS_MONTHS, _MAX_DAYS_ACROSS_YEARS = 7, 62

# The field of each strptime directive. "Y" may also be a year of the Republic of China.
_DIRECTIVES = {"d": "d", "e": "d", "m": "m", "b": "m", "B": "m", "y": "y", "Y": "Y"}
_BETWEEN_ENDS = re.compile(r"[ _,.()]{0,4}(?:--?|~)[ _,()]{0,4}")

Fields = Mapping[str, str]
"""The groups of a pattern in `shapes`, in the order in which they are written."""


class Days(NamedTuple):
    first: date
    last: date


@dataclass(frozen=True)
class Expression:
    """A date or a range as it is written. `start` and `end` are its span in the marked text."""

    start: int
    end: int
    fields: Fields
    until: Fields = field(default_factory=dict)
    """The other end of a range. Each end takes the fields that it lacks from the other."""

    @classmethod
    def of(cls, match: re.Match[str]) -> Self:
        fields = {name: text for name, text in match.groupdict().items() if name != "mark"}
        return cls(*match.span(), fields)

    @property
    def all_fields(self) -> Fields:
        return {**self.until, **self.fields}

    @property
    def has_day(self) -> bool:
        return not self.all_fields.keys().isdisjoint(("day", "first"))

    @property
    def is_week(self) -> bool:
        return not self.fields.keys().isdisjoint(("week", "week_of_month"))

    @property
    def has_year(self) -> bool:
        return "year" in self.all_fields

    @property
    def formats(self) -> tuple[str, ...]:
        """The formats that could be meant, if the order of the fields or the century is unclear."""
        fields = self.all_fields
        is_short = len(fields.get("year", "....")) <= 2
        if "first" in fields:
            return SHORT_YEAR_FORMATS if is_short else LONG_YEAR_FORMATS
        if not is_short:
            return ()
        if fields["month"].isdigit():
            return ("%y/%m/%d", "%Y/%m/%d")
        return ("%d-%b-%y",) if self.has_day else (MONTH_FORMAT,)

    def days(self, format: str | None, year: int | None = None) -> Days | None:
        """The days, if the text or the format makes them certain. `year` fills a missing one."""
        order = _field_order(format)
        is_open = "first" in self.all_fields and not {"d", "m"} <= set(order)
        orders = ("dmY", "mdY") if is_open else (order,)
        found = {days for order in orders if (days := self._days(order, year))}
        return found.pop() if len(found) == 1 else None

    def is_possible(self, format: str | None) -> bool:
        return any(self.days(each, _LEAP_YEAR) for each in (format, *self.formats))

    def _days(self, order: str, year: int | None) -> Days | None:
        try:
            start = _numbers(self.fields, order)
            end = _numbers(self.until, order) or start
            default = {"year": year} if year else {}
            days = Days(_first_day(default | end | start), _first_day(default | start | end))
            return days if days.first <= days.last else _across_boundary(days, start, end)
        except (KeyError, ValueError):
            return None


def expressions(marked: str, format: str | None) -> list[Expression]:
    """The dates and ranges that are possible under the format or another one, in order."""
    found: list[Expression] = []
    for single in sorted(_single_dates(marked, format), key=lambda single: single.start):
        if found and (joined := _join(found[-1], single, marked)) and joined.is_possible(format):
            found[-1] = joined
        else:
            found.append(single)
    return [_fit_format(each, format) for each in found if not _is_lone_day(each.all_fields)]


def _single_dates(marked: str, format: str | None) -> Iterator[Expression]:
    for tier in shapes.tiers():
        matches = [match for shape in tier for match in shape.finditer(marked)]
        rest, done = list(marked), 0
        for match in sorted(matches, key=lambda match: (match.start(), -match.end())):
            single = Expression.of(match)
            if single.start >= done and (_is_lone_day(single.fields) or single.is_possible(format)):
                yield single
                rest[single.start : single.end] = "*" * len(match[0])
                done = single.end
        marked = "".join(rest)


def _is_lone_day(fields: Fields) -> bool:
    return "day" in fields and "month" not in fields and "first" not in fields


def _join(left: Expression, right: Expression, marked: str) -> Expression | None:
    """The range from one date to the next, if that is how they are written."""
    has_lost_dash = _is_lone_day(left.fields) and marked[left.end - 1 : right.start] == "O "
    if not has_lost_dash and not _BETWEEN_ENDS.fullmatch(marked, left.end, right.start):
        return None
    if left.until or left.is_week or right.is_week or left.has_day != right.has_day:
        return None
    until = right.fields
    # A lone day stands next to the other end's day: "2-6 May" or "May 2-6".
    if _is_lone_day(left.fields):
        if len(until.get("year", "")) == 4 and "first" in until:
            until = {"day": until["first"], "month": until["second"], "year": until["year"]}
        if next(iter(until)) != "day" or _is_lone_day(until) or left.has_year:
            return None
    elif _is_lone_day(until) and not re.search(
        r"(?:[A-L]\W*|月 ?)\d\d?O? ?日?$", _text(left, marked)
    ):
        return None
    return Expression(left.start, right.end, left.fields, until)


def _text(expression: Expression, marked: str) -> str:
    return marked[expression.start : expression.end]


def _fit_format(expression: Expression, format: str | None) -> Expression:
    """A format with two fields says whether the number in "Oct 24" is a day or a year."""
    (_, month), *others = expression.fields.items()
    if month in MONTH_MARKERS and len(others) == 1 and not expression.until:
        name, number = others[0]
        meant = {"my": "year", "md": "day"}.get(_field_order(format))
        if meant and name in ("day", "year") and len(number) == 2:
            return replace(expression, fields={"month": month, meant: number})
    return expression


def _field_order(format: str | None) -> str:
    return "".join(_DIRECTIVES.get(letter, "") for letter in re.findall("%-?(.)", format or ""))


def _numbers(fields: Fields, order: str) -> dict[str, int]:
    """The value of each field. Raises KeyError if the order does not fit the fields."""
    named = dict(fields)
    if "first" in named:
        names = [{"d": "day", "m": "month"}.get(letter, "year") for letter in order]
        if "year" not in named:
            names = [name for name in names if name != "year"]
        elif "year" not in names:
            names.append("year")
        named = dict(zip(names, fields.values(), strict=True))
    elif order == "Ydm" and list(named) == ["year", "month", "day"] and named["month"].isdigit():
        named["day"], named["month"] = named["month"], named["day"]
    numbers = {
        name: MONTH_MARKERS.index(text) + 1 if text.isalpha() else int(text)
        for name, text in named.items()
    }
    if "year" in named:
        is_first = next(iter(named)) == "year"
        numbers["year"] = _full_year(named["year"], order, may_be_roc=is_first)
    return numbers


def _full_year(digits: str, order: str, *, may_be_roc: bool) -> int:
    number = int(digits)
    if may_be_roc and (len(digits) == 3 or (len(digits) < 3 and order.startswith("Y"))):
        return number + _ROC_EPOCH
    if len(digits) == 2 and "y" in order:
        return YEARS.start + (number - YEARS.start) % 100
    return number


def _first_day(numbers: Mapping[str, int]) -> date:
    if (year := numbers["year"]) not in YEARS:
        raise ValueError(year)
    if "week" in numbers:
        return date.fromisocalendar(year, numbers["week"], 1)
    if "quarter" in numbers:
        return date(year, numbers["quarter"] * 3 - 2, 1)
    return date(year, numbers["month"], numbers.get("day", numbers.get("week_of_month", 1) * 7 - 6))


def _across_boundary(days: Days, start: Mapping[str, int], end: Mapping[str, int]) -> Days | None:
    """Repairs a range that seems to run backwards: "29-2 May" or "30 Dec - 3 Jan 2025"."""
    first, last = days
    if "month" not in start:
        first = (first.replace(day=1) - timedelta(1)).replace(day=first.day)
    elif "month" not in end or ("year" in start and "year" in end):
        return None
    elif "year" in end:
        first = first.replace(year=first.year - 1)
    else:
        last = last.replace(year=last.year + 1)
    limit = _MAX_DAYS_ACROSS_YEARS if "month" in start else _MAX_DAYS_ACROSS_MONTHS
    is_short = "day" not in start or (last - first).days <= limit
    return Days(first, last) if is_short and first.year in YEARS else None
