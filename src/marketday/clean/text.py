"""Normalises text: `tidy` for storing, and `plain` and `fold` for parsing and comparing."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from marketday.clean.word_lists import read_tsv

_OTHER_DIGIT = re.compile(r"[^\D0-9]")

# Not NFKC, which would turn a footnote's "5²" into 52.
_PLAIN: dict[int, str] = {
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "‐‑‒–—―−﹣"), "-"),
    **dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u061c\u2060\u00ad"), ""),
    **str.maketrans({"￥": "¥", "￡": "£", "〜": "~", "’": "'"}),
}

_FOLDED: dict[int, str] = {
    **dict.fromkeys(range(0x300, 0x370), ""),  # Latin accents; Devanagari's marks are letters
    ord("ı"): "i",
    **{ord(old): new for new, forms in read_tsv("simplified") for old in forms},
}


def tidy(text: str) -> str:
    """The text as it is published: only its white space changes."""
    return " ".join(text.replace("\ufeff", "").split())


def plain(text: str) -> str:
    """The tidy text with ASCII digits and punctuation."""
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_PLAIN))
    return tidy(text)


@lru_cache(maxsize=1 << 14)
def fold(text: str) -> str:
    """The plain text without differences of case, accents or traditional characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.casefold()).translate(_FOLDED)
    return plain(text).lower()


def any_of(words: Iterable[str]) -> str:
    """A pattern that matches the longest of the words. Latin words match only as whole words."""
    longest_first = sorted(set(words), key=lambda word: (-len(word), word))
    choices = "|".join(map(re.escape, longest_first))
    edge = "(?!(?<=[a-z])[a-z])"
    return f"{edge}(?:{choices}){edge}"
