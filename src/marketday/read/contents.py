"""The columns of each kind of asset, and the rows of those that are stored as text."""

from collections.abc import Sequence

import polars as pl

from marketday.cpi import stored as cpi
from marketday.fx import convert
from marketday.fx.rates import RATE
from marketday.schema import ROW
from marketday.store import DayVersion, Snapshot

_TEXT = pl.Schema({"source": pl.String(), "date": pl.Date(), "text": pl.String()})
_SCHEMAS = {"prices": ROW, "rates": RATE, "cpi": cpi.CPI}
_READERS = {"rates": convert.as_rows, "cpi": cpi.as_rows}


def schema_of(kind: str) -> pl.Schema:
    return _SCHEMAS.get(kind, _TEXT)


def blob_rows(
    snapshot: Snapshot, kind: str, source: str, versions: Sequence[DayVersion]
) -> pl.DataFrame:
    """A derived kind, such as bulletins, has one row with the text of each version."""
    if kind in _READERS:
        return _READERS[kind](snapshot, source, versions)
    texts = snapshot.blobs(source, kind).get({version.digest for version in versions})
    return pl.DataFrame([(source, v.date, texts[v.digest]) for v in versions], _TEXT, orient="row")
