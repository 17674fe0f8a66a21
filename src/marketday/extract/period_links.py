"""Links to the lists of other years or months, and the days that they stand for."""

import re
from collections.abc import Iterator
from datetime import date
from urllib.parse import urlencode

from dateutil.relativedelta import relativedelta

from marketday.clean import find_dates
from marketday.extract.cell_kinds import is_year
from marketday.extract.document import Document
from marketday.extract.forms import form_fields
from marketday.extract.link_list import Link, links_at
from marketday.urls import path_and_query

_MAX_WORDS = 4
_YEAR_IN_URL = re.compile(r"[/=_-](20\d\d)(?:[-/_]?(0[1-9]|1[0-2])|[-/]([1-9]))?(?![\d-])")
_MONTH_PARAMETER = re.compile(
    r"[?&](?:\w+_)?(?:m|mm|mo|mon|month|mes|mese|mois|monat|maand|ay|bulan|thang|yue)"
    r"=0?([1-9]|1[0-2])(?!\d)",
    re.IGNORECASE,
)


def navigation_links(page: Document, encoding: str) -> list[Link]:
    """Also the choices of a drop-down list, if it has URLs or is in a form that is sent by GET."""
    selector = "a[href], option[value*='/'], option[value*='?'], option[value*='.']"
    return [*links_at(page, selector, encoding), *_form_choices(page, encoding)]


def names_period(text: str) -> bool:
    """Whether it is little more than a year or a month."""
    words, found = re.findall(r"\d+|[^\W\d]+", text), find_dates(text)
    is_period = all(f.period == "month" for f in found) and (found or any(map(is_year, words)))
    return bool(is_period) and len(words) <= _MAX_WORDS and len(text) <= 8 * _MAX_WORDS


def period_in_text(text: str) -> tuple[date, date] | None:
    """From the first to the last year or month that it names, as in "2023-2024"."""
    if not names_period(text):
        return None
    if months := [found.date for found in find_dates(text) if found.date]:
        return min(months), max(months) + relativedelta(day=31)
    years = [int(word) for word in re.findall(r"\d+", text) if is_year(word)]
    return (date(min(years), 1, 1), date(max(years), 12, 31)) if years else None


def period_in_url(url: str) -> tuple[date, date] | None:
    address = path_and_query(url)
    if not (found := _YEAR_IN_URL.search(address)):
        return None
    year, named = int(found[1]), _MONTH_PARAMETER.search(address)
    if month := found[2] or found[3] or (named and named[1]):
        first = date(year, int(month), 1)
        return first, first + relativedelta(day=31)
    return date(year, 1, 1), date(year, 12, 31)


def _form_choices(page: Document, encoding: str) -> Iterator[Link]:
    for form in page.html.css("form:not([method=post i])"):
        action = page.resolve(form.attributes.get("action") or page.response.url, encoding)
        fields = dict(form_fields(form, page))
        for select in form.css("select[name]") if action else ():
            for option in select.css("option"):
                text = " ".join(option.text().split())
                if value := option.attributes.get("value", text):
                    chosen = fields | {str(select.attributes["name"]): value}
                    query = urlencode(chosen, encoding=encoding, errors="xmlcharrefreplace")
                    yield Link(f"{str(action).partition('?')[0]}?{query}", text)
