"""Stages exchange rates. Each proven day is a partition, and the closed days after it reuse it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import takewhile

from marketday.clean import parse_date
from marketday.clean.numbers import parse_rate
from marketday.fx.rates import DailyRates, Rate
from marketday.ingest.pages import Slice
from marketday.ingest.stage import Staged, Stager
from marketday.prove import Proven
from marketday.store import DayVersion, Draft, Input, RejectedRow, blobs

RateEntry = Rate | RejectedRow | None
"""None is a currency that was not quoted that day."""


class RateStager(Stager):
    kind = "rates"

    def stage(self, batch: Sequence[Proven], stored: Mapping[date, DayVersion]) -> Staged:
        staged = Staged()
        listed: dict[date, list[RateEntry]] = defaultdict(list)
        for part in self.slices(batch, staged.refused):
            for day, entry in rate_entries(part):
                listed[day].append(entry)
        found = {day: proven for proven in batch for day in proven.days}
        fixed = found.keys() | {day for day, version in stored.items() if not version.inputs}
        contents = set()
        for day, proven in found.items():
            rates = sorted({entry for entry in listed[day] if isinstance(entry, Rate)})
            rejected = tuple(entry for entry in listed[day] if isinstance(entry, RejectedRow))
            if reason := _refusal_reason(rates, rejected):
                staged.refused.setdefault(day, reason)
                continue
            text, before = DailyRates(day, tuple(rates)).as_text(), stored.get(day)
            final = self.is_final(day, proven, before)
            draft = Draft(
                day,
                len(rates),
                rejected,
                blobs.digest(text),
                proven.proof,
                final,
                proven.at,
                pinned=proven.pinned,
            )
            version = (before.version if before else 0) + draft.differs_from(before)
            origin = (Input(f"rates/{self.source}", day, version),)
            calendar = self.definition and self.definition.calendar
            closed = takewhile(
                lambda d: d not in fixed, calendar.closed_after(day) if calendar else ()
            )
            carried = [
                replace(draft, date=d, rejected=(), inputs=origin, pinned=False) for d in closed
            ]
            if changed := [d for d in (draft, *carried) if d.differs_from(stored.get(d.date))]:
                staged.drafts += changed
                staged.prices[day] = (0, len(rates), 0)
                contents.add(text)
        self.store.blobs(self.source, self.kind).put(contents)
        return staged


def rate_entries(part: Slice) -> Iterator[tuple[date, RateEntry]]:
    table = part.page.layout.table
    columns = (part.column(name) for name in ("day", "date", "product", "avg", "currency"))
    for row, (day, written, code, number, base) in enumerate(
        zip(*columns, strict=True), part.start
    ):
        try:
            if not parse_date(written, table.date_format):
                raise ValueError(f'"{written}" is not a date')
            rate = parse_rate(number or "", table.decimal)
            yield (
                day,
                Rate(_currency_code(code), rate, _currency_code(base or "")) if rate else None,
            )
        except ValueError as error:
            cells = json.dumps(part.page.cells.stored_row(row), ensure_ascii=False)
            yield day, RejectedRow(str(error), cells, part.record)


@lru_cache(maxsize=1024)
def _currency_code(text: str) -> str:
    if not re.fullmatch("[A-Z]{3}", code := text.strip().upper()):
        raise ValueError(f'"{text}" is not the code of a currency')
    return code


def _refusal_reason(rates: Sequence[Rate], rejected: Sequence[RejectedRow]) -> str | None:
    if len(rejected) > len(rates):
        return f"most of its rates cannot be read: {rejected[0].reason}"
    if len({(rate.currency, rate.base) for rate in rates}) < len(rates):
        return "it has two rates for one currency"
    return None if rates else "it has no rate"


STAGERS = {stager.kind: stager for stager in (Stager, RateStager)}
