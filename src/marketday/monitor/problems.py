"""What is wrong with a source or missing from it, and the commands that would fix each problem."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import polars as pl

from marketday.monitor.alarms import find_overdue
from marketday.monitor.commands import Shell, options_as_words
from marketday.monitor.coverage import Coverage, Detail, Unproven, as_periods
from marketday.monitor.imports import Import, distinct, find_imports
from marketday.monitor.messages import MESSAGES, failure_reason, held_reason
from marketday.monitor.schedule import DAILY
from marketday.prove import Period, periods
from marketday.sources.catalog import Catalog
from marketday.store import HeldBack, Store

Kind = Literal[
    "failed",
    "no_rows",
    "overdue",
    "held_back",
    "shrunk",
    "reread_failed",
    "never_crawled",
    "not_in_files",
    "missing_period",
    "provisional",
    "withdrawn",
    "rejected",
]

_DAY = timedelta(days=1)
_MAX_IMPORT_COMMANDS = 3


class Fix(NamedTuple):
    advice: str
    command: str | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    kind: Kind
    first: date | None
    last: date | None
    """A bound is None where the days are not known, or the problem is not about days."""
    message: str
    fixes: tuple[Fix, ...]
    is_summarized: bool = False
    """A translation of `message` leaves out technical details that the English has."""


def find_problems(
    coverage: Coverage, store: Store, catalog: Catalog, shell: Shell, within: Period
) -> list[Problem]:
    """The problems that touch the days `within`. Of each kind, the newest comes first."""
    error = catalog.error_of(coverage.name)
    finder = _ProblemFinder(coverage, _Fixes(coverage, store, shell), datetime.now(UTC))
    found = [
        problem
        for problem in finder.all(error, within)
        if (problem.first or date.min) <= within[1] and within[0] <= (problem.last or date.max)
    ]
    kinds = list(dict.fromkeys(problem.kind for problem in found))
    found.sort(key=lambda problem: problem.last or date.max, reverse=True)
    return sorted(found, key=lambda problem: kinds.index(problem.kind))


@dataclass(frozen=True)
class _Fixes:
    """Each method gives nothing if its command would not work for this source."""

    coverage: Coverage
    store: Store
    shell: Shell

    def crawl(
        self, advice: str, first: date | None = None, last: date | None = None
    ) -> Iterator[Fix]:
        coverage, source = self.coverage, self.coverage.source
        if coverage.is_imported:
            return
        if not (source or coverage.file):
            yield Fix(MESSAGES("fix_no_definition"))
        elif last and last < coverage.earliest_document:
            yield Fix(MESSAGES("fix_earliest"))
        elif not source or source.keeps_history:
            bounds = options_as_words({"from": first, "to": last})
            yield self._fix(advice, "crawl", self._source, *bounds, *self._site)
        elif not last or last >= source.today():
            yield self._fix(advice, "crawl", self._source, *self._site)

    def inspect(self) -> Iterator[Fix]:
        if self.coverage.source:
            yield self._fix("fix_inspect", "inspect", self._source, *self._site)

    def accept(self, advice: str, first: date, last: date) -> Iterator[Fix]:
        """A day in the future cannot be accepted."""
        if last <= datetime.now(UTC).date() + _DAY:
            reason = "checked on the site" if advice == "fix_accept_shrunk" else "not available"
            options = options_as_words({"to": last if first < last else None, "reason": reason})
            yield self._fix(advice, "accept", self._source, first, *options)

    def restore(self, day: date) -> Iterator[Fix]:
        yield self._fix("fix_restore", "restore", self._source, day)

    def rejected(self, day: date, pages: Iterable[str]) -> Iterator[Fix]:
        chosen = options_as_words({"source": self.coverage.name, "from": day, "to": day})
        yield self._fix("fix_export", "export", "--rejected", *chosen)
        if self.coverage.is_imported:
            for file in filter(None, map(self._imports.get, dict.fromkeys(pages))):
                yield self._import("fix_import_corrected", file, "--replace")
            return
        if self.coverage.source:
            yield self._fix("fix_reparse", "reparse", self._source)
        yield from self.crawl("fix_crawl_corrected", day, day)

    def import_missing(self, first: date, last: date) -> Iterator[Fix]:
        """One command for each way in which files were imported, the latest first."""
        for file in self._recent_imports:
            yield self._import("fix_import_missing", file.for_days(first, last))

    def _import(self, advice: str, file: Import, *flags: str) -> Fix:
        text = MESSAGES(advice, file=file.name)
        for name in file.unknown_options:
            text = MESSAGES(f"fix_import_unknown_{name}", advice=text)
        arguments = file.arguments(self.coverage.name, self.coverage.ledger.kind)
        return Fix(text, self.shell.command(*arguments, *flags))

    def _fix(self, advice: str, *arguments: object) -> Fix:
        return Fix(MESSAGES(advice), self.shell.command(*arguments))

    @property
    def _source(self) -> str:
        return str(self.coverage.file or self.coverage.name)

    @property
    def _site(self) -> list[str]:
        return options_as_words({"base_url": self.coverage.state.base_url})

    @cached_property
    def _imports(self) -> dict[str, Import]:
        return find_imports(self.store.archive(self.coverage.name))

    @cached_property
    def _recent_imports(self) -> list[Import]:
        return [*islice(distinct(reversed(self._imports.values())), _MAX_IMPORT_COMMANDS)]


@dataclass(frozen=True)
class _ProblemFinder:
    coverage: Coverage
    fixes: _Fixes
    now: datetime

    def all(self, definition_error: str | None, within: Period) -> Iterator[Problem]:
        """The most urgent kinds come first."""
        yield from self._of_source(definition_error)
        for unproven in self.coverage.unproven:
            yield from self._unproven(unproven)
        yield from self._missing(*within)
        yield from self._stored()

    def _of_source(self, definition_error: str | None) -> Iterator[Problem]:
        coverage, state, fixes = self.coverage, self.coverage.state, self.fixes
        if error := definition_error or state.failure:
            key = "invalid" if definition_error else "failed"
            message = MESSAGES(key, reason=failure_reason(error))
            again = fixes.crawl("fix_crawl_after_error")
            yield Problem("failed", None, None, message, (*again,), is_summarized=True)
        elif not state.last_attempt and not coverage.ledger.latest:
            message = MESSAGES("not_asked")
            yield Problem("never_crawled", None, None, message, (*fixes.crawl("fix_crawl"),))
        elif state.last_success and not (coverage.ledger.latest or state.held_back):
            found = (*fixes.crawl("fix_crawl_again"), *fixes.inspect())
            yield Problem("no_rows", None, None, MESSAGES("listed_no_rows"), found)
        if (overdue := find_overdue(coverage, self.now)) and (day := overdue.day):
            accept = fixes.accept("fix_accept", day, max(day, self.now.date() - _DAY))
            found = (*fixes.crawl("fix_crawl_again"), *fixes.inspect(), *accept)
            yield Problem("overdue", day, None, overdue.message, found)

    def _unproven(self, unproven: Unproven) -> Iterator[Problem]:
        held, reason = unproven.held, held_reason(unproven.held.reason)
        whole = [(held.first, held.last)] if held.first and held.last else []
        is_shrunk = any(periods.contain(whole, day) for day in self.coverage.state.shrunk)
        kind: Kind = "shrunk" if is_shrunk else "reread_failed"
        for part in unproven.missing:
            fixes = self._retry(held, "fix_accept_shrunk" if is_shrunk else "fix_accept")
            message = MESSAGES("held_back", reason=reason)
            yield Problem("held_back", part.first, part.last, message, fixes, is_summarized=True)
        for first, last in self.coverage.runs(unproven.published):
            fixes = self._retry(held, "fix_accept_shrunk" if is_shrunk else "fix_accept_stored")
            message = MESSAGES(kind, reason=reason)
            yield Problem(kind, first, last, message, fixes, is_summarized=True)

    def _retry(self, held: HeldBack, advice: str) -> tuple[Fix, ...]:
        """Only a crawl or a decision that covers the whole range ends its alarm."""
        accept = self.fixes.accept(advice, held.first or held.last, held.last) if held.last else ()
        return (*self.fixes.crawl("fix_crawl_again", held.first, held.last), *accept)

    def _missing(self, first: date, last: date) -> Iterator[Problem]:
        coverage, fixes, today = self.coverage, self.fixes, self.now.date()
        days = coverage.table(first, last if last == date.max else min(last, today))
        past = days.filter(pl.col("date") <= today)
        gaps = [*coverage.gaps()]  # as in `status`. After the newest day, the source is overdue.
        empty = past.filter(state="closed", detail=Detail.LISTED_NOTHING)["date"]
        skipped = (day for day in empty if periods.contain(gaps, day))
        not_fetched = past.filter(state="never_crawled").filter(
            (pl.col("detail") == Detail.NOT_ASKED)
            | (pl.col("detail") == Detail.LISTED_NOTHING) & (pl.col("date") < coverage.newest)
        )
        for a, b in coverage.runs(not_fetched["date"]):
            crawl = (*fixes.crawl("fix_crawl", a, b),)
            message = MESSAGES("not_asked" if crawl else "missed")
            yield Problem(
                "never_crawled", a, b, message, crawl or (*fixes.accept("fix_accept", a, b),)
            )
        for a, b in coverage.runs(past.filter(detail=Detail.NOT_IN_FILES)["date"]):
            found = (*fixes.import_missing(a, b), *fixes.accept("fix_accept", a, b))
            yield Problem("not_in_files", a, b, MESSAGES("not_in_files"), found)
        for a, b in coverage.runs(skipped):
            found = (*fixes.crawl("fix_crawl_again", a, b), *fixes.accept("fix_accept", a, b))
            is_daily = coverage.schedule.frequency_at(a) is DAILY
            message = MESSAGES("missing_day" if is_daily else "missing_period")
            yield Problem("missing_period", a, b, message, found)

    def _stored(self) -> Iterator[Problem]:
        fixes, latest = self.fixes, self.coverage.ledger.latest
        read = {day: version for day, version in latest.items() if not version.inputs}
        accepted = {accepted.date for accepted in self.coverage.state.accepted}
        for a, b in as_periods(day for day in read.keys() - accepted if not read[day].final):
            crawl = (*fixes.crawl("fix_crawl_after_closing", a, b),)
            found = crawl or (*fixes.accept("fix_accept", a, b),)
            yield Problem("provisional", a, b, MESSAGES("provisional"), found)
        for day, version in read.items():
            if version.withdrawn and not version.emptied:
                yield Problem("withdrawn", day, day, MESSAGES("withdrawn"), (*fixes.restore(day),))
        for day, version in read.items():
            if rows := version.rejected:
                message = MESSAGES("rejected" if version.rows else "all_rejected", count=len(rows))
                found = (*fixes.rejected(day, (row.page for row in rows)),)
                yield Problem("rejected", day, day, message, found)
