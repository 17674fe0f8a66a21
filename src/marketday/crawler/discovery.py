"""Finds a source's lists: by the values on earlier pages, and by following links."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Generic, TypeVar

from marketday import urls
from marketday.config.template import Value
from marketday.crawler.listing import PagedList
from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.http import Client, Job, fetch_all, links, requests
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageSummary, PageUnavailable
from marketday.sources import Follow, Source, Step

Values = dict[str, Value]
T = TypeVar("T")
_LOOKS = 3


def all_values(source: Source, client: Client) -> list[Values]:
    """One set of values for each time that the source's request is to be made."""
    combinations = product(*source.each.values())
    found: list[Values] = [
        {"today": source.today(), **dict(zip(source.each, values, strict=True))}
        for values in combinations
    ]
    for step in source.steps:
        asked = [requests.build(step, values) for values in found]
        pages = _navigate(client, asked, partial(_picked, step))
        found = [
            v | more for v, request in zip(found, asked, strict=True) for more in pages[request]
        ]
    return found


def _linked(start: PagedList, follow: Follow) -> Iterator[PagedList]:
    """The pages within reach that hold tables. Each is fetched once, and kept at hand."""
    reader, first = start.reader, start.first_page[1]
    encoding = reader.source.request.encoding
    frontier = links.Frontier(first.url, follow)
    while urls := frontier.take(4 * reader.client.settings.concurrency):
        if len(frontier) > follow.most_pages:
            raise PageUnavailable(
                f"the links lead to over {follow.most_pages:,} pages (follow.most_pages)"
            )
        lists = {url: start if url == first.url else start.at(url) for url in urls}
        tables = {url: lists[url].first_page for url in urls if links.holds_table(url, follow)}
        others = {url: lists[url].first_page[1] for url in urls if url not in tables}
        next_page = _navigate(reader.client, [*others.values()], partial(_links, follow, encoding))
        answers = reader.read_ahead(list(tables.values())) if tables else {}
        for url in urls:
            if url in others:
                frontier.visited(url, next_page[others[url]])
                continue
            answer = answers.get(tables[url][1])
            if answer is None:
                raise PageUnavailable("the site stopped answering")
            frontier.visited(url, answer.links if isinstance(answer, PageSummary) else ())
            if not (isinstance(answer, PageFailure) and answer.cause == Cause.OFF_SITE):
                yield lists[url]


def distinct_lists(starts: Sequence[PagedList], follow: Follow | None) -> list[PagedList]:
    """Lists that show the same rows are one wrong page, one page at two addresses, or a mistake."""
    reader = starts[0].reader
    try:
        lists = (
            [paged for start in starts for paged in _linked(start, follow)] if follow else starts
        )
    except PageError as error:
        raise PageUnavailable(f"a link {error.in_full()}") from None
    unique = list({paged.first_page[1]: paged for paged in lists}.values())
    if not follow:
        reader.read_ahead([paged.first_page for paged in unique])
    elif not unique:
        raise PageUnavailable(f'no link leads to a page matching "{follow.tables}"')
    for _ in range(_LOOKS - 1):
        reader.read_ahead([paged.first_page for group in _twins(unique) for paged in group])
    for first, *others in _twins(unique):
        if not follow:
            raise PageUnavailable(f"{others[0].describe(1)} shows the rows of {first.label}")
        reader.tally.note("Some pages have more than one address. Their rows count once.")
        unique = [paged for paged in unique if paged not in others]
    return unique


def _twins(lists: Sequence[PagedList]) -> list[list[PagedList]]:
    by_rows = defaultdict(list)
    for paged in lists:
        if isinstance(page := paged.reader.ahead(paged.first_page[1]), PageSummary) and page:
            by_rows[tuple(sorted(page.row_hashes))].append(paged)
    return [group for group in by_rows.values() if len(group) > 1]


def _navigate(
    client: Client, asked: Sequence[Request], read: Callable[[Document], list[T]]
) -> Mapping[Request, list[T]]:
    """Fetch pages that hold no prices. If one is lost, so is all that lies behind it."""
    retries = client.settings.retries
    jobs = [
        Job(request, _ConfirmingReader(read, min(_LOOKS, retries + 1)), retries)
        for request in dict.fromkeys(asked)
    ]
    found: dict[Request, list[T]] = {}
    for job, result in zip(jobs, fetch_all(client, jobs), strict=False):
        if isinstance(result, PageError) and result.cause != Cause.OFF_SITE:
            raise PageUnavailable(
                f"the page {urls.path_and_query(job.request.url)} {result.in_full()}"
            )
        found[job.request] = [] if isinstance(result, PageError) else result
    if rest := [job.request for job in jobs[len(found) :]]:
        found |= _navigate(client, rest, read)
    return found


class _ConfirmingReader(Generic[T]):
    """Believes a page that leads nowhere, or may be cut, only when it keeps coming that way."""

    def __init__(self, read: Callable[[Document], list[T]], looks: int) -> None:
        self._read, self._looks = read, looks
        self._seen: list[list[T]] = []

    def __call__(self, response: Response, ref: RecordRef) -> list[T]:
        document = Document(response, "auto")
        self._seen.append(found := self._read(document))
        if self._seen.count(found) < self._looks:
            if not found:
                raise document.lacks("link to follow")
            document.check_page_ends()
            framed = response.header("Content-Length") or response.header("Transfer-Encoding")
            if not framed and not document.is_whole:
                raise PageError("may be cut short", cause=Cause.TRUNCATED)
        return found


def _picked(step: Step, document: Document) -> list[Values]:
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
