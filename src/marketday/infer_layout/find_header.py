"""Finds which of a table's first rows are its header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from marketday.clean import is_unit
from marketday.extract.cell_kinds import (
    is_data_row,
    is_text,
    is_written_date,
    numbers_the_columns,
    value_columns,
)
from marketday.extract.grid import Line, count_filled, header_key, lone_cell
from marketday.infer_layout import header_words

_MAX_ROWS_SEARCHED = 60
_MAX_DEPTH = 5
_MAX_LABEL_LENGTH = 30


def find_header_rows(lines: Sequence[Line], named: Collection[str]) -> range:
    """The header's rows in `lines`. With no header, an empty range at the first data row."""
    first = lines[:_MAX_ROWS_SEARCHED]
    values = value_columns(lines)
    widths = Counter(count_filled(line) for line in first if is_data_row(line, values))
    enough = max(2, 0.6 * max(widths, key=widths.__getitem__, default=0))
    is_data = [
        is_data_row(line, values) and count_filled(line) >= enough and not _is_label(line)
        for line in first
    ]
    runs = (n for n, pair in enumerate(pairwise([*is_data, True])) if all(pair))
    data = next(runs, len(first))
    keys = set(map(header_key, named))
    # Among rows with the same score, the one nearest to the data is the header.
    scores = [
        (_score(line, keys, values), count_filled(line), n) for n, line in enumerate(first[:data])
    ]
    score, filled, start = max(scores, default=(-1, 0, 0))
    if score < 0 or (score == 0 and filled < enough):
        rows = (n for n, line in enumerate(first) if not (lone_cell(line) or _is_label(line)))
        start = next(rows, 0)
        return range(start, start)
    start = first.index(first[start])
    stop = start + 1
    while (
        stop < len(first)
        and stop - start < _MAX_DEPTH
        and _is_lower_header(first[stop], first[stop - 1], values)
    ):
        stop += 1
    while (
        start
        and stop - start < _MAX_DEPTH
        and _is_upper_header(first[start - 1], first[start], values)
    ):
        start -= 1
    return range(start, stop)


def block_width(header: Line) -> int | None:
    """The width of one list, if the header shows several lists side by side."""
    keys = [*map(header_key, header)]
    for width in (n for n in range(2, len(keys) // 2 + 2) if keys[n : n + 1] == keys[:1]):
        repeats = all(key == keys[n % width] for n, key in enumerate(keys))
        if repeats and len({*keys[width:]} - {""}) > 1:
            return width
    return None


def _score(line: Line, keys: Collection[str], values: Collection[int]) -> int:
    """How many different meanings the row's cells have. Negative if it cannot be a header."""
    if hinted := sum(header_key(text) in keys for text in set(line)):
        return 100 * hinted
    if (
        lone_cell(line)
        or is_data_row(line, values)
        or _is_label(line)
        or is_tags(line)
        or is_codes(line)
    ):
        return -1
    dates = sum(map(is_written_date, set(line)))
    named = len({header_words.meanings(text) for text in line} - {frozenset()})
    is_quote = "-" in line or (dates == 1 and named < 2)
    return -1 if is_quote else named + (dates if dates > 1 else 0)


def _labels_the_values(line: Line, values: Collection[int]) -> bool:
    """Whether most columns of numbers have a label in this row."""
    labels = [line[n] for n in values if n < len(line) and is_text(line[n])]
    return len(labels) > max(1, len(values) / 2) and not is_data_row(line, values)


def _is_upper_header(line: Line, header: Line, values: Collection[int]) -> bool:
    has_spans = any(text and text == left for left, text in pairwise(line))
    groups_columns = has_spans and len(set(line) - {""}) > 2 and all(line[: len(header)])
    if _labels_the_values(line, values) and (line[0] in ("", header[0]) or groups_columns):
        return True
    if _score(line, (), values) < 0 and not (count_filled(line) == 1 and not line[0]):
        return False
    if line[0] and header[0] not in ("", line[0]) and not has_spans:
        return False
    if (text := lone_cell(line)) and not 1 < len(text) <= _MAX_LABEL_LENGTH:
        return False
    pairs = list(zip(line, header, strict=False))
    repeats = len(set(header) - {""}) < count_filled(header)
    return repeats or any(above and below in ("", above) for above, below in pairs)


def _is_lower_header(line: Line, header: Line, values: Collection[int]) -> bool:
    cells = [(text, above) for text, above in zip(line, header, strict=False) if text]
    if is_data_row(line, values) or is_tags(line) or line == header or (line[0] and len(cells) < 2):
        return False
    if is_codes(line):
        return False
    if _labels_the_values(line, values) and (line[0] in ("", header[0]) or len(set(line)) > 3):
        return True
    if not line[0] and all(is_unit(text) or header_words.meanings(text) for text, _ in cells):
        return bool(cells)
    fitting = sum(
        text == above or bool(header_words.meanings(text)) or text[0] in "(（"
        for text, above in cells
    )
    return fitting > len(cells) / 2 or sum(is_written_date(text) for text, _ in cells) > 1


def _is_label(line: Line) -> bool:
    """Whether the row is a label and its value, such as "Market:", "Pune"."""
    texts = set(line) - {""}
    labels = sum(bool(re.search("[:：]", text)) and not is_written_date(text) for text in texts)
    return labels >= len(texts) / 2


def is_tags(line: Line) -> bool:
    return all(text.startswith("#") for text in line if text)


def is_codes(line: Line) -> bool:
    """Whether the row only numbers the columns, or has a code such as WHEAT_US for each."""
    codes = sum(bool(re.fullmatch(r"[A-Z\d]+(?:_[A-Z\d]+)+", text)) for text in line)
    return numbers_the_columns(line) or (not line[0] and codes > max(1, count_filled(line) / 3))
