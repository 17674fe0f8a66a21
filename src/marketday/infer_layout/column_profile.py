"""Classifies a column by its cells: prices, dates, products, units or other text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, zip_longest
from statistics import median

from marketday.clean import Vocabulary, find_dates
from marketday.clean.numbers import is_placeholder
from marketday.extract.cell_kinds import MAX_VALUE_LENGTH, is_number, is_price, is_written_date
from marketday.extract.grid import Line, lone_cell
from marketday.infer_layout import find_header, header_words

_MAX_NAME_WORDS = 12
_SAMPLE_ROWS = 200
_MAX_HEADER_ROWS = 3
"""A column with no name may have counted these too."""


def product_in(text: str, vocabulary: Vocabulary) -> str:
    """The known product that the text is, or that one or two of its words name."""
    if vocabulary.commodity(text):
        return text
    words = [word for word in re.split(r"[\s,/()]+", text) if word][:_MAX_NAME_WORDS]
    phrases = (*map(" ".join, pairwise(words)), *words)
    return next((phrase for phrase in phrases if vocabulary.commodity(phrase)), "")


@dataclass(frozen=True)
class ColumnProfile:
    """A column's header and a sample of its cells."""

    index: int
    header: str
    sample: Sequence[str]
    vocabulary: Vocabulary
    labels: Sequence[str] = ()
    """The cells of a header that has several rows."""
    described_as: frozenset[str] = frozenset()
    """The meanings that something other than its header gives it."""

    def __str__(self) -> str:
        return f'"{" ".join(self.header.split())}"' if self.header else f"number {self.index + 1}"

    @property
    def as_argument(self) -> str:
        """How the user names it in an option."""
        return self.header or str(self.index + 1)

    @cached_property
    def meanings(self) -> frozenset[str]:
        if self.described_as:
            return self.described_as
        # Above a column of names, the upper labels often name the header's rows instead.
        last = header_words.meanings(self.labels[-1]) if self.labels else frozenset()
        whole = header_words.meanings(self.header)
        is_own = last & {"product", "market", "region", "date"} and self.is_text
        return last if is_own and not ("code" in whole and self.has_codes) else whole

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
    def figures(self) -> float:
        """Like `numbers`, with percentages too."""
        return self.share(is_number)

    @cached_property
    def size(self) -> float:
        """The median number of digits before the decimal mark, whichever mark that is."""
        numbers = (re.search(r"\d+(?:[., ]\d{3}(?!\d))*", text) for text in self.filled)
        lengths = [len(re.sub(r"\D", "", n[0]).lstrip("0")) for n in numbers if n]
        return median(lengths or [0])

    @cached_property
    def products(self) -> float:
        return self.share(self.vocabulary.commodity) if self.is_text else 0

    @cached_property
    def mentions_products(self) -> float:
        """Like `products`, with names such as "Rice, imported 5% broken" too."""
        return self.share(lambda text: product_in(text, self.vocabulary)) if self.is_text else 0

    @cached_property
    def units(self) -> float:
        return self.share(
            lambda text: len(text) < MAX_VALUE_LENGTH and self.vocabulary.is_unit(text)
        )

    @cached_property
    def is_text(self) -> bool:
        return bool(self.filled) and self.figures < 0.5 and self.share(is_written_date) < 0.5

    @cached_property
    def has_codes(self) -> bool:
        return self.share(lambda text: len(text) < 7 and text.isupper()) > 0.8

    @cached_property
    def lacks_years(self) -> bool:
        """Whether it has dates without a year, such as "March" or "5 Mar"."""

        def is_partial(text: str) -> bool:
            found = find_dates(text) if len(text) < MAX_VALUE_LENGTH else ()
            return any(not f.has_year and 2 * (f.end - f.start) > len(text) for f in found)

        return self.share(is_partial) > 0.8

    @cached_property
    def is_price(self) -> bool:
        """Whether it has numbers that are not changes, which have a sign."""
        return self.numbers >= 0.5 and not self.is_signed

    @cached_property
    def is_signed(self) -> bool:
        signed = self.share(lambda text: text.lstrip()[0] in "+-−▲▼" or text.endswith("%"))
        return signed >= 0.2 or (signed >= 0.08 and signed * len(self.filled) > 2.5)

    @cached_property
    def is_row_number(self) -> bool:
        """Whether the sample rises in equal steps from about 0, as row numbers do."""
        numbers = [int(text) for text in self.filled if text.isdecimal() and len(text) < 10]
        steps = {second - first for first, second in pairwise(numbers)}
        whole = len(numbers) == len(self.filled) > 2
        first = 1 if any(map(str.isalpha, self.header)) else _MAX_HEADER_ROWS
        return whole and len(steps) == 1 and min(steps) > 0 and numbers[0] <= first

    def has_kind(self, kind: str) -> bool:
        """An empty column fits every kind, because other pages may fill it."""
        if not self.filled:
            return True
        if kind == "price":
            return self.is_price
        if kind == "number":
            return self.is_price and self.numbers > 0.98
        if kind == "unit":
            return self.units >= 0.5 or (self.is_text and self.products < 0.5)
        return self.is_text


def profile_columns(
    header: Line, labels: Sequence[Line], rows: Sequence[Line], vocabulary: Vocabulary
) -> list[ColumnProfile]:
    spaced = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    sample = [
        row
        for row in spaced
        if not (lone_cell(row) or find_header.is_tags(row) or find_header.is_codes(row))
    ]
    columns = [
        ColumnProfile(n, name, texts, vocabulary, labels[n] if n < len(labels) else ())
        for n, (name, *texts) in enumerate(zip_longest(header, *sample, fillvalue=""))
    ]
    for label, value in pairwise([*columns]):
        if _describes(label, value):
            meanings = header_words.meanings(label.sample[0]) & {"value", "previous"} or {"other"}
            columns[label.index] = replace(label, described_as=frozenset({"other"}))
            columns[value.index] = replace(value, described_as=frozenset(meanings))
    return columns


def _describes(label: ColumnProfile, value: ColumnProfile) -> bool:
    """Whether they are a pair such as "day1": "Today" and "price1": 3.5, in every row."""
    suffixes = {tuple(re.findall(r"[A-Za-z_](\d+)$", c.header)) for c in (label, value)}
    is_pair = len(suffixes) == 1 and suffixes != {()}
    return is_pair and len(set(label.sample)) == 1 and label.is_text and not value.is_text
