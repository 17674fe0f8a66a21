"""Finds the earlier imports of a file, by its bytes or by its name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePath
from typing import Literal

from marketday.days import summarize_days
from marketday.errors import MarketdayError, PageError, UsageError, suggestion
from marketday.extract import Document
from marketday.extract.cells import read_tables
from marketday.extract.formats.registry import FORMATS
from marketday.extract.layout import Pick
from marketday.importer import zip_members
from marketday.importer.history import Entry
from marketday.importer.imported_file import ImportedFile, MarketDay
from marketday.importer.inputs import file_digest, open_file
from marketday.importer.merge import describe_key, find_matches
from marketday.importer.source import ImportedSource, file_name
from marketday.ingest.cpi_pages import parse_cpi_page
from marketday.ingest.pages import parse_page
from marketday.messages import Response
from marketday.option_names import option

_MAX_LISTED = 10
_ID_LENGTH = 12
"""This much of a file's SHA-256 names it in a message."""


class EarlierImports:
    def __init__(self, source: ImportedSource) -> None:
        self._source = source
        self.valid = source.history.valid()
        self.withdrawn = {r for day in source.history.days.values() for r in day.withdrawn}
        self.notes: list[str] = []
        self._entries = defaultdict[str, list[Entry]](list)
        self._by_digest = defaultdict[str, list[str]](list)
        self._first_action: dict[str, str] = {}
        for command, entry in source.history.entries("import", "replace", "snapshot"):
            if archived := source.archived.get(entry.record):
                if entry.record not in self._entries:
                    self._by_digest[archived.digest].append(entry.record)
                    self._first_action[entry.record] = command.action
                name, digest = entry.name or file_name(archived), entry.digest or archived.digest
                self._entries[entry.record].append(replace(entry, name=name, digest=digest))

    def has(self, entry: Entry) -> bool:
        """Whether this reading of the file is recorded, and under this name."""
        known = self._entries.get(entry.record, ())
        return not entry.is_correction and any(other.name == entry.name for other in known)

    def relate(self, entry: Entry, file: ImportedFile, body: Response, replaces: bool) -> Entry:
        """Link the entry of a file that is being imported to that file's earlier records.

        Raises MarketdayError if it would double their rows, unless it `replaces` them.
        """
        others = self._same_part(file, body)
        if not others and self.withdrawn.intersection(self._by_digest[file_digest(body.body)]):
            self.notes.append(
                f"{file.name} was withdrawn before, and is now imported again. If that was not "
                "meant, withdraw it again."
            )
        changed = [r for r in others if not self._source.file(r).reads_like(file.page)]
        for record in others:
            if record not in changed and self._came_in(record, entry.digest):
                entry, file.ref = replace(entry, record=record), self._source.archived[record].ref
        self._source.use(entry.record, file)
        if replaces:
            others = self._replaced_readings(entry, file, others)
        elif changed == others:
            others = self._withdrawn_mistakes(file, others)
        else:
            return entry
        changed = [record for record in changed if record in others]
        older = {old for r in others for e in self._entries.get(r, ()) for old in e.replaces}
        records = sorted({*changed, *older & self._entries.keys()})
        days = {day for record in records for day in self.days(record)}
        self.notes += (self._replacement_note(file, record) for record in changed)
        return replace(
            entry,
            days=tuple(sorted({*entry.days, *days})),
            replaces=tuple(records),
            is_correction=bool(changed),
        )

    def restarts(self, entry: Entry) -> set[date]:
        """The withdrawn days that a file publishes again.

        A file that is corrected while it is published elsewhere leaves its withdrawn days so.
        """
        hidden = self._source.history.hidden(self._source.file(entry.record).days)
        own = (entry.record, *entry.replaces) if hidden and entry.replaces else ()
        return hidden.difference(*(self._days_in_use(r) for r in own if self._is_shown(r)))

    def left_out(self, record: str) -> set[date]:
        """The days for which a record has rows, but is not in use."""
        days = ((day, self._source.history.days[day]) for day in self._source.file(record).days)
        return {day for day, own in days if own.left_out and record in own.valid() - own.in_use()}

    def days(self, record: str) -> set[date]:
        """The days of a record's rows, and all others whose history names it."""
        own = (day for e in self._entries[record] for day in e.days)
        return {*self._source.file(record).days, *own}

    def find(self, path: Path, among: Collection[str]) -> set[str]:
        """The records of a file that a user names. If a name has several, `among` decides."""
        if path.is_file() and (records := self._with_bytes(path)):
            return records
        entries = [entry for own in self._entries.values() for entry in own]
        files = ((entry, self._source.archived[entry.record]) for entry in entries)
        members = [
            replace(entry, name=file_name(file), digest=file.digest) for entry, file in files
        ]
        is_id = len(str(path)) >= _ID_LENGTH
        named = (
            [e for e in entries if PurePath(e.name) == path and path.parent.name]
            or [e for e in entries if PurePath(e.name).name == path.name]
            or [e for e in (*entries, *members) if is_id and e.digest.startswith(str(path))]
            or [e for e in members if e.name == path.name]
        )
        if not named:
            advice = suggestion(path.name, {PurePath(entry.name).name for entry in entries})
            raise UsageError(f'No file "{path}" was imported into {self._source.name}. {advice}')
        versions = {e.digest: e for e in [e for e in named if e.record in among] or named[-1:]}
        if len(versions) > 1:
            raise UsageError(
                f'{len(versions):,} different files were imported as "{path}". Give '
                f"{option('file')} a copy of the one that you mean, or the start of its SHA-256. "
                "The latest are:\n"
                + "\n".join(map(self._describe, [*versions.values()][-_MAX_LISTED:]))
            )
        (entry,) = versions.values()
        return self._given_as(entry.digest, entry.name)

    def other_readings(self, record: str) -> Iterator[str]:
        """The valid records that have the same prices, in whatever zip they came."""
        archived, file = self._source.archived[record], self._source.file(record)
        sheets = _sheets(file, self._body(record))
        for other in self.valid.intersection(self._by_digest[archived.digest]):
            is_same = self._source.archived[other].url == archived.url or not self._uses_name(other)
            reading = self._source.file(other)
            has_sheet = not sheets or sheets & _sheets(reading, self._body(other))
            if is_same and has_sheet and not self._other_use(file, reading):
                yield other

    def _days_in_use(self, record: str) -> set[date]:
        days = self._source.file(record).days if record in self.valid else ()
        return {day for day in days if record in self._source.history.days[day].in_use()}

    def _is_shown(self, record: str) -> bool:
        """Whether it is in use on a day that is not withdrawn."""
        days = self._days_in_use(record)
        return days != self._source.history.hidden(days)

    def _with_bytes(self, path: Path) -> set[str]:
        file = open_file(path)
        records = self._given_as(file_digest(file.response.body), path.name)
        with suppress(PageError):
            if zip_members.has_several(file):
                digests = (file_digest(m.response.body) for m in zip_members.unpack(file, None))
                records |= {r for d in digests for r in self._by_digest[d] if self._is_older(r)}
        return records

    def _given_as(self, digest: str, name: str) -> set[str]:
        """Files whose names give their dates are different files, even if their bytes are equal."""
        found = {r for r, own in self._entries.items() if any(e.digest == digest for e in own)}
        found.update(self._by_digest[digest])
        named = {r for r in found if PurePath(name).name in self._names(r)}
        others = {record for record in found - named if self._uses_name(record)}
        if named:
            found -= others | {r for r in found - named if self._is_apart(r, named)}
        else:
            self._refuse_ambiguous(name, others)
        replaced = {old for record in found for e in self._entries[record] for old in e.replaces}
        return found | {r for r in replaced & self._entries.keys() if self._came_in(r, digest)}

    def _is_apart(self, record: str, others: Iterable[str]) -> bool:
        """Whether it was given another date or market than each of the others."""
        return all(_other_place(self._source.file(record), self._source.file(r)) for r in others)

    def _names(self, record: str) -> set[str]:
        given = (PurePath(entry.name).name for entry in self._entries[record])
        return {file_name(self._source.archived[record]), *given}

    def _is_older(self, record: str) -> bool:
        """An earlier release imported it, and did not record which zip it came in."""
        return bool(self._entries[record][0].spans)

    def _came_in(self, record: str, digest: str) -> bool:
        return self._is_older(record) or any(e.digest == digest for e in self._entries[record])

    def _same_part(self, file: ImportedFile, body: Response) -> list[str]:
        """The valid records that are of this file, and have a sheet in common with it."""
        records = [r for r in self._by_digest[file_digest(body.body)] if r in self.valid]
        renamed = [r for r in records if self._source.archived[r].url != body.url]
        if dated := [record for record in renamed if self._uses_name(record)]:
            if len(renamed) < len(records) or self._reads_name(file, body):
                dated = [r for r in dated if not self._source.file(r).reads_like(file.page)]
                records = [record for record in records if record not in dated]
                self.notes += (
                    f"{file.name} has the same bytes as {self._source.file(record).name}, but "
                    "their names give other rows, so both are kept."
                    for record in dated[-1:]
                )
            else:
                self._refuse_ambiguous(file.name, dated)
        if not records or not (sheets := _sheets(file, body)):
            return records
        same = [r for r in records if sheets & _sheets(self._source.file(r), self._body(r))]
        if len(same) < len(records):
            self.notes.append(
                f"{file.name}: other sheets of it were imported before, and their rows stay "
                "unless these have the same market and day. To remove them, first run "
                f"`marketday withdraw {self._source.name} --file FILE`."
            )
        return same

    def _refuse_ambiguous(self, name: str, records: Iterable[str]) -> None:
        if len(names := sorted({self._entries[record][0].name for record in records})) > 1:
            raise UsageError(
                f"{name} has the same bytes as {names[0]} and {names[1]}, whose names give their "
                "rows. Give it the name of the one that you mean."
            )

    def _replaced_readings(self, entry: Entry, file: ImportedFile, records: list[str]) -> list[str]:
        """If one reading is for the same day and market, those that were added beside it stay."""
        olds = {record: self._source.file(record) for record in records}
        uses = {record: self._other_use(file, old) for record, old in olds.items()}
        same = [record for record in records if not uses[record]]
        same = same or [r for r in records if not _other_place(file, olds[r])]
        dates = {record: _given(old, "date") for record, old in olds.items()}
        alike = (r for r in records if olds[r].page.layout.table.at == file.page.layout.table.at)
        if not same and len({dates[record] for record in alike if dates[record]}) < 2:
            return records
        if not (same := same or [r for r in records if dates[r] == _given(file, "date")]):
            raise UsageError(
                f"{file.name} was imported for several days, so it is unclear which of them to "
                "replace. Nothing was imported. Withdraw any day that is wrong, and import it "
                f"without {option('replace', True)}."
            )
        if self._first_action.get(entry.record) == "import":  # its note named the earlier ones
            same += records[: records.index(entry.record)]
        if staying := [record for record in records if record not in same]:
            days = {day for record in staying for day in olds[record].days}
            self.notes.append(
                f"{file.name} was also imported with {uses[staying[0]]}. Those rows stay as they "
                f"are, on {summarize_days(days)}."
            )
        return same

    def _withdrawn_mistakes(self, file: ImportedFile, records: list[str]) -> list[str]:
        """The readings that no day shows. They are replaced, so that `restore` doubles nothing."""
        hidden = [record for record in records if not self._is_shown(record)]
        for record in records:
            if record not in hidden:
                self._refuse_doubling(file, record)
        self.notes = list(dict.fromkeys(self.notes))
        return [r for r in hidden if not self._other_use(file, self._source.file(r))]

    def _refuse_doubling(self, file: ImportedFile, record: str) -> None:
        old = self._source.file(record)
        known = dict.fromkeys(self._stored_keys(record), (old,))
        matches = find_matches(dict.fromkeys(file.rows, (file,)), {**known})
        moved = known.keys() - {key for match in matches for key in match.known}
        if moved and (other := self._other_use(file, old)):
            self.notes.append(
                f"{file.name} was imported before with {other}, and those rows stay. If they were "
                f"a mistake, run this command again with {option('replace', True)}."
            )
        elif moved:
            raise MarketdayError(
                f"{file.name} was imported before with other options, which gave it rows "
                f"{describe_key(min(moved))}. Nothing was imported, because its rows would be "
                f"stored twice. Give {option('replace', True)} to replace its earlier rows, or "
                f"another {option('source')} to have both."
            )

    def _other_use(self, file: ImportedFile, old: ImportedFile) -> str | None:
        """What differs, if both readings can be right. A list may hold for several days."""
        columns = file.price_columns, old.price_columns
        if self._source.kind == "cpi" and file.markets != old.markets:
            return "another currency"
        if all(columns) and not set.intersection(*columns):
            return "other columns of prices"
        return _other_place(file, old)

    def _stored_keys(self, record: str) -> list[MarketDay]:
        """Without the days that were held back."""
        days = {day for entry in self._entries[record] for day in entry.days}
        return [key for key in self._source.file(record).rows if key.day in days]

    def _replacement_note(self, file: ImportedFile, record: str) -> str:
        old = self._source.file(record)
        keys = self._stored_keys(record) or [*old.rows]
        rows, days = sum(len(old.rows[key]) for key in keys), {key.day for key in keys}
        return (
            f"{file.name} was imported before with other options. That import is replaced: "
            f"{rows:,} row{'s' * (rows != 1)} on {summarize_days(days)}."
        )

    def _describe(self, entry: Entry) -> str:
        at, days = self._source.archived[entry.record].at, self._source.file(entry.record).days
        return (
            f"  {entry.digest[:_ID_LENGTH]}  {entry.name}, imported on {at:%Y-%m-%d %H:%M} UTC, "
            f"with {summarize_days(days)}"
        )

    def _body(self, record: str) -> Response:
        return self._source.archive.load(self._source.archived[record].ref).response()

    def _uses_name(self, record: str) -> bool:
        return self._reads_name(self._source.file(record), self._body(record))

    def _reads_name(self, file: ImportedFile, body: Response) -> bool:
        """Whether the file's name gives something to its rows, such as their date."""
        layout = file.page.layout
        nameless = Document(replace(body, url="file:"), layout.table.encoding, packs_rows=True)
        parse = parse_cpi_page if self._source.kind == "cpi" else parse_page
        try:
            return not file.reads_like(parse(nameless, layout))
        except PageError:
            return True


def _given(file: ImportedFile, name: Literal["date", "market"]) -> Pick | None:
    """The one value of all its rows. Beside a column, a value only fills the empty cells."""
    layout = file.page.layout
    return None if name in layout.columns else layout.values.get(name)


def _other_place(file: ImportedFile, old: ImportedFile) -> str | None:
    for name in ("date", "market"):
        now, before = _given(file, name), _given(old, name)
        if now and before and now != before:
            return f"another {name}"
    return None


def _sheets(file: ImportedFile, body: Response) -> set[str]:
    """The sheets that were read. Empty if the format has none."""
    layout = file.page.layout
    if not FORMATS[layout.table.format].has_sheets:
        return set()
    document = Document(body).opened(layout.table.member, layout.table.encoding)
    return {reading.grid.title for reading in read_tables(document, layout)}
