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
        return {day: replace(self, entries=tuple(own)) for day, own in entries.items()}


_JSON = TypeAdapter(Command)


class DayHistory(NamedTuple):
    imports: tuple[Command, ...] = ()
    withdrawn: frozenset[str] = frozenset()

    def after(self, command: Command) -> "DayHistory":
        records = {entry.record for entry in command.entries}
        if command.action == "withdraw":
            return self._replace(withdrawn=self.withdrawn | records)
        if command.action == "restore":
            return self._replace(withdrawn=self.withdrawn - records)
        return self._replace(imports=(*self.imports, command))

    def entries(self) -> Iterator[Entry]:
        """Those that are not withdrawn."""
        return (e for c in self.imports for e in c.entries if e.record not in self.withdrawn)

    def excluded(self) -> set[str]:
        """The records that are withdrawn, or replaced by another reading of their file."""
        return {*self.withdrawn, *(record for e in self.entries() for record in e.replaces)}

    def in_use(self) -> set[str]:
        return {entry.record for entry in self.entries()} - self.excluded()


@dataclass
class History:
    commands: list[Command] = field(default_factory=list)
    """Oldest first, with the snapshots."""
    days: defaultdict[date, DayHistory] = field(default_factory=lambda: defaultdict(DayHistory))

    @classmethod
    def of(cls, commands: Iterable[Command], receipts: Iterable[Receipt]) -> Self:
        """A day that is withdrawn starts again. One that is restored gets its history back."""
        history, by_time = cls(), {command.at: command for command in commands}
        current: dict[date, datetime] = {}
        replaced: dict[tuple[date, datetime], DayHistory] = {}
        events: list[tuple[datetime, Receipt | Command]] = [
            *((receipt.decided or receipt.at, receipt) for receipt in receipts),
            *by_time.items(),
        ]
        for _, event in sorted(events, key=lambda pair: pair[0]):
            if isinstance(event, Command):
                history.add(event)
                continue
            for day in event.days:
                if day in current:
                    replaced[day, current[day]] = history.days[day]
                current[day] = event.at
            if event.at in by_time and not event.decided:
                continue
            earlier = {d: replaced[d, event.at] for d in event.days if (d, event.at) in replaced}
            if event.withdrawn:
                history.days |= dict.fromkeys(event.days, DayHistory())
            elif len(earlier) == len(event.days):
                history.days |= earlier
            else:
                history.add(_snapshot(event))
        return history

    def add(self, command: Command) -> None:
        self.commands.append(command)
        for day, part in command.by_day().items():
            self.days[day] = self.days[day].after(part)

    def entries(self, *actions: str) -> Sequence[tuple[Command, Entry]]:
        return [(c, entry) for c in self.commands if c.action in actions for entry in c.entries]

    def in_use(self) -> dict[str, set[date]]:
        """The records that count, with their days. Later files may have replaced their rows."""
        found = defaultdict(set)
        for day, history in self.days.items():
            for record in history.in_use():
                found[record].add(day)
        return dict(found)


def _snapshot(receipt: Receipt) -> Command:
    spans, days = defaultdict(list), tuple(receipt.days)
    for record, start, stop in receipt.spans:
        spans[record].append((start, stop))
    entries = (Entry(record, days, spans=tuple(own)) for record, own in spans.items())
    return Command("snapshot", receipt.at, tuple(entries))
