"""The state that one crawl of a source leaves for the next. Each crawl overwrites it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from pydantic import TypeAdapter, ValidationError

from marketday import lazy
from marketday.days import ListCounts, format_range
from marketday.messages import RecordRef
from marketday.store.files import Files
from marketday.store.manifests import Ledger

PATH = "runs/{}.json"


@dataclass(frozen=True, slots=True)
class HeldBack:
    """Days that could not be proven. A bound is None where the days are not known."""

    first: date | None
    last: date | None
    reason: str

    def __contains__(self, day: date) -> bool:
        return (self.first or day) <= day <= (self.last or day)

    def __str__(self) -> str:
        return f"{format_range(self.first, self.last)}, because {self.reason}"


@dataclass(frozen=True, slots=True)
class Accepted:
    """A missing day that a user has accepted."""

    date: date
    reason: str
    at: datetime
    and_earlier: bool = False
    """It was the last day of a held-back range with no known start, and stands for all of that."""

    def applies_to(self, ledger: Ledger) -> bool:
        """It no longer applies once a later crawl has fetched the day."""
        return self.date not in ledger.days or ledger.days[self.date].read_at < self.at


@dataclass(frozen=True, slots=True)
class Unfinished:
    """A crawl whose archived pages the next crawl can reuse."""

    since: datetime
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class LastPage:
    """The archived reply of a source that is one page, which a 304 can stand for."""

    key: str
    """A digest of the definition and the request."""
    record: RecordRef
    rows: int
    is_confirmed: bool = False
    """Two crawls have downloaded this body, or it has a checksum. If not, a 304 is checked."""


@dataclass(frozen=True, slots=True)
class Revalidation:
    page: LastPage | None = None
    trusted: bool | None = None
    """The site has answered a conditional request with a new page; False after a wrong 304."""


@dataclass(frozen=True, slots=True)
class KnownLists:
    """What lets a crawl of many lists skip their older days. The keys are hashes of names."""

    counts: Mapping[str, ListCounts] = field(default_factory=dict)
    dated: Mapping[str, date] = field(default_factory=dict)
    """The day of each linked table that is the page of one day."""
    key: str = ""
    """A digest of the definition, the vocabulary and the stored days that this is true for."""


@dataclass(frozen=True, slots=True)
class CrawlState:
    last_attempt: datetime | None = None
    last_success: datetime | None = None
    held_back: tuple[HeldBack, ...] = ()
    unfinished: Unfinished | None = None
    order_doubted: bool = False
    searched: tuple[tuple[date, date], ...] = ()
    """Ranges in which all the site's days are published. The other days in them were closed."""
    ask_again: tuple[date, ...] = ()
    """Days that were unexpectedly empty or small. The next crawl requests them once more."""
    scope: str | None = None
    """The `Source.scope` that `searched`, `reply_sizes` and `unfinished` are true for."""
    scope_changed: datetime | None = None
    reply_sizes: Mapping[str, int] = field(default_factory=dict)
    """How many rows or links each page had, for a source with many lists."""
    known_lists: KnownLists = field(default_factory=KnownLists)
    revalidation: Revalidation = Revalidation()
    failure: str | None = None
    """The error that ended the last crawl before it could report."""
    catching_up: bool = False
    """The last crawl was publishing days when its time ran out, and had no other problem."""
    shrunk: tuple[date, ...] = ()
    """Held-back days for which the archive has a complete version with fewer prices."""
    rechecked: datetime | None = None
    unarchived: tuple[date, ...] = ()
    """Published days whose pages are missing from the archive, and must be fetched again."""
    accepted: tuple[Accepted, ...] = ()
    """A copy of what the archive records."""
    asked: tuple[tuple[date, date], ...] = ()
    """Ranges that the site answered for after their closing time, even if that proved nothing."""
    definition_file: str | None = None
    base_url: str | None = None
    """These two are what the last crawl was given, for the commands that the dashboard shows."""

    def accepting(self, days: Iterable[Accepted]) -> "CrawlState":
        by_time = sorted([*self.accepted, *days], key=lambda accepted: accepted.at)
        latest = {accepted.date: accepted for accepted in by_time}
        return replace(self, accepted=tuple(latest[day] for day in sorted(latest)))


_JSON = lazy.constant(lambda: TypeAdapter(CrawlState))


def read(files: Files, source: str) -> CrawlState:
    try:
        return _JSON.validate_json(files.read(PATH.format(source)))
    except (FileNotFoundError, ValidationError):  # the next crawl rebuilds the state
        return CrawlState()


def write(files: Files, source: str, state: CrawlState) -> None:
    files.write(PATH.format(source), _JSON.dump_json(state, indent=2))


def sources(files: Files) -> list[str]:
    names = (entry.path.removeprefix("runs/") for entry in files.list("runs"))
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]
