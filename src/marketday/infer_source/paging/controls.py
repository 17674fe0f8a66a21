"""The links and buttons of a pager: in markup, in JSON, and in the Link header."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from marketday.extract import Document
from marketday.infer_source.paging import json_scalars, phrases
from marketday.urls import normalise

_PRESSABLE = "a, button, link[rel], input[type=submit], input[type=button], input[type=image], "
_SCRIPTED = "[onclick], [data-page]"
_ORNAMENTS = " []()【】<>«»‹›←→|."
_CALL = re.compile(r"(?!void\b)\b\w+\s*\(|location|submit")
_GOES_TO = re.compile(r"""location(?:\.href)?\s*=\s*["']([^"']+)["']\s*(?:;|$)""")
_IN_HEADER = re.compile(r"""<([^>]*)>[^,]*?rel="?(\w+)""")


@dataclass(frozen=True, slots=True)
class Control:
    role: str
    """A key of `phrases.LABELS`, or "number"."""
    url: str | None = None
    number: int | None = None
    script: str = ""
    """What it runs or submits, if it has no address."""
    node: LexborNode | None = None
    path: str | None = None
    """Where it stands in JSON."""
    is_worded: bool = True
    """An arrow alone may as well turn a slide show."""


def on(document: Document, format: str, encoding: str) -> list[Control]:
    base = document.response.url
    found = [
        Control(role, normalise(link, base))
        for link, relation in _IN_HEADER.findall(document.response.header("Link"))
        if (role := _role(relation))
    ]
    if format == "json":
        found += _in_json(document)
    if format == "html":
        base = document.resolve("") or base
        nodes = {node.mem_id: node for node in document.html.css(_PRESSABLE + _SCRIPTED)}
        found += filter(None, (_in_markup(node, base, encoding) for node in nodes.values()))
    return sorted(found, key=lambda control: not control.is_worded)


def _in_json(document: Document) -> Iterator[Control]:
    for path, text in json_scalars.in_json(document).items():
        names = phrases.letters(path)
        role = "next" if phrases.ONWARD.search(names) else "last" if "last" in names else None
        role = "previous" if phrases.BACKWARD.search(names) else role
        if role and re.match(r"https?://|/\w+[/?.]|\?", text):
            yield Control(role, normalise(text, document.response.url), path=path)


def _in_markup(node: LexborNode, base: str, encoding: str) -> Control | None:
    attributes = {name: value or "" for name, value in node.attributes.items()}
    if "disabled" in attributes:
        return None
    label = _tidy(node.text() or attributes.get("value", ""))
    digits = phrases.NUMBER_LABEL.fullmatch(label.strip(_ORNAMENTS))
    number = int(digits[1]) if digits and _is_among_numbers(node, int(digits[1])) else None
    image = node.css_first("img[alt]")
    hints = [attributes.get(name, "") for name in ("rel", "title", "aria-label", "alt")]
    hints += [label, (image.attributes["alt"] or "") if image else ""]
    worded = "number" if number else next(filter(None, map(_role, hints)), None)
    if not (role := worded or phrases.ARROWS.get(label) or _named(node)):
        return None
    href, script = attributes.get("href", "").strip(), attributes.get("onclick", "")
    script += href if href.lower().startswith("javascript:") else ""
    link = goes[1] if (goes := _GOES_TO.search(script)) else href
    url = normalise(link, base, encoding) if link and not link.startswith("#") else None
    submits = attributes.get("type") in ("submit", "image") and "name" in attributes
    script = script if _CALL.search(script) else attributes.get("data-page", "submit" * submits)
    return Control(role, url, number, "" if url else script, node, is_worded=bool(worded))


def _role(label: str) -> str | None:
    label = _tidy(label).strip(_ORNAMENTS)
    return next((role for role, words in phrases.LABELS.items() if words.fullmatch(label)), None)


def _named(node: LexborNode) -> str | None:
    """The role of a control that shows an icon, or words of another language."""
    names = " ".join(
        (element.attributes.get(name) or "").lower()
        for element in filter(None, (node, node.parent))
        for name in ("class", "id", "name")
    )
    if phrases.BACKWARD.search(names):
        return "previous"
    return "next" if phrases.ONWARD.search(names) else None


def _is_among_numbers(node: LexborNode, number: int) -> bool:
    """A price can be a link too, but it does not stand in a run of numbers."""
    around = node.parent
    if around and around.parent and around.text().strip() == node.text().strip():
        around = around.parent
    text = around.text(separator=" ") if around else ""
    if around and around.tag == "tr" and re.search(r"\d[.,/-]\d", text):
        return False
    return not {str(number - 1), str(number + 1)}.isdisjoint(re.findall(r"\d+", text))


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label[:200]).split()).casefold()
