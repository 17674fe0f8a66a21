"""Finds the dates in a request, and the templates that they may have been made from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from marketday.clean import parse_date
from marketday.config.template import YEAR_OFFSETS, placeholders
from marketday.infer_source.dates import words
from marketday.infer_source.dates.date_parts import with_repeated_parts
from marketday.infer_source.request_fields import Field, fields_of, with_values
from marketday.sources import RequestTemplate

COMMON_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y%m%d")
"""What is tried in an empty field."""
_FORMATS = (
    *(mark.join(order) for order in (("%Y", "%m", "%d"), ("%d", "%m", "%Y")) for mark in "-/._"),
    *("%m/%d/%Y", "%m-%d-%Y", "%Y年%m月%d日", "%Y/%m%d", "%Y%m/%d", "%Y-%m/%d"),
    *("%d-%b-%Y", "%d %b %Y", "%d/%b/%Y", "%d-%B-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
    *("%b %d %Y", "%B %d %Y", "%d %b, %Y", "%d %B, %Y", "%b-%d-%Y", "%Y-%b-%d", "%d%b%Y"),
    *("%a %b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y", "%A, %B %d, %Y", "%A, %d %B %Y"),
    *(
        "%Y%m%d",
        "%d%m%Y",
        "%m%d%Y",
        "%K.%m.%d",
        "%K/%m/%d",
        "%K-%m-%d",
    ),
    *("%E-%m-%d", "%d/%m/%E", "%d-%m-%E", "%E%m%d"),
)
_VAGUE_FORMATS = (
    "%d/%m/%y",
    "%m/%d/%y",
    "%d.%m.%y",
    "%d-%m-%y",
    "%d-%b-%y",
    "%y%m%d",
    "%K%m%d",
    "%m/%Y",
    "%m-%Y",
)
"""Only for a field whose name says that it is a date."""
_MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%Y%m")
_NUMBERS = {
    "%Y": r"(?:19|20)\d\d",
    "%E": r"25\d\d",
    "%K": r"1[0-4]\d",
    "%y": r"\d\d",
    "%b": "[A-Z][a-z]{2}",
    "%B": "[A-Z][a-z]{2,8}",
    "%a": "[A-Z][a-z]{2}",
    "%A": "[A-Z][a-z]{2,5}day",
}
_PART_FORMATS = {"year": ("%Y", "%E", "%K"), "month": ("%m", "%b", "%B"), "day": ("%d",)}
_TIME = re.compile(r"(?P<mark>[T +])(?P<clock>\d\d:\d\d(?::\d\d)?)(?P<rest>(?:\.\d+)?Z?)")
_DAY_BOUNDARY = re.compile(r"\d\d:(?:[03]0(?::00)?|[25]9(?::59)?)")
_UNIX_TIME = re.compile(r"(1\d{9})(000|999)?")
_LIKE_A_DATE = re.compile(r"\w\W+(?:19|20)\d\d\b|\b(?:19|20)\d\d\D+\d|^1\d{9}(?:\d{3})?$")
_SECONDS_IN_DAY = 86_400
_OLDEST = date(1990, 1, 1)


class Reading(NamedTuple):
    """One way to read a slot."""

    formats: tuple[str, ...]
    """One for each part."""
    day: date | None


class _Part(NamedTuple):
    field: Field
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class _Slot:
    """The place of one date: some text in a field, or a year, a month and a day in three."""

    parts: tuple[_Part, ...]
    readings: tuple[Reading, ...]

    @property
    def name(self) -> str:
        return words.split(self.parts[0].field.name)

    @property
    def is_empty(self) -> bool:
        return self.readings[0].day is None

    @property
    def bound(self) -> str | None:
        """By its name."""
        if words.LAST.search(self.name):
            return "to"
        return "from" if words.FIRST.search(self.name) else None


class DatedTemplate(NamedTuple):
    request: RequestTemplate
    example: date | None
    """The day that the original request asked for. Of a range, the last."""


def dated_templates(
    request: RequestTemplate, boxes: Mapping[str, Sequence[str]] | None = None
) -> Iterator[DatedTemplate]:
    """The likeliest come first.

    For a form, `boxes` names the fields to use, each with the formats to try if it is empty.
    A menu for a year, a month or a day has its one format there.
    """
    fields = [field for field in fields_of(request) if boxes is None or field.name in boxes]
    slots = [*_split_dates(fields, boxes or {})]
    used = {part.field for slot in slots for part in slot.parts}
    for field in (field for field in fields if field not in used):
        slots += _slots_in(field, (boxes or {}).get(field.name))
    for group in _groups(slots, are_boxes=boxes is not None):
        for readings in _consistent_readings(group):
            example = max(filter(None, (reading.day for reading in readings)), default=None)
            dated = _with_placeholders(request, group, readings)
            if example and (whole := with_repeated_parts(dated, example)) != dated:
                yield DatedTemplate(whole, example)
            yield DatedTemplate(dated, example)


def fixed_dates(request: RequestTemplate) -> Iterator[str]:
    """The text of each date that the request spells out."""
    fields = [
        field for field in fields_of(request) if not placeholders(field.text) or not field.name
    ]
    for slot in (*_split_dates(fields, {}), *(s for f in fields for s in _slots_in(f, None))):
        if not slot.is_empty:
            yield "-".join(field.text[start:end] for field, start, end in slot.parts)
    yield from (field.text for field in fields if field.name and _reads_as_date(field))


def _reads_as_date(field: Field) -> bool:
    """Also in a form that no placeholder can write, such as with a Spanish month's name."""
    name = words.split(field.name)
    if any(names.search(name) for names in (words.DATE, words.FIRST, words.LAST)):
        return bool(_LIKE_A_DATE.search(field.text) or parse_date(field.text, None))
    has_words = re.search(r"[^\W\d_]", field.text) and not words.IDENTIFIER.search(name)
    return bool(has_words and parse_date(field.text, None))


def formats_of(text: str) -> list[str]:
    """The formats in which the text has a full date."""
    return [format for format in _FORMATS if any(_find(text, format))]


def _groups(slots: Sequence[_Slot], *, are_boxes: bool) -> list[list[_Slot]]:
    """The sets of slots that may be the filter. A request may have other dates too."""
    filled = [slot for slot in slots if are_boxes or not slot.is_empty]
    bounds = [slot for slot in slots if slot.bound]
    pairs = [
        [first, last]
        for first, last in zip(
            *([slot for slot in bounds if slot.bound == name] for name in ("from", "to")),
            strict=False,
        )
    ]
    pairs = [pair for pair in pairs if not filled or any(slot in filled for slot in pair)]
    groups = [*pairs, filled] if len(filled) < 2 else [filled, *pairs]
    groups += [[slot] for slot in filled or slots if not slot.bound]
    return [group for n, group in enumerate(groups) if group and group not in groups[:n]][:3]


def _consistent_readings(group: Sequence[_Slot]) -> Iterator[list[Reading]]:
    """A reading for each slot. They have the same format, if one fits them all."""
    by_format = [{_padded(r.formats): r for r in slot.readings} for slot in group]
    leader = next((n for n, slot in enumerate(group) if not slot.is_empty), 0)
    filled = [known for known, slot in zip(by_format, group, strict=True) if not slot.is_empty]
    shared = [key for key in by_format[leader] if all(key in known for known in filled)]
    for key in shared or by_format[leader]:
        lead = by_format[leader][key]
        yield [
            lead._replace(day=None)
            if slot.is_empty and len(slot.parts) == len(key)
            else known.get(key, slot.readings[0])
            for known, slot in zip(by_format, group, strict=True)
        ]


def _padded(formats: Sequence[str]) -> tuple[str, ...]:
    return tuple(re.sub("%-(?=[md])", "%", format) for format in formats)


def _with_placeholders(
    request: RequestTemplate, slots: Sequence[_Slot], readings: Sequence[Reading]
) -> RequestTemplate:
    edits = [
        (part, name, format)
        for slot, reading, name in zip(slots, readings, _names(slots, readings), strict=True)
        for part, format in zip(slot.parts, reading.formats, strict=True)
    ]
    texts: dict[Field, str] = {}
    for (field, start, end), name, format in sorted(edits, key=lambda edit: -edit[0].start):
        text = texts.get(field, field.text)
        shift, after = _with_whole_day(text[end:], name)
        # A slash inside a placeholder is escaped, so each segment of a path gets its own.
        pieces = [format] if field.name else format.split("/")
        specs = ("" if piece == COMMON_FORMATS[0] else f":{piece}" for piece in pieces)
        texts[field] = text[:start] + "/".join(f"{{{name}{shift}{spec}}}" for spec in specs) + after
    return with_values(request, texts)


def _names(slots: Sequence[_Slot], readings: Sequence[Reading]) -> list[str]:
    """The placeholder of each slot."""
    bounds = [slot.bound or "" for slot in slots]
    if len(slots) != 2:
        return bounds if set(bounds) == {"from", "to"} else ["date"] * len(slots)
    first, second = (reading.day for reading in readings)
    is_reversed = (
        first > second if first and second and first != second else bounds == ["to", "from"]
    )
    return ["to", "from"] if is_reversed else ["from", "to"]


def _with_whole_day(after: str, name: str) -> tuple[str, str]:
    """The days to add to a placeholder, and the text after it, with a time that ends a day."""
    if not (time := _TIME.match(after)):
        return "", after
    if not _DAY_BOUNDARY.fullmatch(time["clock"]):  # the moment of the original request
        clock = ("23:59:59" if name == "to" else "00:00:00")[: len(time["clock"])]
        return "", time["mark"] + clock + after[time.end("clock") :]
    # East of Greenwich, a day starts on the day before in UTC.
    is_day_before = time["rest"].endswith("Z") and time["clock"] >= "12" and name != "to"
    return "-1" if is_day_before else "", after


def _slots_in(field: Field, box_formats: Sequence[str] | None) -> Iterator[_Slot]:
    name = words.split(field.name)
    is_named = (
        box_formats is not None or words.DATE.search(name) or words.PARTS["month"].search(name)
    )
    if words.IDENTIFIER.search(name) and not words.DATE.search(name):
        return
    readings: defaultdict[_Part, list[Reading]] = defaultdict(list)
    for formats in (_FORMATS, _VAGUE_FORMATS if is_named else (), _MONTH_FORMATS):
        for format in formats:
            for match, reading in _find(field.text, format):
                readings[_Part(field, *match.span())].append(reading)
        if readings:
            break
    whole = _Part(field, 0, len(field.text))
    if not readings and (unix := _unix_time(field.text)):
        readings[whole] = [unix]
    is_blank = not field.text and (
        words.DATE.search(name) or name in ("from", "to", "desde", "hasta")
    )
    if not readings and (box_formats or is_blank):
        readings[whole] = [Reading((format,), None) for format in box_formats or COMMON_FORMATS]
    end = 0
    for part in sorted(readings, key=lambda part: (part.start, -part.end)):
        if part.start >= end:
            end = part.end
            yield _Slot((part,), tuple(readings[part]))


def _find(text: str, format: str) -> Iterator[tuple[re.Match[str], Reading]]:
    directives = re.findall("%.", format)
    for match in _pattern(format).finditer(text):
        if reading := _read(dict(zip(directives, match.groups(), strict=True))):
            is_short = any(len(number) == 1 for number in match.groups())
            spelled = re.sub("%(?=[md])", "%-", format) if is_short else format
            yield match, Reading((spelled,), reading.day)


@cache
def _pattern(format: str) -> re.Pattern[str]:
    is_compact = bool(re.search("%.%", format))
    small = r"\d\d" if is_compact else r"\d\d?"
    pattern = re.sub(
        "%.|.", lambda m: f"({_NUMBERS.get(m[0], small)})" if m[0][1:] else re.escape(m[0]), format
    )
    time = "(?=000000|235959)|" if format == "%Y%m%d" else ""
    return re.compile(rf"(?<![\d%]){pattern}(?:{time}(?!\d))", re.ASCII)


def _read(texts: Mapping[str, str]) -> Reading | None:
    """The date that has these texts for these directives, if it is a likely one for prices."""
    plain = {
        "%Y" if key in YEAR_OFFSETS else key: (
            str(int(text) - YEAR_OFFSETS[key]) if key in YEAR_OFFSETS else text
        )
        for key, text in texts.items()
    }
    with suppress(ValueError):
        day = (
            datetime.strptime(" ".join(plain.values()), " ".join(plain)).replace(tzinfo=UTC).date()
        )
        if _OLDEST <= day <= datetime.now(UTC).date() + timedelta(days=366):
            return Reading(tuple(texts), day)
    return None


def _unix_time(text: str) -> Reading | None:
    """Only the first or the last second of a day in some time zone."""
    if not (match := _UNIX_TIME.fullmatch(text)):
        return None
    seconds = int(match[1])
    is_end = seconds % 60 == 59
    midnight = seconds + 1 - _SECONDS_IN_DAY if is_end else seconds
    if midnight % 900:
        return None
    utc_midnight = round(midnight / _SECONDS_IN_DAY) * _SECONDS_IN_DAY
    offset = f"{seconds - utc_midnight:+}" if seconds != utc_midnight else ""
    day = datetime.fromtimestamp(utc_midnight, UTC).date()
    return Reading((f"%{offset}s{match[2] or ''}",), day)


def _split_dates(fields: Sequence[Field], menus: Mapping[str, Sequence[str]]) -> Iterator[_Slot]:
    """Dates whose year, month and perhaps day are in separate fields."""
    found: dict[str, list[tuple[Field, str]]] = {part: [] for part in _PART_FORMATS}
    for field in fields:
        for part, formats in _PART_FORMATS.items():
            known = [f for f in menus.get(field.name, ()) if _padded([f])[0] in formats]
            if not known and words.PARTS[part].search(words.split(field.name)):
                known = [f for f in formats if re.fullmatch(_NUMBERS.get(f, r"\d\d?"), field.text)]
                known = [f.replace("%", "%-") if len(field.text) == 1 else f for f in known]
            found[part] += [(field, format) for format in known[:1]]
    for parts in zip(found["year"], found["month"], *filter(None, [found["day"]]), strict=False):
        formats = tuple(format for _, format in parts)
        texts = dict(zip(_padded(formats), (field.text for field, _ in parts), strict=True))
        reading = _read(texts) if all(texts.values()) else None
        places = tuple(_Part(field, 0, len(field.text)) for field, _ in parts)
        yield _Slot(places, (Reading(formats, reading and reading.day),))
