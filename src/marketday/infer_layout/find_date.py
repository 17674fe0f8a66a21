"""Finds where the date is: in a column, in the headers, or in the text around the table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import filterfalse, product
from typing import NamedTuple

from marketday.clean import FoundDate, find_date, find_dates, parse_date
from marketday.errors import UsageError
from marketday.extract.cell_kinds import is_date, is_written_date, is_year
from marketday.extract.headings import find_headings
from marketday.extract.layout import Pick
from marketday.extract.partial_dates import complete_date, day_of_month, is_bare
from marketday.extract.tables import pick_value
from marketday.infer_layout import header_words, picks
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.cross_tab import CrossTabProfile
from marketday.infer_layout.date_format import choose_format
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.infer_layout.titles import is_prose, meanings_in
from marketday.option_names import option

_NOT_THE_DATE = ("bookkeeping", "previous", "delivery")
_YEAR = r"(?<![\d/.-])((?:19|20)\d\d)(?![\d/-]|\.\d)"
_THAI_YEAR = r"(?:ปี|พ\.ศ\.?)\s*(25\d\d)(?!\d)"
_DAY_AND_MONTH = r"(?<![\d/.])\d\d?/\d\d?(?![\d/.])"
_MONTH_AND_YEAR = "%b-%y"
_MAX_COMPARED_DATES = 4
_ALMOST_A_YEAR = 300
_MAX_LABEL_WORDS = 4


class _Mention(NamedTuple):
    snippet: Snippet
    found: FoundDate

    @property
    def text(self) -> str:
        return self.snippet.text[self.found.start : self.found.end]


def find_date_source(draft: LayoutDraft) -> None:
    hints, across = draft.hints, draft.profile.across
    in_headers = [header.date for header in across.prices] if across and across.is_dated else []
    if draft.may_assign("date"):
        _assign_date_column(
            draft, needs_year=bool(in_headers) and not all(map(_is_full, in_headers))
        )
    if hints.date:
        draft.values["date"] = hints.date.isoformat()
    texts = [*filter(None, in_headers), *_row_dates(draft)]
    if _are_months_and_years(draft, texts):
        draft.table["date_format"] = _MONTH_AND_YEAR
        draft.explain("table.date_format", "Dates are a month and a year", texts[0])
    elif texts or draft.has("date"):
        headers = [h.column.header for h in across.prices if h.date] if across else []
        choose_format(draft, [*texts, *re.findall(_DAY_AND_MONTH, " ".join(headers))])
    format = _format(draft)
    lacks_year = any(_is_partial(text, format) for text in set(texts[:500]))
    is_split = in_headers and draft.has("date")  # such as years down and months across
    # Among dated columns, only one such as "Today" may take the document's date.
    is_today = across and any(not h.date and h.meanings & {"value", "price"} for h in across.prices)
    is_most = 2 * in_headers.count("") < len(in_headers)
    is_given = draft.has("date") or (is_most and not is_today)
    reference = str(hints.date or "")
    if hints.date and is_given and not lacks_year:
        draft.warnings.append(
            f"The table has its own dates, so {option('date')} only fills empty cells."
        )
    elif (
        not hints.date
        and not is_split
        and (lacks_year or not is_given or any(map(is_year, in_headers)))
    ):
        mentions = _mentions(draft)
        own = [m for m in mentions if not any(_doubts(draft, m))] if lacks_year else mentions
        reference = _from_context(draft, own)
        if lacks_year:
            reference = reference or _year_from_context(draft) or _from_context(draft, mentions)
        if not reference:
            _without_date(draft, texts[0] if lacks_year else "")
    if (
        across
        and in_headers
        and not is_split
        and _compares_dates(across, reference, _format(draft))
    ):
        draft.across["latest"] = True
        draft.explain(
            "table.across.latest", "Only the latest date is read; the others are for comparison"
        )


def _format(draft: LayoutDraft) -> str | None:
    return str(draft.table.get("date_format") or draft.hints.date_format or "") or None


def _is_full(text: str, format: str | None = None) -> bool:
    return is_date(text, format) or any(found.has_year for found in find_dates(text, format))


def _is_partial(text: str, format: str | None) -> bool:
    return is_bare(text) or (not _is_full(text, format) and any(find_dates(text, format)))


def _without_date(draft: LayoutDraft, example: str) -> None:
    if example:
        raise UsageError(
            f'The date "{example}" has no year. Give a date of the same period with '
            f"{option('date')}, or the form of the dates with {option('date_format')}."
        )
    if draft.latest:
        draft.set_value("date", {"latest": True}, draft.latest, "the table before")
    elif draft.document.is_file:
        raise UsageError(
            f"No date was found. Give it with {option('date')}, "
            f"or name its column with {column_option('date')}"
        )
    else:
        draft.values["date"] = "{today}"
        draft.comments["values.date"] = "the page shows no date"
        draft.warnings.append("The page shows no date, so rows get the date of the crawl.")


def _row_dates(draft: LayoutDraft) -> list[str]:
    profile = draft.profile
    if "date" in draft.columns:
        is_plain = draft.columns["date"].keys().isdisjoint(("join", "pattern"))
        return [*dict.fromkeys(filter(None, profile.cells(draft.used["date"])))] if is_plain else []
    headings = find_headings(profile.rows).values() if draft.has("date") else ()
    return [text[found.start : found.end] for text in headings for found in find_dates(text)]


def _are_months_and_years(draft: LayoutDraft, texts: Sequence[str]) -> bool:
    """Whether "Oct-24" is a month. It is a day if the document has a date near such a day."""
    if draft.hints.date_format or not texts:
        return False
    if not all(re.fullmatch(r"[^\W\d]+[-' ]+\d\d", text) for text in texts[:500]):
        return False
    months = [parse_date(text, _MONTH_AND_YEAR) for text in texts]
    years = {
        int(y) for s in draft.snippets if s.label != "created" for y in re.findall(_YEAR, s.text)
    }
    if not all(months) or len({month.month for month in months if month}) < min(2, len(texts)):
        return False
    return not years or max(month.year for month in months if month) in years


def _compares_dates(across: CrossTabProfile, reference: str, format: str | None) -> bool:
    """Earlier dates are not quotes if they have fewer prices, or are a year ago beside a change."""
    roles: defaultdict[str, defaultdict[date, int]] = defaultdict(lambda: defaultdict(int))
    for header in across.prices:
        if day := complete_date(header.date or reference, reference, format):
            roles[header.name][day] += 1
    has_change = any("change" in header.meanings for header in across.headers)
    return any(
        1 < len(days) <= _MAX_COMPARED_DATES
        and (
            min(days.values()) < days[max(days)]
            or (has_change and (max(days) - min(days)).days > _ALMOST_A_YEAR)
        )
        for days in roles.values()
    )


def _mentions(draft: LayoutDraft) -> list[_Mention]:
    """The dates around the table, the most likely first."""
    format = draft.hints.date_format
    snippets = [s for s in draft.snippets if s.label != "created"]
    found = [_Mention(s, f) for s in snippets for f in find_dates(s.text, format) if f.has_year]
    found.sort(key=partial(_doubts, draft))
    if found and (month := found[0].found.date) and found[0].found.period == "month":
        days = (
            m
            for m in found
            if m.found.date and m.found.period != "month" and not any(_doubts(draft, m)[:2])
        )
        found[:0] = [m for m in days if m.found.date and m.found.date.replace(day=1) == month][:1]
    return found


def _doubts(draft: LayoutDraft, mention: _Mention) -> tuple[bool, ...]:
    """The reasons why it may not be the date of the prices, the strongest first."""
    snippet, found = mention
    before = f"{snippet.label} {snippet.text[: found.start]}"
    return (
        _is_other_date(before),
        is_prose(snippet.text),
        _is_publication(before),
        found.period == "month" and draft.parts[0].candidate.node is not None,
        snippet is draft.snippets[-1],  # the file's name
        not snippet.is_own,
        _is_remark(snippet.text, before),
        snippet.is_inherited,
        ":" in before and meanings_in(before).isdisjoint(("date", "day", "week", "price")),
    )


def _is_other_date(before: str) -> bool:
    """By the words before it."""
    is_named = meanings_in(before) & {"previous", "delivery"}
    return bool(is_named) or header_words.has("other_date", before)


def _is_remark(text: str, before: str) -> bool:
    """Whether it is a sentence, or has several words and none about prices."""
    is_sentence = text.endswith(".") or bool(re.search(r"\d{4}, [a-z]", text))
    return len(before.split()) > _MAX_LABEL_WORDS and (
        is_sentence or "price" not in meanings_in(text)
    )


def _is_publication(before: str) -> bool:
    return "bookkeeping" in meanings_in(before) or header_words.has("publication", before)


def _from_context(draft: LayoutDraft, mentions: Sequence[_Mention]) -> str:
    """Sets the pick of the date, and returns its text."""
    for mention in mentions:
        has_order = re.match(r"\d\d?[-/._]\d\d?[-/._]", mention.text)  # which the next issue needs
        if (has_order or not parse_date(mention.text)) and "date_format" not in draft.table:
            others = (
                t[f.start : f.end]
                for p in draft.parts[1:]
                for t in p.titles[:1]
                for f in find_dates(t)
            )
            choose_format(draft, [mention.text, *others])
        elif draft.hints.date_format:
            draft.table["date_format"] = draft.hints.date_format
        format = _format(draft)

        def read(pick: Pick, titles: Sequence[str], format: str | None = format) -> date | None:
            text = pick_value(draft.document, "date", pick, titles, format)
            return parse_date(text, format) or find_date(text, format)

        day = day_of_month(mention.text, draft.parts[0].titles, format)
        day = day or parse_date(mention.text, format) or find_date(mention.text, format)
        if day and (pick := picks.first_working(draft, _picks(mention), read, day)):
            draft.set_value("date", pick, mention.text, mention.snippet.where)
            if len({f.date for f in find_dates(mention.snippet.text, format) if f.has_year}) > 1:
                draft.warnings.append(f'"{mention.snippet.text}" has several dates. {day} is used.')
            elif other := _rival(draft, mention, mentions):
                draft.warnings.append(f'The titles also have the date "{other}". {day} is used.')
            return mention.text
    return ""


def _rival(draft: LayoutDraft, chosen: _Mention, mentions: Sequence[_Mention]) -> str:
    """Another day in the table's own titles that no word shows to be something else."""
    for other in mentions:
        is_own = other.snippet.text in draft.parts[0].titles and not any(_doubts(draft, other)[:3])
        if is_own and other.found.period == "day" and other.found.date != chosen.found.date:
            return other.text
    return ""


def _picks(mention: _Mention) -> Iterator[picks.PickKeys]:
    place, before = mention.snippet.pick_keys(), picks.words_before(mention.snippet, mention.text)
    shapes = [
        s for s in header_words.PHRASES["dates"] if re.fullmatch(s, mention.text.rstrip("日号"))
    ]
    if "title" in place or (place and mention.text == mention.snippet.text.strip()):
        yield place
    for pattern in (*shapes, *(rf"{before}\W*({shape})" for shape in shapes)):
        yield {**place, "pattern": pattern}
    yield {**place, "pattern": rf"{before}\W*(.+)"}
    shape = re.sub(r"(?<!\\)[^\W\d]{2,}", r"[^\\W\\d]+", picks.literal(mention.text))
    yield from ({**place, "pattern": pattern} for pattern in (shape, rf"{before}\W*({shape})"))


def _year_from_context(draft: LayoutDraft) -> str:
    def is_doubtful(snippet: Snippet) -> bool:
        before = f"{snippet.label} {re.split(_YEAR, snippet.text)[0]}"
        return _is_other_date(before) or _is_publication(before)

    snippets = filterfalse(is_doubtful, draft.own_snippets)
    for snippet, shape in product(snippets, (_YEAR, _THAI_YEAR)):
        if len(years := set(re.findall(shape, snippet.text))) == 1 and snippet.label != "created":
            year = str(years.pop())
            if pick := picks.by_pattern(draft, snippet, shape, year):
                draft.set_value("date", pick, year, f"{snippet.where}, for its year")
                return year
    return ""


def _assign_date_column(draft: LayoutDraft, *, needs_year: bool) -> None:
    across = draft.profile.across
    if across and across.is_dated:
        is_part = (c for c in draft.unused if c.share(is_year) > 0.8 or c.lacks_years)
        if needs_year and (column := next(is_part, None)):
            draft.assign("date", column)
    elif columns := _find_date_columns(draft):
        draft.assign("date", *columns)
        if len(columns) == 3:
            draft.table["date_format"] = "%Y %m %d"
        elif len(columns) == 2:
            draft.table["date_format"] = "%Y %m" if columns[1].numbers else "%Y %B"
    elif not draft.hints.date:
        _from_title_column(draft)


def _from_title_column(draft: LayoutDraft) -> None:
    """A scraper may have saved each page's title beside its rows."""
    for column in (c for c in draft.unused if c.is_text and c.meanings.isdisjoint(_NOT_THE_DATE)):
        for shape in header_words.PHRASES["dates"]:
            matches = [re.search(shape, text) for text in column.sample]
            if all(matches) and matches[0] and parse_date(matches[0][0]):
                draft.assign("date", column)
                draft.columns["date"]["pattern"] = shape
                return


def _find_date_columns(draft: LayoutDraft) -> Sequence[ColumnProfile]:
    format = draft.hints.date_format
    dated = [column for column in draft.unused if _holds_dates(column, format)]
    if own := [column for column in dated if "bookkeeping" not in column.meanings]:
        for column in (column for column in dated if column not in own):
            draft.notes.append(f"The column {column} is not used as the date of the prices.")
        dated = own
    dated = [column for column in dated if column.meanings.isdisjoint(("previous", "delivery"))]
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
    for column in (c for c in draft.unused if c.meanings <= {"date", "month", "day", "week"}):
        if column.lacks_years and (column.meanings or column.is_text):
            return [column]
        if column.meanings == {"date"} and column.share(_has_digit) > 0.5 and not draft.hints.date:
            raise UsageError(
                f'The dates in the column {column}, such as "{column.filled[0]}", are unreadable. '
                f"Give their format with {option('date_format')}, or a date with {option('date')}."
            )
    # As in {"2024-05-16": […], "2024-05-17": […]}.
    keys = (c for c in draft.unused if c.header.endswith("../key") and not draft.hints.date)
    return [c for c in keys if c.filled and all(map(_is_full, c.filled))][:1]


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
