"""What a page says about other pages: signs that there are more rows, or that there are none."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from marketday.extract import Document
from marketday.extract.table_spec import TableSpec
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.controls import Control
from marketday.paginators.indicators.markers import (
    find_markers,
    has_token,
    is_cursor,
    names_next_page,
    pager_word,
)
from marketday.paginators.indicators.page import CrawledResponse, ListResponse
from marketday.paginators.indicators.totals import DeclaredCount, declared_counts, limit_notices

_SIZE = r"[1-9]\d{0,8}"
_ROUND_SIZES = (10, 15, 20, 25, 30, 40, 60, 64, 80, 128, 256, 512, 1024)
_ROUND_MULTIPLE = 50
_API_LIMIT_MULTIPLE = 500
"""An API's list is far more likely to be cut at a multiple of this than to end there."""


class Weight(Enum):
    STATED = auto()
    """The site states that there is more. Nothing else on the page outweighs that."""
    POINTER = auto()
    """A link or token for the next page. Some sites give one on their last page too."""
    LIKELY = auto()
    """It counts unless the page also says that it has all rows."""
    WEAK = auto()
    """It is common on complete lists too, so it is tested and reported, but blocks nothing."""


class Sign(NamedTuple):
    weight: Weight
    text: str
    """Continues "The page …"."""


OPEN_RANGE = Sign(Weight.LIKELY, "has a Content-Range without a total")
"""Some APIs send it with every list, so an empty page at the next offset outweighs it."""


class Limit(NamedTuple):
    """The most rows that one response may have."""

    rows: int
    place: str
    parameter: str | None = None
    in_source: bool = False


def find_signs(sample: ListResponse) -> list[Sign]:
    """The signs of more rows, strongest first."""
    signs = [
        *_in_counts(sample),
        *_in_markers(sample),
        *_in_controls(sample),
        *_in_scripts(sample),
        *_in_notices(sample),
        *_in_size(sample),
    ]
    if end_evidence(sample):
        signs = [sign for sign in signs if sign.weight in (Weight.STATED, Weight.POINTER)]
    return sorted(signs, key=lambda sign: sign.weight.value)


def clear_sign(document: Document, table: TableSpec, rows: int, encoding: str) -> str | None:
    """How a response shows that it has only some rows, as text that continues "The page …".

    A round number of rows does not count: among many days, some have one by chance.
    """
    signs = find_signs(CrawledResponse(document, table, rows, encoding)) if rows else []
    clear = (sign for sign in signs if has_more([sign]) and sign != _round_size(rows))
    return next((sign.text for sign in clear), None)


def has_more(signs: list[Sign]) -> bool:
    return any(sign.weight is not Weight.WEAK for sign in signs)


def end_evidence(sample: ListResponse) -> str | None:
    """How the page says that no other page follows, as text that continues "The page …"."""
    for count in declared_counts(sample):
        if count.key == "total" and count.value == len(sample) and _counts_list(count, sample):
            return f"declares {count.value:,} rows and shows them all"
        if count.key == "pages" and count.value == 1 and count.is_reliable:
            return "declares that it is the only one"
    for marker in find_markers(sample):
        is_about_pages = not (
            marker.value.in_source or phrases.QUERY_STATE.search(marker.value.word)
        )
        if marker.is_flag and not marker.says_more and is_about_pages:
            return f"has {marker.value} set to {marker.value.text}"
    return None


def size_limits(sample: ListResponse) -> Iterator[Limit]:
    for name, text in sample.parameters:
        if phrases.SIZE.fullmatch(phrases.plain_name(name)) and re.fullmatch(_SIZE, text):
            place = "request" if (name, text) in sample.sent else "URL"
            yield Limit(int(text), f'"{name}" in the {place}', name)
    for value in sample.values:
        is_limit = phrases.SIZE.fullmatch(value.word) and value.word not in phrases.SIZE_OR_COUNT
        is_quota = value.is_under(phrases.OTHER_SUBJECT)
        is_about_list = "page" in value.word if value.in_source else not is_quota
        if is_limit and is_about_list and re.fullmatch(_SIZE, value.text):
            yield Limit(int(value.text), str(value), in_source=value.in_source)
    for rows, notice in limit_notices(sample):
        if rows:
            yield Limit(rows, f'the notice "{notice}"')


def _in_counts(sample: ListResponse) -> Iterator[Sign]:
    counts = declared_counts(sample)
    likeliest = next((count for count in counts if count.key == "total"), None)
    for count in counts:
        if count.is_vague and not count.is_reliable and not pager_word(sample):
            continue
        is_stated = count.key == "pages" or count is likeliest or count.is_named_total
        weight = Weight.STATED if count.is_reliable and is_stated else Weight.LIKELY
        where = "" if count.is_reliable else " in its source code"
        if count.key == "total" and count.value > len(sample):
            yield Sign(weight, f"declares {count.value:,} rows{where} and shows {len(sample):,}")
        if count.key == "pages" and count.value > 1:
            yield Sign(weight, f"declares {count.value:,} pages{where}")
    for value in sample.values:
        is_left = phrases.REMAINING.fullmatch(value.word) and re.fullmatch(_SIZE, value.text)
        if is_left and not value.is_under(phrases.OTHER_SUBJECT):
            yield Sign(Weight.LIKELY, f"has {value} set to {value.text}")
    if sample.document.response.status == HTTPStatus.PARTIAL_CONTENT:
        yield Sign(Weight.LIKELY, "has the status 206, Partial Content")
    if re.fullmatch(r"(?!bytes).*\d/\*", sample.document.response.header("Content-Range")):
        yield OPEN_RANGE


def _in_markers(sample: ListResponse) -> Iterator[Sign]:
    for value, says_more, is_flag, _ in find_markers(sample):
        if says_more and is_flag:
            weight = Weight.LIKELY if value.in_source else Weight.STATED
            yield Sign(weight, f"has {value} set to {value.text}")
        elif says_more:
            # A next page's number is often computed without a look at the rows.
            weight = Weight.LIKELY if value.text.isdecimal() else Weight.POINTER
            is_weak = value.in_source or value.text == "1"
            yield Sign(Weight.WEAK if is_weak else weight, f"has {value}")
    echoed = {text for _, text in sample.parameters}
    for value in sample.values:
        is_set = has_token(value) and value.text not in echoed
        if is_set and is_cursor(value) and not (value.in_source or names_next_page(value)):
            yield Sign(Weight.LIKELY, f"has {value}")


def _in_controls(sample: ListResponse) -> Iterator[Sign]:
    for control in sample.controls:
        if control.url != sample.url and (sign := _sign_of_control(control, sample.url)):
            leaves_list = control.url and urlsplit(control.url).path != urlsplit(sample.url).path
            if control.is_in_side_region or (control.has_headline and leaves_list):
                sign = Sign(Weight.WEAK, "has a pager that seems to belong to other content")
            yield sign


def _sign_of_control(control: Control, own_url: str) -> Sign | None:
    is_active = control.url or control.script
    if not (control.has_label or _leads_past_first_page(control, own_url)):
        return Sign(Weight.WEAK, "has an arrow button") if control.is_button else None
    if control.role == "first" or control.number == 1:
        return None
    if control.number:
        return Sign(Weight.STATED if is_active else Weight.LIKELY, "has a pager")
    if control.role == "last":
        is_later = _is_later_page(control, own_url)
        return Sign(Weight.LIKELY, "links to a last page") if is_later else None
    if control.role == "next" and not control.node and control.url:
        return Sign(Weight.POINTER, "links to a next page")
    if not (is_active or control.is_button):
        return None
    if control.role == "all":  # such a link often leads to another part of the site
        return Sign(Weight.WEAK if control.url else Weight.LIKELY, "offers to show all")
    return Sign(Weight.LIKELY, "has a pager")


def _leads_past_first_page(arrow: Control, own_url: str) -> bool:
    """Whether the arrow's URL shows that it turns the pages of this list, and not slides."""
    if arrow.role != "next" or not arrow.url:
        return False
    link, own = urlsplit(arrow.url), urlsplit(own_url)
    if link.path != own.path:
        start = re.escape(re.sub(r"/$|\.\w+$", "", own.path))
        return bool(re.fullmatch(rf"{start}(?:/page/|/p/|_)2(?:/|\.\w+)?", link.path))
    sent = dict(parse_qsl(own.query))
    return any(
        phrases.is_page_parameter(name) and sent.get(name, "1") in ("0", "1")
        for name, text in parse_qsl(link.query)
        if re.fullmatch(r"[1-9]\d{0,3}", text) and text != sent.get(name, "1")
    )


def _is_later_page(last: Control, own_url: str) -> bool:
    """A list with one page may link to it as its last, with the number 0 or 1."""
    link, own = urlsplit(last.url or own_url), urlsplit(own_url)
    if link.path != own.path:
        return not (last.node or last.pick or re.search(r"\b[01]/?$", link.path))
    return any(
        re.fullmatch(_SIZE, text) and text != "1"
        for name, text in set(parse_qsl(link.query)) - set(parse_qsl(own.query))
        if not phrases.SIZE.fullmatch(phrases.plain_name(name))
    )


def _in_scripts(sample: ListResponse) -> Iterator[Sign]:
    """A pager that a script draws is not in the HTML, but its numbers and its library are."""
    if sample.format != "html":
        return
    for call in phrases.PAGER_CALL.finditer(sample.document.text):
        numbers = map(int, re.findall(r"(?<![\w.-])\d{1,9}(?![\w.])", call[2])[:2])
        if any(number > 1 and number != len(sample) for number in numbers):
            yield Sign(Weight.LIKELY, f"calls {call[1]}() with more than one page")
    if setting := phrases.SERVER_PAGING.search(sample.document.text):
        yield Sign(Weight.LIKELY, f"loads its pages with a script ({setting[0]})")
    if word := pager_word(sample):
        yield Sign(Weight.WEAK, f'has a script that mentions "{word}"')


def _in_notices(sample: ListResponse) -> Iterator[Sign]:
    for limit, notice in limit_notices(sample):
        if limit == len(sample) or (limit < len(sample) and phrases.CUT_SHORT.match(notice)):
            yield Sign(Weight.STATED if limit else Weight.LIKELY, f'says "{notice}"')


def _in_size(sample: ListResponse) -> Iterator[Sign]:
    rows = len(sample)
    for limit in size_limits(sample):
        if limit.rows == rows:
            yield Sign(Weight.LIKELY, f"has all {rows:,} rows that {limit.place} allows")
    if _is_round(rows):
        is_api_limit = sample.format in ("json", "xml") and rows % _API_LIMIT_MULTIPLE == 0
        yield _round_size(rows, Weight.LIKELY if is_api_limit else Weight.WEAK)


def _round_size(rows: int, weight: Weight = Weight.LIKELY) -> Sign:
    return Sign(weight, f"has exactly {rows:,} rows")


def _is_round(rows: int) -> bool:
    return rows in _ROUND_SIZES or rows % _ROUND_MULTIPLE == 0


def _counts_list(count: DeclaredCount, sample: ListResponse) -> bool:
    """False if the count may be of this page's rows only."""
    if sample.format != "html":
        return count.is_named_total
    return not count.is_vague or not _is_round(count.value)
