"""What is wrong with a source or missing from it, and the commands that would fix each problem."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

import polars as pl

from marketday.errors import StoreError
from marketday.monitor.alarms import find_overdue
from marketday.monitor.commands import Shell
from marketday.monitor.coverage import Coverage, Detail, Unproven, as_periods
from marketday.monitor.messages import MESSAGES, failure_reason, held_reason
from marketday.monitor.schedule import DAILY
from marketday.prove import Period, periods
from marketday.schema import RATE_FIELDS
from marketday.sources.catalog import Catalog, InvalidSource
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


class _ImportedFile(NamedTuple):
    name: str
    options: Mapping[str, str | Mapping[str, str]]


def find_problems(
    coverage: Coverage, store: Store, catalog: Catalog, shell: Shell, within: Period
) -> list[Problem]:
    """The problems that touch the days `within`. Of each kind, the newest comes first."""
    invalid = (e for e in catalog.entries() if isinstance(e, InvalidSource))
    error = next((str(entry.error) for entry in invalid if entry.name == coverage.name), None)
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
            bounds = _options({"from": first, "to": last})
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
            options = _options({"to": last if first < last else None, "reason": reason})
            yield self._fix(advice, "accept", self._source, first, *options)

    def restore(self, day: date) -> Iterator[Fix]:
        yield self._fix("fix_restore", "restore", self._source, day)

    def rejected(self, day: date, page: str) -> Iterator[Fix]:
        chosen = _options({"source": self.coverage.name, "from": day, "to": day})
        yield self._fix("fix_export", "export", "--rejected", *chosen)
        if self.coverage.is_imported:
            if file := self._files.get(page):
                yield self._import("fix_import_corrected", file, "--replace")
            return
        if self.coverage.source:
            yield self._fix("fix_reparse", "reparse", self._source)
        yield from self.crawl("fix_crawl_corrected", day, day)

    def import_missing(self, day: date) -> Iterator[Fix]:
        """With the options of the latest import."""
        for file in [*self._files.values()][-1:]:
            dated = {"date": str(day)} if "date" in file.options else {}
            yield self._import(
                "fix_import_missing", file._replace(options={**file.options, **dated})
            )

    def _import(self, advice: str, file: _ImportedFile, *flags: str) -> Fix:
        options, kind = dict(file.options), self.coverage.ledger.kind
        columns = options.pop("columns", {})
        keys = {field: key for key, field in RATE_FIELDS.items()} if kind == "rates" else {}
        pairs = columns.items() if isinstance(columns, Mapping) else ()
        arguments = [
            *("import", f"./{file.name}", "--source", self.coverage.name),
            *_options({"kind": kind if kind == "rates" else None, **options}),
            *(word for key, at in pairs for word in ("--column", f"{keys.get(key, key)}={at}")),
        ]
        return Fix(MESSAGES(advice, file=file.name), self.shell.command(*arguments, *flags))

    def _fix(self, advice: str, *arguments: object) -> Fix:
        return Fix(MESSAGES(advice), self.shell.command(*arguments))

    @property
    def _source(self) -> str:
        return str(self.coverage.file or self.coverage.name)

    @property
    def _site(self) -> list[str]:
        return _options({"base_url": self.coverage.state.base_url})

    @cached_property
    def _files(self) -> dict[str, _ImportedFile]:
        """By archive record, oldest first. A member of a zip has the zip's name."""
        files = {}
        with suppress(StoreError):  # the other fixes still work with a damaged archive
            for _, record in self.store.archive(self.coverage.name).scan():
                if record.type == "resource":
                    name = record.response().url.removeprefix("file:").partition("#")[0]
                    files[record.id] = _ImportedFile(unquote(name), record.options)
        return files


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
        # A daily source's empty day is a closed day. After the newest day, the source is overdue.
        empty = past.filter(state="closed", detail=Detail.LISTED_NOTHING)["date"]
        skipped = (day for day in empty if coverage.schedule.frequency_at(day) is not DAILY)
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
            found = (*fixes.import_missing(b), *fixes.accept("fix_accept", a, b))
            yield Problem("not_in_files", a, b, MESSAGES("not_in_files"), found)
        for a, b in coverage.runs(skipped):
            found = (*fixes.crawl("fix_crawl_again", a, b), *fixes.accept("fix_accept", a, b))
            yield Problem("missing_period", a, b, MESSAGES("missing_period"), found)

    def _stored(self) -> Iterator[Problem]:
        fixes, latest = self.fixes, self.coverage.ledger.latest
        read = {day: version for day, version in latest.items() if not version.inputs}
        accepted = {accepted.date for accepted in self.coverage.state.accepted}
        for a, b in as_periods(day for day in read.keys() - accepted if not read[day].final):
            crawl = (*fixes.crawl("fix_crawl_after_closing", a, b),)
            found = crawl or (*fixes.accept("fix_accept", a, b),)
            yield Problem("provisional", a, b, MESSAGES("provisional"), found)
        for day, version in read.items():
            if version.withdrawn:
                yield Problem("withdrawn", day, day, MESSAGES("withdrawn"), (*fixes.restore(day),))
        for day, version in read.items():
            if rows := version.rejected:
                message = MESSAGES("rejected", count=len(rows))
                yield Problem("rejected", day, day, message, (*fixes.rejected(day, rows[0].page),))


def _options(values: Mapping[str, object]) -> list[str]:
    given = ((name.replace("_", "-"), value) for name, value in values.items() if value)
    return [word for name, value in given for word in (f"--{name}", str(value))]
