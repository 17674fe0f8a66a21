"""Parses dates as markets write them. An ambiguous date is not parsed without a format."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from urllib.parse import unquote

from marketday.clean.text import any_of, fold, tidy
from marketday.clean.word_lists import read_toml
from marketday.limits import MAX_VALUE_LENGTH

# Ending before 2050 excludes Bikram Sambat and Buddhist years, which look like Gregorian ones.
_YEARS = range(1950, 2050)
_ROC_EPOCH = 1911
_EXCEL_EPOCH = date(1899, 12, 30)
_EXCEL_SERIALS = range(32_874, 54_789)  # 1990 to 2049

_WORDS = read_toml("dates")
_MONTHS = {
    fold(name): str(number)
    for number, names in enumerate(_WORDS["months"], 1)
    for name in names.split()
}
_MONTH = any_of(_MONTHS)
_TIME = (
    r"(?:(?<=\d)t|(?<![\d:]))\d\d?[:时点]\d\d?(?:[:分](?:\d\d?(?:[.,]\d+)?秒?)?)?(?: ?[ap]\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]t|cet|hkt)\b)?(?: ?[+-]\d\d(?::?\d\d)?(?![\d/.-]))?"
)
_NOISE = re.compile(
    rf"{_TIME}|(?<=\d)(?:st|nd|rd|th|er|o)\b|{any_of(map(fold, _WORDS['ignored']))}"
)
_GAP = r"[ ,./_-]"
_NUMBERS = re.compile(
    r"(?:(?:中华)?民国 ?)?\d{1,4}"
    rf"(?: ?年 ?\d\d? ?月(?: ?\d\d? ?[日号]?)?|{_GAP}+\d\d?{_GAP}+\d{{1,4}})"
)
_COMPACT = re.compile(r"(\d{3,4})(\d\d)(\d\d)(?:t?\d{6}z?)?")
_SERIAL = re.compile(r"(\d{5})(?:\.\d+)?")
_YEAR_MONTH = re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d)")
_FIELDS = {
    "d": r"(?P<day>\d\d?)(?!\d)",
    "m": r"(?P<month>[a-z]+)",
    "y": r"(?P<year>\d{4}|\d\d)",
    "Y": r"(?P<year>\d{4})",
}
_NAMED = [
    re.compile(f"{_GAP}*".join(_FIELDS[field] for field in order))
    for order in ("dmy", "mdy", "Ymd", "mY", "Ym")
]
_CANDIDATE = re.compile(
    r"(?<!\d)(?<!\d\.)(?:"
    r"(?:民国 ?)?\d{2,4} ?年 ?\d\d? ?月 ?\d\d?"
    r"|\d{4}[-/._]\d\d?[-/._]\d\d?"
    r"|1\d\d[-/.]\d\d[-/.]\d\d"
    r"|\d\d?(?P<gap>[-/._])\d\d?(?P=gap)(?:\d{4}|\d\d)"
    rf"|\d\d?{_GAP}*{_MONTH}(?:{_GAP}*\d{{4}}|-\d\d)"
    rf"|{_MONTH}{_GAP}*\d\d?{_GAP}+\d{{4}}"
    r"|\d{8}(?:\d{6})?"
    r")(?!\d)"
)

# The field of each strptime directive. "Y" may also be a year of the Republic of China.
_DIRECTIVES = {"d": "d", "e": "d", "m": "m", "b": "m", "B": "m", "y": "y", "Y": "Y"}
_LONG_YEAR_FORMATS = ("%d/%m/%Y", "%m/%d/%Y")
_SHORT_YEAR_FORMATS = ("%d/%m/%y", "%m/%d/%y", "%y/%m/%d")


@lru_cache(maxsize=1 << 16)
def parse_date(text: str, format: str | None = None) -> date | None:
    """The date in a cell, as written. A time or a time zone after it is ignored.

    Without a format, only an unambiguous text is parsed. A format (in `strptime` directives)
    gives the order of day, month and year. Separators and padding may differ from it.
    """
    if len(text) > MAX_VALUE_LENGTH:
        return None
    bare = _strip_noise(text)
    if format and (exact := _strptime(tidy(text), format) or _strptime(bare, format)):
        return exact
    order = "".join(_DIRECTIVES.get(letter, "") for letter in re.findall("%-?(.)", format or ""))
    if _NUMBERS.fullmatch(bare):
        return _from_numbers(bare, order)
    if match := _match_month_name(bare) or _YEAR_MONTH.fullmatch(bare):
        year, month, day = match["year"], match["month"], match.groupdict().get("day", "1")
        return _date(_year(year, short="y" in order), _MONTHS.get(month, month), day)
    if match := _COMPACT.fullmatch(bare):
        return _date(_year(match[1], roc=True), match[2], match[3])
    if (match := _SERIAL.fullmatch(bare)) and int(match[1]) in _EXCEL_SERIALS:
        return _EXCEL_EPOCH + timedelta(int(match[1]))
    return None


def date_formats(texts: Iterable[str]) -> list[str]:
    """The formats that fit every date in a column, if the order of day and month is unclear.

    An empty list means that no format is needed. With several formats, the user must choose.
    Texts that no format can parse are ignored. If values contradict each other (26/5/2016 and
    5/26/2016), no format is needed as long as each is unambiguous. Otherwise the list has the
    formats of both, so that the user is asked.
    """
    readings = {text: found for text in set(texts) if (found := _dates_by_format(text))}
    formats = sorted({format for found in readings.values() for format in found})
    fitting = [f for f in formats if all(f in found for found in readings.values())]
    if len(fitting) != 1 and all(parse_date(text) for text in readings):
        return []
    if len({tuple(found[format] for found in readings.values()) for format in fitting}) == 1:
        return fitting[:1]
    return fitting or formats


def find_date(text: str, format: str | None = None) -> date | None:
    """The first date in a title or a URL. None if that date is ambiguous."""
    for match in _CANDIDATE.finditer(_strip_noise(unquote(text))):
        if found := parse_date(match[0], format):
            return found
        if not format and _dates_by_format(match[0]).keys() & _LONG_YEAR_FORMATS:
            return None
    return None if _SERIAL.fullmatch(_strip_noise(text)) else parse_date(text, format)


def _strip_noise(text: str) -> str:
    """The folded text without its time, weekday and era."""
    return tidy(_NOISE.sub(" ", fold(text))).strip(" ,.()[]")


def _match_month_name(bare: str) -> re.Match[str] | None:
    matches = (pattern.fullmatch(bare) for pattern in _NAMED)
    return next((match for match in matches if match and match["month"] in _MONTHS), None)


def _strptime(text: str, format: str) -> date | None:
    try:
        moment = datetime.strptime(text, format)  # noqa: DTZ007 (only the date is kept)
    except (ValueError, re.error):
        return None
    # Without separators or padding, 2022111 could be in January or in November.
    if moment.year not in _YEARS or (text.isdigit() and moment.strftime(format) != text):
        return None
    return moment.date()


def _from_numbers(bare: str, order: str) -> date | None:
    first, second, third, *_ = *re.findall(r"\d+", bare), "1"
    roc = "民国" in bare or len(first) == 3
    if roc or len(first) == 4 or "年" in bare:
        year = _year(first, roc=roc or order.startswith("Y"), short="y" in order)
        return _date(year, third, second) if order == "Ydm" else _date(year, second, third)
    if sorted(order.lower()) == ["d", "m", "y"]:
        field = dict(zip(order.lower(), (first, second, third), strict=True))
        year = _year(field["y"], roc=order.startswith("Y"), short="y" in order)
        return _date(year, field["m"], field["d"])
    found = {_date(_year(third), second, first), _date(_year(third), first, second)} - {None}
    return found.pop() if len(found) == 1 else None


def _dates_by_format(text: str) -> dict[str, date]:
    """The date that each possible format gives, if the order of the fields is unclear."""
    bare = _strip_noise(text)
    formats: Iterable[str] = ()
    if match := re.fullmatch(rf"\d\d?{_GAP}+\d\d?{_GAP}+(\d{{4}}|\d\d?)", bare):
        formats = _LONG_YEAR_FORMATS if len(match[1]) == 4 else _SHORT_YEAR_FORMATS
    elif (match := _match_month_name(bare)) and len(match["year"]) == 2:
        formats = ["%d-%b-%y"]
    elif re.match(r"\d\d ?年", bare):
        formats = ["%y/%m/%d", "%Y/%m/%d"]
    return {format: found for format in formats if (found := parse_date(text, format))}


def _year(digits: str, *, roc: bool = False, short: bool = False) -> int:
    number = int(digits)
    if roc and len(digits) < 4:
        return number + _ROC_EPOCH
    if short and len(digits) == 2:
        return _YEARS.start + (number - _YEARS.start) % 100
    return number


def _date(year: int, month: str, day: str) -> date | None:
    try:
        return date(year, int(month), int(day)) if year in _YEARS else None
    except ValueError:
        return None
