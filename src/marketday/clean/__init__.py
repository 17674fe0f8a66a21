"""Turns cells of text into typed rows: dates, numbers, units, product names and flags."""

from marketday.clean.currencies import currency_of
from marketday.clean.dates import date_formats, find_date, parse_date
from marketday.clean.numbers import parse_number
from marketday.clean.prices import Price, decimal_marks, parse_price
from marketday.clean.rows import Cleaned, clean, stored_extra
from marketday.clean.units import is_unit, kilograms
from marketday.clean.vocabulary import Names, Vocabulary

__all__ = [
    "Cleaned",
    "Names",
    "Price",
    "Vocabulary",
    "clean",
    "currency_of",
    "date_formats",
    "decimal_marks",
    "find_date",
    "is_unit",
    "kilograms",
    "parse_date",
    "parse_number",
    "parse_price",
    "stored_extra",
]
