"""The headings that a link is under: those of its tab and its block, and its column's header."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from marketday.clean import find_dates
from marketday.extract import html_text
from marketday.extract.html_tree import SIDE_TAGS, ancestors

_RANKS = {f"h{n}": n for n in range(1, 7)} | {"summary": 7, "legend": 7, "caption": 8}
_LINK = 'a[href]:not([href^="#"]):not([href^="javascript:"])'
_TAB = '[data-toggle], [data-bs-toggle], [role="tab"], [class*="tab"] a[href^="#"]'
_TAB_TARGETS = ("aria-controls", "data-target", "data-bs-target", "href")
_MAX_HEADING = 100
_MAX_WORDS_WITH_YEAR = 5


class _Heading(NamedTuple):
    text: str
    rank: int
    scope: int
    """The element in which it applies."""


def headings_of(page: LexborHTMLParser, links: Sequence[LexborNode]) -> dict[int, list[str]]:
    """By each link's `mem_id`, outermost first."""
    around = {link.mem_id: {up.mem_id for up in ancestors(link)} for link in links}
    holders = set[int]().union(*around.values())
    found, tabs = dict(_block_headings(page, around, holders)), _tab_labels(page)
    for link in links if tabs else ():
        own, ids = found.get(link.mem_id, []), [up.id for up in ancestors(link)][::-1]
        found[link.mem_id] = [*dict.fromkeys([*(tabs[id] for id in ids if id in tabs), *own])]
    unusable = _misleading({text for texts in found.values() for text in texts})
    return {
        link.mem_id: [
            *(text for text in found.get(link.mem_id, ()) if text not in unusable),
            *filter(None, [_column_header(link, holders)]),
        ]
        for link in links
    }


def _tab_labels(page: LexborHTMLParser) -> dict[str | None, str]:
    """By the id of the panel that each tab opens."""
    return {
        target.removeprefix("#"): text
        for tab in page.css(_TAB)
        if len(text := _text(tab)) <= _MAX_HEADING
        for target in filter(None, map(tab.attributes.get, _TAB_TARGETS))
    }


def _block_headings(
    page: LexborHTMLParser, around: Mapping[int, Collection[int]], holders: Collection[int]
) -> Iterator[tuple[int, list[str]]]:
    outline: list[_Heading] = []
    for node in page.css("*"):
        if node.mem_id in around:
            yield node.mem_id, [h.text for h in outline if h.scope in around[node.mem_id]]
        elif node.tag in _RANKS and (heading := _heading(node, holders)):
            above = {up.mem_id for up in ancestors(node)}
            outline = [h for h in outline if h.rank < heading.rank and h.scope in above]
            outline.append(heading)


def _heading(node: LexborNode, holders: Collection[int]) -> _Heading | None:
    """None for an entry's own title, and for the heading of other content."""
    wrappers = [node, *takewhile(lambda up: up.mem_id not in holders, ancestors(node))]
    scope, text = wrappers[-1].parent, _text(node)
    if node.mem_id in holders or node.css_first(_LINK) or any(w.tag in SIDE_TAGS for w in wrappers):
        return None
    is_own = scope is not None and 0 < len(_text(wrappers[-1])) <= _MAX_HEADING
    return _Heading(text, _RANKS[str(node.tag)], scope.mem_id) if scope and is_own else None


def _misleading(texts: Collection[str]) -> set[str]:
    """Headings whose date is not their entries', as in "Updated on 3 May" or "Decree of 2019"."""
    days = {text for text in texts if any(f.period != "month" for f in find_dates(text))}
    with_year = (text for text in texts if re.search(r"\d{4}", text) and text not in days)
    long = {text for text in with_year if len(text.split()) > _MAX_WORDS_WITH_YEAR}
    return {"", *long, *(days if len(days) == 1 else ())}


def _column_header(link: LexborNode, holders: Collection[int]) -> str:
    """A calendar's headers are left out: "Mar" is a weekday in several languages."""
    cell = next((up for up in ancestors(link) if up.tag in ("td", "th")), None)
    table = next((up for up in ancestors(link) if up.tag == "table"), None)
    if not (cell and cell.parent and table) or _text(link).isdecimal():
        return ""
    first, own = table.css_first("tr"), [other.mem_id for other in _columns(cell.parent)]
    headers = _columns(first) if first and first.mem_id not in holders else []
    text = _text(headers[own.index(cell.mem_id)]) if len(headers) == len(own) > 1 else ""
    is_header = first and (first.css_first("th") or not re.search(r"\d", first.text()))
    return text if is_header and len(text) <= _MAX_HEADING else ""


def _columns(row: LexborNode) -> list[LexborNode]:
    """A cell is repeated for each column that it spans."""
    cells = (cell for cell in row.iter() if cell.tag in ("td", "th"))
    spans = ((cell, re.match(r"[1-9]\d?", cell.attributes.get("colspan") or "")) for cell in cells)
    return [cell for cell, span in spans for _ in range(int(span[0]) if span else 1)]


def _text(node: LexborNode) -> str:
    return " ".join(html_text.text(node).replace("|", " ").split())
