"""Joins the runs of a cell into the text that a reader sees. A run is text with one style."""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from unicodedata import category

from marketday import clean
from marketday.extract.grid import TO_SUPERSCRIPT

SEPARATOR = " | "
"""Put between two numbers that would otherwise be read as one. No price can contain it."""

_CONTEXT_LENGTH = 12
_DIGIT = re.compile(r"\d")
_NUMBER_START = re.compile(r"\s*[-+−]?\d")
_FOOTNOTE_MARK = re.compile(r"(?:\d|[a-z])(?:, ?\w)*\)?|[*†‡§]+|\[\w{1,3}\]|\(\w{1,3}\)")
_ORDINAL_OR_POWER = re.compile(r"(?<![\d.,])(?:\d\^[aeo]|10\^\d\s*[^\W\d])")
"""As in 1ª and 10³ t. The ^ marks where the raised text starts."""
_MARK_AFTER_WORD = re.compile(r"[(\[]?(?:\d\d?|[a-z])(?:, ?\w\w?)*[)\]]?")
"""Not * or †: they stay in a name, where `note_units` looks for them."""
_POWER_OR_ABBREVIATION = re.compile(
    r"(?<![^\W\d])(?:(?i:[cdkm]?m|ft|in|yd|[дкс]?м)\^[23]|(?:[A-Zn]|St)\^[a-z])$|[米尺]\^[23]$"
)
"""As in m³ and Nº."""


class Run(NamedTuple):
    text: str
    group: Hashable = None
    """Digits in runs of the same group belong to one number."""
    hidden: bool = False
    struck: bool = False
    raised: bool = False


class HiddenText(str):
    """The text of a cell in which all text is hidden."""

    __slots__ = ()


def join(runs: Sequence[Run]) -> str:
    """Leaves out hidden text, replaced prices and footnote marks, and keeps numbers apart."""
    shown = [run for run in runs if not run.hidden]
    if not _text(shown) and _text(runs):
        return HiddenText(join([run._replace(hidden=False) for run in runs]))
    current = [run for run in shown if not run.struck]
    if has_digit(_text(current)):
        shown = current
    shown = [*_without_footnote_marks(shown)]
    text, separated = _text(shown), "".join(_with_separators(shown)).strip()
    # Pages also split dates and names into several elements. Those must stay whole.
    return separated if separated != text and is_price(text) else text


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def is_price(text: str) -> bool:
    """Whether cleaning would read a price from it, with either decimal mark."""
    for mark in (".", ","):
        with suppress(ValueError):
            return clean.parse_price(text, mark).amount is not None
    return False


def _text(runs: Sequence[Run]) -> str:
    return "".join(run.text for run in runs).strip()


def _without_footnote_marks(runs: Sequence[Run]) -> Iterator[Run]:
    """Two raised digits may be cents, so they are not a mark."""
    before = ""
    for number, run in enumerate(runs):
        mark = run.text.strip()
        if run.raised and before[-1:].isdecimal() and _FOOTNOTE_MARK.fullmatch(mark):
            after = _text(runs[number + 1 : number + 3])
            if not _ORDINAL_OR_POWER.search(f"{before[-4:]}^{mark}{after}"):
                continue
        elif run.raised and _is_mark_after_word(before, mark):
            # A layout that names the header "Price1" finds "Price¹" too.
            kept = "" if has_digit(before) else mark.translate(TO_SUPERSCRIPT)
            yield Run(kept + run.text.partition(mark)[2])
            continue
        before = (before + run.text).rstrip()[-_CONTEXT_LENGTH:]
        yield run


def _is_mark_after_word(before: str, mark: str) -> bool:
    if not (before and _MARK_AFTER_WORD.fullmatch(mark)):
        return False
    ends_word = category(before[-1])[0] in "LM" or before[-1] in ")）]"
    is_amount = not has_digit(before) and is_price(before + mark)  # as in Rs⁴⁵
    return ends_word and not is_amount and not _POWER_OR_ABBREVIATION.search(f"{before}^{mark}")


def _with_separators(runs: Sequence[Run]) -> Iterator[str]:
    last, gap = Run(""), ""
    for run in runs:
        if not (text := run.text.strip()):
            gap += run.text
            continue
        start = run.text.index(text)
        is_apart = (run.group, run.raised) != (last.group, last.raised)
        if is_apart and last.text[-1:].isdecimal() and _NUMBER_START.match(text):
            yield SEPARATOR + text
        else:
            yield gap + run.text[:start] + text
        last, gap = run._replace(text=text), run.text[start + len(text) :]
