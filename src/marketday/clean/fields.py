"""Parses the fields of one row. A ValueError carries the reason to reject the row.

These reasons are stored with the rejected rows, so their wording is part of the result.
"""

import unicodedata
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from marketday.clean.currencies import MONEY, currency_of
from marketday.clean.dates import date_formats, parse_date
from marketday.clean.numbers import Mark, parse_number
from marketday.clean.prices import parse_price
from marketday.clean.text import fold
from marketday.clean.units import words
from marketday.clean.vocabulary import Vocabulary


class PriceCell(NamedTuple):
    single: Decimal | None
    start: Decimal | None
    end: Decimal | None
    unit: str | None
    currency: str | None
    rounded: bool


class UnitAndCurrency(NamedTuple):
    unit: str | None
    currency: str | None
    kilograms: Decimal | None
    known_unit: bool


def read_date(text: str, *, format: str | None) -> tuple[date]:
    if found := parse_date(text, format):
        return (found,)
    if not text:
        raise ValueError("date is empty")
    if format:
        raise ValueError(f'date "{text}" is not a date of the form {format}')
    if formats := date_formats([text]):
        raise ValueError(f'date "{text}" needs a format, such as {" or ".join(formats)}')
    raise ValueError(f'date "{text}" is not a date')


def read_product(text: str, *, vocabulary: Vocabulary) -> tuple[str, str | None]:
    # Names that look equal must be equal. macOS decomposes accents, and exports pad with NUL.
    if not (text := unicodedata.normalize("NFC", text.replace("\0", "").strip())):
        raise ValueError("product is empty")
    return text, vocabulary.commodity(text)


def read_volume(text: str, *, decimal: Mark) -> tuple[Decimal | None]:
    try:
        number = parse_number(text, decimal)
    except ValueError as error:
        raise ValueError(f"volume {error}") from None
    if number and number < 0:
        raise ValueError(f'volume "{text}" is negative')
    return (number,)


def read_price(text: str, *, field: str, decimal: Mark) -> PriceCell:
    try:
        amount, up_to, currency, unit, rounded = parse_price(text, decimal)
    except ValueError as error:
        raise ValueError(f"{field} {error}") from None
    if min(amount or 0, up_to or 0) < 0:
        raise ValueError(f'{field} "{text}" is negative')
    if up_to is None:
        return PriceCell(amount or None, None, None, unit, currency, rounded)
    if field != "avg":
        raise ValueError(f'{field} "{text}" is a range, not one price')
    return PriceCell(None, amount or None, up_to or None, unit, currency, rounded)


def read_unit_and_currency(
    unit: str, currency: str, *in_prices: str, vocabulary: Vocabulary
) -> UnitAndCurrency:
    """`in_prices` has the unit and the currency found in each price cell, in pairs."""
    units = [text for text in (unit, *in_prices[::2]) if text]
    codes = [
        code for code in (_currency_code(currency), currency_of(unit), *in_prices[1::2]) if code
    ]
    if other := next((code for code in codes if code != codes[0]), None):
        raise ValueError(f'currency is both "{codes[0]}" and "{other}"')
    code = codes[0] if codes else None
    if not units:
        return UnitAndCurrency(None, code or currency or None, None, known_unit=False)
    money = code or (currency if "$" in currency else None)
    weight = vocabulary.kilograms(units[0], money)
    for other in units[1:]:
        same_weight = weight and weight == vocabulary.kilograms(other, money)
        if not same_weight and words(other) != words(units[0]):
            raise ValueError(f'unit is both "{units[0]}" and "{other}"')
    return UnitAndCurrency(units[0], code or currency or None, weight, vocabulary.is_unit(units[0]))


def _currency_code(currency: str) -> str | None:
    """In the currency column, any three letters are accepted as a code."""
    if len(currency) == 3 and currency.isascii() and currency.isalpha():
        return MONEY.get(fold(currency)) or currency.upper()
    return currency_of(currency)
