"""Where the date is, and how it is written."""

import re
from collections.abc import Iterable, Sequence

from marketday.clean import date_formats, find_date, parse_date
from marketday.errors import UsageError
from marketday.infer_layout import context, header_words
from marketday.infer_layout.column_profile import ColumnProfile, dates_in, is_date, is_written_date
from marketday.infer_layout.draft import LayoutDraft


def find(sketch: LayoutDraft) -> None:
    hints = sketch.hints
    if sketch.may_take("date") and (columns := find_date_columns(sketch)):
        sketch.take("date", *columns)
        if len(columns) == 3:
            sketch.table["date_format"] = "%Y %m %d"
        elif len(columns) == 2:
            sketch.table["date_format"] = "%Y %m" if columns[1].numbers else "%Y %B"
    elif sketch.may_take("date") and not hints.date:
        _from_titles(sketch)
    if not hints.date and not sketch.has("date") and _is_one_dated_sheet(sketch):
        sketch.table["title"] = "date"
        sketch.say("table.title", "The date is taken from the sheet's name or its title")
    if hints.date:
        sketch.values["date"] = hints.date.isoformat()
    if sketch.has("date"):
        _settle_format(sketch, _own_dates(sketch))
        if hints.date:
            sketch.warnings.append("The table has its own dates; --date only fills empty cells.")
    elif not hints.date and not _from_surroundings(sketch):
        if sketch.document.is_file:
            raise UsageError("No date was found. Give it with --date, or name --column date=…")
        sketch.values["date"] = "{today}"
        sketch.comments["values.date"] = "the page shows no date"
        sketch.warnings.append(
            "The page shows no date, so rows get the day on which they are read."
        )


def _is_one_dated_sheet(sketch: LayoutDraft) -> bool:
    """A pick reads the whole workbook, so it could find the date of another sheet."""
    if sketch.table["format"] != "sheet" or "title" in sketch.table:
        return False
    study = sketch.study
    name, titles = study.candidate.grid.title, " | ".join(map(" ".join, study.above))
    if any(dates_in(titles)):
        return len(sketch.document.sheets) > 1
    return any(dates_in(name))


def _from_titles(sketch: LayoutDraft) -> None:
    """A scraper may have saved each page's title beside its rows."""
    for column in (column for column in sketch.free if column.is_text):
        for shape, day in dates_in(column.filled[0]):
            if parse_date(day) and all(re.search(shape, text) for text in column.sample):
                sketch.take("date", column)
                sketch.columns["date"]["pattern"] = shape
                return


def _own_dates(sketch: LayoutDraft) -> Iterable[str]:
    study = sketch.study
    if "date" in sketch.columns:
        return () if "join" in sketch.columns["date"] else study.cells(sketch.used["date"])
    titles = [part.candidate.grid.title for part in sketch.parts]
    lines = [study.header, *study.above, *(row for row in study.rows if not any(row[1:]))]
    return [day for text in (*titles, *map(" | ".join, lines)) for _, day in dates_in(text)]


def _from_surroundings(sketch: LayoutDraft) -> bool:
    def is_aside(text: str) -> bool:
        return not header_words.meanings(text).isdisjoint(("bookkeeping", "previous"))

    ordered = sorted(sketch.snippets, key=lambda s: is_aside(s.label) or is_aside(s.text))
    for snippet in ordered:
        for shape, day in dates_in(snippet.text):
            if pick := context.by_shape(sketch.document, snippet, shape, day):
                sketch.pick("date", pick, day, snippet.where)
                alike = (m for s in sketch.snippets for m in re.findall(shape, s.text))
                _settle_format(sketch, [day] if parse_date(day) else [day, *alike])
                if len({find_date(other) for _, other in dates_in(snippet.text)}) > 1:
                    sketch.warnings.append(f'Of the dates in "{snippet.text}", the first is taken.')
                return True
    return False


def _narrowed(sketch: LayoutDraft, texts: list[str], formats: list[str]) -> list[str]:
    """A title's "01/01/2024 to 31/12/2024" tells how the table's 02/01/2024 is meant."""
    marks = {re.sub(r"\d", "", text) for text in texts}
    titles = (s.text for s in sketch.snippets[:-1])  # the last is the name that a user gave it
    near = [day for text in titles for _, day in dates_in(text) if re.sub(r"\d", "", day) in marks]
    fitting = [f for f in formats if all(parse_date(day, f) for day in near)]
    return fitting if len(fitting) == 1 and date_formats([*texts, *near]) == fitting else formats


def _settle_format(sketch: LayoutDraft, texts: Iterable[str]) -> None:
    if sketch.hints.date_format:
        sketch.table["date_format"] = sketch.hints.date_format
        return
    distinct = list(dict.fromkeys(texts))
    formats = date_formats(distinct)
    if len(formats) > 1:
        formats = _narrowed(sketch, distinct, formats)
    if len(formats) > 1:
        example = next((text for text in distinct if len(date_formats([text])) > 1), distinct[0])
        options = " or ".join(f"--date-format {format}" for format in formats)
        raise UsageError(f'The date "{example}" can be read in more than one way. Give {options}.')
    if formats:
        sketch.table["date_format"] = formats[0]
        sketch.say("table.date_format", f"Dates are written as {formats[0]}")


def find_date_columns(sketch: LayoutDraft) -> Sequence[ColumnProfile]:
    format = sketch.hints.date_format
    dated = [column for column in sketch.free if _holds_dates(column, format)]
    if own := [column for column in dated if "bookkeeping" not in column.meanings]:
        for column in (column for column in dated if column not in own):
            sketch.notes.append(f"The column {column} is not taken for the day of the prices.")
        dated = own
    dated = [column for column in dated if "previous" not in column.meanings]
    for other in dated[1:]:
        if _days(sketch, other) != _days(sketch, dated[0]):
            first, second = (column.header or column.place + 1 for column in (dated[0], other))
            raise UsageError(
                f"The columns {dated[0]} and {other} hold different dates. Say which is the day "
                f'of the prices: --column date="{first}" or --column date="{second}".'
            )
    if dated:
        return dated[:1]
    year, month, day = (_part(sketch, *names) for names in (["year"], ["month"], ["day", "date"]))
    if year and month:
        return [year, month, day] if day and day.numbers else [year, month]
    for column in sketch.free:
        if column.meanings == {"date"} and column.share(_has_digit) > 0.5 and not sketch.hints.date:
            raise UsageError(
                f'The dates in the column {column}, such as "{column.filled[0]}", are unreadable. '
                "Say how they are written with --date-format, or give the day with --date."
            )
    return ()


def _holds_dates(column: ColumnProfile, format: str | None) -> bool:
    if not column.meanings.isdisjoint(("date", "month", "day")):
        return not column.sample or column.share(lambda text: is_date(text, format)) >= 0.6
    is_full = len(column.filled) > len(column.sample) / 2 and "code" not in column.meanings
    return is_full and column.share(is_written_date) >= 0.8


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text)) and ":" not in text[:3]


def _part(sketch: LayoutDraft, *names: str) -> ColumnProfile | None:
    fitting = (c for c in sketch.free if c.filled and c.meanings - {"name"} in [{n} for n in names])
    return next(fitting, None)


def _days(sketch: LayoutDraft, column: ColumnProfile) -> list[object]:
    texts = sketch.study.cells(column)
    days = {text: parse_date(text, sketch.hints.date_format) or text[:10] for text in set(texts)}
    return [days[text] for text in texts]
