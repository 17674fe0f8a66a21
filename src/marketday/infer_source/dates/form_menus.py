"""Reads the menus of a form, and says what their options are."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from selectolax.lexbor import LexborNode

from marketday.clean import find_dates, parse_date
from marketday.config import template
from marketday.extract.cell_kinds import is_year
from marketday.infer_source.dates import words
from marketday.infer_source.dates.form_fields import description_of, input_type, label_of, value_of
from marketday.infer_source.html_forms import HtmlForm, named

_MENU_PARTS = (
    "select[name]:not([disabled]), input:is([type=radio i], [type=checkbox i])[name][value]"
)


@dataclass(frozen=True, slots=True)
class Menu:
    """A `select`, a row of tabs, or radio buttons, check boxes or buttons that share a name."""

    name: str
    description: str
    """The words of its name and its label."""
    options: Mapping[str, str]
    """Labels by value, without those that seem to mean "all" or "choose one"."""
    unfiltered: Mapping[str, str]
    """Those other options."""
    items: str
    """A selector for the elements of both. Without one, the options are written out."""
    implicit: frozenset[str] = frozenset()
    """The options that have no value of their own, and send their label."""
    is_select: bool = False
    is_scripted: bool = False
    """A script runs when it is changed."""

    @property
    def all_option(self) -> str | None:
        labels = self.unfiltered.items()
        return next((v for v, label in labels if _is_all(label)), None)

    @property
    def has_values(self) -> bool:
        return self.implicit.isdisjoint(self.options)

    @property
    def has_markets(self) -> bool:
        named = [
            label for label in self.options.values() if words.MARKET.search(words.split(label))
        ]
        return bool(words.MARKET.search(self.description)) or 2 * len(named) > len(self.options)

    @property
    def has_dates(self) -> bool:
        """Whether each label names a day, a month or a year, whatever the values are."""
        return all(
            is_year(label) or any(find_dates(label)) or parse_date(f"1 {label} 2000", None)
            for label in self.options.values()
        )

    @property
    def has_orders(self) -> bool:
        texts = (words.split(f"{value} {label}") for value, label in self.options.items())
        return 2 * sum(bool(words.ORDER.search(text)) for text in texts) >= len(self.options)

    @property
    def selector(self) -> str:
        """Matches the elements of `options`."""
        return self.items + "".join(map(self._excluding, self.unfiltered))

    def with_options(self, values: Collection[str]) -> Self:
        """These `unfiltered` options turned out to be ordinary ones, such as "All Saints"."""
        moved = {value: self.unfiltered[value] for value in values}
        unfiltered = {v: label for v, label in self.unfiltered.items() if v not in moved}
        return replace(self, options={**self.options, **moved}, unfiltered=unfiltered)

    def _excluding(self, value: str) -> str:
        if value not in self.implicit:
            return f":not([value={_quoted(value)}])"
        return f":not(:lexbor-contains({_quoted(value)}))" if value else ":not(:empty)"


def menus_of(form: HtmlForm) -> Iterator[Menu]:
    groups: dict[str, list[LexborNode]] = {}
    for node in form.css(_MENU_PARTS):
        groups.setdefault(node.attributes["name"] or "", []).append(node)
    for name, nodes in groups.items():
        is_select = nodes[0].tag == "select"
        if input_type(nodes[0]) == "checkbox" and len(nodes) == 1:
            continue
        items = nodes[0].css("option") if is_select else nodes
        labels = {value_of(item): label_of(form, item) for item in items}
        unfiltered = {
            value: label
            for value, label in labels.items()
            if not value
            or not re.search(r"\w", label)
            or _is_all(label)
            or words.PROMPT.search(words.split(label))
        }
        options = {value: label for value, label in labels.items() if value not in unfiltered}
        if template.placeholders([*labels]) or template.variables([*labels]):
            continue
        implicit = frozenset(value_of(item) for item in items if "value" not in item.attributes)
        selector = f"select{named(name)} option" if is_select else f"input{named(name)}"
        description = " ".join(
            [description_of(form, nodes[0]), *map(words.split, unfiltered.values())]
        )
        yield Menu(
            name,
            description,
            options,
            unfiltered,
            selector,
            implicit,
            is_select,
            _is_scripted(form, nodes[0]),
        )


def _is_scripted(form: HtmlForm, node: LexborNode) -> bool:
    own = re.escape(node.attributes.get("id") or node.attributes["name"] or "")
    code = " ".join(script.text() for script in form.document.html.css("script"))
    return "onchange" in node.attributes or bool(re.search(rf"\b{own}\b[^;]{{0,40}}change", code))


def _is_all(label: str) -> bool:
    return bool(words.ALL.search(words.split(label)))


def button_menus(buttons: Sequence[Mapping[str, str]]) -> Iterator[Menu]:
    """The selector names each button, so that a crawl never presses one that was added later."""
    sent = [next(iter(button.items())) for button in buttons if len(button) == 1]
    for name in dict.fromkeys(name for name, _ in sent):
        values = [v for n, v in sent if n == name and v and not template.placeholders(v)]
        if len(values) > 1:
            items = ", ".join(f"{named(name)}[value={_quoted(value)}]" for value in values)
            yield Menu(name, words.split(name), {value: value for value in values}, {}, items)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
