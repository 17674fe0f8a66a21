"""The Python API: what the command line does, a script can do.

Each method imports what it needs, so that no command waits for the imports of the others. Results
are annotated as `marketday.Report` and so on, which `typing.get_type_hints` can resolve.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Unpack, overload

import polars as pl

import marketday
from marketday import lazy
from marketday.arguments import (
    Day,
    FileOptions,
    GivenDay,
    Names,
    ReportOptions,
    StrPath,
    days,
    listed,
    month,
    required_day,
)
from marketday.components import Components, source_name
from marketday.config import settings
from marketday.config.reports import ReportSpec
from marketday.config.validators import check_name
from marketday.errors import UsageError, collecting_errors
from marketday.option_names import option
from marketday.read.notes import Note, ignore_note
from marketday.schema import REJECTED
from marketday.store import Accepted, HeldBack, Snapshot, SourceRemoved, translate_errors

if TYPE_CHECKING:
    from marketday.analysis import Analyst
    from marketday.bulletins.build import Build
    from marketday.crawler.options import CrawlOptions
    from marketday.engine import Engine
    from marketday.infer_source.result import Inspection
    from marketday.ingest.report import Progress, Report
    from marketday.maintenance.overrides import Decision, Overrides
    from marketday.maintenance.removal import Removal, Remover
    from marketday.maintenance.repair import Mending
    from marketday.monitor.alarms import Alarm
    from marketday.monitor.coverage import Coverage
    from marketday.monitor.problems import Problem
    from marketday.monitor.status import Status
    from marketday.notify.delivery import Delivery
    from marketday.read.events import Event
    from marketday.read.provenance import ArchivedPage
    from marketday.read.selection import Selection
    from marketday.read.tracing import Originals
    from marketday.reports.result import PriceReport
    from marketday.search import Library
    from marketday.sources import Source, SourceInfo
    from marketday.sources.catalog import InvalidSource
    from marketday.store.compaction import Compaction
    from marketday.sync import Sync

__all__ = [
    "Accepted",
    "Alarm",
    "ArchivedPage",
    "Build",
    "Compaction",
    "Decision",
    "Delivery",
    "Event",
    "HeldBack",
    "Inspection",
    "Mending",
    "PriceReport",
    "Problem",
    "Progress",
    "Removal",
    "Report",
    "SourceInfo",
    "Status",
    "Sync",
    "Update",
    "Workspace",
]

if not TYPE_CHECKING:
    __getattr__ = lazy.attributes(
        "marketday",
        {
            "bulletins.build": ("Build",),
            "infer_source.result": ("Inspection",),
            "ingest.report": ("Progress", "Report"),
            "maintenance.overrides": ("Decision",),
            "maintenance.removal": ("Removal",),
            "maintenance.repair": ("Mending",),
            "monitor.alarms": ("Alarm",),
            "monitor.problems": ("Problem",),
            "monitor.status": ("Status",),
            "notify.delivery": ("Delivery",),
            "read.events": ("Event",),
            "read.provenance": ("ArchivedPage",),
            "reports.result": ("PriceReport",),
            "sources": ("SourceInfo",),
            "store.compaction": ("Compaction",),
            "sync": ("Sync",),
        },
    )


@dataclass(frozen=True, slots=True)
class Update:
    reports: list[marketday.Report]
    builds: list[marketday.Build]
    compaction: marketday.Compaction | None
    skipped: list[str]
    """The sources that another process was writing."""
    alarms: dict[str, tuple[marketday.Alarm, ...]]
    """Of the sources that have any."""
    failures: list[str]
    """What went wrong after the crawl: in building, compacting, syncing or notifying."""
    sync: marketday.Sync | None = None
    """None if the setting `sync` is not set, or if the sync failed."""


class Workspace:
    """A store, and the settings that apply to it.

    Settings come from the arguments, then `MARKETDAY_*` variables, then `marketday.toml` in
    `folder`. Every method raises `MarketdayError`, with a message for the user, when it fails.
    """

    def __init__(self, store: StrPath | None = None, *, folder: StrPath = ".") -> None:
        self._parts = parts = Components(Path(folder), store)
        self._settings, self._store = parts.settings, parts.store
        self._vocabulary, self._precedence = parts.vocabulary, parts.precedence

    @property
    def store(self) -> str:
        """The store's address."""
        return self._store.url

    @property
    def language(self) -> str:
        """The `language` setting."""
        return self._settings.language

    @property
    def allowed_hosts(self) -> tuple[str, ...]:
        """The `allowed_hosts` setting."""
        return self._settings.allowed_hosts

    @property
    def docs(self) -> Library:
        """Articles and bulletins: `check`, `index` and `search`."""
        return self._parts.library

    @cached_property
    def analyze(self) -> Analyst:
        """The analyses: `index`, `movers`, `average`, `basket`, `alerts`, `forecast` and others."""
        from marketday.analysis import Analyst

        return Analyst(self._parts.price_reader, self._settings)

    @cached_property
    def originals(self) -> Originals:
        """Finds a quote's cells in the archive, for the dashboard. Its methods may change."""
        from marketday.read.tracing import Originals

        return Originals(
            self._store, self._parts.catalog, self._parts.overlap.aliases, self._vocabulary
        )

    def sources(self) -> list[marketday.SourceInfo]:
        """The configured definitions, then the built-in ones."""
        return [source.info for source in self._parts.catalog.all()]

    def crawl(
        self,
        *sources: StrPath,
        start: Day = None,
        end: Day = None,
        base_url: str | None = None,
        rate: float | None = None,
        concurrency: int | None = None,
        retries: int | None = None,
        timeout: float | None = None,
        engine: str | None = None,
        master: str | None = None,
        progress: Callable[[Sequence[marketday.Progress]], None] | None = None,
    ) -> list[marketday.Report]:
        """Crawl sources, given by name or file, at the same time; with none, the configured ones.

        Days that cannot be proven raise nothing: each report says whether it is `complete`.
        `progress` is called a few times a second, in the calling thread.
        """
        from marketday.crawler.options import CrawlOptions
        from marketday.sources import catalog

        flags = {"rate": rate, "concurrency": concurrency, "retries": retries, "timeout": timeout}
        definitions = [
            self._parts.catalog.find(os.fspath(s)) for s in sources
        ] or self._configured()
        settings = self._settings.overridden(flags)
        options = CrawlOptions(settings, *days(start, end), rate, concurrency=concurrency)
        paths = [Path(s) for s in sources if catalog.is_file(os.fspath(s))]
        files = {source_name(path): str(path.absolute()) for path in paths}
        options = replace(options, definition_files=files)
        return self._crawl(definitions, options, base_url, self._engine(engine, master), progress)

    def import_files(
        self,
        *files: StrPath,
        source: str,
        kind: str = "prices",
        replace: bool = False,
        layout: StrPath | None = None,
        note: Note | None = None,
        **options: Unpack[FileOptions],
    ) -> marketday.Report:
        """Import price files as days of `source`. `options` supply what the files omit.

        `kind` is "prices", "rates", or "cpi" for a monthly price index, which needs `currency`.
        `layout` is a layout file or a source. Without it, each file's layout is inferred.
        `note` is told of a missing market or currency before anything is stored.
        """
        from marketday.importer.job import ImportJob

        try:
            check_name(source)
        except ValueError as error:
            raise UsageError(f"{option('source')}: {error}.") from None
        if not files:
            raise UsageError("Name a file to import.")
        reader = self._parts.file_reader(kind, layout, options)
        job = ImportJob(self._store, source, reader, replace, self._parts.overlap.aliases)
        with translate_errors(self.store):
            return job.run([Path(file) for file in files], note)

    def withdraw_file(self, source: str, file: StrPath) -> list[marketday.Decision]:
        """Remove the rows of one imported file, which is found by its bytes or by its name."""
        from marketday.importer.withdrawal import FileOverrides

        with translate_errors(self.store):
            return FileOverrides(self._store, source, self._vocabulary()).withdraw(Path(file))

    def restore_file(self, source: str, file: StrPath) -> list[marketday.Decision]:
        """Undo `withdraw_file`."""
        from marketday.importer.withdrawal import FileOverrides

        with translate_errors(self.store):
            return FileOverrides(self._store, source, self._vocabulary()).restore(Path(file))

    def inspect(
        self,
        target: StrPath,
        *,
        depth: int = 0,
        write: StrPath | None = None,
        force: bool = False,
        rate: float | None = None,
        base_url: str | None = None,
        layout: StrPath | None = None,
        show: StrPath | None = None,
        browser: bool = False,
        older_ciphers: bool = False,
        ca_file: StrPath | None = None,
        **options: Unpack[FileOptions],
    ) -> marketday.Inspection:
        """Find the prices at a URL or in a file. Stores nothing.

        `write` saves a URL's definition, or a file's layout, which `layout` can then use. `show`
        saves an HTML page of a file's cells. Given a source, tell how its site differs from its
        definition, and propose the edit.

        For a page that a script fills, give its URL with `browser`, or a file that holds a HAR or
        a browser's "Copy as cURL".
        """
        from marketday.crawler.options import CrawlOptions
        from marketday.importer.inputs import hints
        from marketday.importer.inspect_file import inspect_file
        from marketday.infer_source.capture.files import read_capture
        from marketday.infer_source.targets import Target, check_options
        from marketday.sources import catalog
        from marketday.sources.connection import Tls

        place, path = os.fspath(target), None if write is None else Path(write)
        settings, is_url = self._settings.overridden({"rate": rate}), "://" in place
        may_be_source = not is_url and (catalog.is_file(place) or not Path(place).exists())
        source = self._parts.catalog.get(place) if may_be_source else None
        capture = None if is_url or source else read_capture(Path(place))
        kind = Target.of(is_url, browser, bool(source), bool(capture))
        check_options(
            kind,
            depth=depth,
            base_url=base_url,
            layout=layout,
            show=show,
            browser=browser,
            older_ciphers=older_ciphers,
            ca_file=ca_file,
        )
        if kind is Target.FILE:
            reader = self._parts.file_reader("prices", layout, options)
            page = None if show is None else Path(show)
            return inspect_file(Path(place), reader, write=path, show=page, force=force)
        from marketday.infer_source.drift import diagnose
        from marketday.infer_source.inspect import SiteInspector

        given = hints(options), self._vocabulary()
        if source:
            crawl = CrawlOptions(settings, rate=rate)
            with translate_errors(self.store):
                return diagnose(
                    source, base_url, self._store, *given, crawl, write=path, force=force
                )
        tls = Tls(older_ciphers=older_ciphers, ca_file=os.fspath(ca_file) if ca_file else None)
        site = SiteInspector(*given, settings, tls, path, force)
        if capture:
            return site.inspect_capture(capture, place)
        return site.inspect_in_browser(place) if browser else site.inspect_url(place, depth)

    def reparse(
        self, source: StrPath, *, engine: str | None = None, master: str | None = None
    ) -> marketday.Report:
        """Rebuild a source's days from the archive alone, by today's definition and vocabulary."""
        from marketday.maintenance.reparse import reparse

        name, definition = source_name(source), self._parts.catalog.get(os.fspath(source))
        with translate_errors(self.store), self._engine(engine, master) as running:
            return reparse(self._store, name, definition, self._vocabulary(), running)

    def accept(
        self, source: StrPath, date: Day, *, reason: str, end: Day = None
    ) -> list[marketday.Decision]:
        """Accept a missing day, or those up to `end`; or publish a day that shrank."""
        first = required_day(date, "date")
        with translate_errors(self.store):
            return self._overrides(source).accept(*days(first, end or first), reason)

    @overload
    def withdraw(self, source: StrPath, date: Day, *, end: None = None) -> marketday.Decision: ...
    @overload
    def withdraw(
        self, source: StrPath, date: Day, *, end: GivenDay
    ) -> list[marketday.Decision]: ...
    def withdraw(
        self, source: StrPath, date: Day, *, end: Day = None
    ) -> marketday.Decision | list[marketday.Decision]:
        """Remove a day, or those up to `end`, as new versions with no rows. Crawls leave them."""
        with translate_errors(self.store):
            overrides = self._overrides(source)
            return overrides.withdraw(date) if end is None else overrides.withdraw_range(date, end)

    @overload
    def restore(self, source: StrPath) -> marketday.Removal: ...
    @overload
    def restore(
        self, source: StrPath, date: GivenDay, *, end: None = None
    ) -> marketday.Decision: ...
    @overload
    def restore(self, source: StrPath, date: Day, *, end: GivenDay) -> list[marketday.Decision]: ...
    def restore(
        self, source: StrPath, date: Day = None, *, end: Day = None
    ) -> marketday.Removal | marketday.Decision | list[marketday.Decision]:
        """Publish a day's previous version again, as a new version.

        With `end`, undo the withdrawals up to that day. With no day, undo the source's removal.
        """
        with translate_errors(self.store):
            if end is not None:
                return self._overrides(source).restore_range(date, end)
            if date is not None:
                return self._overrides(source).restore(date)
            return self._remover(source).restore(self._vocabulary())

    def remove(
        self, source: StrPath, *, purge: bool = False, dry_run: bool = False
    ) -> marketday.Removal:
        """Take a source out. `restore` undoes that, unless `purge` has deleted its files."""
        with translate_errors(self.store):
            result = self._remover(source).remove(purge=purge, dry_run=dry_run)
        if purge and not dry_run and self.docs.has_index():
            self.docs.follow_bulletins()  # the index has a copy of each bulletin
        return result

    def removed_sources(self) -> list[str]:
        """The sources that are removed, and not yet purged."""
        with translate_errors(self.store):
            return self._store.removed_sources()

    def compact(self, *, keep: float = 30, if_due: bool = False) -> marketday.Compaction | None:
        """Merge small files, and delete store versions that were replaced over `keep` days ago.

        With `if_due`, return None and do nothing unless many small files have accumulated.
        """
        from marketday.store import compaction

        if not 0 <= keep <= timedelta.max.days:
            raise UsageError(f"{option('keep')} must be a number of days, 0 or more.")
        with translate_errors(self.store):
            self._store.require()
            if if_due and not compaction.is_due(self._store):
                return None
            return compaction.compact(self._store, timedelta(days=keep))

    def mend(self, *sources: StrPath) -> list[marketday.Mending]:
        """Check the archive and the table of some sources, or of all, and repair any damage."""
        from marketday.maintenance.removal import no_such_source
        from marketday.maintenance.repair import repair

        with translate_errors(self.store):
            self._store.require()
            known = self._store.source_names()
            given = {source_name(source): os.fspath(source) for source in sources}
            if name := min(given.keys() - known, default=None):
                raise no_such_source(name, known)
            definitions = self._parts.catalog.known(known) | {
                name: self._parts.catalog.get(source) for name, source in given.items()
            }
            return [
                repair(self._store, name, definitions.get(name), self._vocabulary())
                for name in given or sorted(known.difference(self.removed_sources()))
            ]

    def build(self) -> list[marketday.Build]:
        """Build the bulletins and reports that are out of date, and update the search index."""
        from marketday.bulletins.build import BuildError
        from marketday.derived import build_derived

        builds, failures = build_derived(self._parts)
        if failures:
            raise BuildError("\n".join(failures), builds)
        return builds

    def bulletin(
        self,
        source: str,
        date: Day,
        *,
        market: str | None = None,
        language: str | None = None,
        note: Note | None = None,
    ) -> str:
        """One day's bulletin, as Markdown under JSON front matter. `language` translates it.

        If it is out of date, `note` gets a message with the command that rebuilds it.
        """
        from marketday import bulletins
        from marketday.bulletins.stored import BulletinCheck, read_bulletin

        name, day = source_name(source), required_day(date, "date")
        with translate_errors(self.store):
            snapshot = self._snapshot(None)
            currency, aliases = self._settings.currency, self._parts.overlap.aliases
            check = BulletinCheck(snapshot, name, day, currency, aliases, self.command)
            check.require()
            text = read_bulletin(snapshot, name, day, language, self._vocabulary())
            if note and (warning := check.warning()):
                note(warning)
        return bulletins.for_market(text, market, aliases) if market else text

    def bulletins(self, *, source: Names = ()) -> pl.DataFrame:
        """The bulletins that exist. One is `outdated` if its inputs changed after it was built."""
        from marketday.bulletins.stored import list_bulletins

        with translate_errors(self.store):
            snapshot = self._store.snapshot()
            names = [source_name(name) for name in listed(source)]
            return list_bulletins(
                snapshot, names or snapshot.sources("bulletins"), self._parts.overlap.aliases
            )

    def report(
        self,
        by: str | None = None,
        *,
        name: str | None = None,
        date: Day = None,
        to: StrPath | BinaryIO | None = None,
        format: str | None = None,
        at_version: int | None = None,
        note: Note | None = None,
        **options: Unpack[ReportOptions],
    ) -> marketday.PriceReport:
        """The report of the week or month that contains `date`, or else of the last whole one.

        `name` is a report of the settings, whose keys are then the defaults. With `to`, the report
        is also written as docx, xlsx or html. Missing prices raise nothing: check `complete`.
        """
        with translate_errors(self.store):
            self._store.require()
        return self._parts.reporter.run(
            name, {"by": by, **options}, date, to, format, at_version, note
        )

    def reports(self) -> pl.DataFrame:
        """The stored reports, newest first. One is `outdated` if `build` must check it again.

        A report of the settings that has not been built has one row, without a period.
        """
        from marketday.reports.assets.stored import list_reports

        with translate_errors(self.store):
            return list_reports(self._parts.reporter, self._store.snapshot())

    def save_report(
        self,
        name: str,
        period: Day,
        to: StrPath | BinaryIO,
        *,
        format: str | None = None,
        revision: int | None = None,
    ) -> None:
        """Write a stored report as docx, xlsx or html. `period` is any day of it."""
        from marketday.reports.assets.stored import StoredReport, find_version, require_report

        day = required_day(period, "period")
        with translate_errors(self.store):
            snapshot = self._snapshot(None)
            require_report(self._parts.reporter, snapshot, name)
            stored = StoredReport.read(snapshot, name, find_version(snapshot, name, day, revision))
        spec = self._settings.reports.get(name, ReportSpec())
        self._parts.reporter.file(spec, to, format).save(stored.document)

    def update(
        self,
        *,
        base_url: str | None = None,
        rate: float | None = None,
        progress: Callable[[Sequence[marketday.Progress]], None] | None = None,
    ) -> Update:
        """Crawl the configured sources, build, compact when that is due, sync and notify.

        A failure of one source or one step does not stop the others.
        """
        from marketday.crawler.options import CrawlOptions
        from marketday.derived import build_derived

        entries = self._parts.catalog.entries() or self._configured()
        options = CrawlOptions(
            self._settings.overridden({"rate": rate}), rate=rate, unattended=True
        )
        removed = self.removed_sources()
        refusals = [str(SourceRemoved(entry.name)) for entry in entries if entry.name in removed]
        entries = [entry for entry in entries if entry.name not in removed]
        reports = self._crawl(entries, options, base_url, self._engine(None, None), progress)
        builds, failures = build_derived(self._parts)
        failures += refusals
        compacted, synced = None, None
        with collecting_errors(failures):
            compacted = self.compact(if_due=True)
        with collecting_errors(failures):
            synced = self.sync() if self._settings.sync else None
        notifier = self._parts.notifier()
        with collecting_errors(failures):
            failures += [each.error for each in notifier.send((), failures.append) if each.error]
        found = notifier.statuses or self.status(unknown=False)
        crawled = {report.source for report in reports}
        skipped = [entry.name for entry in entries if entry.name not in crawled]
        alarms = {status.source: status.alarms for status in found if status.alarms}
        return Update(reports, builds, compacted, skipped, alarms, failures, synced)

    def check(self) -> list[marketday.Status]:
        """Like `status`, and also tell the channels of each source that failed or recovered."""
        notifier = self._parts.notifier()
        notifier.send_alarms()
        return notifier.statuses or self.status(unknown=False)

    def notify(
        self, *channels: str, test: bool = False, note: Note | None = None
    ) -> list[marketday.Delivery]:
        """Send the alarms, price alerts and reports that are due, to some channels or to all.

        With `test`, send only a test. A failed delivery raises nothing: check its `error`. `note`
        gets a message for each price alert that matches no price.
        """
        if test:
            return self._parts.notifier().test(channels)
        with translate_errors(self.store):
            self._store.require()
        return self._parts.notifier().send(channels, note or ignore_note)

    def assets(self) -> dict[str, list[str]]:
        """For each configured source, the assets that its crawl announces. Reads no store."""
        from marketday.read import events

        return {
            s.name: [f"{events.SCHEME}{s.kind}/{name}" for name in (s.name, s.renamed_from) if name]
            for s in self._configured()
        }

    def events(self, *, after: int = 0) -> list[marketday.Event]:
        """The events whose ids are above `after`, oldest first."""
        from marketday.read import events

        with translate_errors(self.store):
            return events.since(self._store.snapshot(), after)

    def read(self, asset: str, partition: Day, version: int) -> pl.DataFrame:
        """Exactly the version that an event names. Raises `ExpiredError` if it is gone."""
        from marketday.read import events

        with translate_errors(self.store):
            self._store.require()
            return events.read(self._store, asset, required_day(partition, "partition"), version)

    def status(self, *, unknown: bool = True) -> list[marketday.Status]:
        """Each source that is configured or stored. Without `unknown` names, no row is read."""
        from marketday.monitor.status import statuses

        with translate_errors(self.store):
            return statuses(self._store, self._parts.catalog, unknown=unknown)

    def coverage(self, source: str, *, start: Day = None, end: Day = None) -> pl.DataFrame:
        """For each calendar day, whether it is proven, closed, held back, never crawled, …"""
        return self._coverage(source).table(*days(start, end))

    def problems(
        self, source: str, *, start: Day = None, end: Day = None
    ) -> list[marketday.Problem]:
        """What is wrong with a source or missing from it, and the commands that would fix it."""
        from marketday.monitor.commands import Shell
        from marketday.monitor.problems import find_problems

        coverage, shell = self._coverage(source), Shell(self.store, self._parts.folder)
        with translate_errors(self.store):
            return find_problems(
                coverage, self._store, self._parts.catalog, shell, days(start, end)
            )

    def command(self, *arguments: object) -> str:
        """A `marketday` command line for this store and its settings, quoted for a shell."""
        from marketday.monitor.commands import Shell

        return Shell(self.store, self._parts.folder).command(*arguments)

    def page(self, source: str, id: str) -> marketday.ArchivedPage:
        """The archived response or file that a row's `page` names."""
        with translate_errors(self.store):
            return self.originals.page(source_name(source), id)

    def version(self) -> tuple[str, int]:
        """The store's id and version, which change whenever a day does."""
        with translate_errors(self.store):
            snapshot = self._store.snapshot()
        return snapshot.id, snapshot.version

    def vocabulary_version(self) -> Hashable:
        """A value that changes whenever one of the `vocabulary` files does."""
        return self._parts.vocabulary_version()

    def names(self, commodity: str) -> list[str]:
        """Every name that the vocabulary has for a commodity: Chinese, English, then the rest."""
        chinese, english, others = self._vocabulary().names(commodity)
        return [name for name in (chinese, english, *others) if name]

    def prices(
        self,
        *,
        source: Names = (),
        market: Names = (),
        region: Names = (),
        product: Names = (),
        start: Day = None,
        end: Day = None,
        at_version: int | None = None,
        currency: str | None = None,
        real: str | None = None,
        note: Note | None = None,
    ) -> pl.DataFrame:
        """Published rows, by source and date. `product` also finds a commodity's other names.

        `real` is a month such as "2023-02", and gives prices in that month's money. A day with no
        rate for `currency`, or a month with no index for `real`, raises `IncompleteError`. If a
        product matches nothing, `note` gets a message with the nearest names.
        """
        selection = self._select(source, start, end, at_version, market, region, product, note)
        with self._tables(selection, False, currency, real, note) as (schema, frames):
            return pl.concat([pl.DataFrame(schema=schema), *frames])

    def quotes(
        self,
        *,
        source: Names = (),
        market: Names = (),
        region: Names = (),
        product: Names = (),
        start: Day = None,
        end: Day = None,
        note: Note | None = None,
    ) -> pl.DataFrame:
        """Like `prices`, but with one name for each market, and overlaps counted once."""
        markets = [self._parts.overlap.aliases.get(name, name) for name in listed(market)]
        chosen = self._select(source, start, end, None, markets, region, product, note)
        with translate_errors(self.store):
            chosen.require_active()
            return chosen.quotes(self._parts.overlap, note)

    def rejected(
        self,
        *,
        source: Names = (),
        start: Day = None,
        end: Day = None,
        at_version: int | None = None,
    ) -> pl.DataFrame:
        """The rows that could not be read, with their cells and the reason."""
        selection = self._select(source, start, end, at_version)
        with translate_errors(self.store):
            return pl.concat([pl.DataFrame(schema=REJECTED), *selection.rejected()])

    def export(
        self,
        to: StrPath | BinaryIO,
        *,
        format: str | None = None,
        append: bool = False,
        rejected: bool = False,
        source: Names = (),
        market: Names = (),
        region: Names = (),
        product: Names = (),
        start: Day = None,
        end: Day = None,
        at_version: int | None = None,
        currency: str | None = None,
        real: str | None = None,
        verbatim: bool = False,
        note: Note | None = None,
    ) -> int:
        """Write rows to a file or a stream, in bounded memory, and return how many.

        The format defaults to the file's extension, and to CSV for a stream. A file may be on HDFS
        or S3. With `append`, a TSV file gets just the versions of days that it does not hold yet.
        Rows with no rate for `currency` or no index for `real` are skipped, and `IncompleteError`
        is raised after the others are written. `verbatim` writes CSV or TSV for a database.
        """
        from marketday import export
        from marketday.export import output

        if rejected and (market or region or product):
            raise UsageError(
                "Rejected rows have no market or product. Choose them by source and date."
            )
        selection = self._select(source, start, end, at_version, market, region, product, note)
        if append:
            return output.append_to_address(
                selection,
                format,
                to,
                self._settings.hdfs,
                partial=bool(rejected or market or region or product or currency or real),
                note=note or ignore_note,
            )
        with self._tables(selection, rejected, currency, real, note) as (schema, frames):
            return output.save_to_address(
                frames,
                schema,
                format,
                to,
                self._settings.hdfs,
                export.JSON_COLUMNS,
                for_spreadsheets=not verbatim,
            )

    def query(self, sql: str) -> pl.DataFrame:
        """Run one read-only DuckDB statement over the tables `prices`, `quotes` and `rejected`."""
        return pl.concat(self._results(sql))

    def export_query(
        self, sql: str, to: StrPath | BinaryIO, *, format: str | None = None, verbatim: bool = False
    ) -> int:
        """Write a statement's result as `export` writes rows, and return how many it has."""
        from marketday.export import output

        frames = self._results(sql)
        first = next(frames)
        return output.save_to_address(
            chain([first], frames),
            first.schema,
            format,
            to,
            self._settings.hdfs,
            for_spreadsheets=not verbatim,
        )

    def sync(
        self, url: str | None = None, *, table: str | None = None, reset: bool = False
    ) -> marketday.Sync:
        """Make a table in PostgreSQL equal to the prices. The defaults come from the settings.

        `reset` replaces all rows of a table that marketday created, whichever store filled it.
        """
        from marketday import sync

        return sync.sync(self._store, sync.Target.of(self._settings, url, table), reset=reset)

    def _crawl(
        self,
        entries: Sequence[Source | InvalidSource],
        options: CrawlOptions,
        base_url: str | None,
        engine: AbstractContextManager[Engine | None],
        progress: Callable[[Sequence[Progress]], None] | None,
    ) -> list[Report]:
        from marketday.crawler.runner import crawl_sources
        from marketday.sources.catalog import InvalidSource

        if base_url is not None:
            entries = [
                e if isinstance(e, InvalidSource) else e.served_from(base_url) for e in entries
            ]
        vocabulary, options = self._vocabulary(), replace(options, base_url=base_url)
        with translate_errors(self.store), engine as running:
            return crawl_sources(self._store, entries, options, running, vocabulary, progress)

    def _coverage(self, source: str) -> Coverage:
        from marketday.monitor.coverage import Coverage

        name = source_name(source)
        with translate_errors(self.store):
            return Coverage.load(self._store, self._store.snapshot(), self._parts.catalog, name)

    def _remover(self, source: StrPath) -> Remover:
        from marketday.maintenance.removal import Remover

        return Remover(self._store, source_name(source), self._parts.catalog)

    def _overrides(self, source: StrPath) -> Overrides:
        from marketday.importer.withdrawal import DayOverrides

        name = source_name(given := os.fspath(source))
        return DayOverrides(self._store, name, self._parts.catalog.get(given), self._vocabulary())

    def _results(self, sql: str) -> Iterator[pl.DataFrame]:
        from marketday import export
        from marketday.read.quotes import Quotes

        with translate_errors(self.store):
            snapshot = self._snapshot(None)
            files = {source: snapshot.local_files(source) for source in snapshot.active_sources()}
            rejected = pl.concat([pl.DataFrame(schema=REJECTED), *map(snapshot.rejected, files)])
            overlap = (
                Quotes(snapshot, self._parts.overlap).tables() if "quotes" in sql.lower() else {}
            )
        return export.query(sql, files, {"rejected": rejected, **overlap})

    def _select(
        self,
        source: Names,
        start: Day,
        end: Day,
        version: int | None,
        market: Names = (),
        region: Names = (),
        product: Names = (),
        note: Note | None = None,
    ) -> Selection:
        from marketday.read.selection import Selection

        first, last = days(start, end)
        sources = [source_name(name) for name in listed(source)]
        with translate_errors(self.store):
            chosen = Selection.of(self._snapshot(version), sources, first, last)
            chosen = chosen.of_markets(listed(market), listed(region), self._parts.overlap)
            if products := listed(product):
                return chosen.of_products(products, self._vocabulary(), note)
            return chosen

    def _snapshot(self, version: int | None) -> Snapshot:
        self._store.require()
        return self._store.snapshot(version)

    def _engine(
        self, engine: str | None, master: str | None
    ) -> AbstractContextManager[Engine | None]:
        chosen = self._settings.overridden({"engine": engine, "master": master})
        if chosen.engine == "spark":
            from marketday.engine import spark

            return spark.engine(chosen.master)
        if master:
            raise UsageError(f"{option('master')} needs {option('engine', 'spark')}.")
        return nullcontext()

    @contextmanager
    def _tables(
        self,
        selection: Selection,
        rejected: bool,
        currency: str | None,
        real: str | None,
        note: Note | None,
    ) -> Iterator[tuple[pl.Schema, Iterator[pl.DataFrame]]]:
        from marketday.cpi.deflator import Deflator
        from marketday.cpi.stored import ranked_indices
        from marketday.export.table import ExportTable
        from marketday.fx.convert import Converter

        code = self._settings.overridden({"currency": currency}).currency if currency else None
        base, snapshot = month(real, option("real")), selection.snapshot
        with translate_errors(self.store):
            selection.require_active()
            converter = Converter(snapshot, code) if code else None
            deflator = Deflator(ranked_indices(snapshot, self._precedence), base) if base else None
            table = ExportTable(selection, rejected, converter, deflator)
            schema = table.schema
        yield schema, self._translating_errors(table.frames())
        table.finish(note)

    def _translating_errors(self, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        with translate_errors(self.store):
            yield from frames

    def _configured(self) -> list[Source]:
        if not self._settings.sources:
            raise UsageError(
                f"Name a source to crawl, or list some as `sources` in {settings.FILE}."
            )
        return self._parts.catalog.configured()
