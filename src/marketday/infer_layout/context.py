"""The texts around a table, each with the pick that reads it again on another page."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from marketday.extract import Document, html_text
from marketday.extract.grid import Line, lone_cell
from marketday.extract.layout import Pick
from marketday.infer_layout import candidates, css_selectors, header_words
from marketday.infer_layout.choose_table import TableProfile

_Place = Callable[[], Mapping[str, object]]
_MAX_SNIPPET_LENGTH = 300
_NEAREST = 60
_NO_TEXT = {"script", "style", "option", "select", "textarea", "noscript", "template"}


class Snippet(NamedTuple):
    text: str
    where: str
    """In words, for the user."""
    place: _Place
    """The keys of a pick that leads to it or to a text around it. Finding a selector is slow."""
    label: str = ""
    """The text before it, its key, or the name of its form field."""
    is_value: bool = False
    """Whether it is all one value, as a form's choice is."""


def snippets(document: Document, format: str, study: TableProfile) -> list[Snippet]:
    """Those most likely to speak of the table come first."""
    if study.candidate.node is not None:
        found = [*_on_page(document, study.candidate.node, study)]
    elif format == "json":
        found = [
            Snippet(text, f'the key "{path}"', partial(dict, json=path), path, is_value=True)
            for path, text in candidates.scalars(document.json)
        ]
    elif format == "xml":
        pairs = re.findall(r"<([\w:]+)[^<>]*>([^<>]+)</", document.text[:4000])
        found = [Snippet(text, f"the element {tag}", dict, tag) for tag, text in pairs]
    else:
        notes = [line for line in study.rows[-5:] if lone_cell(line)]
        found = [*_in_lines([*study.above, study.header, *notes], dict)]
    name = "the file's name" if document.is_file else "the address"
    address = Snippet(unquote(document.response.url), name, partial(dict, url=True))
    return [
        snippet
        for snippet in (*found, address)
        if 0 < len(snippet.text.strip()) < _MAX_SNIPPET_LENGTH
    ]


def _in_lines(lines: list[Line], place: _Place) -> Iterator[Snippet]:
    for line in lines:
        for label, text in pairwise(["", *dict.fromkeys(filter(None, line))]):
            yield Snippet(text, "the table's heading", place, label)


def _on_page(document: Document, table: LexborNode, study: TableProfile) -> Iterator[Snippet]:
    page = document.html

    def css(node: LexborNode, **more: str) -> Mapping[str, object]:
        return {"css": css_selectors.nearest(page, node), **more}

    yield from _in_lines([*study.above, study.header], partial(css, table))
    for caption in table.css("caption")[:1]:
        yield Snippet(html_text.text(caption), "the table's caption", partial(css, caption))
    for option in page.css("select option[selected]"):
        menu = next(node for node in css_selectors.ancestors(option) if node.tag == "select")
        if selector := css_selectors.exact(page, [menu]):
            chosen: _Place = partial(dict, css=f"{selector} option[selected]")
            yield Snippet(option.text().strip(), "the form's choice", chosen, _name(menu), True)
    yield from _in_summaries(page, table)
    before = [*_texts(table, "prev")]
    near = [
        Snippet(text, "the text above the table", partial(css, node), label)
        for (node, text), (_, label) in pairwise([*before, (table, "")])
    ]
    telling = [
        s
        for s in near
        if header_words.meanings(s.text) or header_words.meanings(s.label) & {"date", "price"}
    ]
    yield from telling
    for field in page.css("input[value]:not([type=hidden]):not([type=submit]):not([type=button])"):
        place = partial(css, field, attribute="value")
        yield Snippet(field.attributes["value"] or "", "the form", place, _name(field), True)
    for title in page.css("head title")[:1]:
        yield Snippet(title.text(), "the page's title", partial(css, title))
    yield from (snippet for snippet in near if snippet not in telling)
    for node, text in [*_texts(table, "next")][:5]:
        yield Snippet(text, "the text below the table", partial(css, node))


def _in_summaries(page: LexborHTMLParser, prices: LexborNode) -> Iterator[Snippet]:
    """What a query fixed is often shown in a table of one row of labels and one of values."""

    def place(table: LexborNode, cell: LexborNode) -> Mapping[str, object]:
        selector = f"{css_selectors.nearest(page, table)} {cell.tag}"
        nth = [match.mem_id for match in page.css(selector)].index(cell.mem_id) + 1
        return {"css": selector, "nth": nth}

    for table in page.css("table:not(:has(table))"):
        rows = [row for row in table.css("tr")[:12] if row.text().strip()]
        if len(rows) == 2 and table.mem_id != prices.mem_id:
            for label, cell in zip(*(row.css("td, th") for row in rows), strict=False):
                text, name = html_text.text(cell), html_text.text(label)
                if not header_words.sense(name).unknown and not name.endswith((":", "：")):
                    yield Snippet(text, "a summary", partial(place, table, cell), name, True)


def _texts(table: LexborNode, side: str) -> Iterator[tuple[LexborNode, str]]:
    """The texts on one side of the table, nearest first, without links, which lead elsewhere."""
    left = _NEAREST
    for place in (table, *css_selectors.ancestors(table)):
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


def _name(field: LexborNode) -> str:
    name = field.attributes.get("name") or field.attributes.get("id") or ""
    return name.rpartition("$")[2]


_CONTEXT = 12


def by_shape(
    document: Document, snippet: Snippet, shape: str, value: str
) -> Mapping[str, object] | None:
    """For a value that a pattern tells from other text, such as a date."""
    before = (snippet.label + " " + snippet.text.partition(value)[0]).strip()[-_CONTEXT:]
    captured = shape if re.compile(shape).groups else f"({shape})"
    return _first_that_works(document, snippet, value, shape, rf"{literal(before)}\W*{captured}")


def by_context(document: Document, snippet: Snippet, value: str) -> Mapping[str, object] | None:
    """For a name, which only the words beside it mark out."""
    before, _, after = snippet.text.partition(value)
    start = literal(before[-6:]) + r"\s*" if before.strip() else r"(?m)^\W*"
    end = r"\s*" + literal(after.strip()[:2]) if after.strip() else r"[ \"]*(?:[\t\r\n,;<]|$)"
    name = r"([^\s\d\"][^\t\r\n]*?)" if not value[0].isdigit() else r"(\S[^\t\r\n]*?)"
    patterns = [f"{start}{name}{end}"]
    if snippet.label and not before.strip():
        patterns.insert(0, rf"{literal(snippet.label)}[\s,;\">]*{name}{end}")
    return _first_that_works(document, snippet, value, *patterns)


def literal(text: str) -> str:
    """A pattern for the text, whatever its numbers and its spacing."""
    pieces = (re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", piece) for piece in text.split())
    return re.sub(r"\d+", r"\\d+", r"\s*".join(pieces))


def _first_that_works(
    document: Document, snippet: Snippet, value: str, *patterns: str
) -> Mapping[str, object] | None:
    for keys in _choices(snippet, value, patterns):
        if document.pick(Pick.model_validate(keys)) == value:
            return keys
    return None


def _choices(
    snippet: Snippet, value: str, patterns: tuple[str, ...]
) -> Iterator[Mapping[str, object]]:
    place = snippet.place()
    if place and value == snippet.text.strip():
        yield place
    yield from ({**place, "pattern": pattern} for pattern in patterns)
