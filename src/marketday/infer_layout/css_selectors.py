"""Builds short CSS selectors that are likely to work on a site's other pages too."""

import re
from collections.abc import Iterable, Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from marketday.extract.html_tree import ancestors

# A long number in a name is usually a page id or a session id.
_STABLE = re.compile(r"(?!.*\d{4})[A-Za-z_][A-Za-z0-9_-]*")
_STATES = {"active", "selected", "current", "odd", "even", "clearfix"}


def exact(
    page: LexborHTMLParser, nodes: Sequence[LexborNode], words: Iterable[str] = ()
) -> str | None:
    """A selector that matches exactly these nodes. It may use words that they contain."""
    wanted = [node.mem_id for node in nodes]
    for selector in _possible_selectors(nodes[0], words):
        if [match.mem_id for match in page.css(selector)] == wanted:
            return selector
    return None


def numbered(
    page: LexborHTMLParser, node: LexborNode, words: Iterable[str] = ()
) -> tuple[str, int]:
    """A selector, and which of its matches the node is."""
    if selector := exact(page, [node], words):
        return selector, 1
    selector = next(own_selectors(node), str(node.tag))
    return selector, [match.mem_id for match in page.css(selector)].index(node.mem_id) + 1


def nearest(page: LexborHTMLParser, node: LexborNode) -> str:
    """A selector for the node, or for the nearest element around it that has one."""
    return next(filter(None, (exact(page, [place]) for place in (node, *ancestors(node)))), "body")


def path(node: LexborNode) -> str:
    """The last resort: the node's position among its siblings, at each level up to the body."""
    steps = []
    for place in [node, *ancestors(node)][:-1]:
        siblings = [
            other.mem_id for other in (place.parent or place).iter() if other.tag == place.tag
        ]
        steps.append(f"{place.tag}:nth-of-type({siblings.index(place.mem_id) + 1})")
    return " > ".join(["body", *reversed(steps)])


def _possible_selectors(node: LexborNode, words: Iterable[str]) -> Iterator[str]:
    own, tag = [*own_selectors(node)], str(node.tag)
    yield from own
    if tag in ("title", "h1", "h2", "h3", "caption", "body"):
        yield tag
    around = [name for place in [*ancestors(node)][:4] for name in own_selectors(place)]
    yield from (f"{outer} {inner}" for outer in around for inner in (*own, tag))
    for word in words:
        if re.fullmatch(r"[\w .]+", word):
            yield f'{tag}:has(:lexbor-contains("{word}")):not(:has({tag}))'
    if tag == "table":
        yield tag
        for name, value in node.attributes.items():
            if _STABLE.fullmatch(name) and re.fullmatch(r"[\w#%]+", value or ""):
                yield f'{tag}[{name}="{value}"]'


def own_selectors(node: LexborNode) -> Iterator[str]:
    attributes, tag = node.attributes, str(node.tag)
    if not tag.isalnum():
        return
    if _STABLE.fullmatch(own := attributes.get("id") or ""):
        yield f"{tag}#{own}"
    if re.fullmatch(r"[\w$:.-]+", name := attributes.get("name") or ""):
        yield f'{tag}[name="{name}"]'
    for name in (attributes.get("class") or "").split():
        if _STABLE.fullmatch(name) and name not in _STATES:
            yield f"{tag}.{name}"
