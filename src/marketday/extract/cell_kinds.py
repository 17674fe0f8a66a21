"""Tells numbers from dates and labels, and so a table's data from its header. Uses no layout."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest

from marketday import clean
from marketday.clean.numbers import is_placeholder
from marketday.extract.grid import Line

MAX_VALUE_LENGTH = 60
MIN_DAYS_ACROSS = 5
"""With fewer columns, headers such as 1, 2 and 3 may be grades."""
_SAMPLE_ROWS = 200
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,7}(?:[.,][0-9]+)?")
_YEAR = re.compile(r"(?:19[5-9]|20[0-4])\d")


def is_price(text: str) -> bool:
    """Whether it is a number or a range with either decimal mark, perhaps with a unit."""
    return bool(_PLAIN_NUMBER.fullmatch(text)) or _parses_as_price(text)


@lru_cache(maxsize=1 << 16)
def _parses_as_price(text: str) -> bool:
    if len(text) > MAX_VALUE_LENGTH or not any(map(str.isdecimal, text)):
        return False
    for mark in (".", ","):
        try:
            return clean.parse_price(text, mark).amount is not None
        except ValueError:
            continue
    return False


@lru_cache(maxsize=1 << 14)
def is_date(text: str, format: str | None = None) -> bool:
    """Whether it is a date in any format."""
    if len(text) > MAX_VALUE_LENGTH or not any(map(str.isdecimal, text)):
        return False
    return bool(clean.parse_date(text, format) or clean.date_formats([text]))


def is_written_date(text: str) -> bool:
    """Whether it is a date that cannot also be a number, unlike the Excel date 44730."""
    return not re.fullmatch(r"\d{1,7}(?:[.,]\d+)?|\d+\.\d+|\d{10,13}", text) and is_date(text)


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def is_number(text: str) -> bool:
    """Whether it is a price, a change or any other figure, and not a date."""
    if _PLAIN_NUMBER.fullmatch(text):
        return True
    return is_price(text.strip("%▲▼►↑↓ ")) and not is_written_date(text)


def is_text(text: str) -> bool:
    return bool(text) and not is_number(text) and not is_placeholder(text)


def value_columns(lines: Sequence[Line]) -> list[int]:
    """The columns with mostly numbers, without the row numbers that precede the first label."""
    sample = lines[:: len(lines) // _SAMPLE_ROWS + 1]
    sample = sample[next((n for n, line in enumerate(sample) if any(map(is_number, line))), 0) :]
    counts = [
        (sum(map(is_number, column)), sum(map(is_text, column)))
        for column in zip_longest(*sample, fillvalue="")
    ]
    numeric = [n for n, (numbers, texts) in enumerate(counts) if numbers and 2 * numbers >= texts]
    labels = (n for n, (numbers, texts) in enumerate(counts) if texts > 2 * numbers)
    first_label = next(labels, -1)
    return [n for n in numeric if n > first_label] or numeric


def is_data_row(line: Line, values: Collection[int]) -> bool:
    """Whether it has a number in one of these columns, and is not a header of years or days."""
    numbers = (line[n] for n in values if n < len(line) and is_number(line[n]))
    if (first := next(numbers, None)) is None or numbers_the_columns(line):
        return False
    return not (_is_row_of_years(line, values) if is_year(first) else _is_row_of_days(line, first))


def numbers_the_columns(line: Line) -> bool:
    """Whether the row is 1, 2, 3 and so on, as under some headers."""
    if next(filter(None, line), "").strip("()") not in ("0", "1"):
        return False
    cells = [text.strip("()") for text in line if text]
    return len(cells) > 2 and cells == [str(int(cells[0]) + n) for n in range(len(cells))]


def _is_row_of_days(line: Line, first: str) -> bool:
    """Whether its numbers count up the days of a month, with gaps for weekends."""
    if first.lstrip("0") not in ("1", "2", "3", "4"):
        return False
    cells = [*filter(is_number, line)]
    if len(cells) < MIN_DAYS_ACROSS or not all(text.isdecimal() for text in cells):
        return False
    steps = [int(b) - int(a) for a, b in pairwise(cells)]
    return set(steps) <= {1, 2, 3, 4} and steps.count(1) > len(steps) / 2 and int(cells[-1]) <= 31


def _is_row_of_years(line: Line, values: Collection[int]) -> bool:
    """Prices can look like years. Those of a header stand beside other labels, or are in a run."""
    cells = [line[n] for n in values if n < len(line) and line[n]]
    if not all(is_year(text) for text in cells if is_number(text)):
        return False
    years = sorted({int(text) for text in cells if is_year(text)})
    return any(map(is_text, cells)) or (len(years) > 1 and years[-1] - years[0] < len(years))
