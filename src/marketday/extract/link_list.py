"""The entries of a list of links, in HTML or JSON: each link with its text and its row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from marketday import urls
from marketday.extract import html_text, json_paths
from marketday.extract.document import Document
from marketday.extract.html_tree import ancestors
from marketday.extract.link_headings import headings_of

_MAX_TEXT = 300
_ROW_TAGS = ("tr", "li", "dd", "article")
_KEY = re.compile(r"\{([^{}]+)\}")
_SCRIPT_LINK = re.compile(r"""(?:open\(|location(?:\.href)?\s*=)\s*['"]([^'"]+)['"]""")
_LINK_ATTRIBUTES = ("href", "src", "data", "data-href", "data-url", "value")


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    text: str
    row: str = ""
    """The other text that belongs to it, such as the day on which it was posted."""


def links_at(document: Document, selector: str, encoding: str = "utf-8") -> list[Link]:
    """The links of the selected elements. Two links in a row with one URL count as one."""
    return links_of(document, document.html.css(selector), encoding)


def entries_at(
    document: Document, selector: str, encoding: str, is_wanted: Callable[[str], bool]
) -> list[Link]:
    """The links with a wanted URL. A row starts with its headings, as in "2025 | Fruit | 90 KB"."""
    nodes = [
        node
        for node in document.html.css(selector)
        if (url := target(document, node, encoding)) and is_wanted(url)
    ]
    return links_of(document, nodes, encoding, headings_of(document.html, nodes))


def links_of(
    document: Document,
    nodes: Iterable[LexborNode],
    encoding: str,
    headings: Mapping[int, Sequence[str]] | None = None,
) -> list[Link]:
    targets = [(node, url) for node in nodes if (url := target(document, node, encoding))]
    under = Counter(
        id for id, _ in {(up.mem_id, url) for node, url in targets for up in ancestors(node)}
    )
    links: dict[tuple[int, str], Link] = {}
    for node, url in targets:
        row = _row_of(node, under)
        text, above = _label(node), headings[node.mem_id] if headings else ()
        own = _without(_tidy(html_text.text(row)), text)
        link = Link(url, text, " | ".join([*above, own]).strip())
        links[row.mem_id, url] = max(links.get((row.mem_id, url), link), link, key=_text_length)
    return [*links.values()]


def target(document: Document, node: LexborNode, encoding: str) -> str | None:
    """Where a click on the element leads, or what it embeds."""
    attributes = node.attributes
    script = _SCRIPT_LINK.search(f"{attributes.get('onclick')} {attributes.get('href')}")
    written = (attributes.get(name) for name in _LINK_ATTRIBUTES)
    links = (link for link in (*written, script and script[1]) if link and link[0] != "#")
    return next(filter(None, (document.resolve(link, encoding) for link in links)), None)


def links_in_records(document: Document, at: str, link: str, text: str, row: str) -> list[Link]:
    """The three templates name a record's keys, as in "/news?id={id}"."""
    lists = [found for found in json_paths.find(document.json, at) if isinstance(found, list)]
    if not lists:
        raise document.lacks(f'list at "{at}"')
    links = []
    for record in (record for records in lists for record in records):
        path = _filled(link, record)
        if path != _filled(link, None) and (url := urls.normalise(path, document.response.url)):
            links.append(Link(url, _tidy(_filled(text, record)), _tidy(_filled(row, record))))
    return links


def _filled(template: str, record: object) -> str:
    def value(key: re.Match[str]) -> str:
        return "".join(map(json_paths.text, json_paths.find(record, key[1])[:1]))

    return _KEY.sub(value, template)


def _row_of(node: LexborNode, under: Counter[int]) -> LexborNode:
    """The largest element with no other entry. A table's row may have a few, such as formats."""
    row = node
    for parent in ancestors(node):
        if under[parent.mem_id] > 1:
            has_days = parent.tag == "td" and node.text().strip().isdecimal()
            shared = (has_days and parent.parent) or parent  # the month is in the cell before
            return shared if _is_shared_row(shared, under) else row
        if parent.tag == "body" or len(parent.text()) > 10 * _MAX_TEXT:
            break
        if (row := parent).tag in _ROW_TAGS:
            break
    return row


def _is_shared_row(node: LexborNode, under: Counter[int]) -> bool:
    """A calendar's row has a link in most of its cells, and those belong to different days."""
    cells: Sequence[LexborNode] = [*node.iter()]
    first_is_label = bool(cells) and not under[cells[0].mem_id] and bool(cells[0].text().strip())
    return node.tag in _ROW_TAGS and first_is_label


def _label(node: LexborNode) -> str:
    """Lists often shorten a title, and keep all of it in an attribute."""
    shown, title = _tidy(html_text.text(node)), _tidy(node.attributes.get("title") or "")
    is_shortened = title.startswith(shown.rstrip(".… ")) and len(title) >= len(shown) - 3
    return title if title and is_shortened else shown


def _text_length(link: Link) -> int:
    return len(link.text)


def _without(row: str, text: str) -> str:
    return _tidy(row.replace(text, " ", 1)) if text else row


def _tidy(text: str) -> str:
    return " ".join(text.split())[:_MAX_TEXT]
