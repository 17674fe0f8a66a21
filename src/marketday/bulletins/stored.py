"""Reads the bulletins that have been built."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from marketday.bulletins.build import KIND, outdated_days
from marketday.bulletins.translate import translate_bulletin
from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, UsageError
from marketday.localized import LANGUAGES
from marketday.option_names import option
from marketday.read.series import TRADE, shown_spec
from marketday.store import Snapshot

_LIST = pl.Schema(
    {
        "source": pl.String(),
        "date": pl.Date(),
        "revision": pl.Int64(),
        "rows": pl.Int64(),
        "outdated": pl.Boolean(),
    }
)


def list_bulletins(snapshot: Snapshot, sources: Iterable[str]) -> pl.DataFrame:
    """The bulletins that `read_bulletin` can read, by source and date."""
    rows = []
    for source in sources:
        built, outdated = snapshot.ledger(source, KIND).days, outdated_days(snapshot, source)
        for day in sorted(built.keys() & snapshot.ledger(source).days.keys()):
            rows.append((source, day, built[day].version, built[day].rows, day in outdated))
    return pl.DataFrame(rows, _LIST, orient="row")


def read_bulletin(
    snapshot: Snapshot, source: str, day: date, language: str | None, vocabulary: Vocabulary
) -> str:
    """The bulletin in the current wording. A `language` also translates its product names."""
    if day not in snapshot.ledger(source).days:
        raise MarketdayError(
            f'"{source}" has no published day {day}. `marketday status` shows its days.'
        )
    if not (version := snapshot.ledger(source, KIND).days.get(day)):
        raise MarketdayError(
            f"The bulletin of {source} for {day} has not been built. Run `marketday build`."
        )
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
