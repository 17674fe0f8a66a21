"""Classifies a column by its cells: prices, dates, products, units or other text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from marketday.clean import Vocabulary, date_formats, parse_date, parse_price
from marketday.clean.numbers import is_placeholder
from marketday.infer_layout import header_words

_MAX_VALUE_LENGTH = 60


@lru_cache(maxsize=1 << 14)
def is_price(text: str) -> bool:
    if len(text) > _MAX_VALUE_LENGTH or not any(map(str.isdecimal, text)):
        return False
    for mark in (".", ","):
        try:
            return parse_price(text, mark).amount is not None
        except ValueError:
            continue
    return False


@lru_cache(maxsize=1 << 14)
def is_date(text: str, format: str | None = None) -> bool:
    """Whether it is a date in any format."""
    if len(text) > _MAX_VALUE_LENGTH or not any(map(str.isdecimal, text)):
        return False
    return bool(parse_date(text, format) or date_formats([text]))


def is_written_date(text: str) -> bool:
    """Whether it is a date that cannot also be a number, unlike the Excel date 44730."""
    return not re.fullmatch(r"\d{1,7}(?:[.,]\d+)?", text) and is_date(text)


def dates_in(text: str) -> Iterator[tuple[str, str]]:
    """The pattern and the text of each date in the text, in order."""
    shapes = header_words.PHRASES["dates"]
    found = [(match, shape) for shape in shapes for match in re.finditer(shape, text)]
    for match, shape in sorted(found, key=lambda pair: pair[0].start()):
        if is_date(match[0]):
            yield shape, match[0]


@dataclass(frozen=True)
class ColumnProfile:
    """A column's header and a sample of its cells."""

    index: int
    header: str
    sample: Sequence[str]
    vocabulary: Vocabulary

    def __str__(self) -> str:
        return f'"{" ".join(self.header.split())}"' if self.header else f"number {self.index + 1}"

    @property
    def as_argument(self) -> str:
        """How the user names it in an option."""
        return self.header or str(self.index + 1)

    @property
    def meanings(self) -> frozenset[str]:
        return header_words.meanings(self.header)

    @cached_property
    def filled(self) -> list[str]:
        blank = {text for text in set(self.sample) if is_placeholder(text)}
        return [text for text in self.sample if text not in blank]

    def share(self, test: Callable[[str], object]) -> float:
        passed = {text for text in set(self.filled) if test(text)}
        return sum(text in passed for text in self.filled) / max(len(self.filled), 1)

    @cached_property
    def numbers(self) -> float:
        return self.share(is_price)

    @cached_property
    def products(self) -> float:
        return self.share(self.vocabulary.commodity) if self.is_text else 0

    @cached_property
    def units(self) -> float:
        return self.share(
            lambda text: len(text) < _MAX_VALUE_LENGTH and self.vocabulary.is_unit(text)
        )

    @cached_property
    def is_text(self) -> bool:
        return bool(self.filled) and self.numbers < 0.5 and self.share(is_written_date) < 0.5

    @cached_property
    def is_price(self) -> bool:
        """Whether it has numbers that are not price changes. Changes have a sign."""
        signed = self.share(lambda text: text.lstrip()[0] in "+-−")
        return self.numbers >= 0.5 and signed < 0.2

    @cached_property
    def is_row_number(self) -> bool:
        """Whether the sample rises in equal steps from 0 or 1, as row numbers do."""
        numbers = [int(text) for text in self.filled if text.isdecimal() and len(text) < 10]
        steps = {second - first for first, second in pairwise(numbers)}
        whole = len(numbers) == len(self.filled) > 2
        return whole and len(steps) == 1 and min(steps) > 0 and numbers[0] <= 1

    def has_kind(self, kind: str) -> bool:
        """An empty column fits every kind, because other pages may fill it."""
        if not self.filled:
            return True
        if kind == "price":
            return self.is_price
        if kind == "number":
            return self.is_price and self.numbers > 0.98
        return self.is_text or (kind == "unit" and self.units >= 0.5)
