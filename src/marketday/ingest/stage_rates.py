"""Stages exchange rates. Each proven day is a partition, and the closed days after it reuse it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, lru_cache
from itertools import takewhile

from marketday.clean import parse_date
from marketday.clean.numbers import parse_rate
from marketday.fx.rates import DailyRates, Rate
from marketday.ingest.slices import Slice
from marketday.ingest.stage import Staged, Stager
from marketday.ingest.stage_cpi import CpiStager
from marketday.messages import RecordRef
from marketday.prove import Proven
from marketday.sources import ecb_files
from marketday.sources.calendar import Calendar
from marketday.store import DayVersion, Input, RejectedRow, blobs, withdrawal

RateEntry = Rate | RejectedRow | None
"""None is a currency that was not quoted that day."""


class RateStager(Stager):
    kind = "rates"

    def stage(self, batch: Sequence[Proven], stored: Mapping[date, DayVersion]) -> Staged:
        staged = Staged()
        listed: dict[date, list[RateEntry]] = defaultdict(list)
        lasting: dict[date, set[Rate]] = defaultdict(set)
        calendars: dict[date, Calendar] = {}
        refs = {span.record.id: span.record for proven in batch for span in proven.spans}
        calendar_of = cache(self._calendar)
        for part in self.slices(batch, staged.refused):
            calendar, base = calendar_of(refs[part.record], part.page.layout.table.member)
            for day, entry in rate_entries(part):
                listed[day].append(entry)
                if calendar and isinstance(entry, Rate) and base in (None, entry.base):
                    lasting[day].add(entry)
                    calendars[day] = calendar
        found = {day: proven for proven in batch for day in proven.days}
        fixed = found.keys() | {day for day, version in stored.items() if not version.inputs}
        reusing = defaultdict(list)
        for day, version in stored.items():
            if version.inputs and not version.withdrawn and day not in found:
                reusing[version.inputs[0].partition].append(day)
        contents, ledger = set(), self.store.snapshot().ledger(self.source, self.kind)
        for day, proven in found.items():
            rates = sorted({entry for entry in listed[day] if isinstance(entry, Rate)})
            rejected = tuple(entry for entry in listed[day] if isinstance(entry, RejectedRow))
            if reason := _refusal_reason(rates, rejected):
                staged.refused.setdefault(day, reason)
                continue
            text, before = DailyRates(day, tuple(rates)).as_text(), stored.get(day)
            draft = self.draft(day, len(rates), rejected, blobs.digest(text), proven, before)
            is_same = before and not draft.differs_from(before)
            number = stored[day].version if is_same else ledger.next_version(day)
            origin = (Input(f"rates/{self.source}", day, number),)
            after = calendars[day].closed_after(day) if day in calendars else ()
            closed = [*takewhile(lambda d: d not in fixed, after)]
            kept = DailyRates(day, tuple(sorted(lasting[day]))).as_text() if closed else text
            reused = replace(draft, rows=len(lasting[day]), digest=blobs.digest(kept), rejected=())
            carried = [replace(reused, date=d, inputs=origin, pinned=False) for d in closed]
            if not lasting[day] and not self.definition:  # a user's file has replaced the ECB's
                carried = [withdrawal(d, proven.at, origin) for d in reusing[day]]
            if changed := [d for d in (draft, *carried) if d.differs_from(stored.get(d.date))]:
                staged.drafts += changed
                staged.prices[day] = (0, len(rates), 0)
                contents |= {text, kept}
        self.store.blobs(self.source, self.kind).put(contents)
        return staged

    def _calendar(self, ref: RecordRef, member: str | None) -> tuple[Calendar | None, str | None]:
        """The calendar of a page's rates, and the base that they need, if any, to follow it.

        An imported file has none unless it is the ECB's, whatever the name of its source.
        """
        if file := self.cache.imported_file(ref):
            is_ecb = ecb_files.is_ecb_file(file, member)
            return ecb_files.calendar() if is_ecb else None, ecb_files.BASE
        return self.definition.calendar if self.definition else None, None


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


STAGERS = {stager.kind: stager for stager in (Stager, RateStager, CpiStager)}
