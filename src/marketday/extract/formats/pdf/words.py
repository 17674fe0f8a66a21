"""Joins characters into words, and keeps those that a reader sees as the page's text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from marketday.extract.formats.pdf.geometry import Box, Text, runs

WHITE = (255, 255, 255)
RIGHT_TO_LEFT = re.compile(r"[\u05d0-\u05f4\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdff\ufe70-\ufefc]")
_KERNING = 0.06
"""In em. Letters that are further apart may be in two cells, with a rule between them."""
_ASCENT, _DESCENT = 0.8, 0.2
"""In em. The heights that fonts declare are often far too large."""
_MAX_SLANT = 5
"""In degrees. Text at another angle than a right one is a watermark or a chart's label."""
_WATERMARK_SIZE = 4
"""As a multiple of the page's usual font size."""
_CLIP_MARGIN = 1.0
"""Keeps clipped text clear of its cell's border."""
_FILLER = re.compile(r"\.{4,}|(?:\. ){4,}|…{2,}|[-_=]{5,}|[|\u2500-\u257f]")
"""Dots that lead to a price, and rules that are typed."""
_PRESENTATION_FORMS = re.compile(r"[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
"""Ligatures, shaped Arabic letters, and radicals that fonts give instead of Chinese characters."""


@dataclass(frozen=True, slots=True, eq=False)
class Style:
    """What the characters of one text object share."""

    size: float
    angle: float
    is_bold: bool
    colour: tuple[int, ...] | None
    """None if it is invisible."""
    clip: Box

    @property
    def turn(self) -> int:
        """1 if it runs down the page, -1 if it runs up, and otherwise 0."""
        return round(self.angle / 90) if 45 < abs(self.angle) < 135 else 0


class Character(NamedTuple):
    letter: str
    start: float
    """`start` and `end` are measured in the text's direction, and `baseline` across it."""
    end: float
    baseline: float
    style: Style


def visible_words(
    characters: Iterable[Character], pictures: Sequence[Box], is_image: bool
) -> tuple[list[Text], bool]:
    """The words, and whether they are the invisible ones that OCR put over a scan."""
    level = [c for c in characters if abs(c.style.angle - 90 * c.style.turn) < _MAX_SLANT]
    shown = [character for character in level if character.style.colour]
    is_ocr = is_image and len(shown) < len(level) / 2
    words = [
        word
        for whole in runs(level if is_ocr else shown, _continues_run)
        for run in _without_fillers(whole)
        for word in _clipped_words(run)
        if run[0].style.colour != WHITE or any(picture.holds(word.box) for picture in pictures)
    ]
    largest = _WATERMARK_SIZE * median(word.size for word in words) if words else 0
    return [word for word in words if word.size < largest], is_ocr


def _continues_run(run: list[Character], character: Character) -> bool:
    """A run is a part of one text object that has no wide gap, so it is in one cell."""
    last, style = run[-1], character.style
    return style is last.style and _gap(last, character) < style.size / 2


def _without_fillers(run: list[Character]) -> list[list[Character]]:
    fillers = _FILLER.finditer("".join(character.letter for character in run))
    cuts = [0, *(index for filler in fillers for index in filler.span()), len(run)]
    return [run[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True) if start < end]


def _gap(one: Character, other: Character) -> float:
    return max(other.start - one.end, one.start - other.end)


def _clipped_words(run: list[Character]) -> Iterator[Text]:
    """Words that overflow the clip are moved into it. A run that is all outside is invisible."""
    style, words = run[0].style, [*_words(run)]
    if not any(word.box.clipped(style.clip) for word in words):
        return
    left, top, right, bottom = style.clip
    margin = min(_CLIP_MARGIN, style.clip.width / 8)
    left, right = left + margin, right - margin
    for word in words:
        box = word.box
        if box.left < left or box.right > right or not top < box.y < bottom:
            shift = min(max(box.y, top + _CLIP_MARGIN), bottom - _CLIP_MARGIN) - box.y
            start, end = (min(max(x, left), right) for x in (box.left, box.right))
            yield replace(word, box=Box(start, box.top + shift, end, box.bottom + shift))
        else:
            yield word


def _words(run: list[Character]) -> Iterator[Text]:
    style = run[0].style

    for word in [run] if style.turn else runs(run, _continues_word):
        before_space = word[-1].letter.isspace()
        if letters := word[: -1 if before_space else None]:
            yield Text(_spelling(letters), _box(letters), style.size, style.is_bold, before_space)


def _continues_word(word: list[Character], character: Character) -> bool:
    last = word[-1]
    if last.letter.isspace() or character.letter.isspace():
        return not last.letter.isspace()
    gap, pair = _gap(last, character) / last.style.size, last.letter + character.letter
    if pair.isascii() and pair.isalpha() and -2 * _KERNING < gap < -_KERNING:
        return False  # Headers that are too wide for their cells overlap a little.
    return gap < _KERNING or unicodedata.category(last.letter) == "Mn"  # A mark can be anywhere.


def _spelling(letters: list[Character]) -> str:
    text = "".join(character.letter for character in letters)
    if text.isascii():
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _box(letters: list[Character]) -> Box:
    """Turned text gets the box of its lowest letter, so that turned headers are on one line."""
    start, end = min(c.start for c in letters), max(c.end for c in letters)
    baseline, style = letters[0].baseline, letters[0].style
    ascent, descent = _ASCENT * style.size, _DESCENT * style.size
    if style.turn > 0:
        return Box(baseline - descent, end - style.size, baseline + ascent, end)
    if style.turn < 0:
        return Box(baseline - ascent, -start - style.size, baseline + descent, -start)
    return Box(start, baseline - ascent, end, baseline + descent)
