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
from marketday.importer.history import Command, Entry
from marketday.importer.identity import EarlierImports
from marketday.importer.imported_file import FILE_CLASSES, ImportedFile
from marketday.importer.inputs import InputFile
from marketday.importer.merge import Given, ImportMerge, chosen_rows
from marketday.importer.reader import FileReader, ParsedFile, Reading
from marketday.importer.source import Change, ImportedSource, file_digest
from marketday.importer.withdrawal import still_withdrawn
from marketday.infer_layout.unit_currency import no_currency_warning, yuan_warning
from marketday.ingest.outcome import RunOutcome
from marketday.ingest.publish import require_kind
from marketday.ingest.report import Report, make_report
from marketday.ingest.stats import RunStats
from marketday.messages import RecordRef, Response
from marketday.option_names import option
from marketday.read.notes import Note
from marketday.sources import ecb_files
from marketday.store import Archive, Snapshot, Store

_MAX_NAMED = 5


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
        readings = [*map(self.reader.read, paths)]
        files = {
            self._file(parsed): (parsed, reading.given)
            for reading in readings
            for parsed in reading.files
        }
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
        files: Mapping[ImportedFile, tuple[ParsedFile, InputFile]],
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
        responses = {file: parsed.file.response for file, (parsed, _) in files.items()}
        if self.kind == "rates":
            closed = days & ledger.days.keys() - ledger.days_read.keys()
            stats.notes += _calendar_notes(responses, closed)
        elif self.kind == "prices":
            stats.notes += (n for file in files for n in _region_notes(file, self.store.snapshot()))

        is_new = merge.suppliers != stored or not all(map(earlier.has, command.entries))
        for file, entry in entries.items():
            file.ref = file.ref or self._archive_file(source.archive, responses[file], file)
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
        valid = sum(len(file.valid.intersection(rows)) for file, rows in counted)
        return replace(report, rows=valid, rejected=sum(len(rows) for _, rows in counted) - valid)

    def _file(self, parsed: ParsedFile) -> ImportedFile:
        file_class = FILE_CLASSES[self.kind]
        return file_class(parsed.file.name, parsed.page, self.source, self.reader.vocabulary)

    def _entry(
        self, earlier: EarlierImports, file: ImportedFile, parsed: ParsedFile, given: InputFile
    ) -> Entry:
        response = parsed.file.response
        entry = Entry(
            record=f"new:{id(file)}",
            days=tuple(file.days),
            name=given.name.encode(errors="replace").decode(),
            digest=file_digest(given.response.body),
            # The same rates from another file would not follow the ECB's calendar.
            takes_over=self.kind == "rates" and _is_ecb(file, response),
            guesses_currency=yuan_warning() in parsed.warnings,
        )
        return earlier.relate(entry, file, response, self.replace)

    def _archive_file(self, archive: Archive, response: Response, file: ImportedFile) -> RecordRef:
        layout = file.page.layout.model_dump(mode="json", by_alias=True, exclude_unset=True)
        options = {name: value for name, value in asdict(self.reader.hints).items() if value}
        options["layout"] = self.reader.declared.location if self.reader.declared else ""
        if self.kind != "prices":
            options["kind"] = self.kind
        return archive.add_file(response, json.dumps(layout), json.dumps(options, default=str))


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
        if lacking := [file for file in files if file.cleaned[field].has_nulls()]:
            first, *others = lacking
            names = first.name + f" and {len(others):,} more" * bool(others)
            some = " for some rows" * bool(first.cleaned[field].count())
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
                left_out[source.archived[record].name].add(day)
    if left_out:
        names = sorted(left_out)
        more = f" and {len(names) - _MAX_NAMED:,} more" * (len(names) > _MAX_NAMED)
        yield (
            f"The rows of {', '.join(names[:_MAX_NAMED])}{more} stay out of "
            f"{format_days(set().union(*left_out.values()))}. To add a file's rows again, run "
            f"`marketday restore {source.name} --file FILE`."
        )


def _notes(reading: Reading) -> Iterator[str]:
    for parsed in reading.files:
        others = (text for text in parsed.warnings if text != no_currency_warning())
        yield from (f"{parsed.file.name}: {warning}" for warning in others)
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


def _region_notes(file: ImportedFile, snapshot: Snapshot) -> Iterator[str]:
    """A stored row with no region joins the only market of its name, perhaps in another state."""
    if "region" not in file.page.layout.columns or not snapshot.data_files(file.source):
        return
    given = file.cleaned.drop_nulls(["market", "region", "extra"]).unique(["market", "region"])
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
