"""Replaces the words of dates by markers, so that one set of patterns serves every language.

The text is folded to lower case first, which leaves the capitals free. "A" to "L" are the months,
"O" is the ending of an ordinal, and `data/dates.toml` lists the other markers. So "1st Week of
January" becomes "1O W_A". Years of other calendars become Gregorian.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from marketday import lazy
from marketday.clean.text import LETTER, AlignedText, any_of, fold
from marketday.clean.word_lists import read_toml

MONTH_MARKERS = "ABCDEFGHIJKL"

_WORDS = read_toml("dates")
BUDDHIST_EPOCH = -543


def _entries(words: str) -> list[str]:
    return [fold(word).replace("_", " ") for word in words.split()]


def _numbered(key: str) -> dict[str, int]:
    return {word: number for number, words in enumerate(_WORDS[key]) for word in _entries(words)}


WORDLIKE_MONTHS = frozenset(_entries(_WORDS["wordlike_months"]))
_WORDLIKE_WEEKDAYS = frozenset(_entries(_WORDS["wordlike_weekdays"]))
_SHORT_WEEKDAYS = _numbered("short_weekdays")
_ORDINALS = _numbered("ordinals")

_TIME = lazy.pattern(
    r"(?:(?<=\d)t|(?<![\d:]))\d\d?[:时点]\d\d?(?:[:分](?:\d\d?(?:[.,]\d+)?秒?)?)?(?: ?[ap]\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]t|cet|hkt)\b)?(?: ?[+-]\d\d(?::?\d\d)?(?![\d/.-]))?"
)
_FOOTNOTE = re.compile("[¹²³⁰⁴-⁹]")
_ORDINAL_ENDING = lazy.pattern(
    r"(?<=\d)(?:st|nd|rd|th|°|(?:er|o|[rdt]a| st| nd| rd| th)\b|a(?= sem))"
)
_ORDINAL_WEEK = lazy.pattern(rf"\b(?:{'|'.join(_ORDINALS)})(?= W)")
_ERA_YEAR = lazy.pattern(rf"({'|'.join(_WORDS['eras'])}) ?(\d{{1,4}}|元)(?= ?年|[ ./-]+\d)")
_ERA_INITIAL = re.compile(r"(?<![a-z\d])([hr])(\d\d?)(?=年|\.\d\d?\.\d\d?(?!\.?\d))")
_BUDDHIST_DATE = re.compile(r"(?<![\d.])(\d\d?)([-/.])(0?[1-9]|1[012])\2(25\d\d)(?!\d)")
_THAI_YEAR = re.compile(r"(?<=[A-L])[ .]{0,4}(25\d\d|[4-9]\d)(?!\d)")
_GAPS = re.compile("[ _]{2,}")


class _Names(NamedTuple):
    pattern: re.Pattern[str]
    markers: Mapping[str, str]
    weekdays: Mapping[str, int]


@lru_cache(maxsize=64)
def mark(text: str) -> AlignedText:
    """The folded text without times and weekdays, and with markers for the words of dates."""
    folded = AlignedText.of(text).sub(_FOOTNOTE, " ").folded()
    folded = folded.sub(_TIME, " ").sub(_ORDINAL_ENDING, "O")
    folded = folded.sub(_ERA_INITIAL, lambda era: _WORDS["era_initials"][era[1]] + era[2])
    folded = folded.sub(_ERA_YEAR, _from_era).sub(_BUDDHIST_DATE, _from_buddhist_date)
    marked = _mark_words(folded, frozenset())
    if scripts := _scripts(marked.text):
        marked = _mark_words(folded, scripts)
    if "THAI" in scripts:
        marked = marked.sub(_THAI_YEAR, lambda year: f" {_from_buddhist_year(year[1])}")
    marked = marked.sub(_ORDINAL_WEEK, lambda word: f"{_ORDINALS[word[0]] + 1}O")
    return marked.sub(_GAPS, lambda gap: "_" if "_" in gap[0] else " ")


def weekdays_in(text: str) -> set[int]:
    """The weekdays that the text names. Monday is 0. "Sun" counts only next to a number."""
    folded = fold(text)
    names = _names(_scripts(folded))
    found = set()
    for match in names.pattern.finditer(folded):
        name, around = match[0], folded[max(match.start() - 3, 0) : match.end() + 3]
        needs_number = name in _SHORT_WEEKDAYS or name in _WORDLIKE_WEEKDAYS
        if name in names.weekdays and (not needs_number or re.search(r"\d", around)):
            found.add(names.weekdays[name])
    return found


def _mark_words(text: AlignedText, scripts: frozenset[str]) -> AlignedText:
    names = _names(scripts)
    return text.sub(names.pattern, lambda word: names.markers[word[0]])


def _scripts(text: str) -> frozenset[str]:
    """The scripts of the letters that are not markers."""
    letters = {c for c in text if c.isalpha() and not c.isupper() and c not in "年月日"}
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
    return frozenset(scripts & _WORDS["locales"].keys())


@lru_cache(maxsize=32)
def _names(scripts: frozenset[str]) -> _Names:
    """The built-in words, and the names of months and weekdays in these scripts."""
    locales = [code for script in scripts for code in _WORDS["locales"][script].split()]
    months = _unambiguous(_numbered("months"), (_locale_names(c, "months") for c in locales))
    weekdays = _unambiguous(
        _numbered("weekdays") | _SHORT_WEEKDAYS, (_locale_names(c, "days") for c in locales)
    )
    markers = {
        **dict.fromkeys(weekdays, " "),
        **{word: marker for marker, words in _WORDS["markers"].items() for word in _entries(words)},
        **{name: MONTH_MARKERS[index] for name, index in months.items()},
    }
    return _Names(re.compile(any_of(markers, LETTER)), markers, weekdays)


def _unambiguous(built_in: dict[str, int], locales: Iterable[dict[str, int]]) -> dict[str, int]:
    """The names that have the same number in every language that uses them."""
    numbers = defaultdict(set)
    for names in (built_in, *locales):
        for name, number in names.items():
            numbers[name].add(number)
    return {name: found.pop() for name, found in numbers.items() if len(found) == 1}


@cache
def _locale_names(code: str, kind: str) -> dict[str, int]:
    """A locale's "months" or "days", numbered from 0."""
    from babel import localedata  # here, because most dates need no locale

    # Short names of weekdays are left out: "mar" is Tuesday in Spanish.
    widths, first = (("wide", "abbreviated"), 1) if kind == "months" else (("wide",), 0)
    # Without inheritance a locale loads faster, and has only its own names.
    contexts = localedata.load(code, merge_inherited=False).get(kind, {}).values()
    tables = [context.get(width) for context in contexts for width in widths]
    return {
        spelling: number - first
        for table in tables
        if isinstance(table, dict)
        for number, name in table.items()
        if not name.endswith(("月", "월"))  # these are numbers: 3月
        for spelling in _spellings(fold(name).rstrip("."))
    }


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield name.replace(".", "")  # ม.ค
    yield name.replace("-", " ")  # quarta-feira
    yield re.sub(r" (?=\d$)", " 0", name)  # tháng 3


def _from_era(match: re.Match[str]) -> str:
    era, year = match[1], match[2].replace("元", "1")
    return year if len(year) == 4 else str(int(year) + _WORDS["eras"][era])


def _from_buddhist_date(match: re.Match[str]) -> str:
    day, _, month, year = match.groups()
    return f"{day} {MONTH_MARKERS[int(month) - 1]} {_from_buddhist_year(year)}"


def _from_buddhist_year(digits: str) -> int:
    return 2500 + int(digits[-2:]) + BUDDHIST_EPOCH
