"""Builds the periods of a report that are due, or whose inputs or settings have changed."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property

from marketday.analysis import TooLittleHistory
from marketday.bulletins.build import Build, BuildStatus, rebuild_reason
from marketday.config.reports import NamedReport, ReportSpec
from marketday.days import format_days
from marketday.errors import IncompleteError, MarketdayError
from marketday.option_names import as_flag, spelled
from marketday.read.events import SCHEME
from marketday.read.notes import ignore_note
from marketday.reports.assets.inputs import Recipe, ReportInputs
from marketday.reports.assets.outputs import OutputWriter
from marketday.reports.assets.state import BuildState, Check, Periods, locked_state
from marketday.reports.assets.stored import KIND, StoredReport, message, period_of
from marketday.reports.period import ReportPeriod
from marketday.reports.reporter import Reporter, quoted_days
from marketday.reports.result import PriceReport
from marketday.store import DayVersion, Draft, Ledger, blobs, translate_errors, withdrawal

log = logging.getLogger(__name__)

_MAX_PERIODS_PER_COMMIT = 26
"""So that a long history needs little memory."""


def build_report(reporter: Reporter, name: str) -> Iterator[Build]:
    """Bring a report of the settings up to date, and write its files.

    Its notes spell options as the command line does, so that they do not depend on the caller.
    """
    store, spec, built = reporter.reader.store, reporter.settings.reports[name], set[date]()
    try:
        with translate_errors(store.url), locked_state(store, name) as state:
            while True:
                inputs = ReportInputs(reporter, store.snapshot(), Recipe.of(reporter, spec))
                batch = _Batch(name, spec, inputs, state)
                with spelled(as_flag):
                    is_last = batch.compute()
                if not batch.commit():
                    log.info("%s: another process built this report meanwhile", name)
                    continue
                built |= {build.partition for build in batch.builds}
                yield from batch.builds
                if is_last:
                    break
            yield from batch.waiting
            yield from _incomplete(reporter, name, built)
            yield from OutputWriter(
                store.snapshot(), name, spec, reporter.folder, state.files
            ).write()
    except MarketdayError as error:
        raise MarketdayError(f"[reports.{name}]: {error}") from error


def _incomplete(reporter: Reporter, name: str, built: set[date]) -> Iterator[Build]:
    """An older period is named only when it is built, because its gap may never be filled."""
    snapshot = reporter.reader.store.snapshot()
    days = snapshot.ledger(name, KIND).days
    for first in sorted({*built, max(days, default=date.min)} & days.keys()):
        if not (version := days[first]).final:
            stored = StoredReport.read(snapshot, name, version)
            if not stored.figures["complete"]:
                reason = " ".join(stored.shortfalls)
                yield Build(f"{SCHEME}{KIND}/{name}", first, "incomplete", version.version, reason)


@dataclass(frozen=True)
class _Batch:
    """The changes to a report at one version of the store. They are committed together."""

    name: str
    spec: NamedReport
    inputs: ReportInputs
    state: BuildState
    builds: list[Build] = field(default_factory=list)
    waiting: list[Build] = field(default_factory=list)
    _drafts: list[Draft] = field(default_factory=list)
    _texts: list[str] = field(default_factory=list)
    _checks: dict[date, Check] = field(default_factory=dict)

    def compute(self) -> bool:
        """Return False if periods are left for another batch."""
        periods, due = self._periods, self._due()
        for first in sorted({*due, *self._ledger.days}):
            period, old = self.inputs.recipe.period_of(first), self._ledger.days.get(first)
            if first in due and first in (*periods.whole, periods.open):
                if len(self._checks) == _MAX_PERIODS_PER_COMMIT:
                    return False
                self._check(period, old)
            elif old:
                self._withdraw(first, "no_prices" if period == period_of(old) else "other_periods")
            elif days := self.inputs.lacking_days(period):
                self._wait(first, message("held_back", days=format_days(days)))
        return True

    def commit(self) -> bool:
        store = self.inputs.reporter.reader.store
        if self._drafts:
            store.upgrade()  # the texts are written before the commit
            store.blobs(self.name, KIND).put(self._texts)
            if not store.commit(self._ledger, self._drafts):
                return False
        self.state.checks |= self._checks
        return True

    @cached_property
    def _ledger(self) -> Ledger:
        return self.inputs.snapshot.ledger(self.name, KIND)

    @cached_property
    def _periods(self) -> Periods:
        """Of nominal prices, so that a period without an index waits, and is not skipped."""
        today, recipe = _today(), self.inputs.recipe
        fingerprint = f"{self.inputs.fingerprint_until(today)} {recipe.period_of(today).first}"
        if self.state.periods.fingerprint != fingerprint:
            found = self._find_periods(recipe.spec.model_copy(update={"real": None}))
            self.state.periods = found.model_copy(update={"fingerprint": fingerprint})
        return self.state.periods

    def _find_periods(self, spec: ReportSpec) -> Periods:
        reporter, today = self.inputs.reporter, _today()
        try:
            with reporter.open(spec, today, self.inputs.snapshot.version) as prices:
                days = quoted_days(prices, reporter.series(spec, prices))
                _, open_until = reporter.choose_period(spec, prices, days[-1], today, ignore_note)
        except TooLittleHistory:
            if not self._ledger.latest:
                raise
            return Periods()
        firsts = sorted({self.inputs.recipe.period_of(day).first for day in days})
        return Periods(whole=firsts[:-1], open=firsts[-1]) if open_until else Periods(whole=firsts)

    def _due(self) -> set[date]:
        """The periods that were ever built, and all from the first one to the last that is due."""
        recipe, whole = self.inputs.recipe, self._periods.whole
        own = {
            v.date
            for v in self._ledger.versions
            if not v.withdrawn and period_of(v) == recipe.period_of(v.date)
        }
        due = set(own)
        if whole:
            period = recipe.period_of(max(self.spec.since or self._start(own), whole[0]))
            held = self.inputs.last_held_day(recipe.period_of(_today()).previous.last)
            while period.first <= max(whole[-1], held):
                due.add(period.first)
                period = period.after(1)
        return due

    def _start(self, own: set[date]) -> date:
        """After a change of `by` or `week_start`, the new periods cover the old ones."""
        spec, starts = self.inputs.recipe.spec, [*self._ledger.latest]
        if not own:  # an index comes late, so the last period with real prices may be older
            real = self._find_periods(spec).whole if spec.real else []
            starts.append((real or self._periods.whole)[-1])
        return min(starts)

    def _check(self, period: ReportPeriod, old: DayVersion | None) -> None:
        first, known = period.first, self.state.checks.get(period.first)
        check = Check(
            fingerprint=self.inputs.fingerprint(period),
            version=old.version if old else None,
            is_open=first == self._periods.open,
            waiting=known.waiting if known else "",
        )
        if check != known:
            check.waiting = ""
            self._checks[first] = check
            self._make(period, old, check)
        if check.waiting:
            self._wait(first, check.waiting)

    def _make(self, period: ReportPeriod, old: DayVersion | None, check: Check) -> None:
        log.info("%s: computing the report of %s", self.name, period.first)
        snapshot, spec = self.inputs.snapshot, self.inputs.recipe.spec
        try:
            report = self.inputs.reporter.make(spec, period.first, snapshot.version, ignore_note)
        except IncompleteError as error:
            check.waiting = str(error)
            return
        except TooLittleHistory:
            if old:
                self._withdraw(period.first, "no_prices")
            check.version = None
            return
        stored = StoredReport.of(report)
        final = report.complete and not (report.provisional or check.is_open)
        before = old and old.final == final and StoredReport.read(snapshot, self.name, old)
        if before and before.content_digest == stored.content_digest:
            return
        self._texts.append(stored.model_dump_json())
        draft = self._draft(period, report, blobs.digest(self._texts[-1]), final)
        check.version = self._ledger.next_version(period.first)
        self._add(draft, "built", rebuild_reason(old, draft.inputs) if old else "new")

    def _draft(self, period: ReportPeriod, report: PriceReport, digest: str, final: bool) -> Draft:
        ledgers = map(self.inputs.snapshot.ledger, report.sources)
        days = [own.days[day] for own in ledgers for day in report.days if day in own.days]
        return Draft(
            period.first,
            sum(day.rows for day in days),
            (),
            digest,
            "counted" if all(day.proof == "counted" for day in days) else "exhausted",
            final,
            datetime.now(UTC),
            inputs=self.inputs.versions(period, report.sources),
            recipe=str(self.inputs.recipe),
        )

    def _withdraw(self, first: date, reason: str) -> None:
        self._add(withdrawal(first, datetime.now(UTC)), "withdrawn", message(reason))

    def _add(self, draft: Draft, status: BuildStatus, reason: str) -> None:
        asset, version = SCHEME + self._ledger.asset, self._ledger.next_version(draft.date)
        self._drafts.append(draft)
        self.builds.append(Build(asset, draft.date, status, version, str(reason)))

    def _wait(self, first: date, reason: str) -> None:
        version = old.version if (old := self._ledger.days.get(first)) else None
        asset = SCHEME + self._ledger.asset
        self.waiting.append(Build(asset, first, "waiting", version, str(reason)))


def _today() -> date:
    return date.today()  # noqa: DTZ011
