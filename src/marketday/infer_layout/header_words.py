"""Finds what a header means, using the word lists in `data/`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from marketday.clean.currencies import MONEY_PATTERN, money_spans
from marketday.clean.text import LETTER, SYLLABLE, AlignedText, fold
from marketday.extract.grid import FOOTNOTE_MARK


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text("utf-8"))


RULES = _read("fields")
PHRASES = _read("phrases")

_PATTERNS = {meaning: re.compile(text, re.I) for meaning, text in PHRASES["headers"].items()}
_WORDS = _read("words")
_AFFIXES = [fold(affix) for affix in _WORDS.pop("affixes").split()]
_PREFIXES = ["", *(affix[:-1] for affix in _AFFIXES if affix.endswith("-"))]
_ENDINGS = ["", *(affix[1:] for affix in _AFFIXES if affix.startswith("-"))]
_ENTRIES = {
    entry: meaning for meaning, entries in _WORDS.items() for entry in fold(entries).split()
}
_MEANINGS = {re.sub("[_+]", " ", entry.lstrip("=")): meaning for entry, meaning in _ENTRIES.items()}
_WHOLE_WORDS = {entry[1:] for entry in _ENTRIES if entry.startswith("=")}
_COMPOUNDS = {entry.replace("+", " ") for entry in _ENTRIES if "+" in entry}
# Two letters are not joined: "m/m" is a change, but "mm" is not.
_RUN_TOGETHER = {
    word.replace(" ", ""): meaning for word, meaning in _MEANINGS.items() if len(word) > len("m m")
} | _MEANINGS

# A word of a script that has spaces, or one character of another.
_TOKEN = re.compile(rf"{LETTER}+|{SYLLABLE}|[^\s\d]")
_MAX_TOKENS = 14  # in one entry
_MAX_WORD_LENGTH = 60
_MIN_STEM_LENGTH = 3
_HAN = "[一-鿿]"
_SEPARATORS = re.compile(r"[ _./-]+")
_HAN_SPACING = re.compile(rf"(?<={_HAN}) (?={_HAN})")
_SYLLABLE_SPACING = re.compile(r"(?<=\b[가-힣])\s+(?=[가-힣]\b)")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BRACKETS = re.compile(r"\(.*?\)|\[.*?\]")
_IN_BRACKETS = {"low", "high", "avg", "modal", "change", "previous", "retail", "converted"}
_MAX_HEADER_LENGTH = 120
_GENERAL = {"province": "region", "maybe_province": "region"}
"""The meanings that only `exact_meanings` tells from a more general one."""


class ParsedHeader(NamedTuple):
    meanings: frozenset[str]
    unknown: int
    """How many of its words are not in the lists."""


class _Word(NamedTuple):
    start: int
    end: int
    meaning: str
    """Empty if the word is unknown."""


def has(phrase: str, text: str) -> bool:
    return bool(re.search(PHRASES[phrase], text, re.IGNORECASE))


def names_other_figures(label: str) -> bool:
    """Whether a row's label or a heading is like "% change" or "Arrivals (tonnes)"."""
    found, unknown = parse_header(label)
    return (
        not unknown
        and bool(found & {"change", "volume", "turnover", "index"})
        and ("change" in found or found.isdisjoint(("price", "money")))
    )


def meanings(text: str) -> frozenset[str]:
    return parse_header(text).meanings


def exact_meanings(text: str) -> set[str]:
    """Tells a province from other places, and includes brackets. An unknown word gives ""."""
    by_pattern = {meaning for meaning, pattern in _PATTERNS.items() if pattern.search(text)}
    words = _words(_spaced(text[:_MAX_HEADER_LENGTH]).text)
    return by_pattern or {word.meaning for word in words} - {"idle"}


@lru_cache(maxsize=1 << 12)
def parse_header(header: str) -> ParsedHeader:
    if patterns := [*pattern_spans(header)]:
        return ParsedHeader(frozenset(meaning for _, _, meaning in patterns), 0)
    if len(header) > _MAX_HEADER_LENGTH:
        return ParsedHeader(frozenset(), 0)
    text = _spaced(header).text
    found = _meanings(_BRACKETS.sub(" ", text))
    # Brackets usually contain a unit or a remark: "Product (origin)" is a product.
    bracketed = set(_meanings(" ".join(_BRACKETS.findall(text))))
    known = {*found, *(bracketed & _IN_BRACKETS if any(found) else bracketed)} - {""}
    if MONEY_PATTERN.search(fold(header)):
        known.add("money")
    return ParsedHeader(frozenset(known), found.count(""))


def spans(text: str) -> list[tuple[int, int, str]]:
    """The start, end and meaning of each known word or phrase, in order and without overlaps.

    Unlike `parse_header`, it includes the "idle" words and everything in brackets.
    """
    spaced = _spaced(text)
    known = (word for word in _words(spaced.text) if word.meaning)
    words = [(*spaced.span(w.start, w.end), _general(w.meaning)) for w in known]
    money = [(start, end, "money") for start, end in money_spans(text)]
    found: list[tuple[int, int, str]] = []
    for span in sorted(
        [*words, *money, *pattern_spans(text)], key=lambda span: (span[0], -span[1])
    ):
        if not found or span[0] >= found[-1][1]:
            found.append(span)
    return found


def pattern_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Like `spans`, for the phrases that only a pattern can describe."""
    for meaning, pattern in _PATTERNS.items():
        yield from ((*match.span(), _general(meaning)) for match in pattern.finditer(text))


def _general(meaning: str) -> str:
    return _GENERAL.get(meaning, meaning)


def _spaced(header: str) -> AlignedText:
    """The folded header, with one space between its words."""
    text = AlignedText.of(header).sub(_ESCAPE, lambda code: chr(int(code[1], 16)))
    text = (
        text.sub(FOOTNOTE_MARK, " ")
        .sub(_CAMEL_CASE, " ")
        .sub(_SYLLABLE_SPACING, "")
        .folded()
        .sub(_SEPARATORS, " ")
    )
    return text.sub(_HAN_SPACING, "")


def _meanings(text: str) -> list[str]:
    return [_general(word.meaning) for word in _words(text) if word.meaning != "idle"]


def _words(text: str) -> list[_Word]:
    """The known and unknown words. Each unknown Chinese character counts as a word."""
    tokens = [token.span() for token in _TOKEN.finditer(text)]
    words: list[_Word] = []
    for index, (start, end) in enumerate(tokens):
        if words and start < words[-1].end:
            continue
        ends = [end for _, end in reversed(tokens[index : index + _MAX_TOKENS])]
        if pieces := _longest_entry(text, start, ends) or _split(text[start:end]):
            words += _place(pieces, text, start)
        elif words and _continues_unknown(words[-1], text, start):
            words[-1] = words[-1]._replace(end=end)
        elif text[start].isalpha():
            words.append(_Word(start, end, ""))
    return words


_Pieces = tuple[tuple[str, str], ...]
"""The text and the meaning of each part of a word or a phrase."""


def _longest_entry(text: str, start: int, ends: list[int]) -> _Pieces:
    for end in ends:
        if (meaning := _MEANINGS.get(phrase := text[start:end])) is None:
            continue
        if phrase in _COMPOUNDS:
            return tuple((word, _MEANINGS.get(word, meaning)) for word in phrase.split())
        neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
        if phrase not in _WHOLE_WORDS or not any(map(_is_letter, neighbours)):
            return ((phrase, meaning),)
    return ()


def _place(pieces: _Pieces, text: str, position: int) -> Iterator[_Word]:
    for piece, meaning in pieces:
        start = text.index(piece, position)
        position = start + len(piece)
        yield _Word(start, position, meaning)


def _continues_unknown(word: _Word, text: str, position: int) -> bool:
    is_next = not word.meaning and word.end == position and _is_letter(text[position])
    return is_next and not re.search(_HAN, text[position - 1 : position + 1])


def _is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LM"  # vowel signs are marks


@lru_cache(maxsize=1 << 12)
def _split(word: str) -> _Pieces:
    """The meaning of an inflected word, or of the known words that were joined to make it."""
    if word in _WHOLE_WORDS or len(word) > _MAX_WORD_LENGTH:
        return ()
    if meaning := _RUN_TOGETHER.get(word) or _meaning_of_stem(word):
        return ((word, meaning),)
    for cut in range(len(word) - 2, 2, -1):
        first, rest = _RUN_TOGETHER.get(word[:cut]), word[cut:]
        if first and (len(rest) > 2 or rest == "id") and (tail := _split(rest)):
            return ((word[:cut], first), *tail)
    return ()


def _meaning_of_stem(word: str) -> str | None:
    if word.isascii() or len(word) <= _MIN_STEM_LENGTH:
        return None
    stems = (word.removeprefix(p).removesuffix(e) for p in _PREFIXES for e in _ENDINGS)
    long_enough = (stem for stem in stems if len(stem) >= _MIN_STEM_LENGTH)
    return next(filter(None, map(_MEANINGS.get, long_enough)), None)
