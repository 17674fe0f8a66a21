"""Opens a user's file, and checks the options that go with it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from marketday.arguments import FileOptions, day
from marketday.clean import currency_of
from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.fields import FILE_FIELDS
from marketday.infer_layout import Hints
from marketday.limits import MAX_BODY_BYTES
from marketday.messages import Response
from marketday.option_names import option


@dataclass(frozen=True, slots=True)
class InputFile:
    name: str
    """For messages: the path as given, or "prices.zip: a.csv" for a member of a zip."""
    response: Response
    """What is parsed and archived."""


def open_file(path: Path) -> InputFile:
    try:
        with path.open("rb") as file:
            body = file.read(MAX_BODY_BYTES + 1)
    except OSError as error:
        raise MarketdayError(f"{path} cannot be read: {error.strerror}.") from None
    if len(body) > MAX_BODY_BYTES:
        raise MarketdayError(f"{path} is larger than {MAX_BODY_BYTES >> 20} MB. Split it by date.")
    return InputFile(str(path), file_response(path.name, body))


def file_digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def file_response(name: str, body: bytes) -> Response:
    return Response(f"file:{quote(name, errors='replace')}", 200, (), body)


def hints(options: FileOptions, kind: str = "prices") -> Hints:
    if kind not in FILE_FIELDS:
        advice = suggestion(kind, FILE_FIELDS)
        raise UsageError(f'{option("kind")}: unknown kind "{kind}". {advice}')
    if kind == "cpi" and not options.get("currency"):
        raise UsageError(
            "A price index applies to the prices in one currency. Name it, as in "
            f"{option('currency', 'KES')}."
        )
    fields, columns = FILE_FIELDS[kind], options.get("columns") or {}
    if name := min(columns.keys() - fields.keys(), default=None):
        raise UsageError(
            f'{option("columns")}: "{name}" is not a field. {suggestion(name, fields)}'
        )
    currency = (options.get("currency") or "").upper()
    if kind == "cpi":  # the currency of a price is normalised later, with its row
        currency = currency_of(currency) or currency
    given: dict[str, Any] = {
        **options,
        "columns": {fields[name]: str(header) for name, header in columns.items()},
        "currency": currency or None,
        "date": day(options.get("date"), option("date")),
    }
    return Hints(**given)
