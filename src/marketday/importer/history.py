"""What was imported into each day, in order. It is read from the archive alone.

Receipts say which rows a day has. Only this history says which rows it would have without a file.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from marketday.ingest.receipts import Receipt
from marketday.store import Archive, Record

_NOTE = "import"


@dataclass(frozen=True, slots=True)
class Entry:
    """One file of a command. Each member of a zip is a file."""

    record: str
    days: tuple[date, ...]
    """The days that it has, and those of the records that it replaces."""
    name: str = ""
    digest: str = ""
    """`name` and `digest` are those of what the user gave, which may be a zip."""
    replaces: tuple[str, ...] = ()
    """The records of the same file that were read with other options."""
    is_correction: bool = False
    """Until this command, one of those records was in use."""
    takes_over: bool = False
    """It also supplies the market days that it only repeats."""
    guesses_currency: bool = False
    spans: tuple[tuple[int, int], ...] = ()
    """Only in a `snapshot`: the slices of its rows that were published."""


@dataclass(frozen=True, slots=True)
class Command:
    action: Literal["import", "replace", "withdraw", "restore", "snapshot"]
    """A `snapshot` stands for a receipt of an earlier release, which recorded no commands."""
    at: datetime
    """Its receipts have the same time."""
    entries: tuple[Entry, ...]
    restarts: frozenset[date] = frozenset()
    """The withdrawn days that it publishes again, with only its own rows."""

    @classmethod
    def of(cls, record: Record) -> "Command | None":
        return _JSON.validate_json(record.block) if record.note == _NOTE else None

    def write(self, archive: Archive) -> None:
        archive.add_note(_NOTE, _JSON.dump_json(self, exclude_defaults=True))

    def by_day(self) -> dict[date, Self]:
        entries = defaultdict(list)
        for entry in self.entries:
            for day in entry.days:
                entries[day].append(entry)
        return {
            day: replace(self, entries=tuple(own), restarts=self.restarts & {day})
            for day, own in entries.items()
        }


_JSON = TypeAdapter(Command)


class DayHistory(NamedTuple):
    """Nothing is forgotten, so what happens to a file also applies where its rows are not shown."""

    imports: tuple[Command, ...] = ()
    withdrawn: frozenset[str] = frozenset()
    """The records of the files that were taken back."""
    left_out: frozenset[tuple[datetime, str]] = frozenset()
    """Imports, by time and record, from before a restart or after a version that was restored."""
    is_hidden: bool = False
    """A user has withdrawn the day."""

    def after(self, command: Command) -> "DayHistory":
        records = {entry.record for entry in command.entries}
        if command.action == "withdraw":
            return self._replace(withdrawn=self.withdrawn | records)
        if command.action == "restore":
            added = records - self.withdrawn
            left_out = frozenset(use for use in self.left_out if use[1] not in added)
            return self._replace(withdrawn=self.withdrawn - records, left_out=left_out)
        if not command.restarts:
            return self._replace(imports=(*self.imports, command))
        # It replaced nothing, so it must not remove the products of a file that is added again.
        joining = tuple(replace(entry, is_correction=True) for entry in command.entries)
        imports = (*self.imports, replace(command, entries=joining))
        return DayHistory(imports, self.withdrawn, _uses(self.imports))

    def back_to(self, earlier: "DayHistory") -> "DayHistory":
        """The day with the files that it had then, as those files are now."""
        left_out = {*earlier.left_out, *_uses(self.imports[len(earlier.imports) :])}
        kept = set[str]()
        for command in self.imports:
            for entry in command.entries:
                if (use := (command.at, entry.record)) not in left_out or kept & {*entry.replaces}:
                    left_out.discard(use)
                    kept.add(entry.record)
        return self._replace(left_out=frozenset(left_out), is_hidden=False)

    def selected(self) -> Iterator[Command]:
        """The imports that are not left out."""
        for command in self.imports:
            own = tuple(e for e in command.entries if (command.at, e.record) not in self.left_out)
            if own:
                yield replace(command, entries=own) if self.left_out else command

    def entries(self) -> Iterator[Entry]:
        """Those that are not withdrawn."""
        return (e for c in self.imports for e in c.entries if e.record not in self.withdrawn)

    def excluded(self) -> set[str]:
        """The records that are withdrawn, or replaced by another reading of their file."""
        return {*self.withdrawn, *(record for e in self.entries() for record in e.replaces)}

    def valid(self) -> set[str]:
        return {entry.record for entry in self.entries()} - self.excluded()

    def in_use(self) -> set[str]:
        """The valid records that are not left out. Later files may have replaced their rows."""
        return {record for _, record in _uses(self.selected())} - self.excluded()


@dataclass
class History:
    commands: list[Command] = field(default_factory=list)
    """Oldest first, with the snapshots."""
    days: defaultdict[date, DayHistory] = field(default_factory=lambda: defaultdict(DayHistory))
    read_at: dict[date, datetime] = field(default_factory=dict)
    """The time of each day's last receipt that has rows."""
    _versions: dict[tuple[date, datetime], DayHistory] = field(default_factory=dict)

    @classmethod
    def of(cls, commands: Iterable[Command], receipts: Iterable[Receipt]) -> Self:
        history, by_time = cls(), {command.at: command for command in commands}
        events: list[tuple[datetime, Receipt | Command]] = [
            *((receipt.decided or receipt.at, receipt) for receipt in receipts),
            *by_time.items(),
        ]
        for _, event in sorted(events, key=lambda pair: pair[0]):
            if isinstance(event, Command):
                history._add(event)
            else:
                history._add_receipt(event, event.at in by_time and not event.decided)
        return history

    def restored(self, day: date, read_at: datetime) -> DayHistory:
        """What a day's history becomes when its version of that time is restored."""
        now = self.days[day]
        return now.back_to(now if read_at == self.read_at[day] else self._versions[day, read_at])

    def entries(self, *actions: str) -> Sequence[tuple[Command, Entry]]:
        return [(c, entry) for c in self.commands if c.action in actions for entry in c.entries]

    def valid(self) -> set[str]:
        """The records that are neither withdrawn nor replaced, even if no day shows them."""
        return {record for day in self.days.values() for record in day.valid()}

    def hidden(self, days: Iterable[date]) -> set[date]:
        return {day for day in days if self.days[day].is_hidden}

    def _add(self, command: Command) -> None:
        self.commands.append(command)
        for day, part in command.by_day().items():
            self.days[day] = self.days[day].after(part)

    def _add_receipt(self, receipt: Receipt, has_command: bool) -> None:
        if receipt.withdrawn:
            for day in () if has_command else receipt.days:
                self.days[day] = self.days[day]._replace(is_hidden=True)
            return
        for day in receipt.days.keys() & self.read_at.keys():
            self._versions[day, self.read_at[day]] = self.days[day]
        if not has_command:
            if all((day, receipt.at) in self._versions for day in receipt.days):
                self.days |= {day: self.restored(day, receipt.at) for day in receipt.days}
            else:
                self._add(_snapshot(receipt, self.hidden(receipt.days)))
        self.read_at |= dict.fromkeys(receipt.days, receipt.at)


def _uses(imports: Iterable[Command]) -> frozenset[tuple[datetime, str]]:
    return frozenset((command.at, entry.record) for command in imports for entry in command.entries)


def _snapshot(receipt: Receipt, restarts: Iterable[date]) -> Command:
    spans, days = defaultdict(list), tuple(receipt.days)
    for record, start, stop in receipt.spans:
        spans[record].append((start, stop))
    entries = (Entry(record, days, spans=tuple(own)) for record, own in spans.items())
    return Command("snapshot", receipt.at, tuple(entries), frozenset(restarts))
