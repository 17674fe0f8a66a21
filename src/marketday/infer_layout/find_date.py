"""Finds where the date is, and its format."""

import re
from collections.abc import Iterable, Sequence

from marketday.clean import date_formats, find_date, parse_date
from marketday.errors import UsageError
from marketday.infer_layout import context, header_words
from marketday.infer_layout.column_profile import ColumnProfile, dates_in, is_date, is_written_date
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.option_names import option


def find_date_source(draft: LayoutDraft) -> None:
    hints = draft.hints
    if draft.may_assign("date") and (columns := _find_date_columns(draft)):
        draft.assign("date", *columns)
        if len(columns) == 3:
            draft.table["date_format"] = "%Y %m %d"
        elif len(columns) == 2:
            draft.table["date_format"] = "%Y %m" if columns[1].numbers else "%Y %B"
    elif draft.may_assign("date") and not hints.date:
        _from_title_column(draft)
    if not hints.date and not draft.has("date") and _is_one_dated_sheet(draft):
        draft.table["title"] = "date"
        draft.explain("table.title", "The date is taken from the sheet's name or its title")
    if hints.date:
        draft.values["date"] = hints.date.isoformat()
    if draft.has("date"):
        _choose_format(draft, _table_dates(draft))
        if hints.date:
            draft.warnings.append(
                f"The table has its own dates, so {option('date')} only fills empty cells."
            )
    elif not hints.date and not _from_context(draft):
        if draft.document.is_file:
            raise UsageError(
                f"No date was found. Give it with {option('date')}, "
                f"or name its column with {column_option('date')}"
            )
        draft.values["date"] = "{today}"
        draft.comments["values.date"] = "the page shows no date"
        draft.warnings.append("The page shows no date, so rows get the date of the crawl.")


def _is_one_dated_sheet(draft: LayoutDraft) -> bool:
    """A pick searches the whole workbook, so it could find the date of another sheet."""
    if not draft.format.has_sheets or "title" in draft.table:
        return False
    profile = draft.profile
    name, titles = profile.candidate.grid.title, " | ".join(map(" ".join, profile.above))
    if any(dates_in(titles)):
        return len([*draft.format.candidates(draft.document)]) > 1
    return any(dates_in(name))


def _from_title_column(draft: LayoutDraft) -> None:
    """A scraper may have saved each page's title beside its rows."""
    for column in (column for column in draft.unused if column.is_text):
        for shape, day in dates_in(column.filled[0]):
            if parse_date(day) and all(re.search(shape, text) for text in column.sample):
                draft.assign("date", column)
                draft.columns["date"]["pattern"] = shape
                return


def _table_dates(draft: LayoutDraft) -> Iterable[str]:
    profile = draft.profile
    if "date" in draft.columns:
        return () if "join" in draft.columns["date"] else profile.cells(draft.used["date"])
    titles = [part.candidate.grid.title for part in draft.parts]
    lines = [profile.header, *profile.above, *(row for row in profile.rows if not any(row[1:]))]
    return [day for text in (*titles, *map(" | ".join, lines)) for _, day in dates_in(text)]


def _from_context(draft: LayoutDraft) -> bool:
    def is_other_date(text: str) -> bool:
        return not header_words.meanings(text).isdisjoint(("bookkeeping", "previous"))

    ordered = sorted(draft.snippets, key=lambda s: is_other_date(s.label) or is_other_date(s.text))
    for snippet in ordered:
        for shape, day in dates_in(snippet.text):
            if pick := context.pick_by_pattern(draft.document, snippet, shape, day):
                draft.set_value("date", pick, day, snippet.where)
                alike = (m for s in draft.snippets for m in re.findall(shape, s.text))
                _choose_format(draft, [day] if parse_date(day) else [day, *alike])
                if len({find_date(other) for _, other in dates_in(snippet.text)}) > 1:
                    draft.warnings.append(f'"{snippet.text}" has several dates. The first is used.')
                return True
    return False


def _narrow_formats(draft: LayoutDraft, texts: list[str], formats: list[str]) -> list[str]:
    """A title such as "01/01/2024 to 31/12/2024" shows how to read 02/01/2024 in the table."""
    marks = {re.sub(r"\d", "", text) for text in texts}
    titles = (s.text for s in draft.snippets[:-1])  # the last is the URL or file name
    near = [day for text in titles for _, day in dates_in(text) if re.sub(r"\d", "", day) in marks]
    fitting = [f for f in formats if all(parse_date(day, f) for day in near)]
    return fitting if len(fitting) == 1 and date_formats([*texts, *near]) == fitting else formats


def _choose_format(draft: LayoutDraft, texts: Iterable[str]) -> None:
    if draft.hints.date_format:
        draft.table["date_format"] = draft.hints.date_format
        return
    distinct = list(dict.fromkeys(texts))
    formats = date_formats(distinct)
    if len(formats) > 1:
        formats = _narrow_formats(draft, distinct, formats)
    if len(formats) > 1:
        example = next((text for text in distinct if len(date_formats([text])) > 1), distinct[0])
        options = " or ".join(option("date_format", format) for format in formats)
        raise UsageError(f'The date "{example}" can be read in more than one way. Give {options}.')
    if formats:
        draft.table["date_format"] = formats[0]
        draft.explain("table.date_format", f"Dates are written as {formats[0]}")


def _find_date_columns(draft: LayoutDraft) -> Sequence[ColumnProfile]:
    format = draft.hints.date_format
    dated = [column for column in draft.unused if _holds_dates(column, format)]
    if own := [column for column in dated if "bookkeeping" not in column.meanings]:
        for column in (column for column in dated if column not in own):
            draft.notes.append(f"The column {column} is not used as the date of the prices.")
        dated = own
    dated = [column for column in dated if "previous" not in column.meanings]
    for other in dated[1:]:
        if _days(draft, other) != _days(draft, dated[0]):
            first, second = (column_option("date", c.as_argument) for c in (dated[0], other))
            raise UsageError(
                f"The columns {dated[0]} and {other} have different dates. Choose the date "
                f"of the prices: {first} or {second}."
            )
    if dated:
        return dated[:1]
    year, month, day = (
        _date_part_column(draft, *names) for names in (["year"], ["month"], ["day", "date"])
    )
    if year and month:
        return [year, month, day] if day and day.numbers else [year, month]
    for column in draft.unused:
        if column.meanings == {"date"} and column.share(_has_digit) > 0.5 and not draft.hints.date:
            raise UsageError(
                f'The dates in the column {column}, such as "{column.filled[0]}", are unreadable. '
                f"Give their format with {option('date_format')}, or a date with {option('date')}."
            )
    # As in {"2024-05-16": […], "2024-05-17": […]}.
    keys = (c for c in draft.unused if c.header.endswith("../key") and not draft.hints.date)
    return [c for c in keys if c.filled and all(any(dates_in(text)) for text in c.filled)][:1]


def _holds_dates(column: ColumnProfile, format: str | None) -> bool:
    if not column.meanings.isdisjoint(("date", "month", "day")):
        return not column.sample or column.share(lambda text: is_date(text, format)) >= 0.6
    is_full = len(column.filled) > len(column.sample) / 2 and "code" not in column.meanings
    return is_full and column.share(is_written_date) >= 0.8


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text)) and ":" not in text[:3]


def _date_part_column(draft: LayoutDraft, *names: str) -> ColumnProfile | None:
    fitting = (
        c for c in draft.unused if c.filled and c.meanings - {"name"} in [{n} for n in names]
    )
    return next(fitting, None)


def _days(draft: LayoutDraft, column: ColumnProfile) -> list[object]:
    texts = draft.profile.cells(column)
    days = {text: parse_date(text, draft.hints.date_format) or text[:10] for text in set(texts)}
    return [days[text] for text in texts]
