"""Finds the lists on a page that may lead to issues of prices, the most likely first."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from marketday.clean import find_dates
from marketday.extract import Document
from marketday.extract.datastore import with_records_shown
from marketday.extract.html_tree import ancestors
from marketday.extract.link_list import Link, links_of, target
from marketday.infer_layout import css_selectors
from marketday.infer_layout.titles import meanings_in
from marketday.infer_source.links.url_patterns import pattern_for, url_family
from marketday.paginators.indicators.controls import find_controls
from marketday.sources import DocumentList
from marketday.urls import path_and_query

FILE = re.compile(r"\.(xlsx?|xls[mb]|ods|docx|csv|pdf|zip)\b", re.IGNORECASE)
"""The files that can be read."""
_CLICKABLE = "a[href], [onclick]:not(a)"
_BLOCKS = ("div", "ul", "ol", "dl", "table", "section", "aside", "nav", "footer", "header")
_MIN_ARTICLES = 2
_MAX_PARENTS = 3


def html_lists(page: Document, encoding: str) -> list[DocumentList]:
    page = with_records_shown(page)
    pager = {c.node.mem_id for c in find_controls(page, (), "html", encoding) if c.node}
    nodes = [node for node in page.html.css(_CLICKABLE) if target(page, node, encoding)]
    groups: defaultdict[Hashable, list[LexborNode]] = defaultdict(list)
    for node in nodes:
        if node.mem_id not in pager or FILE.search(target(page, node, encoding) or ""):
            groups[_structure(node)].append(node)
    scored = [(score(links_of(page, group, encoding)), group) for group in groups.values()]
    ranked = (group for points, group in sorted(scored, key=lambda pair: -pair[0]) if points)
    found = (_ListFinder(page, encoding, group, [*groups.values()]).rules() for group in ranked)
    return [*{(rules.links, rules.pattern): rules for rules in found}.values()]


def score(links: Sequence[Link]) -> int:
    """Zero for a menu. An issue has a date or is a file, and its title may name prices."""
    issues = [link for link in links if _may_be_issue(link)]
    is_list = len(issues) >= _MIN_ARTICLES or any(map(is_file, issues))
    return len(issues) + 3 * sum(map(names_prices, issues)) if is_list else 0


def is_beside_content(page: Document, rules: DocumentList) -> bool:
    return all(map(_is_in_side_region, with_records_shown(page).html.css(rules.links)))


def _is_in_side_region(node: LexborNode) -> bool:
    return any(place.tag in ("aside", "nav") for place in ancestors(node))


def is_file(link: Link) -> bool:
    return bool(FILE.search(f"{unquote(link.url)} {link.text}"))


def names_prices(link: Link) -> bool:
    name = unquote(urlsplit(link.url).path).rpartition("/")[2]
    return "price" in meanings_in(f"{link.text} {link.row} {name}"[:120])


def _may_be_issue(link: Link) -> bool:
    has_date = any(find_dates(f"{link.text} {link.row} {unquote(path_and_query(link.url))}"))
    return has_date or is_file(link) or (names_prices(link) and bool(re.search(r"\d", link.url)))


def _structure(node: LexborNode) -> Hashable:
    """Equal for the links at the same place in each row of a list."""
    steps = []
    for place in ancestors(node):
        names = (place.attributes.get("class") or "").split() if place.tag in _BLOCKS else []
        column = (
            _position(place) if place.tag == "td" and not node.text().strip().isdecimal() else 0
        )
        steps.append((place.tag, re.sub(r"\d", "", "".join(names[:1])), column))
    return tuple(steps)


def _position(node: LexborNode) -> int:
    return [other.mem_id for other in (node.parent or node).iter()].index(node.mem_id) + 1


class _ListFinder:
    """Looks for the widest selector that has only entries, so that an unusual one is not missed."""

    def __init__(
        self,
        page: Document,
        encoding: str,
        group: Sequence[LexborNode],
        groups: Sequence[Sequence[LexborNode]],
    ) -> None:
        self._page, self._encoding = page, encoding
        self._families = {url_family(path) for path in self._paths(group)}
        # Lists of several years are often side by side, each in an element of its own.
        alike = (g for g in groups if _tags(g[0]) == _tags(group[0]) and self._are_entries(g))
        self._nodes = [*group, *(node for other in alike if other is not group for node in other)]
        self._has_files = any(map(is_file, links_of(page, group, encoding)))

    def rules(self) -> DocumentList:
        wanted, choices = set(self._paths(self._nodes)), [*self._selectors()]
        for selector in choices:
            found = self._page.html.css(selector)
            others = [node for node in found if self._paths([node])]
            others = [node for node in others if self._paths([node])[0] not in wanted]
            if wanted <= set(self._paths(found)) and all(map(self._is_entry, others)):
                return DocumentList(links=selector)
        unwanted = set(self._paths(self._page.html.css(choices[0]))) - wanted
        return DocumentList(links=choices[0], pattern=pattern_for(wanted, unwanted))

    def _selectors(self) -> Iterator[str]:
        first = self._nodes[0]
        link = "a[href]" if first.tag == "a" else f"{first.tag}[onclick]"
        container = common_ancestor(self._nodes)
        around = css_selectors.nearest(self._page.html, container)
        yield f"{around} {link}"
        inside = [*ancestors(first)][:_MAX_PARENTS]
        for parent in reversed(inside):
            names = [*css_selectors.own_selectors(parent)]
            column = [f"td:nth-child({_position(parent)})"] if parent.tag == "td" else []
            for name in (parent.tag, *(n for n in names if "#" not in n), *column):
                yield f"{around} {name} {link}"
        yield from (f"{around} {name}" for name in css_selectors.own_selectors(first))
        if self._has_files:
            yield _file_selector(self._paths(self._nodes), f"{around} ")

    def _are_entries(self, nodes: Sequence[LexborNode]) -> bool:
        own = Counter(url_family(path) in self._families for path in self._paths(nodes))
        return not _is_in_side_region(nodes[0]) and own[True] > own[False]

    def _is_entry(self, node: LexborNode) -> bool:
        """An unusual one, such as a notice in bold. A second format of an entry is not one."""
        rows = {place.mem_id for other in self._nodes for place in _row(other)}
        if any(place.mem_id in rows for place in _row(node)):
            return False
        links = links_of(self._page, [node], self._encoding)
        is_alike = url_family(self._paths([node])[0]) in self._families
        return (
            any(find_dates(links[0].text))
            or is_file(links[0])
            or (is_alike and not node.text().strip().isdecimal())
        )

    def _paths(self, nodes: Iterable[LexborNode]) -> list[str]:
        urls = (target(self._page, node, self._encoding) for node in nodes)
        return [path_and_query(url) for url in urls if url]


def _file_selector(addresses: Iterable[str], prefix: str) -> str:
    """For links to files of these kinds. ".xls" also finds ".xlsx"."""
    kinds = {found[0].lower()[:4] for found in map(FILE.search, addresses) if found}
    return ", ".join(f'{prefix}a[href*="{kind}" i]' for kind in sorted(kinds)) or f"{prefix}a[href]"


def common_ancestor(nodes: Sequence[LexborNode]) -> LexborNode:
    shared = set.intersection(*({up.mem_id for up in ancestors(n)} for n in nodes))
    return next(up for up in ancestors(nodes[0]) if up.mem_id in shared)


def _tags(node: LexborNode) -> list[str | None]:
    return [place.tag for place in ancestors(node)]


def _row(node: LexborNode) -> list[LexborNode]:
    return [place for place in ancestors(node) if place.tag in ("tr", "li")][:1]
