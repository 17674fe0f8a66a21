"""The layout of a file of exchange rates: a row for each currency, or a column for each."""

import re
from collections.abc import Sequence

from marketday.clean import date_formats, decimal_marks
from marketday.config.toml import validate
from marketday.errors import UsageError
from marketday.extract import Document, extract
from marketday.extract.grid import header_key
from marketday.extract.layout import Layout
from marketday.infer_layout import candidates
from marketday.infer_layout.hints import Guess, Hints

_WORDS = {
    "date": ("date", "day", "time", "time_period", "日期"),
    "product": ("currency", "code", "quote", "币种", "货币"),
    "avg": ("rate", "value", "obs_value", "汇率"),
    "currency": ("base", "base_currency", "基准货币"),
}
_CODE = r"^\s*([A-Z]{3})\s*$"
_TITLE_ROWS = 20


def infer_rates_layout(document: Document, hints: Hints) -> Guess:
    """In a layout of rates, `product` is the currency, `avg` its rate and `currency` the base."""
    inner = document.opened(encoding=(codec := hints.encoding or "auto"))
    format = candidates.format_of(inner)
    for table in candidates.tables(inner, format, hints):
        for header in (table.grid.header, *table.grid.rows[:_TITLE_ROWS]):
            if keys := _keys(header, hints):
                keys["table"] |= {"format": format, "encoding": codec, **table.settings}
                return _settled(document, keys, hints)
    raise UsageError(
        "No rates were found. Give it the header date,currency,rate, or date and a column for each "
        "currency's code; or name the columns with --column currency=… --column rate=…."
    )


def _keys(header: Sequence[str], hints: Hints) -> dict[str, dict[str, object]] | None:
    columns: dict[str, object] = {
        field: text
        for field, words in _WORDS.items()
        for text in header
        if header_key(text) in words
    }
    for field, text in hints.columns.items():
        if not text.isdecimal() and header_key(text) not in map(header_key, header):
            return None
        columns[field] = int(text) if text.isdecimal() else text
    values: dict[str, object] = {"currency": hints.currency or "EUR"}
    if "date" not in columns:
        if not hints.date:
            return None
        values["date"] = str(hints.date)
    if {"product", "avg"} <= columns.keys():
        return {"table": {}, "columns": columns, "values": values}
    if any(re.match(_CODE, text) for text in header) and columns.keys() <= {"date", "currency"}:
        across = {"field": "product", "pattern": _CODE}
        return {"table": {"across": across}, "columns": columns, "values": values}
    return None


def _settled(document: Document, keys: dict[str, dict[str, object]], hints: Hints) -> Guess:
    """Add how dates and numbers are written, which only the values can tell."""
    fields = extract(document, validate(Layout, keys, "The guessed layout")).fields
    formats = [hints.date_format] if hints.date_format else date_formats(fields.get("date", ()))
    marks = [hints.decimal] if hints.decimal else decimal_marks(fields.get("avg", ()))
    if len(formats) > 1:
        raise UsageError(f"Its dates fit {' and '.join(formats)}. Choose with --date-format.")
    if len(marks) > 1:
        raise UsageError('Its rates read with either decimal mark. Give --decimal "." or ",".')
    keys["table"] |= {"decimal": next(iter(marks), "."), "date_format": next(iter(formats), None)}
    assumed = not hints.currency and "currency" not in keys["columns"]
    warnings = ["Its rates are taken as units for 1 EUR; --currency names another base."] * assumed
    return Guess(validate(Layout, keys, "The guessed layout"), [], warnings, {})
