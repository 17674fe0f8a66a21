"""Judges the text around a table: titles, which describe it, and prose, which does not."""

import re
from functools import lru_cache

from marketday.clean.currencies import money_spans
from marketday.infer_layout import header_words

_MAX_TITLE_WORDS = 18
_MAX_TITLE_CHARACTERS = 45
"""In a script without spaces."""
_MIN_PROSE_PRICES = 3


@lru_cache(maxsize=1 << 12)
def meanings_in(title: str) -> frozenset[str]:
    """Like `header_words.meanings`, with all that is in brackets, and for a text of any length."""
    return frozenset(meaning for _, _, meaning in header_words.spans(title[:500]))


def is_prose(text: str) -> bool:
    words = len(re.findall(r"(?<!\S)[a-zà-ÿа-я]\S*", text))
    return (
        words > _MAX_TITLE_WORDS * 0.6 or len(re.findall("[一-鿿]", text)) > _MAX_TITLE_CHARACTERS
    )


def has_prices_in_prose(text: str) -> bool:
    """Whether several sentences have a number beside a currency."""
    found = 0
    for line in filter(is_prose, text[:100_000].splitlines()):
        beside = (line[max(start - 2, 0) : end + 2] for start, end in money_spans(line))
        found += sum(any(map(str.isdecimal, near)) for near in beside)
    return found >= _MIN_PROSE_PRICES


def labelled_values(text: str) -> list[tuple[str, str]]:
    """The labels and values in a title such as "Market: Pune Date: 2 May"."""
    return re.findall(r"([^:：]{1,30})[:：]\s*([^:：]+?)(?=$|\s+[^\s:：]+ ?[:：])", text)
