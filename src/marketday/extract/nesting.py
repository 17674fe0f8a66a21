"""Refuses documents that are nested too deeply.

HTML is checked before it is parsed, because the parser could take hours.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from marketday.errors import Cause, PageError
from marketday.limits import (
    MAX_ATTRIBUTES,
    MAX_DATA_DEPTH,
    MAX_HTML_DEPTH,
    MAX_REOPENED_TAGS,
)

T = TypeVar("T")

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)"
    r"""|<(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<rest>(?:[^>=]++|=\s*"[^"]*+"|=\s*'[^']*+'|=)*+)""",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|\S*))?""")
_LONG_TAG = re.compile(f"<[^<>]{{{MAX_ATTRIBUTES}}}")
_VOID_TAG = re.compile("area|base|br|col|embed|frame|hr|im(g|age)|input|link|meta|param|source|wbr")
_CLOSED_BY_NEXT = {"a", "dd", "dt", "form", "li", "option", "p", "td", "th", "tr"}
_LISTS = {"dl", "ol", "table", "ul"}
_CELLS = {"table", "td", "th", "tr"}
_FORMATTING_TAGS = {
    "b",
    "big",
    "code",
    "em",
    "font",
    "i",
    "s",
    "small",
    "strike",
    "strong",
    "tt",
    "u",
}


def too_deep_error(format: str, levels: int = MAX_DATA_DEPTH) -> PageError:
    return PageError(
        f"is {format} that is nested more than {levels:,} deep", cause=Cause.OVER_LIMIT
    )


def check_tree(root: T, children_of: Callable[[list[T]], Iterable[T]], format: str) -> None:
    """`children_of` takes the nodes of one level and returns those of the next."""
    level = [root]
    for _ in range(MAX_DATA_DEPTH):
        if not (level := list(children_of(level))):
            return
    raise too_deep_error(format)


def check_html(text: str) -> None:
    """Estimates the depth that the parser will reach. Its time grows with the square of that."""
    can_nest = text.count("<") - sum(map(text.count, ("</", "<td", "<tr")))
    if can_nest < MAX_HTML_DEPTH and not _LONG_TAG.search(text):
        return
    stack: list[tuple[str, str]] = []
    reopened: set[tuple[str, str]] = set()  # the parser copies these into each later paragraph
    copies = 0
    for tag in _TAG.finditer(text.replace("</td><td>", "")):
        if not (name := (tag["name"] or "").lower()):
            continue
        if len(tag["rest"]) > MAX_ATTRIBUTES < len(_ATTRIBUTE.findall(tag["rest"])):
            problem = f"has a tag with more than {MAX_ATTRIBUTES:,} attributes"
            raise PageError(problem, cause=Cause.OVER_LIMIT)
        if (tag["end"] or name in _CLOSED_BY_NEXT) and (
            at := _find_open_tag(stack, name)
        ) is not None:
            if name not in _CELLS:
                reopened.update(inner for inner in stack[at + 1 :] if inner[0] in _FORMATTING_TAGS)
                copies += len(reopened)
            del stack[at:]
        if not (tag["end"] or _VOID_TAG.fullmatch(name) or _is_self_closed_svg(name, tag["rest"])):
            stack.append((name, tag["rest"]))
        if len(stack) + len(reopened) > MAX_HTML_DEPTH or copies > MAX_REOPENED_TAGS:
            raise too_deep_error("HTML", MAX_HTML_DEPTH)


def _find_open_tag(stack: list[tuple[str, str]], name: str) -> int | None:
    """The index of the element that a tag closes. A tag closes nothing outside its own list."""
    for at in reversed(range(len(stack))):
        if (inner := stack[at][0]) == name:
            return at
        if inner == "table" or (inner in _LISTS and name in ("li", "dd", "dt")):
            break
    return None


def _is_self_closed_svg(name: str, rest: str) -> bool:
    """A tag can close itself in SVG, but not in HTML."""
    return rest.endswith("/") and name in ("circle", "line", "path", "polygon", "rect", "use")
