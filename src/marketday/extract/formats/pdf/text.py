"""Joins words into phrases and lines, and tells numbers from other text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import median

import regex

from marketday.extract.formats.pdf.geometry import Box, Text, bounds, runs
from marketday.extract.formats.pdf.rules import Ruling
from marketday.extract.formats.pdf.words import RIGHT_TO_LEFT

DASHES = tuple("-‐‑–—−~～")
COLONS = (":", "：")
_SAME_LINE = 0.45
"""In em. A superscript is raised by less, and text centred beside two lines by more."""
_LETTER_GAP = 0.13
"""In em. The narrowest spaces are about 0.2."""
WORD_GAP = 0.45
"""In em. The widest gap in a phrase, where the file has no space character."""
_SPACE_GAP = 0.7
"""The same, where it has one. A typewriter font's space is 0.6."""
_SPACED_LETTER_GAP = 1.5
_MIN_SPACED_LETTERS = 4
_SENTENCE_WIDTH = 32
"""In em, which is about 70 letters."""
_SUPERSCRIPT_SIZE, _SUPERSCRIPT_RISE = 0.85, 0.15
_SUPERSCRIPTS = str.maketrans("0123456789,", "⁰¹²³⁴⁵⁶⁷⁸⁹˒")

_CJK = r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uff0f\uff1a-\uffef\U00020000-\U0003ffff]"
_CJK_SPACE = re.compile(rf"(?<={_CJK}) (?={_CJK})")
_COLON = re.compile(r"：|:(?!\d|//)|(?<!\d):\d")
_NUMBER = r"\d+(?:[.,'’٫٬ ]\d+)*"
_AMOUNT = regex.compile(
    rf"(?:\p{{L}}{{1,2}}\p{{Sc}}|\p{{Lu}}\p{{Ll}}\.?|\p{{Lu}}{{3}} )?[^\p{{L}}\d]{{0,4}}"
    rf"(?:{_NUMBER}(?: ?[{''.join(DASHES)}/] ?\p{{Sc}}?{_NUMBER})?[^\p{{L}}\d]{{0,4}}"
    rf"|\d[\d,.]*[.,]\d\d+ ?[(/\p{{L}}].{{0,12}})"
)
_DATE = re.compile(r"\W*(?:\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?|\d\d?\.\d\d\.\d\d)\W*")
_DECIMAL = re.compile(r"[\d.,]*\d[.,]\d\d")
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

    @cached_property
    def gaps(self) -> list[tuple[float, float]]:
        return [(a.box.right, b.box.left) for a, b in pairwise(self.phrases)]

    @property
    def is_data(self) -> bool:
        """Whether it may be a row with numbers."""
        return len(self.phrases) > 1 and bool(self.amounts)

    @property
    def is_sentence(self) -> bool:
        return any(phrase.box.width > _SENTENCE_WIDTH * phrase.size for phrase in self.phrases)

    @property
    def has_colon(self) -> bool:
        """Whether it has a label and its value, as titles and notes do."""
        return any(_COLON.search(phrase.text) for phrase in self.phrases)

    @property
    def has_field(self) -> bool:
        """Whether it has a label whose value is a separate phrase, as in a form."""
        texts = [phrase.text for phrase in self.phrases]
        return any(text.startswith(COLONS) for text in texts) or any(
            label.endswith(COLONS) and not value.endswith(COLONS)
            for label, value in pairwise(texts)
        )

    def crosses(self, x: float) -> bool:
        return any(phrase.box.left < x < phrase.box.right for phrase in self.phrases)


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """Whether it is a number or a range, perhaps with a sign, a currency or a short note."""
    return bool(_AMOUNT.fullmatch(text)) and not _DATE.fullmatch(text)


def is_label(text: str) -> bool:
    return any(map(str.isalpha, text)) and not is_amount(text)


def find_phrases(words: Iterable[Text], ruling: Ruling) -> list[Text]:
    def continues(phrase: list[Text], word: Text) -> bool:
        last = phrase[-1]
        start, end = max(last.box.right - 1, last.box.x), min(word.box.left + 1, word.box.x)
        return _is_next_word(last, word) and not ruling.vertical.between(start, end, word.box.y)

    return [
        phrase_of(phrase)
        for line in find_lines(word for word in words if not _is_struck_out(word, ruling))
        for phrase in runs(_without_copies(line.phrases), continues)
    ]


def _is_struck_out(word: Text, ruling: Ruling) -> bool:
    box, margin = word.box, word.size / 5
    rules = ruling.horizontal.between(box.y - margin, box.y + margin, box.x)
    return is_amount(word.text) and any(
        abs(rule.start - box.left) + abs(rule.end - box.right) < word.size for rule in rules
    )


def find_lines(texts: Iterable[Text]) -> list[Line]:
    def continues(line: list[Text], text: Text) -> bool:
        middle = line[len(line) // 2]
        return text.box.y - middle.box.y < _SAME_LINE * max(middle.size, text.size)

    found = runs(sorted(texts, key=lambda text: text.box.y), continues)
    return [Line(sorted(line, key=lambda text: text.box.left)) for line in found]


def phrase_of(words: Sequence[Text]) -> Text:
    pieces = [words[0].text]
    unspaced = _letter_spaced(words)
    for last, word in pairwise(words):
        if _is_superscript(last, word) and word.text[0].isdigit():
            pieces.append(word.text.translate(_SUPERSCRIPTS))
        else:
            pieces += [" " * (_has_space(last, word) and word not in unspaced), word.text]
    text = _CJK_SPACE.sub("", "".join(_in_reading_order(pieces)))
    box, largest = bounds(word.box for word in words), max(words, key=lambda word: word.size)
    box = box._replace(top=largest.box.top, bottom=largest.box.bottom)
    return Text(text, box, largest.size, all(word.is_bold for word in words), words=tuple(words))


def joined_text(phrases: Iterable[Text]) -> str:
    """The text of a cell, which can have several lines."""
    texts = (phrase.text for line in find_lines(phrases) for phrase in line.phrases)
    return _CJK_SPACE.sub("", " ".join(texts))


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
    is_in_number = not (last.text[-1] + word.text[0]).strip("0123456789.,")
    has_space = last.before_space and gap > -_LETTER_GAP and not is_in_number
    return has_space or not -WORD_GAP <= gap <= _LETTER_GAP


def _is_superscript(last: Text, word: Text) -> bool:
    is_raised = last.box.y - word.box.y > _SUPERSCRIPT_RISE * last.size
    return is_raised and word.size < _SUPERSCRIPT_SIZE * last.size


def _is_next_word(last: Text, word: Text) -> bool:
    gap = _gap(last, word)
    if _is_superscript(last, word) or abs(gap) <= _LETTER_GAP:
        return gap < WORD_GAP
    if is_amount(last.text) and is_amount(word.text) and last.text[-1].isdigit():
        return 0 < gap < WORD_GAP and bool(_THOUSANDS.fullmatch(f"{last.text} {word.text}"))
    if _are_letters(last, word):
        return gap < _SPACED_LETTER_GAP
    is_price = _DECIMAL.fullmatch(last.text) or _DECIMAL.fullmatch(word.text)
    return gap < (_SPACE_GAP if last.before_space and not is_price else WORD_GAP)


def _are_letters(last: Text, word: Text) -> bool:
    return len(last.text) == len(word.text) == 1 and (last.text + word.text).isalpha()


def _letter_spaced(words: Sequence[Text]) -> set[Text]:
    """The letters of text such as "F R U I T" that do not begin a word."""
    found = set()
    for letters in runs(words, lambda run, word: _are_letters(run[-1], word)):
        if len(letters) >= _MIN_SPACED_LETTERS:
            gaps = {letter: _gap(last, letter) for last, letter in pairwise(letters)}
            usual = median(gaps.values())
            found |= {letter for letter, gap in gaps.items() if gap < usual + _LETTER_GAP}
    return found
