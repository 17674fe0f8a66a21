"""Commits days to the store. A crawl's days are published in batches while it goes on."""

import logging
import queue
import threading
import time
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import chain
from typing import Self

from marketday.days import summarize_days
from marketday.errors import UsageError
from marketday.ingest import receipts
from marketday.ingest.outcome import RunOutcome
from marketday.ingest.stage import Staged, Stager
from marketday.prove import Proven
from marketday.sources import Source
from marketday.store import Archive, DayVersion, Ledger, Snapshot, Store, withdrawal

log = logging.getLogger(__name__)

_IDLE_SECONDS = 10
_BATCH_SECONDS = 2.0


class Guard:
    """Decides which proven days are not published. This one lets all of them through."""

    def keep(self, proven: Proven, stored: Mapping[date, DayVersion]) -> set[date]:
        """Before staging. `stored` has those of the proven days that are in the store."""
        return set()

    def hold(self, batch: Sequence[Proven], staged: Staged, ledger: Ledger) -> set[date]:
        """After staging, when the prices are known."""
        return set()


class Publisher:
    """Stages and commits proven days in a thread of its own.

    An error in that thread is raised again by `put`, `raise_if_failed` and the end of the `with`
    block. With an `archive`, a day gets a receipt there if it changes or has lost its receipt.
    """

    def __init__(
        self,
        stager: Stager,
        outcome: RunOutcome,
        archive: Archive | None = None,
        guard: Guard | None = None,
    ) -> None:
        self._stager, self._outcome, self._archive, self._guard = stager, outcome, archive, guard
        self._store, self._source = stager.store, stager.source
        self._unarchived = set(self._store.crawl_state(self._source).unarchived if archive else ())
        self._queue: queue.Queue[Proven | None] = queue.Queue(maxsize=2)
        self._thread = threading.Thread(
            target=copy_context().run, args=[self._work], name=self._source, daemon=True
        )
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._enqueue(None)
        self._thread.join()
        self.raise_if_failed()

    def put(self, proven: Proven) -> None:
        """Blocks while the queue is full, which bounds a fast crawl's memory."""
        self._enqueue(proven)
        self.raise_if_failed()

    def raise_if_failed(self) -> None:
        if self._error:
            raise self._error

    def _enqueue(self, item: Proven | None) -> None:
        while self._thread.is_alive():
            with suppress(queue.Full):
                return self._queue.put(item, timeout=0.2)
        return None

    def _work(self) -> None:
        try:
            while first := self._dequeue():
                batch, more = self._fill_batch(first)
                self._publish(batch)
                if not more:
                    return
        except Exception as error:
            self._error = error

    def _dequeue(self) -> Proven | None:
        while True:
            with suppress(queue.Empty):
                return self._queue.get(timeout=_IDLE_SECONDS)
            self._store.exists()  # a slow crawl should learn soon that its store is unreachable

    def _fill_batch(self, first: Proven) -> tuple[list[Proven], bool]:
        """Wait briefly for more days, so that they share a commit. Also says if more may come."""
        batch, rows = [first], sum(first.days.values())
        deadline = time.monotonic() + _BATCH_SECONDS
        with suppress(queue.Empty):
            while rows < self._stager.batch_rows:
                if not (proven := self._queue.get(timeout=max(deadline - time.monotonic(), 0))):
                    return batch, False
                batch = [*without_days(batch, proven.days), proven]
                rows += sum(proven.days.values())
        return batch, True

    def _publish(self, batch: Sequence[Proven]) -> None:
        while True:  # repeats if another process publishes this source meanwhile
            ledger = self._store.snapshot().ledger(self._source, self._stager.kind)
            allowed, staged = self._stage(batch, ledger)
            changed = {draft.date for draft in staged.drafts}
            # A closed day is rebuilt from the receipt of the day whose rates it reuses.
            reused = {origin.partition for draft in staged.drafts for origin in draft.inputs}
            self._archive_receipts(allowed, changed | reused | self._unarchived)
            former = self._stager.definition.renamed_from if self._stager.definition else None
            if not changed or self._store.commit(
                ledger, staged.drafts, staged.files, trim=self._stager.trim, also_as=former
            ):
                break
        if changed:
            log.info("published %s", summarize_days(changed))
        self._outcome.written |= changed
        if self._stager.definition:
            self._outcome.record_guessed_codecs(staged.guessed_codecs.values())
        for proven in allowed:
            self._outcome.record_published(proven, staged.refused)

    def _stage(self, batch: Sequence[Proven], ledger: Ledger) -> tuple[Sequence[Proven], Staged]:
        """The part of the batch that the guard allows, and its files."""
        guard = self._guard or Guard()
        read = {day: version for day, version in ledger.latest.items() if not version.inputs}
        kept = [guard.keep(p, {day: read[day] for day in p.days if day in read}) for p in batch]
        batch = without_days(batch, chain(*kept))
        staged = self._stager.stage(batch, ledger.latest)
        if held := guard.hold(batch, staged, ledger):  # a file holds several days, so start again
            batch = without_days(batch, held)
            staged = self._stager.stage(batch, ledger.latest)
        return batch, staged

    def _archive_receipts(self, batch: Sequence[Proven], days: set[date]) -> None:
        if self._archive and (due := only_days(batch, days)):
            for proven in due:
                receipts.archive_receipt(self._archive, proven, self._stager.kind)
            self._archive.seal()


def require_kind(snapshot: Snapshot, source: str, kind: str) -> None:
    if (other := snapshot.kind(source)) != kind and snapshot.ledger(source, other).latest:
        held = "a price index" if other == "cpi" else other
        new = "price index" if kind == "cpi" else kind
        raise UsageError(f'"{source}" holds {held} in this store. Give the {new} another name.')


def republish(stager: Stager, days: Sequence[Proven]) -> RunOutcome:
    """Publish days that the archive already has receipts for."""
    counted = all(proven.proof == "counted" for proven in days)
    outcome = RunOutcome(stager.source, stager.kind, counted)
    with Publisher(stager, outcome) as publisher:
        for proven in days:
            publisher.put(proven)
    return outcome


def withdraw_days(
    store: Store, name: str, kind: str, source: Source | None, days: Collection[date]
) -> None:
    """Withdraw the days that are not yet withdrawn, and the closed days that reuse their rates."""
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


def only_days(batch: Iterable[Proven], days: Container[date]) -> list[Proven]:
    trimmed = (replace(p, days={d: n for d, n in p.days.items() if d in days}) for p in batch)
    return [proven for proven in trimmed if proven.days]


def without_days(batch: Sequence[Proven], days: Iterable[date]) -> list[Proven]:
    return only_days(batch, {day for proven in batch for day in proven.days}.difference(days))
