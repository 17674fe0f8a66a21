"""Price indices in the store. A partition is one month, with a value for each currency."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

import polars as pl
from pydantic import TypeAdapter

from marketday import lazy
from marketday.cpi.series import PriceIndex
from marketday.store import DayVersion, Snapshot

CPI = pl.Schema(
    {"source": pl.String(), "date": pl.Date(), "currency": pl.String(), "index": pl.Decimal(18, 8)}
)

_JSON = lazy.constant(lambda: TypeAdapter(dict[str, Decimal]))


def as_text(by_currency: Mapping[str, Decimal]) -> str:
    return _JSON.dump_json(dict(sorted(by_currency.items()))).decode()


def as_rows(snapshot: Snapshot, source: str, versions: Sequence[DayVersion]) -> pl.DataFrame:
    texts = snapshot.blobs(source, "cpi").get({version.digest for version in versions})
    rows = [
        (source, version.date, *entry)
        for version in versions
        for entry in _JSON.validate_json(texts[version.digest]).items()
    ]
    return pl.DataFrame(rows, schema=CPI, orient="row")


def indices_of(snapshot: Snapshot, source: str) -> list[PriceIndex]:
    values: dict[str, dict[date, Decimal]] = defaultdict(dict)
    rows = as_rows(snapshot, source, [*snapshot.ledger(source, "cpi").days.values()])
    for _, month, currency, value in rows.rows():
        values[currency][month] = value
    return [PriceIndex(currency, source, own) for currency, own in values.items()]


def ranked_indices(snapshot: Snapshot, precedence: Sequence[str]) -> dict[str, list[PriceIndex]]:
    """Each currency's indices: by `precedence`, then with the most months first, then by name."""

    def rank(index: PriceIndex) -> tuple[int, int, str]:
        place = precedence.index(index.source) if index.source in precedence else len(precedence)
        return place, -len(index.values), index.source

    every = (index for name in snapshot.sources("cpi") for index in indices_of(snapshot, name))
    found = defaultdict(list)
    for index in sorted(every, key=rank):
        found[index.currency].append(index)
    return dict(found)
