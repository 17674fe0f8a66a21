"""The texts around a table, each with a pick that reads the same place on another page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from marketday.clean.text import tidy
from marketday.extract import Document, html_text
from marketday.extract.formats.base import Format
from marketday.extract.grid import Line, lone_cell
from marketday.extract.html_tree import ancestors
from marketday.infer_layout import css_selectors, header_words
from marketday.infer_layout.choose_table import TableProfile

_PickKeys = Callable[[], Mapping[str, object]]
_MAX_SNIPPET_LENGTH = 300
_MAX_NEARBY_TEXTS = 60
_NO_TEXT = {"script", "style", "option", "select", "textarea", "noscript", "template"}


class Snippet(NamedTuple):
    text: str
    where: str
    """Its place in words, for the user."""
    pick_keys: _PickKeys
    """Returns the keys of a pick for it or a text around it. Finding a selector is slow."""
    label: str = ""
    """The text before it, its key, or the name of its form field."""
    is_value: bool = False
    """Whether the whole text is one value, such as the option selected in a form."""
    is_own: bool = True
    """False if it belongs to the whole document, or to another table."""
    is_inherited: bool = False
    """Whether it is a title above an earlier table, which probably applies to this one too."""


def snippets(
    document: Document,
    format: Format,
    parts: Sequence[TableProfile],
    tables: Sequence[TableProfile],
) -> list[Snippet]:
    """The texts most likely to describe `parts` come first. `tables` are all in the document."""
    profile, found = parts[0], list[Snippet]()
    if (node := profile.candidate.node) is not None:
        if len({tuple(part.titles[:2]) for part in parts}) > 1:
            found += _in_titles(profile.titles)
        priced = (table for table in tables if table.is_price_table and table is not profile)
        cells = {
            text for table in priced for row in table.rows[-_MAX_NEARBY_TEXTS:] for text in row
        }
        found += (s for s in _on_page(document, node, profile) if s.text not in cells)
    elif not format.has_keys:
        anywhere: _PickKeys = partial(dict, title="document")
        notes = [*takewhile(lone_cell, reversed(profile.rows[-5:]))]
        found += [
            *_in_titles(profile.titles),
            *_in_lines([*_shared_head(profile), *notes], anywhere),
        ]
        inherited = _in_titles(profile.candidate.grid.inherited)
        found += (snippet._replace(is_inherited=True) for snippet in inherited)
        others = [line for table in tables if table is not profile for line in table.above]
        found += (snippet._replace(is_own=False) for snippet in _in_lines(others, anywhere))
    found += [
        Snippet(text, where, partial(dict, pick), label, is_value, not format.has_sections)
        for text, where, pick, label, is_value in format.outside_texts(document)
    ]
    name = "the file's name" if document.is_file else "the URL"
    address = Snippet(unquote(document.response.url), name, partial(dict, url=True))
    return [
        snippet
        for snippet in (*found, address)
        if 0 < len(tidy(snippet.text)) < _MAX_SNIPPET_LENGTH
    ]


def _shared_head(profile: TableProfile) -> Sequence[Line]:
    """The header, without the labels that only describe one of the products across."""
    if not profile.across or profile.across.field != "product":
        return profile.head
    own = {header.column.index for header in profile.across.headers}
    return [
        [text for n, text in enumerate(line) if n not in own or line.count(text) > len(own) / 2]
        for line in profile.head
    ]


def _in_titles(titles: Sequence[str]) -> Iterator[Snippet]:
    place: _PickKeys = partial(dict, title="table")
    for title in titles:
        for label, text in pairwise(["", *title.split("\t")]):
            yield Snippet(text, "the table's title", place, label)


def _in_lines(lines: list[Line], place: _PickKeys) -> Iterator[Snippet]:
    for line in lines:
        for label, text in pairwise(["", *dict.fromkeys(filter(None, line))]):
            yield Snippet(text, "the table's heading", place, label)


def _on_page(document: Document, table: LexborNode, profile: TableProfile) -> Iterator[Snippet]:
    page = document.html

    def css(node: LexborNode, **more: str) -> Mapping[str, object]:
        return {"css": css_selectors.nearest(page, node), **more}

    yield from _in_lines([*profile.above, profile.header], partial(css, table))
    for caption in table.css("caption")[:1]:
        yield Snippet(html_text.text(caption), "the table's caption", partial(css, caption))
    for option in page.css("select option[selected]"):
        menu = next(node for node in ancestors(option) if node.tag == "select")
        if selector := css_selectors.exact(page, [menu]):
            chosen: _PickKeys = partial(dict, css=f"{selector} option[selected]")
            yield Snippet(
                option.text().strip(),
                "the option selected in the form",
                chosen,
                _field_name(menu),
                True,
            )
    yield from _in_summaries(page, table)
    before = [*_nearby_texts(table, "prev")]
    near = [
        Snippet(text, "the text above the table", partial(css, node), label)
        for (node, text), (_, label) in pairwise([*before, (table, "")])
    ]
    relevant = [
        s
        for s in near
        if header_words.meanings(s.text) or header_words.meanings(s.label) & {"date", "price"}
    ]
    yield from relevant
    for field in page.css("input[value]:not([type=hidden]):not([type=submit]):not([type=button])"):
        place = partial(css, field, attribute="value")
        yield Snippet(field.attributes["value"] or "", "the form", place, _field_name(field), True)
    for title in page.css("head title")[:1]:
        yield Snippet(title.text(), "the page's title", partial(css, title))
    yield from (snippet for snippet in near if snippet not in relevant)
    for node, text in [*_nearby_texts(table, "next")][:5]:
        yield Snippet(text, "the text below the table", partial(css, node))


def _in_summaries(page: LexborHTMLParser, prices: LexborNode) -> Iterator[Snippet]:
    """Search criteria are often shown as a table with one row of labels and one of values."""

    def place(table: LexborNode, cell: LexborNode) -> Mapping[str, object]:
        selector = f"{css_selectors.nearest(page, table)} {cell.tag}"
        nth = [match.mem_id for match in page.css(selector)].index(cell.mem_id) + 1
        return {"css": selector, "nth": nth}

    for table in page.css("table:not(:has(table))"):
        rows = [row for row in table.css("tr")[:12] if row.text().strip()]
        if len(rows) == 2 and table.mem_id != prices.mem_id:
            for label, cell in zip(*(row.css("td, th") for row in rows), strict=False):
                text, name = html_text.text(cell), html_text.text(label)
                if not header_words.parse_header(name).unknown and not name.endswith((":", "：")):
                    yield Snippet(text, "a summary", partial(place, table, cell), name, True)


def _nearby_texts(table: LexborNode, side: str) -> Iterator[tuple[LexborNode, str]]:
    """The texts on one side of the table, nearest first, without links to other pages."""
    left = _MAX_NEARBY_TEXTS
    for place in (table, *ancestors(table)):
        while left > 0 and place.tag != "body" and (place := getattr(place, side)) is not None:
            found = [*_leaves(place)]
            yield from (reversed(found) if side == "prev" else found)
            left -= len(found)


def _leaves(node: LexborNode) -> Iterator[tuple[LexborNode, str]]:
    for leaf in [node] if node.is_text_node else node.traverse(include_text=True):
        if leaf.is_text_node and (text := leaf.text().strip()) and (parent := leaf.parent):
            tags = {parent.tag, parent.parent and parent.parent.tag}
            is_link = any(
                p.css_first("a[href]")
                for p in (parent, parent.parent)
                if p and p.tag in ("a", "li")
            )
            if tags.isdisjoint(_NO_TEXT) and not is_link:
                yield parent, text


def _field_name(field: LexborNode) -> str:
    name = field.attributes.get("name") or field.attributes.get("id") or ""
    return name.rpartition("$")[2]
