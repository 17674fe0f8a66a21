"""XML. Namespaces are ignored, and entities are refused."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from xml.etree.ElementTree import Element, ParseError, fromstring

from marketday.errors import Cause, PageError
from marketday.extract import nesting
from marketday.extract.formats.base import OutsideText
from marketday.extract.formats.records import RecordFormat, to_grid
from marketday.extract.grid import Grid
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}"
_MAX_CANDIDATES = 8


class XmlFormat(RecordFormat):
    name = "xml"

    def matches_text(self, head: str) -> bool:
        return is_declared_xml(head) or bool(re.match(r"<\w", head))

    def check(self, table: TableSpec) -> None:
        if not table.at.strip("/"):
            raise ValueError('give at, the path of the rows\' elements, such as "prices/row"')

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        if not re.match(r"\s*<(?!html|!doctype html)", body.text, re.IGNORECASE):
            raise body.lacks("XML")
        root = parse(body.text)
        steps = [step.rpartition(":")[2] for step in table.at.split("/") if step]
        found = _records(root, steps)
        if not found and not (steps[:-1] and _records(root, steps[:-1])):
            raise body.lacks(f'elements at "{table.at}"')
        return [to_grid(found)]

    def record_paths(self, body: ResponseBody) -> list[str]:
        elements = _walk(parse(body.text))
        counts = Counter(path for path, node, _ in elements if len(node) + len(node.attrib) > 1)
        return ["/".join(path) for path, _ in counts.most_common(_MAX_CANDIDATES)]

    def outside_texts(self, body: ResponseBody) -> Iterator[OutsideText]:
        for tag, text in re.findall(r"<([\w:]+)[^<>]*>([^<>]+)</", body.text[:4000]):
            yield OutsideText(text, f"the element {tag}", {}, tag)


def is_declared_xml(head: str) -> bool:
    """Whether the text has an XML declaration and is not XHTML."""
    return head.startswith("<?xml") and not re.search("<html|<td", head, re.IGNORECASE)


def parse(text: str) -> Element:
    if "<!ENTITY" in text:
        raise PageError("is XML that declares entities, which are not supported")
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        problem = "is XML that is cut short or broken"
        raise PageError(problem, cause=Cause.TRUNCATED, detail=str(error)) from None
    nesting.check_tree(root, chain.from_iterable, "XML")
    for element in root.iter():
        element.tag = _local_name(element.tag)
        own = (pair for pair in element.items() if not pair[0].startswith(_SCHEMA))
        element.attrib = {_local_name(name): value for name, value in own}
    return root


def _walk(
    element: Element, path: tuple[str, ...] = (), inherited: Mapping[str, str] | None = None
) -> Iterator[tuple[tuple[str, ...], Element, Mapping[str, str]]]:
    """Each element with its path, and with its own and its ancestors' attributes."""
    path = (*path, element.tag)
    inherited = inherited or {}
    # If this element repeats the name of an ancestor's attribute, the ancestor's becomes ../name.
    hidden = {f"../{name}": inherited[name] for name in element.attrib if name in inherited}
    attributes = {**inherited, **hidden, **element.attrib}
    yield path, element, attributes
    for child in element:
        yield from _walk(child, path, attributes)


def _records(root: Element, steps: Sequence[str]) -> list[dict[str, str]]:
    """A record for each element whose path ends with `steps`."""
    ending = tuple(steps)
    return [
        {**attributes, **dict(_contents(element))}
        for path, element, attributes in _walk(root)
        if path[-len(ending) :] == ending
    ]


def _contents(element: Element, prefix: str = "") -> Iterator[tuple[str, str]]:
    if text := (element.text or "").strip():
        yield prefix.removesuffix(".") or element.tag, text
    elif prefix and not len(element):
        yield prefix.removesuffix("."), ""
    seen: dict[str, int] = {}
    for child in element:
        seen[child.tag] = nth = seen.get(child.tag, 0) + 1
        name = f"{prefix}{child.tag}{f' {nth}' if nth > 1 else ''}."
        yield from ((name + key, value) for key, value in child.items())
        yield from _contents(child, name)


def _local_name(name: str) -> str:
    return name.rpartition("}")[2]
