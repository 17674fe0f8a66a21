"""Joins words into phrases and lines, and tells numbers from other text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import regex

from marketday.extract.formats.pdf.geometry import Box, Text, bounds, runs
from marketday.extract.formats.pdf.rules import Rules
from marketday.extract.formats.pdf.words import LETTER_GAP, RIGHT_TO_LEFT

DASHES = tuple("-‐‑–—−~～")
COLONS = (":", "：")
_SAME_LINE = 0.45
"""In em. A superscript is raised by less, and text centred beside two lines by more."""
_WORD_GAP = 0.45
"""In em. The widest gap in a phrase, where the file has no space character."""
_SPACE_GAP = 0.7
"""The same, where it has one. A typewriter font's space is 0.6."""
_SPACED_LETTER_GAP = 1.5
_SUPERSCRIPT_SIZE, _SUPERSCRIPT_RISE = 0.85, 0.15
_SUPERSCRIPTS = str.maketrans("0123456789,", "⁰¹²³⁴⁵⁶⁷⁸⁹˒")

_CJK = r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uff0f\uff1a-\uffef\U00020000-\U0003ffff]"
_CJK_SPACE = re.compile(rf"(?<={_CJK}) (?={_CJK})")
_SPACED_LETTERS = re.compile(r"[^\W\d](?: [^\W\d]){3,}")
_NUMBER = r"\d+(?:[.,'’٫٬ ]\d+)*"
_AMOUNT = regex.compile(
    rf"(?:\p{{L}}{{1,2}}\p{{Sc}}|\p{{Lu}}\p{{Ll}}\.?|\p{{Lu}}{{3}} )?[^\p{{L}}\d]{{0,4}}"
    rf"(?:{_NUMBER}(?: ?[{''.join(DASHES)}/] ?\p{{Sc}}?{_NUMBER})?[^\p{{L}}\d]{{0,4}}"
    rf"|\d[\d,.]*[.,]\d\d+ ?[(/\p{{L}}].{{0,12}})"
)
_DATE = re.compile(r"\W*(?:\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?|\d\d?\.\d\d\.\d\d)\W*")
_THOUSANDS = re.compile(r"\D*\d{1,3} \d{3}(?!\d).*")


@dataclass(frozen=True, eq=False)
class Line:
    phrases: Sequence[Text]
    """From left to right."""

    @cached_property
    def box(self) -> Box:
        return bounds(phrase.box for phrase in self.phrases)

    @cached_property
    def size(self) -> float:
        return max(phrase.size for phrase in self.phrases)

    @cached_property
    def amounts(self) -> list[Text]:
        return [phrase for phrase in self.phrases if is_amount(phrase.text)]


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """Whether it is a number or a range, perhaps with a sign, a currency or a short note."""
    return bool(_AMOUNT.fullmatch(text)) and not _DATE.fullmatch(text)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def find_phrases(words: Iterable[Text], vertical: Rules) -> list[Text]:
    def continues(phrase: list[Text], word: Text) -> bool:
        last = phrase[-1]
        is_ruled = vertical.between(last.box.x, word.box.x, word.box.y)
        return _is_next_word(last, word) and not any(
            last.box.right - 1 < rule.at < word.box.left + 1 for rule in is_ruled
        )

    return [
        phrase_of(phrase)
        for line in find_lines(words)
        for phrase in runs(_without_copies(line.phrases), continues)
    ]


def find_lines(texts: Iterable[Text]) -> list[Line]:
    def continues(line: list[Text], text: Text) -> bool:
        middle = line[len(line) // 2]
        return text.box.y - middle.box.y < _SAME_LINE * max(middle.size, text.size)

    found = runs(sorted(texts, key=lambda text: text.box.y), continues)
    return [Line(sorted(line, key=lambda text: text.box.left)) for line in found]


def phrase_of(words: Sequence[Text]) -> Text:
    pieces = [words[0].text]
    for last, word in pairwise(words):
        if _is_superscript(last, word) and word.text[0].isdigit():
            pieces.append(word.text.translate(_SUPERSCRIPTS))
        else:
            pieces += [" " * _has_space(last, word), word.text]
    text = _CJK_SPACE.sub("", "".join(_in_reading_order(pieces)))
    if _SPACED_LETTERS.fullmatch(text):
        text = _without_letter_spacing(words)
    box, largest = bounds(word.box for word in words), max(words, key=lambda word: word.size)
    box = box._replace(top=largest.box.top, bottom=largest.box.bottom)
    return Text(text, box, largest.size, all(word.is_bold for word in words), words=tuple(words))


def joined_text(phrases: Iterable[Text]) -> str:
    """The text of a cell, which can have several lines."""
    lines = (_in_reading_order([p.text for p in line.phrases]) for line in find_lines(phrases))
    return _CJK_SPACE.sub("", " ".join(text for line in lines for text in line))


def _in_reading_order(pieces: list[str]) -> list[str]:
    """Reverses right-to-left text, except for the numbers and Latin words in it."""
    if not any(map(RIGHT_TO_LEFT.search, pieces)):
        return pieces
    parts = runs(pieces, lambda run, text: _is_left_to_right(run[-1]) and _is_left_to_right(text))
    return [piece for part in reversed(parts) for piece in part]


def _is_left_to_right(text: str) -> bool:
    return text != " " and not RIGHT_TO_LEFT.search(text)


def _without_copies(words: Sequence[Text]) -> Iterator[Text]:
    """A word that is drawn twice with a small offset imitates bold type."""

    def is_copy(run: list[Text], word: Text) -> bool:
        first = run[0]
        return word.text == first.text and word.box.left - first.box.left < first.box.width / 4

    for first, *copies in runs(words, is_copy):
        yield replace(first, is_bold=True) if copies else first


def _gap(last: Text, word: Text) -> float:
    return (word.box.left - last.box.right) / max(last.size, word.size)


def _has_space(last: Text, word: Text) -> bool:
    gap = _gap(last, word)
    return gap > LETTER_GAP or gap < -_WORD_GAP or (last.before_space and gap >= 0)


def _is_superscript(last: Text, word: Text) -> bool:
    is_raised = last.box.y - word.box.y > _SUPERSCRIPT_RISE * last.size
    return is_raised and word.size < _SUPERSCRIPT_SIZE * last.size


def _is_next_word(last: Text, word: Text) -> bool:
    gap = _gap(last, word)
    if _is_superscript(last, word) or abs(gap) <= LETTER_GAP:
        return gap < _WORD_GAP
    if is_amount(last.text) and is_amount(word.text) and last.text[-1].isdigit():
        return 0 < gap < _WORD_GAP and bool(_THOUSANDS.fullmatch(f"{last.text} {word.text}"))
    if len(last.text) == len(word.text) == 1 and (last.text + word.text).isalpha():
        return gap < _SPACED_LETTER_GAP
    return gap < (_SPACE_GAP if last.before_space else _WORD_GAP)


def _without_letter_spacing(letters: Sequence[Text]) -> str:
    usual = min(_gap(last, letter) for last, letter in pairwise(letters))
    words = runs(letters, lambda word, letter: _gap(word[-1], letter) < usual + 2 * LETTER_GAP)
    return " ".join("".join(letter.text for letter in word) for word in words)
