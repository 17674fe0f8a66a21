"""Settles the order of day and month, from any evidence in the document, or else asks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from marketday.clean import date_formats, find_dates, parse_date, weekdays_in
from marketday.errors import UsageError
from marketday.extract.grid import DateCell
from marketday.infer_layout.draft import LayoutDraft
from marketday.option_names import option

_DAYS_TO_PUBLISH = 7
_LEAP_YEAR = 2024


def choose_format(draft: LayoutDraft, texts: Iterable[str]) -> None:
    distinct = [*dict.fromkeys(map(_with_year, texts))]
    _check_converted_cells(distinct)
    if draft.hints.date_format:
        draft.table["date_format"] = draft.hints.date_format
        return
    formats = date_formats(distinct)
    if len(formats) > 1:
        formats = next((f for f in _narrowed(draft, distinct, formats) if len(f) == 1), formats)
    if len(formats) > 1:
        example = next((text for text in distinct if len(date_formats([text])) > 1), distinct[0])
        options = " or ".join(option("date_format", format) for format in formats)
        raise UsageError(f'The date "{example}" can be read in more than one way. Give {options}.')
    if formats:
        draft.table["date_format"] = formats[0]
        draft.explain("table.date_format", f"Dates are written as {formats[0]}")


def _with_year(text: str) -> str:
    """A day and a month alone show their order just as a full date does."""
    match = re.fullmatch(r"\d\d?([-/.])\d\d?", text)
    return f"{text}{match[1]}{_LEAP_YEAR}" if match else text


def _narrowed(
    draft: LayoutDraft, texts: Sequence[str], formats: Sequence[str]
) -> Iterator[list[str]]:
    """The formats that each kind of evidence allows, the strongest first."""
    readings = {f: {day for text in texts if (day := parse_date(text, f))} for f in formats}
    snippets = draft.snippets[:-1]  # the last is the URL or the file's name
    headers = (text for table in draft.tables if table.is_price_table for text in table.header)
    written = [
        (text[found.start : found.end], found.date)
        for text in {*headers, *(s.text for s in snippets if s.label != "created")}
        for found in find_dates(text)
        if found.has_year
    ]
    # A title such as "01/01/2024 to 31/12/2024" shows how to read 02/01/2024 in the table.
    marks = {re.sub(r"\d", "", text) for text in texts}
    alike = [
        day
        for text, _ in written
        for day in _numeric_dates(text)
        if re.sub(r"\d", "", day) in marks
    ]
    yield [format for format in date_formats([*texts, *alike]) if format in formats]

    certain = {day for text, day in written if day}
    yield [
        f
        for f, days in readings.items()
        if any(day in certain for day in days if day.day != day.month)
    ]

    names = {day for snippet in snippets for day in weekdays_in(snippet.text)}
    if len(names) == 1:
        yield [f for f, days in readings.items() if days and max(days).weekday() in names]
    for created in (parse_date(s.text) for s in snippets if s.label == "created"):
        yield [f for f, days in readings.items() if days and _is_just_before(max(days), created)]
    if linked := parse_date(draft.document.response.context.get("link_date", "")):
        yield [f for f, days in readings.items() if days and _is_just_before(max(days), linked)]
    if draft.table.get("decimal") == ",":  # no country with a decimal comma puts the month first
        yield [format for format in formats if format.startswith("%d")]


def _numeric_dates(text: str) -> list[str]:
    return re.findall(r"\d+[-/._]\d+[-/._]\d+", text)


def _is_just_before(day: date, created: date | None) -> bool:
    return bool(created and -1 <= (created - day).days <= _DAYS_TO_PUBLISH)


def _check_converted_cells(texts: Sequence[str]) -> None:
    """A spreadsheet with another date order converts 11/03 to a wrong date, but not 13/03."""
    cells = [day for text in texts if isinstance(text, DateCell) and (day := parse_date(text))]
    typed = [text for text in texts if re.match(r"\d\d?[-/.]\d\d?[-/.]\d", text)]
    days = [day for text in typed if (day := parse_date(text))]
    if not (cells and days) or any(day.day > 12 for day in cells) or len(days) < len(typed):
        return
    if wrong := next((day for day in cells if day.day != day.month), None):
        raise UsageError(
            f'Some dates are text, such as "{typed[0]}", and the others are date cells, such as '
            f"{wrong}. The spreadsheet has probably swapped the day and the month of those. "
            "Import the original text file, or correct the cells."
        )
