"""Stages a price index. Each month is a partition, dated by its first day."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from marketday.cpi.stored import as_text
from marketday.ingest.cpi_pages import cpi_entries
from marketday.ingest.stage import Staged, Stager
from marketday.prove import Proven
from marketday.store import DayVersion, blobs


class CpiStager(Stager):
    kind = "cpi"

    def stage(self, batch: Sequence[Proven], stored: Mapping[date, DayVersion]) -> Staged:
        staged, contents = Staged(), set()
        values: dict[date, dict[str, Decimal]] = defaultdict(dict)
        for part in self.slices(batch, staged.refused):
            for month, currency, value in cpi_entries(part):
                values[month][currency] = value
        found = {month: proven for proven in batch for month in proven.days}
        for month, proven in found.items():
            if month in staged.refused or not values[month]:
                staged.refused.setdefault(month, "its archived file no longer gives an index")
                continue
            text, before = as_text(values[month]), stored.get(month)
            draft = self.draft(month, len(values[month]), (), blobs.digest(text), proven, before)
            if draft.differs_from(before):
                staged.drafts.append(draft)
                contents.add(text)
        self.store.blobs(self.source, self.kind).put(contents)
        return staged
