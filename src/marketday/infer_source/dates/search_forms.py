"""Finds a page's search forms, and the queries that they may send."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from marketday.config import template
from marketday.errors import MarketdayError
from marketday.http import requests
from marketday.infer_source.dates import words
from marketday.infer_source.dates.form_fields import description_of, input_type, label_of
from marketday.infer_source.dates.form_menus import Menu, button_menus, menus_of
from marketday.infer_source.dates.query import DateQuery
from marketday.infer_source.dates.slots import COMMON_FORMATS, dated_templates, formats_of
from marketday.infer_source.html_forms import HtmlForm, forms_on
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.request_fields import edited
from marketday.paginators.indicators.phrases import TOKEN
from marketday.paginators.postback import click_fields
from marketday.sources import RequestTemplate
from marketday.urls import is_on_site

_FORMATS_BY_TYPE = {"date": ("%Y-%m-%d",), "month": ("%Y-%m",)}
_TEXT_TYPES = ("text", "search", "hidden", "datetime-local", *_FORMATS_BY_TYPE)
_FORMAT_HINT = re.compile(r"\b([a-z]{2,4})([-/.])([a-z]{2,4})\2([a-z]{2,4})\b", re.IGNORECASE)
_PERSONAL = (
    "input[type=password i], input[type=file i], input[type=email i], input[type=tel i], textarea"
)
_YEAR_FORMATS = {"%Y": r"(?:19|20)\d\d", "%E": r"25\d\d", "%K": r"1[0-4]\d|9\d"}
_MONTH_FORMATS = {"01": "%m", "1": "%-m", "Jan": "%b", "January": "%B"}
_DAY_FORMATS = {"01": "%d", "1": "%-d"}
_PICKER = re.compile("date(?:time|range)?picker|flatpickr|laydate|datebox|pikaday", re.IGNORECASE)
_MAX_FORMS = 2
_MAX_BUTTONS = 2
_FIRST_OPTIONS = 2
_MAX_OPTIONS = 32


@dataclass(frozen=True, slots=True)
class Control:
    """A text box that is filled in, or a single check box. Either may hide rows."""

    name: str
    wide: str
    """The value that is likely to give the most rows."""
    is_check_box: bool


@dataclass(frozen=True, slots=True)
class SearchForm:
    form: HtmlForm
    page: RequestTemplate
    """The request for the page that has the form."""
    boxes: Mapping[str, Sequence[str]]
    """The formats to try, by the name of each field that takes a date or a part of one.

    It is empty for a form that has only menus.
    """
    menus: Sequence[Menu]
    buttons: Sequence[Mapping[str, str]]
    controls: Sequence[Control]

    @property
    def has_captcha(self) -> bool:
        nodes = self.form.css("input, img, div[class], div[id]")
        keys = ("name", "id", "class", "src")
        return any(words.CAPTCHA.search(n.attributes.get(k) or "") for n in nodes for k in keys)

    @property
    def edits_own_url(self) -> bool:
        """Whether it only sets parameters in the URL of its page."""
        urls = (self.form.action, self.form.document.response.url)
        return not self.form.is_posted and len({urlsplit(url).path for url in urls}) == 1

    def queries(self) -> list[DateQuery]:
        """The likeliest come first."""
        variants = product(self.buttons[:_MAX_BUTTONS], self._selections())
        ranked = [
            (variant * rank, query)
            for variant, (button, chosen) in enumerate(variants, 1)
            for rank, query in enumerate(self._queries({**chosen, **button}), 1)
        ]
        return [query for _, query in sorted(ranked, key=lambda pair: pair[0])]

    def later_options(self) -> list[DateQuery]:
        """One query for each further option of the longest menu. Many markets never report."""
        if not (menu := max(self.menus, key=lambda menu: len(menu.options), default=None)):
            return []
        others = {**self._selections()[0], **self.buttons[0]}
        values = [*menu.options][_FIRST_OPTIONS:_MAX_OPTIONS]
        return [q for value in values for q in self._queries(others | {menu.name: value})[:1]]

    def _queries(self, fields: Mapping[str, str]) -> list[DateQuery]:
        steps = self.form.steps(self.page, always=True)
        headers = {**self.page.headers, "Referer": self.page.url} if self.form.is_posted else {}
        request = edited(self.form.request(fields), headers=headers)
        if not self.boxes:
            return [DateQuery(request, None, steps, self.form.tokens)]
        templates = dated_templates(request, self.boxes)
        return [DateQuery(*dated, steps, self.form.tokens) for dated in templates]

    def _selections(self) -> list[dict[str, str]]:
        """First "all" in each menu. A site may insist on one option, and the first may be empty."""
        sent = self.form.values
        menus = [menu for menu in self.menus if not any(menu.name in b for b in self.buttons)]
        widest = {
            menu.name: next(
                value
                for value in (menu.all_option, *menu.unfiltered, sent.get(menu.name), *menu.options)
                if value is not None
            )
            for menu in menus
        }
        found = [widest, widest | {control.name: control.wide for control in self.controls}]
        for index in range(_FIRST_OPTIONS):
            narrow = {menu.name: [*menu.options][: index + 1][-1] for menu in menus}
            with_all = {m.name: m.all_option for m in menus if m.all_option is not None}
            found += [narrow | with_all, narrow]
        return [chosen for n, chosen in enumerate(found) if chosen not in found[:n]]


def search_forms(page: RequestTemplate, probed: ProbedPage) -> Iterator[SearchForm]:
    """Forms for this site with a date or a menu. Those that may change something are left out."""
    document, guess = probed.document, probed.guess
    is_html = isinstance(guess, MarketdayError) or guess.layout.table.format == "html"
    if not is_html or document.is_binary or document.is_packed:
        return
    shown = formats_of(document.html.body.text()[:20_000]) if document.html.body else []
    for form in forms_on(document, probed.encoding):
        boxes = {**dict(_date_boxes(form, shown)), **dict(_date_menus(form))}
        menus = [m for m in menus_of(form) if _is_filter(m.name, boxes) and _has_choice(m)]
        if (boxes or menus) and is_on_site(form.action, document.response.url):
            # A posted form without a date may be a poll.
            is_search = boxes or not form.is_posted or any(map(_selects_prices, menus))
            buttons = _search_buttons(form, boxes, needs_label=not is_search)
            controls = [control for control in _controls(form) if _is_filter(control.name, boxes)]
            if buttons:
                menus += button_menus(buttons)
                yield SearchForm(form, page, boxes, menus, buttons, controls)


def fresh_forms(
    page: RequestTemplate,
    start: ProbedPage,
    client: ProbeClient,
    is_wanted: Callable[[SearchForm], bool],
) -> Iterator[SearchForm]:
    """The first wanted forms, each from a new reading: only the latest token may be valid."""
    wanted = [n for n, form in enumerate(search_forms(page, start)) if is_wanted(form)]
    for index in wanted[:_MAX_FORMS]:
        again = client.fetch_page(requests.build(page, {}), lambda _: True)
        for form in [*search_forms(page, again)][index : index + 1]:
            yield replace(form, form=form.form.compared_with(start.document))


def _is_filter(name: str, boxes: Collection[str]) -> bool:
    return name not in boxes and not words.DISPLAY.search(words.split(name))


def _selects_prices(menu: Menu) -> bool:
    is_known = menu.has_markets or menu.has_dates or words.PRODUCT.search(menu.description)
    return menu.is_select and bool(is_known)


def _has_choice(menu: Menu) -> bool:
    return bool(menu.options) and len([*menu.options, *filter(None, menu.unfiltered)]) > 1


def _controls(form: HtmlForm) -> Iterator[Control]:
    nodes = form.css("input[name]:not([disabled]):not([readonly])")
    uses = Counter(node.attributes["name"] for node in nodes if input_type(node) == "checkbox")
    for node in nodes:
        name, value = node.attributes["name"] or "", node.attributes.get("value") or ""
        description = f"{description_of(form, node)} {words.split(label_of(form, node))}"
        if input_type(node) in ("text", "search") and value and not TOKEN.search(name):
            yield Control(name, "", is_check_box=False)
        is_safe = not (words.OTHER_ACTION.search(description) or template.placeholders(value))
        if input_type(node) == "checkbox" and uses[name] == 1 and is_safe:
            yield Control(name, value or "on", is_check_box=True)


def _date_boxes(form: HtmlForm, shown: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    for node in form.css("input[name]"):
        attributes = {key: text or "" for key, text in node.attributes.items()}
        name, kind = attributes["name"], attributes.get("type", "text").lower()
        if kind not in _TEXT_TYPES or name not in form.values or TOKEN.search(name):
            continue
        value = attributes.get("value", "")
        picker = _picker_settings(form, node)
        hints = [*_hinted_formats(" ".join([*attributes.values(), picker]))]
        is_named = picker or words.DATE.search(description_of(form, node))
        is_part = any(part.search(words.split(name)) for part in words.PARTS.values())
        if kind in _FORMATS_BY_TYPE:
            yield name, _FORMATS_BY_TYPE[kind]
        elif (formats_of(value) and (is_named or kind != "hidden")) or (
            is_part and value.isdecimal()
        ):
            yield name, ()
        elif kind != "hidden" and (hints or is_named):
            likely = [*hints, *(format for format in shown if format in COMMON_FORMATS)]
            yield name, tuple(dict.fromkeys([*likely, *COMMON_FORMATS, *shown[:1]]))


def _hinted_formats(text: str) -> Iterator[str]:
    """From a hint in any language, such as "dd/mm/aaaa" or "GG.AA.YYYY"."""
    for first, mark, second, third in _FORMAT_HINT.findall(text):
        if all(len(set(part.lower())) == 1 for part in (first, second, third)):
            if len(first) == 4 or first.lower() == "yy":
                yield mark.join(("%Y", "%m", "%d"))
                continue
            month = "%b" if len(second) == 3 else "%m"
            start = ("%m", "%d") if first.lower() == "mm" else ("%d", month)
            # In jQuery's calendar, "yy" is the full year.
            yield from (mark.join((*start, year)) for year in ("%Y", "%y")[: 1 + (len(third) == 2)])


def _date_menus(form: HtmlForm) -> Iterator[tuple[str, Sequence[str]]]:
    """Menus of whole dates, and those for a year and a month, perhaps with a day."""
    parts: dict[str, str] = {}
    for menu in (menu for menu in menus_of(form) if menu.is_select and menu.options):
        values, first = [*menu.options], min(menu.options, key=lambda value: (len(value), value))
        years = [
            f for f, shape in _YEAR_FORMATS.items() if all(re.fullmatch(shape, v) for v in values)
        ]
        if all(map(formats_of, values[:40])):
            yield (
                menu.name,
                [f for f in formats_of(first) if all(f in formats_of(v) for v in values[:40])],
            )
        elif years and (years == ["%Y"] or words.PARTS["year"].search(menu.description)):
            parts[menu.name] = years[0]
        elif (
            len(values) == 12
            and values[0] in _MONTH_FORMATS
            and not words.MARKET.search(menu.description)
        ):
            parts[menu.name] = _MONTH_FORMATS[values[0]]
        elif 28 <= len(values) <= 31 and first in _DAY_FORMATS and values[-1] == str(len(values)):
            parts[menu.name] = _DAY_FORMATS[first]
    formats = set(parts.values())
    if formats & _YEAR_FORMATS.keys() and formats & set(_MONTH_FORMATS.values()):
        yield from ((name, (format,)) for name, format in parts.items())


def _picker_settings(form: HtmlForm, node: LexborNode) -> str:
    """The code that attaches a calendar to the field, as in `$("#day").datepicker({…})`."""
    if not (own := node.attributes.get("id")):
        return ""
    code = " ".join(script.text() for script in form.document.html.css("script"))
    statements = re.findall(rf"[^;]{{0,60}}#{re.escape(own)}\b[^;]{{0,300}}", code)
    return " ".join(filter(_PICKER.search, statements))


def _search_buttons(
    form: HtmlForm, boxes: Mapping[str, object], *, needs_label: bool
) -> list[dict[str, str]]:
    """The fields that each likely button adds. None if the form may do more than search.

    With `needs_label`, a button must say that it searches.
    """
    is_whole_page = "__VIEWSTATE" in form.values
    action = words.split(urlsplit(form.action).path.rstrip("/").rpartition("/")[2])
    is_personal = bool(form.css(_PERSONAL))
    if words.OTHER_ACTION.search(action) or (is_personal and not is_whole_page):
        return []
    nodes = form.css("input, select, button, a[href*=PostBack]")
    box = next((n for n, node in enumerate(nodes) if node.attributes.get("name") in boxes), 0)
    searching, unknown, has_other_action = [], [], False
    for node in filter(_is_button, nodes[box:] + nodes[:box]):
        texts = (node.attributes.get(key) or "" for key in ("name", "id", "value", "alt", "title"))
        label = " ".join(map(words.split, [*texts, node.text()]))
        if words.OTHER_ACTION.search(label):
            has_other_action = True
        elif not words.SIDE_BUTTON.search(label) and words.SEARCH.search(label):
            searching.append(click_fields(node) or {})
        elif not words.SIDE_BUTTON.search(label) and node.tag != "a":
            unknown.append(click_fields(node) or {})
    if is_personal or has_other_action:  # then only a button that says "search" is safe
        return [fields for fields in searching[:1] if fields]
    if needs_label:
        return searching
    found = [*(searching or unknown), {}]  # a script may submit the form without a button
    return [fields for n, fields in enumerate(found) if fields not in found[:n]]


def _is_button(node: LexborNode) -> bool:
    kind = (node.attributes.get("type") or "").lower()
    return node.tag in ("a", "button") or kind in ("submit", "image", "button")
