"""Builds CSS selectors for the "next page" control that should work on every page of a list."""

import json
import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from marketday.infer_source.sampler import Sample
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.controls import Control

_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def next_selectors(sample: Sample) -> Iterator[tuple[str, Control]]:
    """Selectors whose first match on page 1 leads to page 2, each with the matched control."""
    second = next((c for c in sample.controls if c.number == 2 and (c.url or c.script)), None)
    for control in sample.controls:
        # "»" could also lead to the last page, or ten pages ahead.
        is_plausible = control.has_label or not second or control.url == second.url
        if control.node and control.role in ("next", "more") and is_plausible:
            yield from _selectors_that_match(sample, control, _selectors_by_label(control.node))
    if second and second.node:
        yield from _selectors_that_match(sample, second, _selectors_by_neighbour(second.node))


def _selectors_that_match(
    sample: Sample, control: Control, selectors: Iterator[str]
) -> Iterator[tuple[str, Control]]:
    for selector in selectors:
        found = sample.document.html.css_first(selector)
        if found and control.node and found.mem_id == control.node.mem_id:
            yield selector, control


def _selectors_by_label(node: LexborNode) -> Iterator[str]:
    tag, attributes = node.tag, node.attributes
    if "next" in (attributes.get("rel") or "").lower().split():
        yield f"{tag}[rel~=next]"
    for word in filter(phrases.FORWARD.search, _classes(node)):
        yield f"{tag}.{word}"
    for word in filter(phrases.FORWARD.search, _classes(node.parent)):
        yield f".{word} > {tag}"
    if label := node.text(deep=False).strip():
        yield f"{tag}:lexbor-contains({_css_string(label)})"
    for name in ("title", "aria-label", "name", "id", "value"):
        if (text := attributes.get(name)) and not (name == "title" and re.search(r"\d", text)):
            yield f"{tag}[{name}={_css_string(text)}]"
    for inner in node.css("*"):
        if inner.mem_id == node.mem_id:
            continue
        if label := inner.text(deep=False).strip():
            yield f"{tag}:has(:lexbor-contains({_css_string(label)}))"
        if alt := inner.attributes.get("alt"):
            yield f"{tag}:has([alt={_css_string(alt)}])"


def _selectors_by_neighbour(node: LexborNode) -> Iterator[str]:
    """In a pager that has only numbers, the next page is the one after the highlighted number."""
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


def _css_string(text: str) -> str:
    return json.dumps(text.splitlines()[0].strip() if text.strip() else "", ensure_ascii=False)
