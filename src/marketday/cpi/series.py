"""A monthly price index: how its months are written, and where it breaks. No I/O."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median

from marketday import clean
from marketday.clean.text import fold
from marketday.localized import Localized, MessageTable, name_list

message = MessageTable(Path(__file__).with_name("notes.toml"))

# "2023.1" is not read, because a spreadsheet also writes October so.
_YEAR_FIRST = re.compile(r"(\d{4})(?:(?: ?[-/年] ?| )m? ?|m|\.?(?=\d\d))(\d\d?) ?(?:月份?)?")
_MONTH_FIRST = re.compile(r"(\d\d?)[-/.](\d{4})")
_PROVISIONAL = re.compile(r"(?i)\s*[(\[](?:[pre]|prov\w*|prelim\w*|revised)\.?[)\]]$")
_QUARTER = re.compile(r"(?<![a-z])q[1-4]")

_MAX_RISE, _MAX_FALL = 0.1, 0.04
"""How far one month's change may be from the changes around it, as a logarithm."""
_NEARBY_STEPS = 6
_MAX_DEVIATIONS = 6
"""In high inflation the changes vary more, so a break must also stand out from them."""
_MAX_RANGES = 8


@dataclass(frozen=True, slots=True)
class PriceIndex:
    """One source's index for one currency."""

    currency: str
    source: str
    values: Mapping[date, Decimal]
    """By the first day of the month."""

    def breaks_within(self, first: date, last: date) -> list[Localized]:
        """The warnings for a comparison of prices from these two days."""
        return [text for (_, later), text in self.breaks().items() if first < later <= last]

    def breaks(self) -> dict[tuple[date, date], Localized]:
        """A warning for each two months between which the index seems to change its base."""
        steps, values = [*pairwise(sorted(self.values))], self.values
        spans = [month_number(later) - month_number(month) for month, later in steps]
        growth = [
            math.log(values[b] / values[a]) / n for (a, b), n in zip(steps, spans, strict=True)
        ]
        found = {}
        for n, ((month, later), span) in enumerate(zip(steps, spans, strict=True)):
            nearby = growth[max(n - _NEARBY_STEPS, 0) : n] + growth[n + 1 :][:_NEARBY_STEPS] or [0]
            usual = median(nearby)
            spread = median(abs(other - usual) for other in nearby)
            excess = (growth[n] - usual) * math.sqrt(span)
            # Among very few months, the step beside a break is also far from the usual one.
            is_large = not -_MAX_FALL <= growth[n] * span <= _MAX_RISE
            if is_large and abs(excess) > max(_MAX_FALL, _MAX_DEVIATIONS * spread):
                ends = {"before": float(values[month]), "after": float(values[later])}
                found[month, later] = message(
                    "break", currency=self.currency, month=month, later=later, **ends
                )
        return found


def parse_month(text: str, format: str | None = None) -> date | None:
    """The first day of the month that a cell names, or that its date is in. A quarter is none."""
    text = _PROVISIONAL.sub("", text)
    bare = re.sub(r"\.0\b", "", fold(text)).strip(" *")  # "2023.0 1.0" is from columns of floats
    if match := _YEAR_FIRST.fullmatch(bare):
        return clean.parse_date(f"{match[1]}-{match[2]:0>2}-01")
    if match := _MONTH_FIRST.fullmatch(bare):
        return clean.parse_date(f"{match[2]}-{match[1]:0>2}-01")
    if not (day := clean.parse_date(text.strip(" *"), format)) or _QUARTER.search(bare):
        return None
    ends = (
        end for found in clean.find_dates(text, format) for end in (found.date, found.last) if end
    )
    return day.replace(day=1) if len(set(map(month_number, ends))) < 2 else None


def month_number(day: date) -> int:
    return day.year * 12 + day.month - 1


def month_list(days: Iterable[date]) -> Localized:
    """The months of some days. Consecutive ones are given as a range."""
    months = enumerate(sorted({day.replace(day=1) for day in days}))
    runs = ([*run] for _, run in groupby(months, lambda pair: month_number(pair[1]) - pair[0]))
    ranges = [
        message("months" if run[1:] else "month", first=run[0][1], last=run[-1][1]) for run in runs
    ]
    return name_list(ranges, _MAX_RANGES)
