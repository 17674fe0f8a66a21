"""Publishes proven days in batches, in the background, while the crawl goes on."""

import queue
import threading
import time
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Self

from marketday.ingest import receipts
from marketday.ingest.outcome import Tally
from marketday.ingest.stage import Stager
from marketday.prove import Proven
from marketday.sources import Source
from marketday.store import Archive, DayVersion, Store, withdrawal

_IDLE_SECONDS = 10
_BATCH_SECONDS = 2.0


Guard = Callable[[Proven, DayVersion], bool]
"""Says whether a stored day is to stay as it is."""


class Publisher:
    """With an `archive`, days get a receipt there if they change, or have lost theirs."""

    def __init__(
        self,
        stager: Stager,
        tally: Tally,
        archive: Archive | None = None,
        guard: Guard | None = None,
    ) -> None:
        self._stager, self._tally, self._archive, self._guard = stager, tally, archive, guard
        self._store, self._source = stager.store, stager.source
        self._unarchived = set(self._store.crawl_state(self._source).unarchived if archive else ())
        self._queue: queue.Queue[Proven | None] = queue.Queue(maxsize=2)
        self._thread = threading.Thread(target=self._work, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._hand_over(None)
        self._thread.join()
        if self._tally.failure:
            raise self._tally.failure

    def put(self, proven: Proven) -> None:
        """Waits while the queue is full, which is what keeps a fast crawl's memory flat."""
        self._hand_over(proven)
        if self._tally.failure:
            raise self._tally.failure

    def _hand_over(self, item: Proven | None) -> None:
        while self._thread.is_alive():
            with suppress(queue.Full):
                return self._queue.put(item, timeout=0.2)
        return None

    def _work(self) -> None:
        try:
            while first := self._next():
                batch, more = self._gather(first)
                self._publish(batch)
                if not more:
                    return
        except Exception as error:  # raised again in the thread that crawls
            self._tally.failure = error

    def _next(self) -> Proven | None:
        while True:
            with suppress(queue.Empty):
                return self._queue.get(timeout=_IDLE_SECONDS)
            self._store.exists()  # a slow crawl should learn soon that its store is gone

    def _gather(self, first: Proven) -> tuple[list[Proven], bool]:
        """Wait a little for more days, so that small findings share a commit."""
        batch, rows = [first], sum(first.days.values())
        deadline = time.monotonic() + _BATCH_SECONDS
        with suppress(queue.Empty):
            while rows < self._stager.batch_rows:
                if not (proven := self._queue.get(timeout=max(deadline - time.monotonic(), 0))):
                    return batch, False
                batch = [*without(batch, proven.days), proven]
                rows += sum(proven.days.values())
        return batch, True

    def _publish(self, batch: Sequence[Proven]) -> None:
        while True:  # again if another process publishes this source meanwhile
            ledger = self._store.snapshot().ledger(self._source, self._stager.kind)
            read = {day: version for day, version in ledger.latest.items() if not version.inputs}
            stored = [(p, read[day]) for p in batch for day in p.days if day in read]
            spared = [day.date for p, day in stored if self._guard and self._guard(p, day)]
            allowed = without(batch, spared)
            staged = self._stager.stage(allowed, ledger.latest)
            changed = {draft.date for draft in staged.drafts}
            self._keep_receipts(allowed, changed | self._unarchived)
            former = self._stager.definition.renamed_from if self._stager.definition else None
            if not changed or self._store.commit(
                ledger, staged.drafts, staged.files, trim=self._stager.trim, also_as=former
            ):
                break
        self._tally.written |= changed
        for proven in allowed:
            self._tally.publish(proven, staged.refused)

    def _keep_receipts(self, batch: Sequence[Proven], days: set[date]) -> None:
        if self._archive and (due := only(batch, days)):
            for proven in due:
                receipts.archive_receipt(self._archive, proven, self._stager.kind)
            self._archive.seal()


def only(batch: Iterable[Proven], days: Container[date]) -> list[Proven]:
    trimmed = (replace(p, days={d: n for d, n in p.days.items() if d in days}) for p in batch)
    return [proven for proven in trimmed if proven.days]


def without(batch: Sequence[Proven], days: Iterable[date]) -> list[Proven]:
    return only(batch, {day for proven in batch for day in proven.days}.difference(days))


def republish(stager: Stager, days: Sequence[Proven]) -> Tally:
    counted = all(proven.proof == "counted" for proven in days)
    tally = Tally(stager.source, counted, stager.kind)
    tally.pages = len({span.record.id for proven in days for span in proven.spans})
    with Publisher(stager, tally) as publisher:
        for proven in days:
            publisher.put(proven)
    return tally


def withdraw_days(
    store: Store, name: str, kind: str, source: Source | None, days: Collection[date]
) -> None:
    """Withdraw days, unless they are; and with them the closed days that carry their rates."""
    former = source.renamed_from if source else None
    while True:
        ledger, now = store.snapshot().ledger(name, kind), datetime.now(UTC)
        due = {day for day in days if day in ledger.days or day not in ledger.latest}
        drafts = [withdrawal(day, now) for day in due] + [
            withdrawal(day, now, version.inputs)
            for day, version in ledger.days.items()
            if any(origin.partition in due for origin in version.inputs)
        ]
        if not drafts or store.commit(ledger, drafts, also_as=former):
            return
