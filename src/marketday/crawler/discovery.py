"""Finds a source's lists: from `[each]`, from the values on `[[steps]]` pages, and by links."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Generic, TypeVar

from marketday.config.template import Value
from marketday.crawler.listing import PagedList
from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.http import Client, Job, fetch_all, links, requests
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageSummary, PageUnavailable
from marketday.sources import Follow, Source, Step
from marketday.urls import path_and_query

Values = dict[str, Value]
T = TypeVar("T")
_CONFIRMATIONS = 3
"""How many equal responses it takes to believe a suspicious page."""


def all_values(source: Source, client: Client) -> list[Values]:
    """One set of placeholder values for each list that the source has."""
    combinations = product(*source.each.values())
    found: list[Values] = [
        {"today": source.today(), **dict(zip(source.each, values, strict=True))}
        for values in combinations
    ]
    for step in source.steps:
        to_fetch = [requests.build(step, values) for values in found]
        pages = _fetch_index_pages(client, to_fetch, partial(_step_values, step), step.encoding)
        found = [
            v | more for v, request in zip(found, to_fetch, strict=True) for more in pages[request]
        ]
    return found


def _follow_links(start: PagedList, follow: Follow) -> Iterator[PagedList]:
    """The pages with tables, up to `follow.depth` links away. Each is prefetched once."""
    reader, first = start.reader, start.first_page.request
    encoding = reader.source.request.encoding
    frontier = links.Frontier(first.url, follow)
    while urls := frontier.take(4 * reader.client.settings.concurrency):
        if len(frontier) > follow.most_pages:
            raise PageUnavailable(
                f"the links lead to over {follow.most_pages:,} pages (follow.most_pages)"
            )
        lists = {url: start if url == first.url else start.at(url) for url in urls}
        tables = {url: lists[url].first_page for url in urls if links.holds_table(url, follow)}
        others = {url: lists[url].first_page.request for url in urls if url not in tables}
        found_links = _fetch_index_pages(
            reader.client, [*others.values()], partial(_links, follow, encoding), encoding
        )
        results = reader.prefetch(list(tables.values())) if tables else {}
        for url in urls:
            if url in others:
                frontier.visited(url, found_links[others[url]])
                continue
            result = results.get(tables[url].request)
            if result is None:
                raise PageUnavailable("the site stopped answering")
            frontier.visited(url, result.links if isinstance(result, PageSummary) else ())
            if not (isinstance(result, PageFailure) and result.cause == Cause.OFF_SITE):
                yield lists[url]


def distinct_lists(starts: Sequence[PagedList], follow: Follow | None) -> list[PagedList]:
    """Lists with the same rows are read again, in case one response was the wrong page.

    If they stay equal, they are one page with two URLs (with `follow`) or an error (without).
    """
    reader = starts[0].reader
    try:
        lists = (
            [paged for start in starts for paged in _follow_links(start, follow)]
            if follow
            else starts
        )
    except PageError as error:
        raise PageUnavailable(f"a link {error.in_full()}") from None
    unique = list({paged.first_page.request: paged for paged in lists}.values())
    if not follow:
        reader.prefetch([paged.first_page for paged in unique])
    elif not unique:
        raise PageUnavailable(f'no link leads to a page matching "{follow.tables}"')
    for _ in range(_CONFIRMATIONS - 1):
        reader.prefetch([paged.first_page for group in _with_same_rows(unique) for paged in group])
    for first, *others in _with_same_rows(unique):
        if not follow:
            raise PageUnavailable(f"{others[0].describe(1)} shows the rows of {first.label}")
        reader.stats.note("Some pages have more than one URL. Their rows count once.")
        unique = [paged for paged in unique if paged not in others]
    return unique


def _with_same_rows(lists: Sequence[PagedList]) -> list[list[PagedList]]:
    by_rows = defaultdict(list)
    for paged in lists:
        if isinstance(page := paged.reader.peek(paged.first_page.request), PageSummary) and page:
            by_rows[tuple(sorted(page.row_hashes))].append(paged)
    return [group for group in by_rows.values() if len(group) > 1]


def _fetch_index_pages(
    client: Client, to_fetch: Sequence[Request], read: Callable[[Document], list[T]], encoding: str
) -> Mapping[Request, list[T]]:
    """Fetch pages that hold no prices. If one fails, the lists that it leads to are unknown."""
    retries = client.settings.retries
    jobs = [
        Job(request, _ConfirmingReader(read, encoding, min(_CONFIRMATIONS, retries + 1)), retries)
        for request in dict.fromkeys(to_fetch)
    ]
    found: dict[Request, list[T]] = {}
    for job, result in zip(jobs, fetch_all(client, jobs), strict=False):
        if isinstance(result, PageError) and result.cause != Cause.OFF_SITE:
            raise PageUnavailable(f"the page {path_and_query(job.request.url)} {result.in_full()}")
        found[job.request] = [] if isinstance(result, PageError) else result
    if rest := [job.request for job in jobs[len(found) :]]:
        found |= _fetch_index_pages(client, rest, read, encoding)
    return found


class _ConfirmingReader(Generic[T]):
    """Accepts a page with no links, or one that may be truncated, only if it repeats."""

    def __init__(
        self, read: Callable[[Document], list[T]], encoding: str, confirmations: int
    ) -> None:
        self._read, self._encoding, self._confirmations = read, encoding, confirmations
        self._seen: list[list[T]] = []

    def __call__(self, response: Response, ref: RecordRef) -> list[T]:
        document = Document(response, AUTO, self._encoding)
        self._seen.append(found := self._read(document))
        if self._seen.count(found) < self._confirmations:
            if not found:
                raise document.lacks("link to follow")
            document.check_page_ends()
            framed = response.header("Content-Length") or response.header("Transfer-Encoding")
            if not framed and not document.is_whole:
                raise PageError("may be cut short", cause=Cause.TRUNCATED)
        return found


def _step_values(step: Step, document: Document) -> list[Values]:
    taken: Values = {name: document.require(pick, name) for name, pick in step.take.items()}
    lists = {name: document.pick_all(pick) for name, pick in step.each.items()}
    for name, pick in step.each.items():
        if not any(lists[name]):
            raise document.lacks(f'{name} at "{pick}"')
    if len({len(values) for values in lists.values()}) > 1:
        raise PageError(f"has lists of different lengths for {', '.join(lists)}")
    rows = (row for row in zip(*lists.values(), strict=True) if row[0]) if lists else [()]
    return [taken | dict(zip(lists, row, strict=True)) for row in dict.fromkeys(rows)]


def _links(follow: Follow, encoding: str, document: Document) -> list[str]:
    if not document.html.css_first("a[href], area[href], frame[src], iframe[src]"):
        raise document.lacks("link")
    return links.links_on(document, follow, encoding)
