"""The links and buttons of a pager: in markup, in JSON, and in the Link header."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from marketday.extract import Document
from marketday.http.links import resolve
from marketday.http.requests import normalise
from marketday.infer_source.paging import phrases, totals
from marketday.infer_source.sampler import Sample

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
        base = resolve("", document) or base
        nodes = {node.mem_id: node for node in document.html.css(_PRESSABLE + _SCRIPTED)}
        found += filter(None, (_in_markup(node, base, encoding) for node in nodes.values()))
    return sorted(found, key=lambda control: not control.is_worded)


def _in_json(document: Document) -> Iterator[Control]:
    for path, text in totals.in_json(document).items():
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


_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def onward(sample: Sample) -> Iterator[tuple[str, Control]]:
    """Selectors whose first match on this first page is the way to the second, and that way."""
    second = next((c for c in sample.controls if c.number == 2 and (c.url or c.script)), None)
    for control in sample.controls:
        # "»" may as well lead to the last page, or ten pages on.
        agrees = control.is_worded or not second or control.url == second.url
        if control.node and control.role in ("next", "more") and agrees:
            yield from _finding(sample, control, _by_label(control.node))
    if second and second.node:
        yield from _finding(sample, second, _by_neighbour(second.node))


def _finding(
    sample: Sample, control: Control, selectors: Iterator[str]
) -> Iterator[tuple[str, Control]]:
    for selector in selectors:
        found = sample.document.html.css_first(selector)
        if found and control.node and found.mem_id == control.node.mem_id:
            yield selector, control


def _by_label(node: LexborNode) -> Iterator[str]:
    tag, attributes = node.tag, node.attributes
    if "next" in (attributes.get("rel") or "").lower().split():
        yield f"{tag}[rel~=next]"
    for word in filter(phrases.ONWARD.search, _classes(node)):
        yield f"{tag}.{word}"
    for word in filter(phrases.ONWARD.search, _classes(node.parent)):
        yield f".{word} > {tag}"
    if label := node.text(deep=False).strip():
        yield f"{tag}:lexbor-contains({_quoted(label)})"
    for name in ("title", "aria-label", "name", "id", "value"):
        if (text := attributes.get(name)) and not (name == "title" and re.search(r"\d", text)):
            yield f"{tag}[{name}={_quoted(text)}]"
    for inner in node.css("*"):
        if inner.mem_id == node.mem_id:
            continue
        if label := inner.text(deep=False).strip():
            yield f"{tag}:has(:lexbor-contains({_quoted(label)}))"
        if alt := inner.attributes.get("alt"):
            yield f"{tag}:has([alt={_quoted(alt)}])"


def _by_neighbour(node: LexborNode) -> Iterator[str]:
    """In a pager of numbers alone, the next is the one after the marked one."""
    for item, inside in ((node, ""), (node.parent, f" > {node.tag}")):
        before = item.prev if item else None
        while before and not before.is_element_node:
            before = before.prev
        if not (item and item.parent and before) or before.text().strip(" []\n") != "1":
            continue
        marks = [f".{word}" for word in _classes(before) if word not in _classes(item)]
        marks += [before.tag] if before.tag and before.tag != item.tag else []
        for scope in ["", *(f".{word} > " for word in _classes(item.parent))]:
            yield from (f"{scope}{mark} + {item.tag}{inside}" for mark in marks)


def _classes(node: LexborNode | None) -> list[str]:
    names = (node.attributes.get("class") or "").split() if node else []
    return [name for name in names if _PLAIN_NAME.fullmatch(name)]


def _quoted(text: str) -> str:
    return json.dumps(text.splitlines()[0].strip() if text.strip() else "", ensure_ascii=False)
