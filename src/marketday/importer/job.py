"""An import: read the files, merge them with the stored days, archive and publish."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from marketday.clean import Vocabulary, extra_cells
from marketday.clean.names import region_key
from marketday.cpi.stored import indices_of
from marketday.errors import StoreError, UsageError
from marketday.extract import Document
from marketday.importer.merge import FILE_CLASSES, ImportedFile, ImportMerge
from marketday.importer.reader import FileReader, Reading
from marketday.ingest.outcome import RunOutcome, RunStats
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage
from marketday.ingest.publish import Guard, Publisher, require_kind
from marketday.ingest.receipts import ArchiveIndex
from marketday.ingest.report import Report, make_report
from marketday.ingest.stage_rates import STAGERS
from marketday.messages import RecordRef, Response
from marketday.option_names import option
from marketday.prove import Proven
from marketday.schema import format_days, summarize_days
from marketday.sources import ecb_files
from marketday.store import Archive, DayVersion, Snapshot, Store


@dataclass(frozen=True, slots=True)
class ImportJob:
    store: Store
    source: str
    reader: FileReader
    replace: bool
    aliases: Mapping[str, str]
    """Maps a market's other names to its canonical name."""

    @property
    def kind(self) -> str:
        return self.reader.kind

    @property
    def vocabulary(self) -> Vocabulary:
        return self.reader.vocabulary

    def run(self, paths: Sequence[Path]) -> Report:
        """Nothing is published if a file is refused. A part that is left unread is reported."""
        if self.source in self.store.crawled_sources():
            raise UsageError(
                f'"{self.source}" is a crawled source. Give {option("source")} another name.'
            )
        files: dict[ImportedFile, Response] = {}
        stats, outcome, unread = RunStats(), RunOutcome(self.source, self.kind, False), list[str]()
        for reading in map(self.reader.read, paths):
            files |= {self._file(p.file.name, p.page): p.file.response for p in reading.files}
            stats.add(RunStats(pages=len(reading.files), notes=[*_notes(reading)]))
            unread += _unread(reading)
        days = {day for file in files for day in file.page.days}
        with self.store.writing(self.source) as archive:
            before, cache = self.store.snapshot(), PageCache(archive, None)
            require_kind(before, self.source, self.kind)
            ledger = before.ledger(self.source, self.kind)
            stored = ledger.days_read
            merge = ImportMerge(cache, self._file, self.aliases)
            for proven in self._stored_days(
                archive, {day: stored[day] for day in days & stored.keys()}
            ):
                merge.add_stored(proven)
            for file, response in files.items():
                # The same rates from another file would not follow the ECB's calendar.
                is_ecb = self.kind == "rates" and _is_ecb(file, response)
                merge.add(file, self.replace, takes_over=is_ecb)
            stats.notes += merge.notes
            if self.kind == "rates":
                stats.notes += _calendar_notes(files, days & ledger.days.keys() - stored.keys())
            elif self.kind == "prices":
                stats.notes += (n for file in files for n in _region_notes(file, before))
            for file in merge.suppliers():
                file.ref = file.ref or self._archive_file(archive, files[file], file.page)
            whole = merge.proven(datetime.now(UTC))

            stager = STAGERS[self.kind](self.store, self.source, self.vocabulary, cache, None)
            with Publisher(stager, outcome, archive, _ChangeGuard(before.version)) as publisher:
                publisher.put(whole)
            if back := (ledger.latest.keys() - ledger.days.keys()) & days & outcome.written:
                stats.notes.append(
                    f"Withdrawn days are published again: {format_days(back)}. "
                    "Withdraw them again if that was not meant."
                )
            if self.kind == "cpi":
                stats.notes += _break_notes(files, self.store.snapshot(), self.source)
            report = make_report(stats, outcome, self.store.snapshot())
        if unread:
            report = replace(report, complete=False, proof="incomplete", unread=tuple(unread))
        if self.kind == "rates":  # closed days get rates too
            return report
        rows, rejected = merge.count(excluding=outcome.held)
        return replace(report, rows=rows, rejected=rejected)

    def _file(self, name: str, page: ParsedPage) -> ImportedFile:
        return FILE_CLASSES[self.kind](name, page, self.source, self.vocabulary)

    def _stored_days(self, archive: Archive, versions: dict[date, DayVersion]) -> list[Proven]:
        if not versions:
            return []
        found = list(
            ArchiveIndex.of(archive.scan()).days({day: v.read_at for day, v in versions.items()})
        )
        if lost := versions.keys() - {day for proven in found for day in proven.days}:
            raise StoreError(
                f"The archive of {self.source} has lost the files of {min(lost)}, so they cannot "
                f"be compared with these. Restore it from a backup, or give {option('source')} "
                "another name."
            )
        return found

    def _archive_file(self, archive: Archive, file: Response, page: ParsedPage) -> RecordRef:
        layout = page.layout.model_dump(mode="json", by_alias=True, exclude_unset=True)
        options = {name: value for name, value in asdict(self.reader.hints).items() if value}
        options["layout"] = self.reader.declared.location if self.reader.declared else ""
        if self.kind != "prices":
            options["kind"] = self.kind
        return archive.add_file(file, json.dumps(layout), json.dumps(options, default=str))


def _notes(reading: Reading) -> Iterator[str]:
    for parsed in reading.files:
        yield from (f"{parsed.file.name}: {warning}" for warning in parsed.warnings)
    yield from reading.notes


def _calendar_notes(files: Mapping[ImportedFile, Response], reusing: set[date]) -> Iterator[str]:
    """`reusing` has the files' days that had the rates of an earlier day until now."""
    for file, response in files.items():
        if _is_ecb(file, response):
            yield (
                f"{file.name} is recognised as the ECB's file, so weekends and TARGET holidays get "
                "the rates of the working day before them, with that day as their rate_date."
            )
        elif days := reusing.intersection(file.page.days):
            yield (
                f"{file.name} has rates for {summarize_days(days)}, when the ECB was closed. They "
                "replace the rates that were kept from its last working day. To have both, import "
                f"this file with another {option('source')}."
            )


def _break_notes(files: Iterable[ImportedFile], snapshot: Snapshot, source: str) -> Iterator[str]:
    """The stored index is searched, because a new base often starts with a new file."""
    given = {(key.market, key.day) for file in files for key in file.market_days}
    for index in indices_of(snapshot, source):
        for months, warning in index.breaks().items():
            if any((index.currency, month) in given for month in months):
                yield warning


def _region_notes(file: ImportedFile, snapshot: Snapshot) -> Iterator[str]:
    """A stored row with no region joins the only market of its name, perhaps in another state."""
    if "region" not in file.page.layout.columns or not snapshot.data_files(file.source):
        return
    given = file.cleaned.rows.drop_nulls(["market", "region", "extra"]).unique(["market", "region"])
    regions, keys = defaultdict(set), set()
    for market, region, extra in given.select("market", "region", "extra").rows():
        regions[market].add(region_key(region))
        keys |= {key for key, value in extra_cells(extra).items() if value == region}
    unplaced = snapshot.scan(file.source).filter(
        pl.col("region").is_null(), pl.col("market").is_in(given["market"].implode())
    )
    stored = unplaced.select("market", "extra").drop_nulls().unique().collect().rows()
    named = {(m, own) for m, extra in stored for k, own in extra_cells(extra).items() if k in keys}
    for market, own in sorted(named):
        if region_key(own) not in {"", *regions[market]}:
            yield (
                f"{file.name} has {market} in another region than {own}, which is named in stored "
                f"rows of {market} that have no region. The two may be taken for one market until "
                "you import the file of those rows again."
            )


def _is_ecb(file: ImportedFile, response: Response) -> bool:
    has_its_base = ecb_files.BASE in file.page.cells.fields.get("currency", ())
    return has_its_base and ecb_files.is_ecb_file(Document(response), file.page.layout.table.member)


def _unread(reading: Reading) -> Iterator[str]:
    for parsed in reading.files:
        yield from (f"{parsed.file.name}: {sentence}" for sentence in parsed.account.unread)
    yield from reading.unread


@dataclass(frozen=True, slots=True)
class _ChangeGuard(Guard):
    """The files were merged with the stored days as they were at `start_version`."""

    start_version: int

    def keep(self, proven: Proven, stored: Mapping[date, DayVersion]) -> set[date]:
        for day, version in stored.items():
            if version.store_version > self.start_version:
                raise StoreError(f"Another machine has just changed {day}. Run the import again.")
        return set()
