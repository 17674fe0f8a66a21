"""Reads the bulletins that have been built, and says why one is missing or out of date."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from marketday.bulletins.build import KIND, missing_rates, outdated_days
from marketday.bulletins.figures import Aliases
from marketday.bulletins.translate import translate_bulletin
from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, UsageError
from marketday.localized import LANGUAGES, MessageTable, name_list
from marketday.option_names import option
from marketday.read.series import TRADE, shown_spec
from marketday.store import Snapshot

_message = MessageTable(Path(__file__).with_name("notes.toml"))
_LIST = pl.Schema(
    {
        "source": pl.String(),
        "date": pl.Date(),
        "revision": pl.Int64(),
        "rows": pl.Int64(),
        "outdated": pl.Boolean(),
    }
)


class NoBulletin(MarketdayError):
    """A day has no bulletin. The `reason` leads up to the `command`."""

    def __init__(self, reason: str, command: str) -> None:
        super().__init__(reason, command)
        self.reason, self.command = reason, command

    def __str__(self) -> str:
        return f"{self.reason}: {self.command}"


@dataclass(frozen=True, slots=True)
class BulletinCheck:
    snapshot: Snapshot
    source: str
    day: date
    currency: str | None
    """The setting that `build` would use."""
    aliases: Aliases
    command: Callable[..., str]

    def require(self) -> None:
        """Raise `NoBulletin` unless the bulletin can be read."""
        if self.source not in self.snapshot.sources():
            raise NoBulletin(self._reason("no_source"), self.command("status"))
        prices = self.snapshot.ledger(self.source)
        if prices.is_removed:
            raise NoBulletin(self._reason("removed"), self.command("restore", self.source))
        if self.day not in prices.latest:
            raise NoBulletin(self._reason("no_prices"), self.command("status"))
        if self.day not in prices.days:
            restore = self.command("restore", self.source, self.day)
            raise NoBulletin(self._reason("withdrawn"), restore)
        if self.day not in self.snapshot.ledger(self.source, KIND).days:
            raise NoBulletin(self._build_reason("not_built", "waiting"), self.command("build"))

    def warning(self) -> str | None:
        """What to tell the reader, if the bulletin is out of date."""
        if self.day not in outdated_days(self.snapshot, self.source, self.aliases):
            return None
        return f"{self._build_reason('outdated', 'outdated_waiting')}: {self.command('build')}"

    def _build_reason(self, if_ready: str, if_waiting: str) -> str:
        missing = missing_rates(self.snapshot, self.source, self.day, self.currency)
        key = if_waiting if missing else if_ready
        return self._reason(key, have=name_list(missing), want=self.currency)

    def _reason(self, key: str, **values: object) -> str:
        return _message(key, source=self.source, day=self.day, **values)


def list_bulletins(snapshot: Snapshot, sources: Iterable[str], aliases: Aliases) -> pl.DataFrame:
    """The bulletins that `read_bulletin` can read, by source and date."""
    rows = []
    for source in sources:
        built, outdated = (
            snapshot.ledger(source, KIND).days,
            outdated_days(snapshot, source, aliases),
        )
        for day in sorted(built.keys() & snapshot.ledger(source).days.keys()):
            rows.append((source, day, built[day].version, built[day].rows, day in outdated))
    return pl.DataFrame(rows, _LIST, orient="row")


def read_bulletin(
    snapshot: Snapshot, source: str, day: date, language: str | None, vocabulary: Vocabulary
) -> str:
    """A built bulletin in the current wording. A `language` also translates its product names."""
    version = snapshot.ledger(source, KIND).days[day]
    text = snapshot.blobs(source, KIND).get([version.digest])[version.digest]
    if language is None:
        return translate_bulletin(text)
    if language not in LANGUAGES:
        raise UsageError(f"{option('language')} must be {' or '.join(LANGUAGES)}.")
    days = sorted({day, *(used.partition for used in version.inputs)})
    rows = snapshot.scan(source, days[0], days[-1]).filter(pl.col("date").is_in(days))
    names = rows.select("product", "spec", TRADE.alias("trade")).unique().collect().rows()
    # Older bulletins have each spec as it is stored.
    items = {(name, s) for name, spec, trade in names for s in (spec, shown_spec(spec, trade))}
    return translate_bulletin(text, language, items, vocabulary)
