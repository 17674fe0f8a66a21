"""New versions of one asset's days, and the change to the table that publishes them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import KW_ONLY, dataclass, fields
from datetime import UTC, date, datetime

from marketday.store.manifests import DayVersion, Draft, Ledger, Manifests
from marketday.store.migrations import FORMAT
from marketday.store.removal_marker import SourceRemoved
from marketday.store.table import Change, DataFile, PriceTable

Trim = Callable[[Sequence[DataFile], frozenset[date]], list[list[DataFile]]]
"""Applies `Store.without` to each file, either in this process or on Spark executors."""


@dataclass(eq=False)
class Publication:
    """The fields are the arguments of `Store.commit`, and `result` gets its result or its error."""

    base: Ledger
    drafts: Sequence[Draft]
    staged: Sequence[DataFile] = ()
    _: KW_ONLY
    trim: Trim | None = None
    also_as: str | None = None
    dropped: Sequence[DataFile] = ()
    removed: bool | None = None

    def __post_init__(self) -> None:
        self.result: Future[bool] = Future()
        self._source = self.base.asset.partition("/")[2]
        self._trimmed: dict[DataFile, list[DataFile]] = {}
        self._manifest_ids: list[int] = []
        if self.base.is_removed and self.removed is None:  # by another machine, during a crawl
            raise SourceRemoved(self._source)

    def plan(
        self, table: PriceTable, manifests: Manifests, events: int, default_trim: Trim
    ) -> Change | None:
        """Write the manifest for the table's next version. None if the asset has changed.

        `events` is the id of the last event so far.
        """
        base, dropped = self.base, self.dropped
        if table.counter(base.asset) != base.id or not table.has(dropped):
            return None
        outdated, copies = self._replaced_files(table, self.trim or default_trim)
        names = (self._source, self.also_as) if self.also_as else ()
        versions = _assign_versions(self.drafts, base, names, table.version + 1, events + 1)
        kept_files = tuple(dropped) if self.removed else None
        self._manifest_ids.append(manifests.extend(base, versions, table.version + 1, kept_files))
        events += len(versions) * (len(names) or 1)
        counters = {base.asset: self._manifest_ids[-1], "events": events}
        return Change([*self.staged, *copies], [*outdated, *dropped], counters)

    def is_in(self, table: PriceTable) -> bool:
        return table.counter(self.base.asset) in self._manifest_ids

    def _replaced_files(
        self, table: PriceTable, trim: Trim
    ) -> tuple[list[DataFile], list[DataFile]]:
        """The files with old rows of the drafts' days, and copies of their other rows."""
        days, trimmed = self.base.days if self.base.kind == "prices" else {}, self._trimmed
        replaced = frozenset(draft.date for draft in self.drafts if draft.date in days)
        touched = {
            file: {day for day in days if file.first <= day <= file.last} <= replaced
            for file in table.files_of(self._source)
            if file not in self.dropped and any(file.first <= day <= file.last for day in replaced)
        }
        mixed = [file for file, wholly in touched.items() if not wholly and file not in trimmed]
        trimmed.update(zip(mixed, trim(mixed, replaced), strict=True))
        outdated = [file for file in touched if trimmed.get(file) != [file]]
        return outdated, [new for file in outdated for new in trimmed.get(file, ())]


def _assign_versions(
    drafts: Sequence[Draft],
    base: Ledger,
    names: tuple[str, ...],
    store_version: int,
    first_event: int,
) -> list[DayVersion]:
    now = datetime.now(UTC)
    return [
        DayVersion(
            **{field.name: getattr(draft, field.name) for field in fields(Draft)},
            version=base.next_version(draft.date),
            store_version=store_version,
            event=first_event + place * (len(names) or 1),
            at=now,
            names=names,
            format=FORMAT,
        )
        for place, draft in enumerate(sorted(drafts, key=lambda draft: draft.date))
    ]
