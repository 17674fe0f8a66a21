"""Finds the counts that a page declares: the total rows, the number of pages, its own number."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from marketday.extract.layout import Pick
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.metadata import NamedValue
from marketday.paginators.indicators.page import ListResponse, visible_text

_ANY_NUMBER = f"({phrases.NUMBER})"
_NUMBER_WITHOUT_SPACES = r"(\d+(?:[,.\xa0\u202f]\d{3})*)"
_CONTENT_RANGE = Pick(header="Content-Range", pattern=r"^(?!bytes).*/(\d+)")


class DeclaredCount(NamedTuple):
    key: str
    """The key in `[paging]`: "total", "pages" or "number"."""
    pick: Pick
    value: int
    is_reliable: bool = True
    """False for a number in the source code, which could count anything until it is verified."""
    is_vague: bool = False
    """It may count something else, as a key "count" or the words "20 rows" may."""
    is_in_rows: bool = False
    """An empty page does not have it, so a crawl cannot require it."""

    @property
    def is_named_total(self) -> bool:
        words = ("total", "totcnt", "filtered", "content-range")
        return any(word in str(self.pick).lower() for word in words)


def declared_counts(sample: ListResponse) -> list[DeclaredCount]:
    """Every candidate, most likely first."""
    named = [*_named_counts(sample)]
    picks = [("total", _CONTENT_RANGE, False), *_picks_in_text(sample)]
    found = ((key, pick, read_count(sample, pick), vague) for key, pick, vague in picks)
    limits = [limit for limit, _ in limit_notices(sample)]
    return [
        *(count for count in named if count.is_reliable),
        *(
            DeclaredCount(key, pick, n, True, vague)
            for key, pick, n, vague in found
            if n is not None and not (key == "total" and vague and n in limits)
        ),
        *(count for count in named if not count.is_reliable),
    ]


def limit_notices(sample: ListResponse) -> Iterator[tuple[int, str]]:
    """The number and the words of each notice such as "limited to 200 rows". That is no total."""
    for text in (sample.text, *(value.text for value in sample.values)):
        for notice in (*phrases.CUT_SHORT.finditer(text), *phrases.ROW_LIMIT.finditer(text)):
            yield int(re.sub(r"\D", "", notice[0])[:9] or 0), notice[0]


def read_count(sample: ListResponse, pick: Pick) -> int | None:
    return _as_count(sample.document.pick(pick) or "")


def verified_picks(
    pages: Mapping[int, ListResponse], total: int | None, first: int | None = None
) -> dict[str, Pick]:
    """The picks that give the right count on every page, by their key in `[paging]`.

    `first` is the site's number for page 1.
    """
    expected: dict[str, Mapping[int, int]] = {}
    candidates = [(c.key, c.pick) for c in declared_counts(pages[1]) if not c.is_in_rows]
    if total is not None:
        expected |= {
            "total": dict.fromkeys(pages, total),
            "pages": dict.fromkeys(pages, max(pages)),
        }
    if total is not None and len(pages) > 1:
        candidates += [("total", pick) for pick in _picks_for_known_total(pages[1], total)]
        candidates += product(("total", "pages"), _picks_in_pager_calls(pages[1]))
    if first is not None:
        expected["number"] = {number: number - 1 + first for number in pages}
    chosen: dict[str, Pick] = {}
    for key, pick in candidates:
        if key in expected and all(
            read_count(pages[n], pick) == right for n, right in expected[key].items()
        ):
            chosen.setdefault(key, pick)
    return chosen


def plausible_picks(pages: Mapping[int, ListResponse]) -> dict[str, Pick]:
    """For a list whose end was not reached: the counts that exceed what was read, on every page."""
    read = {"total": sum(map(len, pages.values())), "pages": max(pages)}
    chosen: dict[str, Pick] = {}
    for count in declared_counts(pages[1]):
        is_about_list = (count.is_reliable or not count.is_vague) and not count.is_in_rows
        values = (read_count(page, count.pick) or 0 for page in pages.values())
        if count.key in read and is_about_list and min(values) > read[count.key]:
            chosen.setdefault(count.key, count.pick)
    return chosen


def _as_count(text: str) -> int | None:
    is_count = len(text) < 20 and re.fullmatch(phrases.NUMBER, text)
    return int(re.sub(r"\D", "", text)) if is_count else None


def _named_counts(sample: ListResponse) -> Iterator[DeclaredCount]:
    # If there is a "total" too, "count" is usually the number of rows on this page.
    for value in sorted(sample.values, key=lambda value: "total" not in value.word):
        whole = re.fullmatch(r"(\d+)\.00?", value.text)
        text, pick = (whole[1], value.pick_if(r"\d+")) if whole else (value.text, value.pick)
        if (n := _as_count(text)) is None:
            continue
        for key, names in phrases.COUNT_NAMES.items():
            is_usable = names.fullmatch(value.word) and not (value.in_source and key == "number")
            if is_usable and not _counts_something_else(value, sample):
                is_vague, is_in_rows = phrases.VAGUE.fullmatch(value.word), value.kind == "column"
                yield DeclaredCount(key, pick, n, not value.in_source, bool(is_vague), is_in_rows)


def _counts_something_else(value: NamedValue, sample: ListResponse) -> bool:
    siblings = [other.word for other in sample.values if other.parents == value.parents]
    if value.is_under(phrases.OTHER_SUBJECT) or phrases.BEFORE_FILTER.get(value.word) in siblings:
        return True
    if value.word != "total" or not value.is_under(phrases.SUMMARY):
        return False
    outside = (other.word for other in sample.values if not other.is_under(phrases.SUMMARY))
    has_total = any("total" in w and phrases.COUNT_NAMES["total"].fullmatch(w) for w in outside)
    return has_total or any(map(phrases.MEASURE.fullmatch, siblings))


def _picks_in_text(sample: ListResponse) -> Iterator[tuple[str, Pick, bool]]:
    """Each key and pick, and whether no word introduces the number."""
    text = sample.text
    for match in filter(None, (pattern.search(text) for pattern in phrases.COUNT_PHRASES)):
        if match[0][-1].isdecimal() and phrases.AMOUNT.match(text, match.end()):
            continue
        for key, number in match.groupdict().items():
            before, after = (
                text[match.start() : match.start(key)],
                text[match.end(key) : match.end()],
            )
            yield from ((key, pick, not before) for pick in _picks_between(before, number, after))


def _picks_for_known_total(sample: ListResponse, total: int) -> Iterator[Pick]:
    """Search for the total by its value, which works in languages that `phrases` lacks."""
    text = sample.text
    for number in re.finditer(phrases.NUMBER, text):
        if re.sub(r"\D", "", number[0]) == str(total):
            before = re.search(r"(?:[^\d\s]{1,12}\s*)?$", text[: number.start()][-40:])
            after = re.match(r"(?:\s*[^\W\d]{1,12})?", text[number.end() :])
            if before and after and (before[0] or after[0]):
                yield from _picks_between(before[0], number[0], after[0])


def _picks_in_pager_calls(sample: ListResponse) -> Iterator[Pick]:
    """Each number in a call that draws the pager, such as `createPageHTML(3, 0, "index")`."""
    for name, arguments in phrases.PAGER_CALL.findall(sample.code):
        for index in range(arguments.count(",") + 1) if "," in arguments else ():
            before = f"(?:[^,()]*,){{{index}}}" if index else ""
            yield Pick(pattern=rf"""\b{name}\s*\({before}[\s"']*(\d+)""")


def _picks_between(before: str, number: str, after: str) -> Iterator[Pick]:
    """A space may separate thousands, or separate this number from another one next to it."""
    is_enclosed = bool(before and after)
    if not is_enclosed:
        yield visible_text(_as_pattern(before) + _NUMBER_WITHOUT_SPACES + _as_pattern(after))
    if is_enclosed or " " in number:
        yield visible_text(_as_pattern(before) + _ANY_NUMBER + _as_pattern(after))


def _as_pattern(text: str) -> str:
    """A pattern for this text with any numbers in place of its own."""
    return "".join(
        r"\s*" if part.isspace() else r"\d[\d,.\s]*" if part[0].isdecimal() else re.escape(part)
        for part in re.findall(rf"\s+|{phrases.NUMBER}|[^\s\d]+", text)
    )
