"""Which HTML elements are hidden or struck out, by their attributes and the page's own <style>.

This is far from all of CSS. Where it is in doubt, an element counts as shown.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from marketday.limits import MAX_STYLE_RULES

Attributes = Mapping[str, str | None]

_HIDDEN_MARK, _STRUCK_MARK = "data-css-hidden", "data-css-line-through"
_HIDING_CLASSES = {"screen-reader-text", "sort-key", "sortkey", "sr-only", "visually-hidden"}
_HIDING_IF_ALONE = {"d-none", "hidden", "hide"}
"""A second class, as in "d-none d-md-inline", can show the element again."""
HINTS = r"hid|display\s*:\s*none|d-none|line-through|font-size: *0|sort-?key|sr-only|screen-reader"
"""A tag in which this pattern is not found is neither hidden nor struck out."""

_HIDES = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SHOWS = re.compile(r"(?<![\w-])(?:display\s*:\s*+(?!none)|visibility\s*:\s*visible)", re.I)
_NO_SIZE = re.compile(r"(?<![\w-])font-size: *0[a-z%]*\s*(?:[;!]|$)", re.IGNORECASE)
_STRIKES = re.compile("line-through", re.IGNORECASE)
_NOT_RULES = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:charset|import)[^;{}]*;", re.DOTALL)
_NAME = r"[A-Za-z_][\w-]*+"
_SIMPLE_SELECTOR = re.compile(rf"(?:(?:[.#]?{_NAME})++(?: ?> ?| ))*+(?:[.#]?{_NAME})*\.{_NAME}")


class Rules(NamedTuple):
    """The selectors of a style sheet that end with a class, by their effect."""

    hiding: tuple[str, ...]
    showing: tuple[str, ...]
    striking: tuple[str, ...]

    @property
    def classes(self) -> set[str]:
        """An element that has none of these classes is neither hidden nor struck out."""
        return {selector.rpartition(".")[2].lower() for selector in self.hiding + self.striking}


def is_hidden(attributes: Attributes) -> bool:
    style = attributes.get("style") or ""
    if _HIDES.search(style):
        return True
    classes = set((attributes.get("class") or "").lower().split())
    return not _SHOWS.search(style) and (
        "hidden" in attributes
        or _HIDDEN_MARK in attributes
        or not classes.isdisjoint(_HIDING_CLASSES)
        or (len(classes) == 1 and classes <= _HIDING_IF_ALONE)
    )


def has_no_size(attributes: Attributes) -> bool:
    """This hides only the element's own text. Its children often have a size again."""
    style = attributes.get("style") or ""
    return _NO_SIZE.search(style) is not None


def is_struck(tag: str, attributes: Attributes) -> bool:
    is_marked = _STRUCK_MARK in attributes or _STRIKES.search(attributes.get("style") or "")
    return tag in ("s", "del", "strike") or bool(is_marked)


def apply_rules(page: LexborHTMLParser) -> None:
    """Marks the elements that the page's <style> hides or strikes out, with an attribute."""
    sheets = (sheet for sheet in page.css("style") if sheet.attributes.get("media") != "print")
    rules = parse_rules("".join(sheet.text() for sheet in sheets))
    if hidden := _select(page, rules.hiding):
        shown = {node.mem_id for node in _select(page, rules.showing)}
        for node in hidden:
            if node.mem_id not in shown:
                node.attrs[_HIDDEN_MARK] = ""
    for node in _select(page, rules.striking):
        node.attrs[_STRUCK_MARK] = ""


@lru_cache(maxsize=8)
def parse_rules(sheet: str) -> Rules:
    hiding, showing, striking = [], [], []
    for selector, declarations, condition in _rules(sheet):
        if _HIDES.search(declarations) and not condition:
            hiding.append(selector)
        elif _SHOWS.search(declarations) and (not condition or "min-width" in condition):
            showing.append(selector)
        if _STRIKES.search(declarations) and not condition:
            striking.append(selector)
    return Rules(*(tuple(found[:MAX_STYLE_RULES]) for found in (hiding, showing, striking)))


def _rules(sheet: str) -> Iterator[tuple[str, str, str]]:
    """Each simple selector, with its declarations and the rule around it, such as an @media."""
    opened: list[str] = []
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", _NOT_RULES.sub("", sheet)):
        if brace == "{":
            opened.append(text)
        elif brace and opened:
            for selector in (" ".join(words.split()) for words in opened.pop().split(",")):
                if selector.isascii() and _SIMPLE_SELECTOR.fullmatch(selector):
                    yield selector, text, opened[-1] if opened else ""


def _select(page: LexborHTMLParser, selectors: tuple[str, ...]) -> list[LexborNode]:
    return page.css(", ".join(selectors)) if selectors else []
