"""Tells two numbers in one cell ("120 150") from one number with a space in it ("1 250")."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

from marketday.clean import Price, decimal_marks, parse_price
from marketday.clean.numbers import Mark
from marketday.extract.runs import SEPARATOR

_GAP = re.compile(rf"(?<=\d)(?:{re.escape(SEPARATOR)}|\s++)(?=\d)")
_CLEAR_GAP = re.compile(rf"\d(?:{re.escape(SEPARATOR)}|[^\S\r\n\t]*+[\r\n\t]\s*+)\d")
_NEAR = 3
"""A number may be a price of a column if it is within this factor of the column's prices."""
_FAR = 20
"""It is not one if it is this many times the highest."""


def separate(texts: Sequence[str]) -> Sequence[str]:
    """The cells of one price column, with those that hold two numbers rewritten.

    In a column of ranges they become ranges. Otherwise they become text that cleaning rejects.
    """
    joined = ";".join(texts)
    if (" " not in joined and joined.isprintable()) or not _GAP.search(joined):
        return texts
    column = _Column(texts)
    changed = {text: new for text in column.spaced if (new := column.rewrite(text)) != text}
    return [changed.get(text, text) for text in texts] if changed else texts


class _Column:
    def __init__(self, texts: Sequence[str]) -> None:
        distinct = set(texts)
        self.spaced = {text for text in distinct if _GAP.search(text)}
        self._mark: Mark = decimal_marks(distinct)[0]
        self._prices = {text: price for text in distinct if (price := self._parse(text))}
        pairs = {text for text in self.spaced if self._pair(text)}
        others = [
            self._prices[text] for text in texts if text in self._prices and text not in pairs
        ]
        self._has_ranges = sum(price.up_to is not None for price in others) > len(others) / 2
        amounts = _amounts(set(others))
        self._low, self._high = min(amounts, default=Decimal(0)), max(amounts, default=Decimal(0))
        # A cell such as "1 250" in a column of hundreds shows that the column groups its digits.
        grouped = (text for text in pairs & self._prices.keys() if self._is_grouped(text))
        self._highest = max([self._high, *_amounts(self._prices[text] for text in grouped)])

    def rewrite(self, text: str) -> str:
        pair, whole = self._pair(text), self._prices.get(text)
        is_clear = _CLEAR_GAP.search(text) is not None
        are_prices = pair is not None and all(map(self._is_near, pair))
        is_far = whole is None or max(_amounts([whole]), default=0) > self._highest * _FAR
        if not (is_clear or (are_prices and is_far)):
            return text
        if self._has_ranges and pair and are_prices and pair[0] <= pair[1]:
            return _GAP.sub(" - ", text)
        if whole is None and SEPARATOR not in text:
            return text  # cleaning rejects it as it is
        return f"{_GAP.sub(' and ', text)} (several numbers in one cell)"

    def _parse(self, text: str) -> Price | None:
        with suppress(ValueError):
            price = parse_price(text, self._mark)
            return None if price.amount is None else price
        return None

    def _pair(self, text: str) -> tuple[Decimal, Decimal] | None:
        """The numbers on the two sides of the only gap. One that starts with 0 is not a price."""
        parts = _GAP.split(text)
        if len(parts) != 2 or re.match(r"0\d", parts[1]):
            return None
        prices = [*filter(None, map(self._parse, parts))]
        amounts = _amounts(prices)
        return (amounts[0], amounts[1]) if len(prices) == len(amounts) == 2 else None

    def _is_near(self, amount: Decimal) -> bool:
        return self._low / _NEAR <= amount <= self._high * _NEAR

    def _is_grouped(self, text: str) -> bool:
        pair = self._pair(text)
        return pair is not None and pair[0] < self._low / _NEAR and not _CLEAR_GAP.search(text)


def _amounts(prices: Iterable[Price]) -> list[Decimal]:
    return [amount for price in prices for amount in (price.amount, price.up_to) if amount]
