"""Parses a price cell, which can also have a range, a currency and a unit."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from marketday import lazy
from marketday.clean.currencies import currency_of
from marketday.clean.numbers import Mark, check_length, read_number
from marketday.clean.text import plain
from marketday.clean.units import is_unit
from marketday.limits import MAX_VALUE_LENGTH

_PER = re.compile(r"(.+?) ?(?:/|\bper\b|每) ?(.+)", re.IGNORECASE)
_TO = re.compile(r"(?<=.)(?:--?|~|至|到| to | a | à )(?=.*\d)")
_ARROWS = "[↑↓↗↘→⬆⬇▲▼△▽]\ufe0f?"
_NOTES = lazy.pattern(rf"^{_ARROWS} ?(?=.*\d)|(?<=\d) ?(?:[*†‡¹²³⁰⁴-⁹]{{1,3}}|{_ARROWS})$")
_FIGURE = r"\d[\d.,]*(?: ?%)?"
_SIGNED = rf"(?:{_ARROWS} ?[+-]?|[+±-]) ?{_FIGURE}"
_UNCHANGED = r"0(?:[.,]0+)? ?%?|[=-]"
# Without brackets, "37 -2" may be a range, and "37 → 40" an old and a new price.
_CHANGE = lazy.pattern(
    rf" ?[(\[] ?(?:{_SIGNED}(?:[,;/ ]+(?:{_SIGNED}|{_FIGURE}(?<=%)))?"
    rf"|{_FIGURE} ?{_ARROWS}|{_ARROWS}|{_UNCHANGED}) ?[)\]]$"
    rf"| ?(?![→↗↘]){_ARROWS} ?[+-]?{_FIGURE}(?: ?\([+-]?{_FIGURE}\))?$"
    rf"| [+-]{_FIGURE}(?<=%)$"
)
_MARKS: tuple[Mark, Mark] = (".", ",")


class Price(NamedTuple):
    amount: Decimal | None
    up_to: Decimal | None = None
    """The other end, if the cell has a range."""
    currency: str | None = None
    unit: str | None = None
    rounded: bool = False


def parse_price(text: str, decimal: Mark = ".") -> Price:
    """Like `parse_number`, but also accepts "2.5-3.0" and "3.5元/斤". Raises ValueError.

    A footnote mark, a trend arrow or a signed change beside the price is ignored.
    """
    check_length(text)
    currency = currency_of(text)
    try:
        number, rounded = read_number(text, decimal)
        return Price(number, currency=currency, rounded=rounded)
    except ValueError as error:
        amount, unit = _NOTES.sub("", _without_change(text)), None
        if (match := _PER.fullmatch(amount)) and is_unit(match[2]):
            amount, unit = match.groups()
        start, end, *_ = *_TO.split(amount, maxsplit=1), ""
        try:
            first, first_rounded = read_number(start, decimal)
            second, second_rounded = read_number(end, decimal)
        except ValueError:
            raise error from None
        if first is None and end:
            raise
        return Price(first, second, currency, unit, first_rounded or second_rounded)


def range_ends(text: str) -> tuple[str, str]:
    """The two ends of a range, as text. Any other cell is both ends."""
    if len(text) > MAX_VALUE_LENGTH:
        return text, text
    start, *end = _TO.split(_without_change(text), maxsplit=1)
    return (start.strip(), end[0].strip()) if end else (text, text)


def decimal_marks(texts: Iterable[str]) -> list[Mark]:
    """The decimal mark of a column of prices, or both marks if the user has to choose.

    Values that are valid with only one mark (12.5, 0.875, "1,5") decide by majority, so a typo
    loses only its own row. If there is no majority and the column has values such as 1,234 or
    1.234, which differ a thousandfold between the marks, both marks are returned.
    """
    votes: Counter[Mark] = Counter()
    differ = False
    for text in set(texts):
        parsed = {mark: price for mark in _MARKS if (price := _try_parse(text, mark))}
        if len(parsed) == 1:
            votes.update(parsed.keys())
        differ |= len(set(parsed.values())) == 2
    if votes["."] != votes[","]:
        return [votes.most_common(1)[0][0]]
    return list(_MARKS) if differ or votes else ["."]


def _without_change(text: str) -> str:
    """The plain text. A change that follows no number is kept, so that it is refused."""
    rest = _CHANGE.sub("", text := plain(text))
    return rest if any(map(str.isdecimal, rest)) else text


def _try_parse(text: str, decimal: Mark) -> Price | None:
    try:
        return parse_price(text, decimal)
    except ValueError:
        return None
