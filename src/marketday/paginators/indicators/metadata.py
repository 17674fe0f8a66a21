"""The named values that a response has besides its rows, such as a total, a flag or a cursor.

They look alike wherever they are: in JSON, XML, a header or a page's source code. So the rest of
the package judges a value by its name alone, with the tables in `phrases`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from marketday.extract import Document, json_paths
from marketday.extract.layout import Pick
from marketday.extract.table_spec import TableSpec
from marketday.paginators.indicators import phrases

_MAX_DEPTH = 5
_MAX_REPEATS = 3
"""How many assignments to one name are read. A script may first set its variable to 0."""
_WRAPPED_KEYS = ("href", "url", "uri", "link", "value")
"""These say nothing by themselves: `{"next": {"href": …}}` is named "next"."""

_JSON_VALUE = r'((?<=")[^"]*|\w+)'
_CODE_VALUE = r"""(\d+\b|(?i:true|false)\b|(?<=["'])[^"'\s<>]+)"""
_XML_VALUE = r"([^<\s]*)"
_ASSIGNMENT = re.compile(rf"""(?<![\w-])([A-Za-z_][\w-]*)(\\?["']?\s*[=:]\s*["']?){_CODE_VALUE}""")
_ELEMENT = re.compile(rf"<([\w:.-]+)(?:\s[^<>]*)?(?<!/)>\s*{_XML_VALUE}\s*</\1>")


@dataclass(frozen=True, slots=True)
class NamedValue:
    name: str
    """As the site spells it."""
    text: str
    pick: Pick
    kind: str = "key"
    """What a message calls it."""
    before: str = "^"
    """A pattern for the text between the start of `pick`'s match and the value."""
    parents: tuple[str, ...] = ()
    """The JSON keys that it is under."""
    in_source: bool = False
    """It is in a page's source code, where a name may have nothing to do with the table."""

    def __str__(self) -> str:
        return f'the {self.kind} "{self.name}"'

    @property
    def word(self) -> str:
        return phrases.plain_name(self.name)

    def is_under(self, keys: re.Pattern[str]) -> bool:
        return any(map(keys.search, self.parents))

    def pick_if(self, pattern: str) -> Pick:
        """A pick that finds nothing unless the value starts with `pattern`."""
        return self.pick.model_copy(update={"pattern": f"{self.before}({pattern})"})


def named_values(document: Document, table: TableSpec) -> list[NamedValue]:
    found: list[NamedValue] = []
    if table.format == "json" and not document.is_packed:
        found += _in_json(document.json, (), json_paths.steps(table.at))
    if table.format == "xml":
        found += _in_xml(document.text)
    found += _in_headers(document)
    if table.format == "html":
        found += _in_html(document)
    return found


def _in_json(value: object, path: tuple[str, ...], rows: list[str]) -> Iterator[NamedValue]:
    is_rows = len(path) == len(rows) and all(b in (a, "*") for a, b in zip(path, rows, strict=True))
    if is_rows and isinstance(value, list) and "*" not in rows:
        yield from _in_every_row(value, path)
    if is_rows or len(path) > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for key, child in value.items():
            if json_paths.steps(key) == [key]:
                yield from _in_json(child, (*path, key), rows)
            elif not isinstance(child, dict | list):
                # A path cannot name a key such as "@odata.nextLink", so search its object's text.
                before = f'"{re.escape(key)}": "?'
                pick = Pick(json=".".join(path) or "$", pattern=before + _JSON_VALUE)
                yield NamedValue(key, json_paths.text(child), pick, before=before)
    elif isinstance(value, list) and not (value and _names_a_cursor(path)):
        if links := [*_in_link_list(value, path)]:
            yield from links
        elif len(value) == 1:
            yield from _in_json(value[0], (*path, "0"), rows)
    elif path:
        *parents, name = path[:-1] if path[1:] and path[-1] in _WRAPPED_KEYS else path
        pick = Pick(json=".".join(path))
        yield NamedValue(name, json_paths.text(value), pick, parents=tuple(parents))


def _names_a_cursor(path: tuple[str, ...]) -> bool:
    """A cursor may be a list of sort keys, as `search_after` is."""
    return bool(path and phrases.CURSOR.fullmatch(phrases.plain_name(path[-1])))


def _in_every_row(rows: list[object], path: tuple[str, ...]) -> Iterator[NamedValue]:
    """A total that each row repeats, as the result of an SQL query does."""
    records = [row for row in rows if isinstance(row, dict)]
    for key, value in records[0].items() if len(records) > 1 else ():
        word = phrases.plain_name(key)
        is_total = phrases.COUNT_NAMES["total"].fullmatch(word) and word != "count"
        if is_total and all(row.get(key) == value for row in records):
            pick = Pick(json=".".join((*path, "0", key)))
            yield NamedValue(key, json_paths.text(value), pick, "column")


def _in_link_list(items: list[object], path: tuple[str, ...]) -> Iterator[NamedValue]:
    """Links that are written as `[{"rel": "next", "href": …}, …]`."""
    for item in (item for item in items if isinstance(item, dict)):
        role = next((key for key in ("rel", "relation") if isinstance(item.get(key), str)), None)
        target = next((key for key in _WRAPPED_KEYS if key in item), None)
        if role and target:
            before = f'^(?=.*"{role}": "{re.escape(item[role])}").*"{target}": "?'
            pick = Pick(json=".".join((*path, "*")), pattern=before + _JSON_VALUE)
            yield NamedValue(item[role], json_paths.text(item[target]), pick, "link", before)


def _in_xml(text: str) -> Iterator[NamedValue]:
    """A name that is used more than once belongs to the rows."""
    elements = _ELEMENT.findall(text)
    uses = Counter(name for name, _ in elements)
    for name, value in elements:
        if uses[name] == 1:
            before = rf"<{re.escape(name)}(?:\s[^<>]*)?>\s*"
            yield NamedValue(name, value, Pick(pattern=before + _XML_VALUE), "element", before)
    attributes = [*_assignments(text)]
    uses = Counter(name for name, *_ in attributes)
    for name, value, before, _ in attributes:
        if uses[name] == 1:
            yield NamedValue(name, value, Pick(pattern=before + _CODE_VALUE), "attribute", before)


def _in_headers(document: Document) -> Iterator[NamedValue]:
    for header, text in document.response.headers:
        yield NamedValue(header, text.strip(), Pick(header=header), "header")
        # Such as `X-Pagination: {"TotalCount": 45, "HasNext": true}`.
        for name, value, before, _ in _assignments(text) if "pag" in header.lower() else ():
            pick = Pick(header=header, pattern=before + _CODE_VALUE)
            yield NamedValue(name, value, pick, f"{header} field", before)


def _in_html(document: Document) -> Iterator[NamedValue]:
    """Variables of scripts, attributes, and hidden fields."""
    for name, value, before, nth in _assignments(document.text):
        if phrases.is_about_paging(name):
            pick = Pick(pattern=before + _CODE_VALUE, nth=nth)
            yield NamedValue(name, value, pick, "variable", before, in_source=True)
    for node in document.html.css("input[type=hidden i][value]"):
        key = "name" if node.attributes.get("name") else "id"
        if phrases.is_about_paging(name := node.attributes.get(key) or ""):
            pick = Pick(css=f"input[{key}={json.dumps(name)}]", attribute="value")
            yield NamedValue(name, node.attributes["value"] or "", pick, "field", in_source=True)


def _assignments(text: str) -> Iterator[tuple[str, str, str, int]]:
    """Each name and value, a pattern for the text before the value, and that pattern's `nth`."""
    seen: Counter[tuple[str, str]] = Counter()
    for name, operator, value in _ASSIGNMENT.findall(text):
        operator = "".join(operator.split())
        seen[name, operator] += 1
        if (nth := seen[name, operator]) <= _MAX_REPEATS:
            sign = re.sub("[=:]", r"\\s*\g<0>\\s*", re.escape(operator))
            yield name, value, rf"(?<![\w-]){name}{sign}", nth
