"""Normalises text: `tidy` for storing, and `plain` and `fold` for parsing and comparing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from marketday.clean.word_lists import read_tsv

# The folded letters of the scripts that put spaces between words: Latin, Greek, Cyrillic, Arabic,
# Bengali, Tamil and Sinhala. Nepali often joins words (प्रतिकेजी), so Devanagari is kept apart.
_SPACED = "a-zæðøþđłœα-ωа-џґء-يٮ-ۓঀ-ৣৰৱஂ-ௗං-ෟ"
LETTER = f"[{_SPACED}ऀ-ॣ]"
# Folding splits a Korean syllable into a consonant, a vowel and perhaps a final consonant.
SYLLABLE = "[\u1100-\u115f][\u1160-\u11ff]+"
_NOT_IN_SYLLABLE = "(?![\u1160-\u11ff])"

_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_SPACES = re.compile(" {2,}")

# Not NFKC, which would turn a footnote's "5²" into 52.
_PLAIN: dict[int, str] = {
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "‐‑‒–—―−﹣"), "-"),
    **dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u061c\u2060\u00ad"), ""),
    **str.maketrans({"￥": "¥", "￡": "£", "〜": "~", "’": "'"}),
}

_FOLDED: dict[int, str] = {
    **dict.fromkeys(range(0x300, 0x370), ""),  # Latin accents; Devanagari's marks are letters
    **dict.fromkeys([*range(0x64B, 0x656), 0x640], ""),  # Arabic vowel marks, hamza and tatweel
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


def any_of(words: Iterable[str], letter: str = f"[{_SPACED}]") -> str:
    """A pattern that matches the longest of the words, but never starts or ends between letters."""
    longest_first = sorted(set(words), key=lambda word: (-len(word), word))
    choices = "|".join(map(re.escape, longest_first))
    edge = f"(?!(?<={letter}){letter})"
    return f"{edge}(?:{choices}){edge}{_NOT_IN_SYLLABLE}"


@dataclass(frozen=True)
class AlignedText:
    """A rewritten text that knows which span of the original each character came from."""

    text: str
    _spans: Sequence[tuple[int, int]]

    @classmethod
    def of(cls, original: str) -> Self:
        return cls(original, [(index, index + 1) for index in range(len(original))])

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The span in the original of `text[start:end]`, which must not be empty."""
        return self._spans[start][0], self._spans[end - 1][1]

    def folded(self) -> Self:
        """Like `fold`, but a space at either end is kept."""
        pieces = [" " if char.isspace() else fold(char) for char in self.text]
        spans = [span for piece, span in zip(pieces, self._spans, strict=True) for _ in piece]
        return type(self)("".join(pieces), spans).sub(_SPACES, " ")

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> Self:
        """Like `re.sub`, without references to groups."""
        pieces: list[str] = []
        spans: list[tuple[int, int]] = []
        done = 0
        for match in pattern.finditer(self.text):
            start, end = match.span()
            piece = new if isinstance(new, str) else new(match)
            pieces += self.text[done:start], piece
            spans += self._spans[done:start]
            spans += [self.span(start, end)] * len(piece)
            done = end
        return type(self)("".join(pieces) + self.text[done:], [*spans, *self._spans[done:]])
