"""Finds rows of links that select one of several lists, such as `?kind=fruit`, as menus."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborNode

from marketday.config.template import placeholders
from marketday.infer_source.dates import words
from marketday.infer_source.dates.comparison import fullest_hit, reply_to
from marketday.infer_source.dates.form_menus import Menu
from marketday.infer_source.dates.query import DateProbe, Reply
from marketday.infer_source.dates.slots import formats_of
from marketday.infer_source.request_fields import fields_of, with_field
from marketday.infer_source.sampler import Sample, visible_text
from marketday.paginators.indicators import phrases

_SORTING_LINKS = "th a, thead a"
_MAX_TESTED = 32
_MAX_ROWS_OF_TABS = 4


@dataclass(slots=True)
class _Links:
    """The links in one element that set one parameter."""

    name: str
    container: LexborNode
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def unlinked_label(self) -> str:
        """The label of the open tab, if that is the only text beside the links."""
        texts = map(_spaced, self.container.text(separator="\n").split("\n"))
        others = [t for t in texts if re.search(r"\w", t) and t not in self.labels.values()]
        return others[0] if len(others) == 1 else ""


def find_tabs(probe: DateProbe) -> list[Menu]:
    own = fullest_hit(probe)
    if not own.sample or own.sample.format != "html":
        return []
    sent = {f.name: f.text for f in fields_of(probe.query.request)}
    menus: dict[str, Menu] = {}
    for links in sorted(_links(own.sample, sent), key=lambda links: -len(links.labels))[
        :_MAX_ROWS_OF_TABS
    ]:
        if links.name not in menus and (menu := _as_menu(probe, links, sent.get(links.name, ""))):
            menus[links.name] = menu
    return [*menus.values()]


def _links(page: Sample, sent: Mapping[str, str]) -> Iterator[_Links]:
    """Those that lead to this page with other values of one parameter."""
    pager = (control.node for control in page.controls if control.node)
    skipped = {node.mem_id for node in (*pager, *page.document.html.css(_SORTING_LINKS))}
    groups = defaultdict[int, list[tuple[LexborNode, dict[str, str]]]](list)
    for node in page.document.html.css("a[href*='?']"):
        url = urlsplit(page.document.resolve(node.attributes["href"] or "", page.encoding) or "")
        if url[:3] == urlsplit(page.url)[:3] and node.mem_id not in skipped:
            query = dict(parse_qsl(url.query, encoding=page.encoding))
            groups[_container(node).mem_id].append((node, query))
    for group in groups.values():
        changes = [_changes(query, sent) for _, query in group]
        for name in dict.fromkeys(names[0] for names in changes if len(names) == 1):
            links = _Links(name, _container(group[0][0]))
            for (node, query), names in zip(group, changes, strict=True):
                label = _spaced(node.text())
                if name in query and names in ([], [name]) and _may_be_tab(query[name], label):
                    links.labels.setdefault(query[name], label)
            if links.labels and not words.DISPLAY.search(words.split(name)):
                yield links


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _container(link: LexborNode) -> LexborNode:
    """The nearest element that has more text than the link."""
    node = link
    while node.parent and node.tag != "body" and node.text().strip() == link.text().strip():
        node = node.parent
    return node


def _changes(query: Mapping[str, str], sent: Mapping[str, str]) -> list[str]:
    """The parameters that a link sets to another value, apart from dates, pages and tokens."""
    return [
        name
        for name, text in query.items()
        if text != sent.get(name) and not (placeholders(sent.get(name)) or formats_of(text))
        if not (phrases.is_page_parameter(name) or phrases.TOKEN.search(name))
    ]


def _may_be_tab(value: str, label: str) -> bool:
    text = words.split(f"{value} {label}")
    is_action = words.OTHER_ACTION.search(text) or words.SIDE_BUTTON.search(text)
    return bool(re.search(r"[^\W\d]", label)) and not is_action and "{" not in value + label


def _as_menu(probe: DateProbe, links: _Links, current: str) -> Menu | None:
    """None unless this page is one of the tabs, and another has rows of the same days."""
    is_marked = current in links.labels or words.ACTIVE_TAB.search(links.container.html or "")
    if not is_marked and len(links.labels) < 2:
        return None
    own, request = fullest_hit(probe), probe.query.request
    replies = {
        value: reply_to(probe, with_field(request, links.name, value), own)
        for value in [*links.labels][:_MAX_TESTED]
    }
    hits = [reply for reply in replies.values() if reply.is_hit]
    is_among = is_marked or any(hit.prices == own.prices for hit in hits)
    if not (is_among and any(hit.days & own.days and hit.prices != own.prices for hit in hits)):
        return None
    labels = {
        v: text for v, text in links.labels.items() if v not in replies or _is_list(replies[v])
    }
    unfiltered = {v: text for v, text in labels.items() if words.ALL.search(words.split(text))}
    unfiltered |= (
        {} if current in labels else {current: links.unlinked_label or current or "default"}
    )
    options = {value: text for value, text in labels.items() if value not in unfiltered}
    return Menu(links.name, words.split(links.name), options, unfiltered, "") if options else None


def _is_list(reply: Reply) -> bool:
    """A link beside the tabs may lead to another kind of page."""
    text = reply.document.pick(visible_text()) if reply.document else None
    is_empty = phrases.NO_ROWS.search(text or "")
    return reply.sample is not None or reply.has_other_layout or bool(is_empty)
