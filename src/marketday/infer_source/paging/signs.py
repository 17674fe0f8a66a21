"""What a page says about other pages: signs that there are more rows, or that there are none."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from marketday.infer_source.paging import phrases
from marketday.infer_source.paging.markers import (
    find_markers,
    has_token,
    is_cursor,
    names_next_page,
    pager_word,
)
from marketday.infer_source.paging.metadata import NamedValue
from marketday.infer_source.paging.totals import DeclaredCount, declared_counts, page_text
from marketday.infer_source.sampler import Sample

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


class Limit(NamedTuple):
    """The most rows that one response may have."""

    rows: int
    place: str
    parameter: str | None = None
    in_source: bool = False


def find_signs(sample: Sample) -> list[Sign]:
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


def has_more(signs: list[Sign]) -> bool:
    return any(sign.weight is not Weight.WEAK for sign in signs)


def end_evidence(sample: Sample) -> str | None:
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


def size_limits(sample: Sample) -> Iterator[Limit]:
    for name, text in parse_qsl(urlsplit(sample.url).query):
        if phrases.SIZE.fullmatch(phrases.plain_name(name)) and re.fullmatch(_SIZE, text):
            yield Limit(int(text), f'"{name}" in the URL', name)
    for value in sample.values:
        is_limit = phrases.SIZE.fullmatch(value.word) and value.word not in phrases.SIZE_OR_COUNT
        is_about_list = "page" in value.word if value.in_source else not _is_quota(value)
        if is_limit and is_about_list and re.fullmatch(_SIZE, value.text):
            yield Limit(int(value.text), str(value), in_source=value.in_source)


def _in_counts(sample: Sample) -> Iterator[Sign]:
    counts = declared_counts(sample)
    likeliest = next((count for count in counts if count.key == "total"), None)
    for count in counts:
        if count.is_vague and not count.is_reliable and not pager_word(sample):
            continue
        is_stated = count.key == "pages" or count is likeliest or _names_a_total(count)
        weight = Weight.STATED if count.is_reliable and is_stated else Weight.LIKELY
        where = "" if count.is_reliable else " in its source code"
        if count.key == "total" and count.value > len(sample):
            yield Sign(weight, f"declares {count.value:,} rows{where} and shows {len(sample):,}")
        if count.key == "pages" and count.value > 1:
            yield Sign(weight, f"declares {count.value:,} pages{where}")
    for value in sample.values:
        is_left = phrases.REMAINING.fullmatch(value.word) and re.fullmatch(_SIZE, value.text)
        if is_left and not _is_quota(value):
            yield Sign(Weight.LIKELY, f"has {value} set to {value.text}")
    if sample.document.response.status == HTTPStatus.PARTIAL_CONTENT:
        yield Sign(Weight.LIKELY, "has the status 206, Partial Content")


def _in_markers(sample: Sample) -> Iterator[Sign]:
    for value, says_more, is_flag, _ in find_markers(sample):
        if says_more and is_flag:
            weight = Weight.LIKELY if value.in_source else Weight.STATED
            yield Sign(weight, f"has {value} set to {value.text}")
        elif says_more:
            # A next page's number is often computed without a look at the rows.
            weight = Weight.LIKELY if value.text.isdecimal() else Weight.POINTER
            is_weak = value.in_source or value.text == "1"
            yield Sign(Weight.WEAK if is_weak else weight, f"has {value}")
    echoed = {text for _, text in parse_qsl(urlsplit(sample.url).query)}
    for value in sample.values:
        is_set = has_token(value) and value.text not in echoed
        if is_set and is_cursor(value) and not (value.in_source or names_next_page(value)):
            yield Sign(Weight.LIKELY, f"has {value}")


def _in_controls(sample: Sample) -> Iterator[Sign]:
    for control in sample.controls:
        if not control.has_label or control.role in ("first", "last") or control.number == 1:
            continue
        if control.url == sample.url:
            continue
        if control.number:
            yield Sign(
                Weight.STATED if control.url or control.script else Weight.LIKELY, "has a pager"
            )
        elif control.role == "next" and not control.node and control.url:
            yield Sign(Weight.POINTER, "links to a next page")
        elif control.url or control.script or control.is_button:
            yield Sign(Weight.LIKELY, "has a pager")


def _in_scripts(sample: Sample) -> Iterator[Sign]:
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


def _in_notices(sample: Sample) -> Iterator[Sign]:
    for text in (page_text(sample), *(value.text for value in sample.values)):
        if notice := phrases.CUT_SHORT.search(text):
            limit = int(re.sub(r"\D", "", notice[0])[:9] or 0)
            if limit <= len(sample):
                yield Sign(Weight.STATED if limit else Weight.LIKELY, f'says "{notice[0]}"')


def _in_size(sample: Sample) -> Iterator[Sign]:
    rows = len(sample)
    for limit in size_limits(sample):
        if limit.rows == rows:
            yield Sign(Weight.LIKELY, f"has all {rows:,} rows that {limit.place} allows")
    if _is_round(rows):
        is_api_limit = sample.format in ("json", "xml") and rows % _API_LIMIT_MULTIPLE == 0
        yield Sign(Weight.LIKELY if is_api_limit else Weight.WEAK, f"has exactly {rows:,} rows")


def _is_round(rows: int) -> bool:
    return rows in _ROUND_SIZES or rows % _ROUND_MULTIPLE == 0


def _counts_list(count: DeclaredCount, sample: Sample) -> bool:
    """False if the count may be of this page's rows only."""
    if sample.format != "html":
        return _names_a_total(count)
    return not count.is_vague or not _is_round(count.value)


def _is_quota(value: NamedValue) -> bool:
    """Whether it counts requests instead of rows."""
    return any(re.search("rate_?limit|^rate$|quota|usage", key.lower()) for key in value.parents)


def _names_a_total(count: DeclaredCount) -> bool:
    return any(word in str(count.pick).lower() for word in ("total", "content-range"))
