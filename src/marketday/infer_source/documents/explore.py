"""From a page of links to a source: the list, its pages, and the layout of its documents."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from marketday.clean import Vocabulary
from marketday.crawler.documents.list_walk import list_entries
from marketday.crawler.documents.titles import shape
from marketday.errors import MarketdayError, PageError, errors_prefixed
from marketday.extract import Document, datastore
from marketday.extract.layout import Layout
from marketday.extract.link_dates import link_dates
from marketday.extract.link_list import Link
from marketday.infer_layout import Guess
from marketday.infer_source.documents import layouts, list_dates, series
from marketday.infer_source.documents.further_lists import year_links
from marketday.infer_source.documents.issues import Issue, IssueReader
from marketday.infer_source.documents.link_lists import html_lists, is_file, names_prices, score
from marketday.infer_source.documents.list_pages import ListPager, entries_of
from marketday.infer_source.documents.other_groups import OtherGroups
from marketday.infer_source.documents.record_lists import record_lists
from marketday.infer_source.plan import Exploration, RequestPlan
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.sampler import Sample
from marketday.sources import DocumentList, RequestTemplate
from marketday.urls import is_on_site, path_and_query

log = logging.getLogger(__name__)

_MAX_LISTS = 3
_FIRST_SAMPLES = 5
_MAX_SERIES = 4
_MAX_EMPTY_YEARS = 2
_MAX_DEPTH = 2


def explore_documents(
    request: RequestTemplate,
    start: ProbedPage,
    client: ProbeClient,
    above: Sequence[Link] = (),
    depth: int = 0,
) -> Exploration | None:
    """None if the page leads to no documents with prices for several days.

    `above` are the links to years or months on the pages that led to this one.
    """
    if not depth and (found := _explore_all_records(request, start, client)):
        return found
    lists = candidates(start.document, start.encoding)
    for number in range(min(len(lists), _MAX_LISTS)):
        if found := _explore(request, start, lists[number:], client, above):
            return found
    known = {link.url for link in above}
    years = [link for link in year_links(start.document, start.encoding) if link.url not in known]
    for link in years[:_MAX_EMPTY_YEARS] if depth < _MAX_DEPTH else ():
        with suppress(PageError):
            page = client.fetch_page(link.url, lambda _: True)
            if found := explore_documents(request, page, client, [*above, *years], depth + 1):
                return found
    return None


def may_be_list(start: ProbedPage) -> bool:
    """For a page that seems to have prices: a list's sizes and view counts can look like them."""
    lists = candidates(start.document, start.encoding)
    if not (lists and isinstance(start.guess, Guess)):
        return bool(lists)
    links = list_entries(start.document, lists[0], start.encoding)
    parsed = layouts.read(start, start.guess.layout)
    names = set(parsed.cells.fields["product"] if parsed else ())
    return any(link.text in names and (is_file(link) or names_prices(link)) for link in links)


def candidates(page: Document, encoding: str) -> list[DocumentList]:
    if page.is_binary or page.is_packed:
        return []
    if page.text.lstrip().startswith("<"):
        return html_lists(page, encoding)
    try:
        found = [(score(list_entries(page, r, encoding)), r) for r in record_lists(page.json)]
    except PageError:
        return []
    return [rules for points, rules in sorted(found, key=lambda pair: -pair[0]) if points]


def _explore_all_records(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration | None:
    """For a Hanweb column, the list behind its pager."""
    url = datastore.next_group(start.document, start.encoding)
    if (
        url
        and is_on_site(url, start.document.response.url)
        and "<html" in start.document.text.lower()
    ):
        with suppress(PageError):
            page = client.fetch_page(url, lambda _: True)
            return explore_documents(request.model_copy(update={"url": url}), page, client, depth=1)
    return None


def _explore(
    request: RequestTemplate,
    start: ProbedPage,
    groups: Sequence[DocumentList],
    client: ProbeClient,
    above: Sequence[Link],
) -> Exploration | None:
    """The first group must have prices. The others join it if they have more."""
    rules, *others = groups
    links = list_entries(start.document, rules, start.encoding)
    log.info("Trying the %d links at %s as a list of documents", len(links), rules.links)
    rules = list_dates.with_date_formats(rules, links)
    reader = IssueReader(client, rules, start.document.response.url, start.encoding)
    issues = [*map(reader.read, _first_samples(links, rules))]
    if not _has_several_days(issues):
        return None
    if not rules.records:
        OtherGroups(start, reader, issues).add(others)
    plan, links, lists = ListPager(client, reader.rules, request).plan(start, above)
    reader.rules = list_dates.with_date_formats(reader.rules, links)
    issues += map(reader.read, _more_samples(links, issues, reader.rules))
    rules = reader.completed_rules(issues).model_copy(update={"lists": lists})
    plan = replace(_with_order(plan, issues, rules), documents=rules)
    return _with_layouts(plan, issues, links, client.vocabulary)


def _first_samples(links: Sequence[Link], rules: DocumentList) -> list[Link]:
    """The newest entries of the commonest title, on different days, and then of other titles."""
    main, *others = _by_title(links)
    daily = [*{_day(link, rules) or link: link for link in reversed(main)}.values()][::-1]
    return [*daily[:3], *(group[0] for group in others)][:_FIRST_SAMPLES]


def _more_samples(
    links: Sequence[Link], issues: Sequence[Issue], rules: DocumentList
) -> list[Link]:
    """Old issues, one that shows the order of day and month, and the other issues of one day."""
    model = next(issue.entry for issue in issues if issue.pages)
    alike = [link for link in links if shape(link.text) == shape(model.text)]
    alike = alike if len(alike) > 1 else [*filter(names_prices, links)] or [*links]
    clear = [link for link in alike if (day := _day(link, rules)) and day.day > 12]
    beside = [
        link for link in links if _day(link, rules) and _day(link, rules) == _day(model, rules)
    ]
    other_series = [
        group[0] for group in _by_title(links) if len(group) > 1 and names_prices(group[0])
    ]
    chosen = [
        alike[len(alike) // 2],
        alike[-1],
        *clear[:1],
        *beside[:_MAX_SERIES],
        *other_series[:_MAX_SERIES],
    ]
    seen = {issue.entry.url for issue in issues}
    return [link for link in dict.fromkeys(chosen) if link.url not in seen]


def _by_title(links: Sequence[Link]) -> list[list[Link]]:
    groups: defaultdict[str, list[Link]] = defaultdict(list)
    for link in links:
        groups[shape(link.text)].append(link)
    return sorted(groups.values(), key=lambda group: (not names_prices(group[0]), -len(group)))


def _day(link: Link, rules: DocumentList) -> date | None:
    return link_dates(link, rules.date_format, rules.url_date_format).first


def _has_several_days(issues: Sequence[Issue]) -> bool:
    """Pages that all show one day are a list of products or markets, which `[follow]` is for."""
    priced = [issue for issue in issues if issue.pages]
    if any(is_file(issue.entry) or issue.attachments for issue in priced):
        return True
    is_named = any(issue.pages[0].document.response.context["link_is_named"] for issue in priced)
    return is_named or len({issue.day for issue in priced}) > 1


def _with_order(plan: RequestPlan, issues: Sequence[Issue], rules: DocumentList) -> RequestPlan:
    links = entries_of(plan, rules)
    days = list_dates.days_of(links, rules)
    if 2 * len(days) < len(links):
        found = {issue.entry: issue.day for issue in issues}
        days = [day for link in links if (day := found.get(link))]
    if not list_dates.is_newest_first(days):
        return plan
    reason = f"The entries are in descending order, {days[0]} to {days[-1]}."
    return plan.with_paging(order="newest-first").with_note("paging.order", reason)


def _with_layouts(
    plan: RequestPlan, issues: Sequence[Issue], links: Sequence[Link], vocabulary: Vocabulary
) -> Exploration:
    assert plan.documents
    rules, left_out = plan.documents, series.summaries(links)
    if patterns := dict.fromkeys(series.title_pattern(link.text) for link in left_out):
        rules = rules.model_copy(update={"skip": "|".join(patterns)})
        reason = f'Entries such as "{left_out[0].text}" are for a longer period, and are skipped.'
        plan = replace(plan.with_note("documents.skip", reason), warnings=[*plan.warnings, reason])
    issues = [issue for issue in issues if issue.entry not in left_out]
    pages = [page for issue in issues for page in issue.pages]
    questions = [(page, page.guess) for page in pages if isinstance(page.guess, MarketdayError)]
    if len(questions) == len(pages):
        with errors_prefixed(path_and_query(questions[0][0].document.response.url)):
            raise questions[0][1]
    guess, earlier = layouts.choose_layouts(pages)
    guess = series.with_series_from_links(guess, pages)
    shown = [
        Sample(page.document, parsed, guess.layout.table.format, page.encoding)
        for page in pages
        if (parsed := layouts.read(page, guess.layout)) and parsed.layout is guess.layout
    ]
    priced = [issue for issue in issues if issue.pages]
    reason = (
        f"The page lists documents. {len(priced)} of the {len(issues)} that were read have "
        f'prices, such as "{priced[0].entry.text}".'
    )
    plan = plan.with_note("documents", reason)
    if rules.also:
        reason = "Links of this kind are also read if they are elsewhere on the page."
        plan = plan.with_note("documents.also", reason)
    warnings = [*plan.warnings, *_warnings(issues, [guess.layout, *earlier])]
    unread = layouts.most_unread_parts(pages, [guess.layout, *earlier], vocabulary)
    warnings += (f"NOT READ: a document has {part}." for part in dict.fromkeys(unread))
    if unread and any(layouts.passes_over_own_kind(p, [guess.layout, *earlier]) for p in pages):
        warnings.append(
            "A table that is not read has the same columns as one that is, so a crawl holds such "
            f"documents back. Extend the layout, or set documents.unread_parts = {len(unread)}."
        )
    elif unread:
        rules = rules.model_copy(update={"unread_parts": len(unread)})
        reason = "A document with more such parts holds its days back."
        plan = plan.with_note("documents.unread_parts", reason)
    return Exploration(
        guess, replace(plan, documents=rules, earlier=tuple(earlier), warnings=warnings), shown
    )


def _warnings(issues: Sequence[Issue], chosen: Sequence[Layout]) -> Iterator[str]:
    for issue in issues:
        name = f'"{issue.entry.text}" ({path_and_query(issue.entry.url)})'
        if issue.error and not issue.pages:
            yield f"{name} {issue.error.in_full()}."
        for page in issue.pages:
            if not (parsed := layouts.read(page, *chosen)):
                yield f"{name} has prices that the layout does not read: {page.guess}"
            elif layouts.is_misread(page, parsed):
                yield f"{name} has other dates or prices when it is read alone. Check its day."
