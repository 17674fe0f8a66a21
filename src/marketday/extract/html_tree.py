"""Where an element is in its page."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

SIDE_TAGS = ("aside", "nav", "footer")
"""The elements that are beside a page's own content."""


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None and parent.tag not in ("html", "-document"):
        yield (node := parent)
