"""An import: read the files, merge them with the stored days, archive and publish."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from marketday.clean import extra_cells
from marketday.clean.names import region_key
from marketday.cpi.stored import indices_of
from marketday.days import format_days, summarize_days
from marketday.errors import MarketdayError, UsageError
from marketday.extract import Document
from marketday.extract.layout import Layout
from marketday.importer.batch import GivenFile, NewFile, read_files
from marketday.importer.history import Command, Entry
from marketday.importer.identity import EarlierImports
from marketday.importer.imported_file import FILE_CLASSES, ImportedFile
from marketday.importer.merge import Given, ImportMerge, chosen_rows
from marketday.importer.reader import FileReader
from marketday.importer.source import Change, ImportedSource, file_name
from marketday.importer.stored_pages import layout_json
from marketday.importer.withdrawal import still_withdrawn
from marketday.infer_layout.unit_currency import no_currency_warning, yuan_warning
from marketday.ingest.outcome import RunOutcome
from marketday.ingest.publish import require_kind
from marketday.ingest.report import Report, make_report
from marketday.ingest.stats import RunStats
from marketday.localized import name_list
from marketday.messages import RecordRef, Response
from marketday.option_names import option
from marketday.read.notes import Note
from marketday.sources import ecb_files
from marketday.store import Archive, Snapshot, Store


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

    def run(self, paths: Sequence[Path], note: Note | None = None) -> Report:
        """Nothing is published if a file is refused. A part that is left unread is reported.

        `note` is told what the files lack before anything is stored. Without it, the report is.
        """
        if self.source in self.store.crawled_sources():
            raise UsageError(
                f'"{self.source}" is a crawled source. Give {option("source")} another name.'
            )
        readings = [*read_files(self.reader, paths)]
        layouts: dict[str, Layout] = {}
        files = {self._file(new, layouts): (new, each) for each in readings for new in each.files}
        stats = RunStats(pages=len(files), notes=[n for each in readings for n in _notes(each)])
        for text in _lack_notes(files) if self.kind == "prices" else ():
            (note or stats.note)(text)
        with self.store.writing(self.source) as archive:
            require_kind(self.store.snapshot(), self.source, self.kind)
            vocabulary = self.reader.vocabulary
            source = ImportedSource(self.store, self.source, self.kind, vocabulary, archive)
            report = self._import(source, files, stats)
        if unread := tuple(text for reading in readings for text in _unread(reading)):
            return replace(report, complete=False, proof="incomplete", unread=unread)
        return report

    def _import(
        self,
        source: ImportedSource,
        files: Mapping[ImportedFile, tuple[NewFile, GivenFile]],
        stats: RunStats,
    ) -> Report:
        earlier, ledger = EarlierImports(source), source.ledger
        entries = {file: self._entry(earlier, file, *files[file]) for file in files}
        command = Command(
            "replace" if self.replace else "import",
            datetime.now(UTC),
            (*entries.values(),),
            frozenset().union(*map(earlier.restarts, entries.values())),
        )
        days = {day for entry in command.entries for day in entry.days}
        hidden = source.history.hidden(days) - command.restarts
        stored = source.replay(days, command).suppliers
        merge = ImportMerge(self.aliases, dict(stored))
        own = [
            Given(
                source.file(entry.record),
                [key for key in file.rows if key.day not in hidden],
                entry,
            )
            for file, entry in entries.items()
        ]
        given = merge.add(own, self.replace)
        stats.add(RunStats(notes=earlier.notes + merge.notes))
        if self.kind == "rates":
            responses = {file: new.response() for file, (new, _) in files.items()}
            closed = days & ledger.days.keys() - ledger.days_read.keys()
            stats.notes += _calendar_notes(responses, closed)
        elif self.kind == "prices":
            stats.notes += _region_notes(files, self.store.snapshot(), self.source)

        is_new = merge.suppliers != stored or not all(map(earlier.has, command.entries))
        for file, entry in entries.items():
            if file.ref:
                source.pages.use(file.ref, file.page)
            else:
                file.ref = self._archive_file(source.archive, files[file][0].response(), file)
                source.pages.put(file.ref, file.page)
            entries[file] = replace(entry, record=file.ref.id)
        change = source.stage(merge.suppliers, days, command.at)
        command = _without_held(replace(command, entries=(*entries.values(),)), change)
        outcome = RunOutcome(self.source, self.kind, False)
        if is_new or change.staged.drafts or change.emptied:
            outcome.written = source.commit(command, change)
        found = {key.day: change.proven.days[key.day] for key in given}
        outcome.record_published(replace(change.proven, days=found), change.staged.refused)

        stats.notes += _day_notes(source, command, change, hidden & _days_of(files))
        if self.kind == "cpi":
            stats.notes += _break_notes(files, self.store.snapshot(), self.source)
        report = make_report(stats, outcome, self.store.snapshot())
        if self.kind == "rates":  # closed days get rates too
            return report
        counted = [(f, rows) for key, f, rows in chosen_rows(given) if key.day not in outcome.held]
        rejected = sum(len(file.rejected.intersection(rows)) for file, rows in counted)
        valid = sum(len(rows) for _, rows in counted) - rejected
        return replace(report, rows=valid, rejected=rejected)

    def _file(self, new: NewFile, layouts: dict[str, Layout]) -> ImportedFile:
        """Files that share the object of their layout are cleaned together."""
        layout = layouts.setdefault(layout_json(new.page.layout), new.page.layout)
        page = replace(new.page, layout=layout)
        return FILE_CLASSES[self.kind](new.name, page, self.reader.vocabulary, new.overview)

    def _entry(
        self, earlier: EarlierImports, file: ImportedFile, new: NewFile, given: GivenFile
    ) -> Entry:
        response = new.response()
        entry = Entry(
            record=f"new:{id(file)}",
            days=tuple(file.days),
            name=given.name.encode(errors="replace").decode(),
            digest=given.digest,
            # The same rates from another file would not follow the ECB's calendar.
            takes_over=self.kind == "rates" and _is_ecb(file, response),
            guesses_currency=yuan_warning() in new.warnings,
        )
        return earlier.relate(entry, file, response, self.replace)

    def _archive_file(self, archive: Archive, response: Response, file: ImportedFile) -> RecordRef:
        options = {name: value for name, value in asdict(self.reader.hints).items() if value}
        options["layout"] = self.reader.declared.location if self.reader.declared else ""
        if self.kind != "prices":
            options["kind"] = self.kind
        layout = layout_json(file.page.layout)
        return archive.add_file(response, layout, json.dumps(options, default=str))


def _without_held(command: Command, change: Change) -> Command:
    """A day that is held back stays as it was. A correction is made whole, or not at all."""
    held = change.staged.refused
    if days := sorted(held.keys() & {d for e in command.entries if e.replaces for d in e.days}):
        raise MarketdayError(
            f"{days[0]} cannot be published, because {held[days[0]]}. Nothing was imported, and "
            "the earlier rows stay. Check the options with `marketday inspect`."
        )
    entries = (replace(e, days=tuple(d for d in e.days if d not in held)) for e in command.entries)
    return replace(command, entries=tuple(entries))


def _lack_notes(files: Collection[ImportedFile]) -> Iterator[str]:
    effects = {
        "currency": ("CODE", "its prices cannot be converted, or compared with others"),
        "market": ("NAME", "its rows count as one market, named after the source"),
    }
    for field, (value, effect) in effects.items():
        if lacking := [file for file in files if field in file.overview.lacking]:
            first, *others = lacking
            names = first.name + f" and {len(others):,} more" * bool(others)
            some = " for some rows" * (field in first.overview.found)
            yield (
                f"{names}: No {field} was found{some}, so {effect}. To correct that, run the same "
                f"command with {option(field, value)} {option('replace', True)}."
            )


def _days_of(files: Iterable[ImportedFile]) -> set[date]:
    return {day for file in files for day in file.days}


def _day_notes(
    source: ImportedSource, command: Command, change: Change, hidden: Collection[date]
) -> Iterator[str]:
    if change.emptied:
        yield f"These days have no rows left, and are withdrawn: {format_days(change.emptied)}."
    if hidden:
        yield still_withdrawn(source.name, hidden)
    restarts = {day: part for day, part in command.by_day().items() if part.restarts}
    if restarts:
        yield (
            f"Withdrawn days are published again: {format_days(restarts)}. "
            "Withdraw them again if that was not meant."
        )
    left_out = defaultdict(set)
    for day, part in restarts.items():
        before = source.history.days[day]
        after = before.after(part)
        for record in before.in_use() & after.valid() - after.in_use():
            if record in source.archived and day in source.file(record).days:
                left_out[file_name(source.archived[record])].add(day)
    if left_out:
        yield (
            f"The rows of {name_list(sorted(left_out))} stay out of "
            f"{format_days(set().union(*left_out.values()))}. To add a file's rows again, run "
            f"`marketday restore {source.name} --file FILE`."
        )


def _notes(reading: GivenFile) -> Iterator[str]:
    for file in reading.files:
        others = (text for text in file.warnings if text != no_currency_warning())
        yield from (f"{file.name}: {warning}" for warning in others)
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
    given = {(key.market, key.day) for file in files for key in file.rows}
    for index in indices_of(snapshot, source):
        for months, warning in index.breaks().items():
            if any((index.currency, month) in given for month in months):
                yield warning


def _region_notes(files: Iterable[ImportedFile], snapshot: Snapshot, source: str) -> Iterator[str]:
    """A stored row with no region joins the only market of its name, perhaps in another state."""
    placed = [file for file in files if "region" in file.page.layout.columns]
    if not placed or not snapshot.data_files(source):
        return
    markets = {market for file in placed for market, _ in file.overview.regions}
    unplaced = snapshot.scan(source).filter(
        pl.col("region").is_null(),
        pl.col("market").is_in(pl.Series([*markets], dtype=pl.String).implode()),
    )
    stored = unplaced.select("market", "extra").drop_nulls().unique().collect().rows()
    for file in placed:
        regions, keys = defaultdict(set), set()
        for (market, region), extra in file.overview.regions.items():
            regions[market].add(region_key(region))
            keys |= {key for key, value in extra_cells(extra).items() if value == region}
        cells = ((market, extra_cells(extra)) for market, extra in stored if market in regions)
        for market, own in sorted({(m, row[k]) for m, row in cells for k in row.keys() & keys}):
            if region_key(own) not in {"", *regions[market]}:
                yield (
                    f"{file.name} has {market} in another region than {own}, which is named in "
                    f"stored rows of {market} that have no region. The two may be taken for one "
                    "market until you import the file of those rows again."
                )


def _is_ecb(file: ImportedFile, response: Response) -> bool:
    has_its_base = ecb_files.BASE in file.page.cells.fields.get("currency", ())
    return has_its_base and ecb_files.is_ecb_file(Document(response), file.page.layout.table.member)


def _unread(reading: GivenFile) -> Iterator[str]:
    for file in reading.files:
        yield from (f"{file.name}: {sentence}" for sentence in file.unread)
    yield from reading.unread
