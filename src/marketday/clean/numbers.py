"""Parses numbers as markets write them. A number is read exactly or refused."""

import re
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Literal

from marketday import lazy
from marketday.clean.currencies import MONEY_PATTERN
from marketday.clean.text import fold, plain
from marketday.clean.word_lists import read_tsv
from marketday.limits import MAX_VALUE_LENGTH

Mark = Literal[".", ","]

_PLACEHOLDERS = {fold(text).replace(" ", "") for (text,) in read_tsv("placeholders")}
_PLACES = Decimal("0.0001")
_MAX_NUMBER = 10**14  # what decimal(18, 4) leaves for the whole part
_RATE_PLACES, _MAX_RATE = Decimal("1e-8"), 10**9
_SINGLE_PRECISION = Decimal("1e-7")
_NOISE_AROUND_ZERO = Decimal("1e-12")


def _pattern(mark: str, separators: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<gap>[{separators}])\d{{3}}(?:(?P=gap)\d{{3}})*"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?=[{mark}٫]?\d)(?P<whole>\d*|{thousands}{lakhs})"
        rf"(?:[{mark}٫](?P<fraction>\d*))?(?P<exponent>e[+-]?\d{{1,3}})?",
        re.ASCII,
    )


_NUMBER = {".": _pattern(".", ", '٬"), ",": _pattern(",", ". '٬")}
_MONEY = MONEY_PATTERN.pattern
_RAND = r"r(?= ?\d[\d ,]*[.,]\d\d$)"  # without cents, "R1" may be a grade
_MONEY_AROUND = lazy.pattern(
    rf"^(-?)(?:(?:{_MONEY}|{_RAND}) ?){{1,2}}|(?: ?{_MONEY}){{1,2}}$|/[-=]$"
)


def parse_number(text: str, decimal: Mark = ".") -> Decimal | None:
    """The number in a cell, or None if the cell says that there is none.

    It is rounded half up to 4 decimals. Raises ValueError if it is unreadable, or does not fit
    decimal(18, 4).
    """
    return read_number(text, decimal)[0]


def read_number(text: str, decimal: Mark) -> tuple[Decimal | None, bool]:
    """The result of `parse_number`, and whether rounding dropped real digits."""
    number = _parse_exact(text, decimal)
    return (None, False) if number is None else _round_to_column(number, text)


@lru_cache(maxsize=2**16)
def parse_rate(text: str, decimal: Mark) -> Decimal | None:
    """Like `parse_number`, for an exchange rate: positive, and with 8 decimals."""
    if (number := _parse_exact(text, decimal)) is None:
        return None
    if not _RATE_PLACES <= number < _MAX_RATE:
        raise ValueError(f'"{text}" is not an exchange rate')
    return number.quantize(_RATE_PLACES, ROUND_HALF_UP)


def check_length(text: str) -> None:
    if len(text) > MAX_VALUE_LENGTH:
        raise ValueError(f'"{text[:20]}…" is longer than {MAX_VALUE_LENGTH:,} characters')


def _parse_exact(text: str, decimal: Mark) -> Decimal | None:
    check_length(text)
    match = _NUMBER[decimal].fullmatch(text)
    if not match:
        if is_placeholder(text) or not (bare := _without_money(text)).strip("- "):
            return None
        match = _NUMBER[decimal].fullmatch(bare)
    if not match:
        raise ValueError(f'"{text}" is not a number')
    whole = re.sub(r"\D", "", match["whole"]) or "0"
    fraction = f".{match['fraction']}" if match["fraction"] else ""
    return Decimal(f"{match['sign']}{whole}{fraction}{match['exponent'] or ''}")


def is_placeholder(text: str) -> bool:
    folded = fold(text).replace(" ", "")
    return not folded.strip("-_.*/\\?") or folded.strip("()#") in _PLACEHOLDERS


def _without_money(text: str) -> str:
    # Folding would turn superscripts and fractions into digits.
    if any(char.isnumeric() and not char.isdecimal() for char in text):
        return plain(text)
    return _MONEY_AROUND.sub(r"\1", fold(text))


def _round_to_column(number: Decimal, text: str) -> tuple[Decimal, bool]:
    if abs(number) >= _MAX_NUMBER - _PLACES / 2:
        raise ValueError(f'"{text}" is too large')
    rounded = number.quantize(_PLACES, ROUND_HALF_UP)
    if rounded == number:
        return number, False
    if not rounded and abs(number) > _NOISE_AROUND_ZERO:
        raise ValueError(f'"{text}" is too small for 4 decimals')
    # Dropping digits that binary floating point added does not count as rounding.
    return rounded, bool(rounded) and abs(rounded - number) > abs(number) * _SINGLE_PRECISION
