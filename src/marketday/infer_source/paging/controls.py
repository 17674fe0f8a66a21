"""Finds the links and buttons of a pager: in HTML, in JSON and in the Link header."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from marketday.extract import Document
from marketday.infer_source.paging import json_scalars, phrases
from marketday.urls import normalise

_CLICKABLE = "a, button, link[rel], input[type=submit], input[type=button], input[type=image], "
_SCRIPTED = "[onclick], [data-page]"
_DECORATIONS = " []()【】<>«»‹›←→|."
_SCRIPT_ACTION = re.compile(r"(?!void\b)\b\w+\s*\(|location|submit")
_LOCATION_ASSIGNMENT = re.compile(r"""location(?:\.href)?\s*=\s*["']([^"']+)["']\s*(?:;|$)""")
_LINK_HEADER = re.compile(r"""<([^>]*)>[^,]*?rel="?(\w+)""")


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
    path: str | None = None
    """Its path, in a JSON response."""
    has_label: bool = True
    """False for an arrow or an icon alone, which could also belong to a slide show."""


def find_controls(document: Document, format: str, encoding: str) -> list[Control]:
    """All controls on the page. Those with a label come first."""
    base = document.response.url
    found = [
        Control(role, normalise(link, base))
        for link, relation in _LINK_HEADER.findall(document.response.header("Link"))
        if (role := _role_from_label(relation))
    ]
    if format == "json":
        found += _json_controls(document)
    if format == "html":
        base = document.resolve("") or base
        nodes = {node.mem_id: node for node in document.html.css(_CLICKABLE + _SCRIPTED)}
        found += filter(None, (_html_control(node, base, encoding) for node in nodes.values()))
    return sorted(found, key=lambda control: not control.has_label)


def _json_controls(document: Document) -> Iterator[Control]:
    for path, text in json_scalars.scalars_by_path(document).items():
        names = phrases.letters_only(path)
        role = "next" if phrases.FORWARD.search(names) else "last" if "last" in names else None
        role = "previous" if phrases.BACKWARD.search(names) else role
        if role and re.match(r"https?://|/\w+[/?.]|\?", text):
            yield Control(role, normalise(text, document.response.url), path=path)


def _html_control(node: LexborNode, base: str, encoding: str) -> Control | None:
    attributes = {name: value or "" for name, value in node.attributes.items()}
    if "disabled" in attributes:
        return None
    label = _normalise_label(node.text() or attributes.get("value", ""))
    digits = phrases.NUMBER_LABEL.fullmatch(label.strip(_DECORATIONS))
    number = int(digits[1]) if digits and _is_among_numbers(node, int(digits[1])) else None
    image = node.css_first("img[alt]")
    hints = [attributes.get(name, "") for name in ("rel", "title", "aria-label", "alt")]
    hints += [label, (image.attributes["alt"] or "") if image else ""]
    labelled = "number" if number else next(filter(None, map(_role_from_label, hints)), None)
    if not (role := labelled or phrases.ARROWS.get(label) or _role_from_attributes(node)):
        return None
    href, script = attributes.get("href", "").strip(), attributes.get("onclick", "")
    script += href if href.lower().startswith("javascript:") else ""
    link = assigned[1] if (assigned := _LOCATION_ASSIGNMENT.search(script)) else href
    url = normalise(link, base, encoding) if link and not link.startswith("#") else None
    submits = attributes.get("type") in ("submit", "image") and "name" in attributes
    script = (
        script if _SCRIPT_ACTION.search(script) else attributes.get("data-page", "submit" * submits)
    )
    return Control(role, url, number, "" if url else script, node, has_label=bool(labelled))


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
