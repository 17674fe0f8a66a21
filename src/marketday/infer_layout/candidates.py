"""Everything in a document that has the shape of a table."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from marketday.errors import PageError, UsageError, suggestion
from marketday.extract import Document, html_text, records
from marketday.extract.formats import csv, html, workbook, xml
from marketday.extract.grid import Grid, header_key
from marketday.extract.layout import Format, Table
from marketday.infer_layout.hints import Hints, NoPrices

_MARKUP = re.compile(r"<(?:!doctype html|html|body|table|ul|div)\b", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
# A comma comes late, because it is also found in the numbers and names of other files.
_DELIMITERS = "\t;|,， "
_MIN_ITEMS = 3


@dataclass(frozen=True)
class Candidate:
    grid: Grid
    settings: Mapping[str, object] = field(default_factory=dict)
    """The keys of [table] that lead to it."""
    node: LexborNode | None = None
    item: str | None = None
    """The tag of its rows, where the node is no table."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """For a header, the other key under which some rows have its cell."""


def format_of(document: Document) -> Format:
    if workbook.is_binary(document.content):
        return "sheet"
    if document.content.startswith(b"%PDF"):
        raise NoPrices("No prices were found: it is a PDF. Save its table as CSV or xlsx.")
    head = document.text.lstrip()[:20_000]
    if not head:
        raise NoPrices("No prices were found: it is empty.")
    if len(_CONTROL.findall(head)) > len(head) / 50:
        raise NoPrices("No prices were found: it is neither text nor a spreadsheet.")
    if workbook.is_xml(head):
        return "sheet"
    if re.match(r"""\{\s*["}]|\[\s*[\[\]{"]""", head):
        return "json"
    if head.startswith("<?xml") and not re.search("<html|<td", head, re.IGNORECASE):
        return "xml"
    if _MARKUP.search(head) and (head[0] == "<" or "<tr" in head.lower() or "<html" in head):
        return "html"
    return "xml" if re.match(r"<\w", head) else "csv"


def tables(document: Document, format: Format, hints: Hints) -> Iterator[Candidate]:
    if format == "html":
        for node in document.html.css("table"):
            yield Candidate(Grid((), html.lines(node)), node=node)
    elif format == "sheet":
        yield from _sheets(document, hints.sheet)
    elif format == "csv":
        delimiter = _delimiter(document.text)
        settings = {} if delimiter == "," else {"delimiter": delimiter}
        yield Candidate(Grid((), csv.lines(document.text, delimiter)), settings)
    else:
        for path, grid in record_lists(document, format):
            merged, aliases = unmixed(grid)
            yield Candidate(merged, {"at": path} if path else {}, aliases=aliases)


def lists(document: Document) -> Iterator[Candidate]:
    """What a page may have in place of a table: like items, or a table split below its header."""
    for node in document.html.css("ul, ol, dl, div, section"):
        children = [*node.iter()]
        tag, times = Counter(c.tag for c in children).most_common(1)[0] if children else ("", 0)
        if times >= _MIN_ITEMS and tag in ("li", "div", "dd", "dl", "ul", "p", "a"):
            items = (html.parts(child) for child in children if child.tag == tag)
            lines = [[*map(html_text.text, parts)] for parts in items]
            yield Candidate(Grid((), lines), node=node, item=tag)
        if len(halves := node.css("table")) == 2 and not halves[0].css_first("table table"):
            head, body = map(html.lines, halves)
            if 0 < len(head) <= 2:
                yield Candidate(Grid((), head + body), node=node, item="tr")


def _sheets(document: Document, wanted: str | None) -> Iterator[Candidate]:
    sheets = document.sheets
    if wanted:
        named = [sheet for sheet in sheets if header_key(sheet.title) == header_key(wanted)]
        numbered = sheets[int(wanted) - 1 : int(wanted)] if wanted.isdecimal() else []
        if not (named or numbered):
            advice = suggestion(wanted, (sheet.title for sheet in sheets))
            raise UsageError(f'--sheet: there is no sheet "{wanted}". {advice}')
        sheets = named or numbered
    return (Candidate(sheet, {"at": sheet.title}) for sheet in sheets)


def _delimiter(text: str) -> str:
    if said := re.match(r'"?sep=(.)"?\s', text):
        return said[1]
    sample = text[:30_000].splitlines()[:200]
    regular = {delimiter: _regular_rows(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(regular[delimiter] for delimiter in _DELIMITERS[:-1])
    enough = 0.6 * best if best else max(regular[" "], 1)
    return next((delimiter for delimiter in _DELIMITERS if regular[delimiter] >= enough), ",")


def _regular_rows(sample: list[str], delimiter: str) -> int:
    """How many lines the delimiter cuts into the usual number of cells."""
    unquoted = (re.sub(r'"[^"]*"', "x", line).strip(" ") for line in sample)
    cuts = Counter(
        len(re.findall(" +" if delimiter == " " else f"[{delimiter}]", line)) for line in unquoted
    )
    return max((lines for count, lines in cuts.items() if count), default=0)


_MAX_DEPTH = 6
_MAX_KEYS = 50


def record_lists(document: Document, format: Format) -> Iterator[tuple[str, Grid]]:
    if format == "xml":
        walk = xml.walk(xml.parse(document.text))
        counts = Counter(path for path, node, _ in walk if len(node) + len(node.attrib) > 1)
        paths = ["/".join(path) for path, _ in counts.most_common(8)]
    else:
        paths = list(dict.fromkeys(_paths(document.json, ())))
    read = records.read_xml if format == "xml" else records.read_json
    for path in paths:
        with suppress(PageError):  # the path leads to a list in some items only
            yield path, read(document, Table(format=format, at=path))[0]


def scalars(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """The path and the text of each value that is in no list."""
    if isinstance(value, str):
        yield ".".join(path), value
    elif isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for key, child in list(value.items())[:_MAX_KEYS]:
            yield from scalars(child, (*path, key))


def is_positional(grid: Grid) -> bool:
    """Whether the rows are lists, whose keys are only their places."""
    return bool(grid.header) and all(key == str(n) for n, key in enumerate(grid.header, 1))


def unmixed(grid: Grid) -> tuple[Grid, dict[str, str]]:
    """Where some rows are lists and the others objects of that length, one column for each pair."""
    places = [n for n, key in enumerate(grid.header) if key.isdecimal()]
    named = [n for n in range(len(grid.header)) if n not in places]
    pairs = list(zip(named, places, strict=False))
    if len(places) != len(named) or any(row[a] and row[b] for row in grid.rows for a, b in pairs):
        return grid, {}
    aliases = {grid.header[a]: grid.header[b] for a, b in pairs}
    return Grid([*aliases], [[row[a] or row[b] for a, b in pairs] for row in grid.rows]), aliases


def _paths(value: object, path: tuple[str, ...]) -> Iterator[str]:
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield ".".join(path)
        if isinstance(value[0], dict):
            yield from _paths(value[0], (*path, "*"))
    elif isinstance(value, dict):
        kinds = set(map(type, value.values()))
        if len(value) > 1 and kinds in ({list}, {dict}):
            yield ".".join((*path, "*"))
        for key, child in list(value.items())[:_MAX_KEYS]:
            yield from _paths(child, (*path, key))
