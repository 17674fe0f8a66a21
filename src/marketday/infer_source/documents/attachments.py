"""Finds an article's links to files, and a selector that finds them in later articles too."""

import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from marketday.extract import Document
from marketday.extract.html_tree import SIDE_TAGS, ancestors
from marketday.extract.link_list import Link, links_of
from marketday.infer_layout import css_selectors
from marketday.infer_source.documents.link_lists import FILE

_KINDS = (".xls", ".ods", ".doc", ".csv", ".pdf", ".zip")
"""The most reliable first. ".xls" also stands for ".xlsx"."""
_PLACES = {"a": "href", "iframe": "src", "embed": "src", "object": "data"}
_DOWNLOAD = re.compile(r"(?i)(?:download|attach|getfile|downfile|descarga|baixar|下载).*\d")

_Article = tuple[Document, Sequence[LexborNode]]
"""With its links to files that have prices."""


def files_on(article: Document, encoding: str) -> list[tuple[LexborNode, Link]]:
    found: dict[str, tuple[LexborNode, Link]] = {}
    for node in article.html.css(", ".join(f"{tag}[{name}]" for tag, name in _PLACES.items())):
        if not any(place.tag in SIDE_TAGS for place in ancestors(node)):
            for link in links_of(article, [node], encoding):
                if FILE.search(f"{link.url} {link.text}") or _DOWNLOAD.search(_address(node)):
                    found.setdefault(link.url, (node, link))
    return sorted(found.values(), key=lambda pair: _reliability(f"{pair[1].url} {pair[1].text}"))


def kind_of(node: LexborNode) -> str:
    """By its URL. Empty for a link to a script."""
    return found[0].lower()[:4] if (found := FILE.search(_address(node))) else ""


def have_one_name(one: LexborNode, other: LexborNode) -> bool:
    """Whether their URLs differ only in the kind of file."""
    return FILE.sub("", _address(one)) == FILE.sub("", _address(other))


def selector(articles: Sequence[_Article], copies: Collection[str], encoding: str) -> str | None:
    """For every kind of file in the articles' text, because any of them may have prices one day."""
    nodes = [node for _, attachments in articles for node in attachments]
    kinds = {*_KINDS} - {*copies} | {*filter(None, map(kind_of, nodes))}
    links = {f'a[href*="{kind}" i]' for kind in kinds} | {*map(_link_selector, nodes)}
    inside = nodes[:1] or [table for page, _ in articles[:1] for table in page.html.css("table")]
    prefixes = ["", *(f"{name} " for node in inside for name in _containers(node))]
    choices = [f"{prefix}:is({', '.join(sorted(links))})" for prefix in prefixes]

    def misfits(choice: str) -> tuple[int, int]:
        missed = others = 0
        for page, attachments in articles:
            found, wanted = (
                {link.url for link in links_of(page, chosen, encoding)}
                for chosen in (page.html.css(choice), attachments)
            )
            missed, others = missed + len(wanted - found), others + len(found - wanted)
        return missed, others

    best = min(choices, key=misfits)
    return best if nodes or (articles and misfits(best) == (0, 0)) else None


def _containers(node: LexborNode) -> Iterator[str]:
    for place in reversed([*ancestors(node)]):
        yield from css_selectors.own_selectors(place)
        yield from [str(place.tag)] * (place.tag in ("article", "main"))


def _link_selector(node: LexborNode) -> str:
    """By the kind of file, or else by the script that serves it."""
    start, path = f"{node.tag}[{_PLACES[str(node.tag)]}", urlsplit(_address(node)).path
    if kind := kind_of(node):
        return f'{start}*="{kind}" i]'
    script = re.match(r"[\w/.-]*?(?=\d|[^\w/.-]|$)", path.lstrip("./"))
    return f'{start}*="{script[0]}"]' if script and script[0] else f"{start}]"


def _address(node: LexborNode) -> str:
    return node.attributes.get(_PLACES[str(node.tag)]) or ""


def _reliability(text: str) -> int:
    found = FILE.search(unquote(text))
    return _KINDS.index(found[0].lower()[:4]) if found else len(_KINDS)
