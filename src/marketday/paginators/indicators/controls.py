"""Finds the links and buttons of a pager: in HTML, in named values and in the Link header."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborNode

from marketday.extract import Document
from marketday.extract.layout import Pick
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.metadata import NamedValue
from marketday.urls import normalise

_CLICKABLE = "a, button, link[rel], input[type=submit], input[type=button], input[type=image], "
_SCRIPTED = (
    "[onclick], [hx-get], [data-page], [role=button], [class*=more i], [id*=more i], "
    "select[name*=page i] option, select[id*=page i] option, select[onchange*=page i] option"
)
_URL_ATTRIBUTES = ("href", "data-href", "data-url", "data-next", "hx-get")
_SWITCHED_OFF = re.compile(r"disabled|\bhidden\b|\bd-none\b|display:\s*none")
_DECORATIONS = " []()【】<>«»‹›←→↓|.+"
_SCRIPT_ACTION = re.compile(r"(?!void\b)\b\w+\s*\(|location|submit")
_LOCATION_ASSIGNMENT = re.compile(r"""location(?:\.href)?\s*=\s*["']([^"']+)["']\s*(?:;|$)""")
_LINK_HEADER = re.compile(r"""<([^>]*)>[^<]*?;\s*rel\s*=\s*"?(\w+)""")


@dataclass(frozen=True, slots=True)
class Control:
    """One link or button of a pager."""

    role: str
    """A key of `phrases.LABELS`, or "number"."""
    url: str | None = None
    number: int | None = None
    script: str = ""
    """The script that it runs, or the value that it submits, if it has no URL."""
    node: LexborNode | None = None
    pick: Pick | None = None
    """Where its URL is, if that is a named value."""
    has_label: bool = True
    """False for an arrow or an icon alone, which could also belong to a slide show."""
    is_button: bool = False
    """It looks ready to be pressed, so a script elsewhere may handle it."""

    @property
    def is_in_side_region(self) -> bool:
        """Whether it is in a sidebar or among comments, with no table near it."""
        node = self.node
        while node and node.tag != "body" and not node.css_first("table"):
            names = (node.attributes.get(name) or "" for name in ("class", "id", "role"))
            if phrases.SIDE_REGION.search(" ".join((node.tag or "", *names))):
                return True
            node = node.parent
        return False

    @property
    def has_headline(self) -> bool:
        """Whether it shows a title, as a link to the next article does."""
        label = _normalise_label(self.node.text()) if self.node else ""
        return len(label.strip(_DECORATIONS).split()) > 3 and not _role_from_label(label)

    @property
    def url_attribute(self) -> str:
        attributes = self.node.attributes if self.node else {}
        return next((name for name in _URL_ATTRIBUTES if _is_link(attributes.get(name))), "href")


def find_controls(
    document: Document, values: Sequence[NamedValue], format: str, encoding: str
) -> list[Control]:
    """All controls on the page. Those with a label come first."""
    base = document.response.url
    found = [
        Control(role, normalise(link, base))
        for link, relation in _LINK_HEADER.findall(document.response.header("Link"))
        if (role := _role_from_label(relation))
    ]
    found += _named_controls(values, base)
    if format == "xml":
        links = document.html.css("link[rel][href]")
        found += filter(None, (_html_control(node, base, encoding) for node in links))
    if format == "html":
        base = document.resolve("") or base
        nodes = {node.mem_id: node for node in document.html.css(_CLICKABLE + _SCRIPTED)}
        found += filter(None, (_html_control(node, base, encoding) for node in nodes.values()))
    return sorted(found, key=lambda control: not control.has_label)


def _named_controls(values: Sequence[NamedValue], base: str) -> Iterator[Control]:
    for value in values:
        names = "".join(map(phrases.plain_name, (*value.parents[-1:], value.name)))
        role = "next" if phrases.FORWARD.search(names) else "last" if "last" in names else None
        role = "previous" if phrases.BACKWARD.search(names) else role
        if role and not value.in_source and re.match(r"https?://|/\w+[/?.]|\?", value.text):
            link = html.unescape(value.text) if value.kind == "element" else value.text
            yield Control(role, normalise(link, base), pick=value.pick)


def _html_control(node: LexborNode, base: str, encoding: str) -> Control | None:
    attributes = {name: value or "" for name, value in node.attributes.items()}
    is_wrapper = node.tag not in ("a", "button") and "onclick" not in attributes
    if "disabled" in attributes or (is_wrapper and node.css_first("a, button")):
        return None
    label = _normalise_label(node.text() or attributes.get("value", ""))
    digits = phrases.NUMBER_LABEL.fullmatch(label.strip(_DECORATIONS))
    number = int(digits[1]) if digits and _is_among_numbers(node, int(digits[1])) else None
    image = node.css_first("img[alt]")
    hints = [attributes.get(name, "") for name in ("rel", "title", "aria-label", "alt")]
    hints += [label, (image.attributes["alt"] or "") if image else ""]
    labelled = "number" if number else next(filter(None, map(_role_from_label, hints)), None)
    href, script = attributes.get("href", "").strip(), attributes.get("onclick", "")
    script += href if href.lower().startswith("javascript:") else ""
    links = [*_LOCATION_ASSIGNMENT.findall(script), *map(attributes.get, _URL_ATTRIBUTES)]
    urls = (normalise(link, base, encoding) for link in links if link and _is_link(link))
    url = next(filter(None, urls), None)
    if not url and phrases.MORE_BUTTON.fullmatch(label.strip(_DECORATIONS)):
        labelled = labelled or "more"
    if url and not label and "hx-get" in attributes and _asks_for_later_page(url):
        labelled = labelled or "more"
    if phrases.OTHER_CONTENT.search(label.strip(_DECORATIONS)) and labelled == "more":
        return None
    if not (role := labelled or phrases.ARROWS.get(label) or _role_from_attributes(node)):
        return None
    submits = attributes.get("type") in ("submit", "image") and "name" in attributes
    script = (
        script if _SCRIPT_ACTION.search(script) else attributes.get("data-page", "submit" * submits)
    )
    is_button = role == "more" or (role in ("next", "all") and node.tag in ("button", "input"))
    is_button = is_button and _may_turn_page(node)
    return Control(role, url, number, "" if url else script, node, None, bool(labelled), is_button)


def _asks_for_later_page(url: str) -> bool:
    query = parse_qsl(urlsplit(url).query)
    return any(
        phrases.is_page_parameter(name) and text not in ("0", "1") for name, text in query
    ) or any(phrases.CURSOR.fullmatch(phrases.plain_name(name)) for name, _ in query)


def _is_link(text: str | None) -> bool:
    return bool(text and not text.strip().lower().startswith(("#", "javascript:")))


def _may_turn_page(node: LexborNode) -> bool:
    """False for a button that is switched off, or that belongs to a menu or a slide show."""
    markup = " ".join(
        f"{name} {value}" if name in ("class", "style", "id") else name
        for element in filter(None, (node, node.parent))
        for name, value in element.attributes.items()
        if value != "false" or name == "aria-expanded"
    )
    return not (_SWITCHED_OFF.search(markup) or phrases.OTHER_WIDGET.search(markup))


def _role_from_label(label: str) -> str | None:
    label = _normalise_label(label).strip(_DECORATIONS)
    return next((role for role, words in phrases.LABELS.items() if words.fullmatch(label)), None)


def _role_from_attributes(node: LexborNode) -> str | None:
    """For a control that shows an icon, or a label in an unknown language."""
    names = " ".join(
        (element.attributes.get(name) or "").lower()
        for element in filter(None, (node, node.parent))
        for name in ("class", "id", "name")
    )
    if phrases.BACKWARD.search(names):
        return "previous"
    return "next" if phrases.FORWARD.search(names) else None


def _is_among_numbers(node: LexborNode, number: int) -> bool:
    """A page number is next to consecutive numbers. A price that is a link is not."""
    around = node.parent
    if around and around.parent and around.text().strip() == node.text().strip():
        around = around.parent
    text = around.text(separator=" ") if around else ""
    if around and around.tag == "tr" and re.search(r"\d[.,/-]\d", text):
        return False
    return not {str(number - 1), str(number + 1)}.isdisjoint(re.findall(r"\d+", text))


def _normalise_label(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label[:200]).split()).casefold()
