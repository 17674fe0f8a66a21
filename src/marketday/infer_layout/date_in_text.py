"""Chooses the date of the prices, or their year, among those in the text around a table."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import filterfalse, product
from typing import NamedTuple

from marketday.clean import FoundDate, find_date, find_dates, parse_date
from marketday.clean.dates.expressions import LONG_YEAR_FORMATS, SHORT_YEAR_FORMATS
from marketday.errors import UsageError
from marketday.extract.layout import Pick
from marketday.extract.link_dates import MAX_DAYS_TO_POST
from marketday.extract.partial_dates import complete_date, day_of_month
from marketday.extract.tables import pick_value
from marketday.infer_layout import header_words, picks
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.date_format import choose_format
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.titles import is_prose, meanings_in
from marketday.option_names import option

YEAR = r"(?<![\d/.-])((?:19|20)\d\d)(?![\d/-]|\.\d)"
_THAI_YEAR = r"(?:ปี|พ\.ศ\.?)\s*(25\d\d)(?!\d)"
_TIME = re.compile(r"\s*\d\d?:\d\d")
_DATE_LABELS = ("date", "day", "week", "price")
_ORDERS = (*LONG_YEAR_FORMATS, *SHORT_YEAR_FORMATS)
_MAX_DAYS_BEFORE_LINK = 45
_MAX_LABEL_WORDS = 4


class _Mention(NamedTuple):
    snippet: Snippet
    found: FoundDate

    @property
    def text(self) -> str:
        return self.snippet.text[self.found.start : self.found.end]


class _Doubts(NamedTuple):
    """The reasons why a date may not be that of the prices, the strongest first."""

    is_other_date: bool
    is_prose: bool
    is_publication: bool
    is_month_on_web_page: bool
    is_day_of_posting: bool
    is_file_name: bool
    is_elsewhere: bool
    is_remark: bool
    is_inherited: bool
    has_other_label: bool

    @property
    def is_unrelated(self) -> bool:
        """Whether it says nothing about the prices. The day of publication is near to theirs."""
        return self.is_other_date or self.is_prose

    @property
    def may_be_meant(self) -> bool:
        return not (self.is_unrelated or self.is_publication)


def pick_date(draft: LayoutDraft, *, for_year: bool) -> str:
    """Sets `values.date`, and returns its text. With `for_year`, a year alone is enough."""
    mentions = _mentions(draft)
    if not for_year:
        return _from_context(draft, mentions)
    sure = [mention for mention in mentions if not any(_doubts(draft, mention))]
    return _from_context(draft, sure) or _year_from_context(draft) or _from_context(draft, mentions)


def _mentions(draft: LayoutDraft) -> list[_Mention]:
    """The dates around the table, the most likely first."""
    format = draft.hints.date_format
    snippets = [s for s in draft.snippets if s.label != "created"]
    found = [_Mention(s, f) for s in snippets for f in find_dates(s.text, format) if f.has_year]
    if draft.document.is_listed:
        found = _in_listed_document(draft, snippets)
    found.sort(key=partial(_doubts, draft))
    if found and (month := found[0].found.date) and found[0].found.period == "month":
        days = (
            m
            for m in found
            if m.found.date and m.found.period != "month" and not _doubts(draft, m).is_unrelated
        )
        found[:0] = [m for m in days if m.found.date and m.found.date.replace(day=1) == month][:1]
    return found


def _in_listed_document(draft: LayoutDraft, snippets: Sequence[Snippet]) -> list[_Mention]:
    """Its link supplies a missing year, and gives a better date than a day of posting."""
    link = draft.document.response.context
    mentions = [*_with_years(snippets, link["link_reference"], draft.hints.date_format)]
    if not link["link_date"]:
        return mentions
    linked, posted = date.fromisoformat(link["link_date"]), parse_date(link["link_posted"])
    earlier = [
        mention
        for mention in mentions
        if not link["link_is_named"] and mention.found.period == "day"
        if mention.found.date and 0 < (linked - mention.found.date).days <= MAX_DAYS_TO_POST.days
        if not _doubts(draft, mention).is_other_date
    ]

    def is_usable(mention: _Mention) -> bool:
        doubts, day = _doubts(draft, mention), mention.found.date
        if doubts.is_publication or doubts.is_file_name:
            return False
        if link["link_is_named"] and _days_after(linked, mention) < -_MAX_DAYS_BEFORE_LINK:
            return False  # such as the date of a decree
        if day == posted:  # alone on its line, it is a signature
            is_bare = mention.text == mention.snippet.text.strip()
            return day == linked and not (doubts.is_unrelated or (is_bare and earlier))
        if doubts.is_unrelated:
            return mention in earlier
        return not doubts.is_month_on_web_page or day == linked

    usable = [*filter(is_usable, mentions)]
    # If the document agrees with its link, a later date beside it is the day of printing.
    agrees = link["link_is_named"] and not link["link_month"]
    agrees = agrees and any((m.found.date, m.found.period) == (linked, "day") for m in usable)
    return [m for m in usable if not (agrees and _days_after(linked, m) > 0)]


def _days_after(day: date, mention: _Mention) -> int:
    """By the nearest reading, if the order of day and month is unclear. 0 for a longer period."""
    readings = [mention.found.date or parse_date(mention.text, f) for f in _ORDERS]
    gaps = ((reading - day).days for reading in readings if reading)
    return min(gaps, key=abs, default=0) if mention.found.period == "day" else 0


def _with_years(
    snippets: Sequence[Snippet], reference: str, format: str | None
) -> Iterator[_Mention]:
    for snippet in snippets:
        for found in find_dates(snippet.text, format):
            mention = _Mention(snippet, found)
            if found.has_year:
                yield mention
            elif reference and found.period != "month":
                day = complete_date(mention.text, reference, format)
                yield from [_Mention(snippet, found._replace(date=day))] if day else ()


def _doubts(draft: LayoutDraft, mention: _Mention) -> _Doubts:
    snippet, found = mention
    label = "" if find_dates(snippet.label) else snippet.label  # that one labels its own date
    before = f"{label} {snippet.text[: found.start]}"
    return _Doubts(
        is_other_date=_is_other_date(before),
        is_prose=is_prose(snippet.text),
        is_publication=_is_publication(before)
        or (draft.document.is_listed and bool(_TIME.match(snippet.text, found.end))),
        is_month_on_web_page=found.period == "month" and draft.parts[0].candidate.node is not None,
        is_day_of_posting=str(found.date) == draft.document.response.context.get("link_posted"),
        is_file_name=snippet is draft.snippets[-1],
        is_elsewhere=not snippet.is_own,
        is_remark=_is_remark(snippet.text, before),
        is_inherited=snippet.is_inherited,
        has_other_label=":" in before and meanings_in(before).isdisjoint(_DATE_LABELS),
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
        format = draft.date_format

        def read(pick: Pick, titles: Sequence[str], format: str | None = format) -> date | None:
            text = pick_value(draft.document, "date", pick, titles, format)
            return parse_date(text, format) or find_date(text, format)

        day = day_of_month(mention.text, draft.parts[0].titles, format)
        day = day or parse_date(mention.text, format) or find_date(mention.text, format)
        day = day if mention.found.has_year else mention.found.date
        if day and (pick := picks.first_working(draft, _picks(mention), read, day)):
            _check_not_a_caption(draft, mention, mentions)
            draft.set_value("date", pick, mention.text, mention.snippet.where)
            if len({f.date for f in find_dates(mention.snippet.text, format) if f.has_year}) > 1:
                draft.warnings.append(f'"{mention.snippet.text}" has several dates. {day} is used.')
            elif other := _other_day(draft, mention, mentions):
                draft.warnings.append(f'The titles also have the date "{other}". {day} is used.')
            return mention.text
    return ""


def _check_not_a_caption(
    draft: LayoutDraft, chosen: _Mention, mentions: Sequence[_Mention]
) -> None:
    """If the first table has no title and dates follow each table, the titles may be below."""
    table, *later = draft.siblings
    if chosen.snippet.is_own or table is not draft.parts[0]:
        return
    is_below = any(chosen.snippet.text in other.titles for other in later)
    if is_below and len({m.found.date for m in mentions if _doubts(draft, m).may_be_meant}) > 1:
        raise UsageError(
            f'It is unclear whether "{chosen.snippet.text}" is about the table above it or the one '
            f"below. Write a layout for {option('layout')} that gives each table its date."
        )


def _other_day(draft: LayoutDraft, chosen: _Mention, mentions: Sequence[_Mention]) -> str:
    """Another day in the table's own titles that no word shows to be something else."""
    for other in mentions:
        is_own = other.snippet.text in draft.parts[0].titles and _doubts(draft, other).may_be_meant
        if is_own and other.found.period == "day" and other.found.date != chosen.found.date:
            return other.text
    return ""


def _picks(mention: _Mention) -> Iterator[picks.PickKeys]:
    place, before = mention.snippet.pick_keys(), picks.words_before(mention.snippet, mention.text)
    shapes = [
        s for s in header_words.PHRASES["dates"] if re.fullmatch(s, mention.text.rstrip("日号"))
    ]
    is_whole = mention.text == mention.snippet.text.strip() or not mention.found.has_year
    if "title" in place or (place and is_whole):
        yield place
    for pattern in (*shapes, *(rf"{before}\W*({shape})" for shape in shapes)):
        yield {**place, "pattern": pattern}
    yield {**place, "pattern": rf"{before}\W*(.+)"}
    shape = re.sub(r"(?<!\\)[^\W\d]{2,}", r"[^\\W\\d]+", picks.literal(mention.text))
    yield from ({**place, "pattern": pattern} for pattern in (shape, rf"{before}\W*({shape})"))


def _year_from_context(draft: LayoutDraft) -> str:
    def is_doubtful(snippet: Snippet) -> bool:
        before = f"{snippet.label} {re.split(YEAR, snippet.text)[0]}"
        return _is_other_date(before) or _is_publication(before)

    snippets = filterfalse(is_doubtful, draft.own_snippets)
    for snippet, shape in product(snippets, (YEAR, _THAI_YEAR)):
        if len(years := set(re.findall(shape, snippet.text))) == 1 and snippet.label != "created":
            year = str(years.pop())
            if pick := picks.by_pattern(draft, snippet, shape, year):
                draft.set_value("date", pick, year, f"{snippet.where}, for its year")
                return year
    return ""
