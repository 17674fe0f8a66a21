"""XML without namespaces or entities, and its elements as records."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from xml.etree.ElementTree import Element, ParseError, fromstring

from marketday.errors import Cause, PageError
from marketday.extract import size_checks

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}"


def parse(text: str) -> Element:
    if "<!ENTITY" in text:
        raise PageError("is XML that declares entities, which are not expanded")
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        problem = "is XML that is cut short or broken"
        raise PageError(problem, cause=Cause.TRUNCATED, detail=str(error)) from None
    size_checks.check_tree(root, chain.from_iterable, "XML")
    for element in root.iter():
        element.tag = _local(element.tag)
        own = (pair for pair in element.items() if not pair[0].startswith(_SCHEMA))
        element.attrib = {_local(name): value for name, value in own}
    return root


def walk(
    element: Element, path: tuple[str, ...] = (), inherited: Mapping[str, str] | None = None
) -> Iterator[tuple[tuple[str, ...], Element, Mapping[str, str]]]:
    """Each element with its path, and with its own and its ancestors' attributes."""
    path = (*path, element.tag)
    inherited = inherited or {}
    # An ancestor's attribute stays within reach when a nearer one has its name.
    hidden = {f"../{name}": inherited[name] for name in element.attrib if name in inherited}
    attributes = {**inherited, **hidden, **element.attrib}
    yield path, element, attributes
    for child in element:
        yield from walk(child, path, attributes)


def records(root: Element, steps: Sequence[str]) -> list[dict[str, str]]:
    """The elements whose paths end in the steps."""
    ending = tuple(steps)
    return [
        {**attributes, **dict(_contents(element))}
        for path, element, attributes in walk(root)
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


def _local(name: str) -> str:
    return name.rpartition("}")[2]
