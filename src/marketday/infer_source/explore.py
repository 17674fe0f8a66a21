"""Explores a site: finds its price table, and how to reach all pages of that table."""

import logging
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress

from marketday.errors import MarketdayError, PageError
from marketday.http import requests
from marketday.infer_layout import Guess, NoPrices
from marketday.infer_source.dates.empty_days import EMPTY_STATUSES
from marketday.infer_source.dates.explore import explore_dates, explore_searches
from marketday.infer_source.dates.product_menus import explore_with_products
from marketday.infer_source.dates.query import CaptchaError, DateFilterError
from marketday.infer_source.dates.undated import explore_menus
from marketday.infer_source.documents.explore import explore_documents, may_be_list
from marketday.infer_source.links import common_layout, follow, site_walk
from marketday.infer_source.paging.detect import detect_paging
from marketday.infer_source.plan import Exploration
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.request_fields import fields_of, has_body, with_values
from marketday.infer_source.sampler import Sampler
from marketday.infer_source.status_codes import with_success_code
from marketday.option_names import option
from marketday.sources import RequestTemplate
from marketday.urls import normalise

__all__ = ["Exploration", "explore_request", "explore_site"]

log = logging.getLogger(__name__)


def explore_site(address: str, depth: int, client: ProbeClient) -> Exploration:
    return _with_success_code(_explore_site(address, depth, client))


def _explore_site(address: str, depth: int, client: ProbeClient) -> Exploration:
    url = normalise(address, address) or address
    try:
        url, start = _fetch_start_page(address, depth, client)
    except PageError as error:
        return _explore_other_dates(RequestTemplate(url=url), error, client)
    if depth and (found := _explore_links(start, depth, client.same_site_only())):
        return found
    request = RequestTemplate(url=url, encoding=start.encoding)
    if start.has_prices:
        found = explore_documents(request, start, client) if may_be_list(start) else None
        return found or _explore_prices(request, start, client)
    found, problem = _by_date(request, start, client)
    found = found or explore_documents(request, start, client)
    if found := found or _by_menus(request, start, client):
        return found
    if isinstance(problem, CaptchaError):
        raise NoPrices(f"No prices were found. {problem}")
    advice = f"{problem or ''} {_no_prices_advice(start, depth)}".strip()
    raise NoPrices(f"{start.guess}\n{advice}")


def explore_request(template: RequestTemplate, client: ProbeClient) -> Exploration:
    """Explore the list that a request with literal values, such as a browser's, is a page of."""
    # In GraphQL, "{name}" selects a field. With a space it is not read as a placeholder.
    queries = (field for field in fields_of(template) if field.name == "query")
    template = with_values(
        template, {f: re.sub(r"(?<!\$)\{(?=\w+\})", "{ ", f.text) for f in queries}
    )
    try:
        start = client.fetch_page(requests.build(template, {}), lambda p: p.has_prices, probe=False)
    except PageError as error:
        return _explore_other_dates(template, error, client)
    return _with_success_code(_explore_prices(template, start, client))


def _with_success_code(found: Exploration) -> Exploration:
    return found._replace(plan=with_success_code(found.plan))


def _explore_other_dates(
    request: RequestTemplate, error: PageError, client: ProbeClient
) -> Exploration:
    """A request that was not found may only be for a day without prices."""
    if error.status in EMPTY_STATUSES and (found := explore_dates(request, None, client)):
        return found
    raise error


def _explore_prices(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration:
    """Request the prices by date, unless that fails, or the page's own list has all days."""
    found, problem = _by_date(request, start, client)
    if found and not (_is_plain_form(found) and isinstance(start.guess, Guess)):
        return found
    if isinstance(start.guess, NoPrices) and problem:
        raise NoPrices(f"{start.guess}\n{problem}")
    plain = _by_menus(request, start, client) or _explore_list(request, start, client)
    days = {day for page in plain.plan.pages.values() for day in page.page.days}
    if found and (plain.plan.paging.cap or min(days) > found.plan.oldest_seen):
        return found
    if problem and len(days) == 1:
        warning = f"Other days cannot be requested. {problem}"
        return plain._replace(plan=plain.plan.with_warning(warning))
    return plain


def _by_date(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> tuple[Exploration | None, DateFilterError | None]:
    """By a date in the request, or else by the page's search form. Also, why that failed."""
    try:
        return explore_with_products(explore_searches, request, start, client), None
    except DateFilterError as error:
        return None, error


def _by_menus(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration | None:
    if has_body(request):
        return None
    return explore_with_products(explore_menus, request, start, client)


def _is_plain_form(found: Exploration) -> bool:
    """Whether it is a search form whose menus add no lists to those that its page may show."""
    return bool(found.plan.steps) and not found.plan.has_many_lists


def _explore_list(template: RequestTemplate, start: ProbedPage, client: ProbeClient) -> Exploration:
    if isinstance(start.guess, MarketdayError):
        raise start.guess
    sampler = Sampler(client, start.guess.layout, start.encoding, template)
    # The first response may have been a short page or the wrong page, so fetch it again.
    given = sampler.parse(start.document.response)
    given = max(sampler.get(sampler.build(template)) or given, given, key=len)
    if not given:
        raise NoPrices("The price table has no rows.")
    return Exploration(start.guess, detect_paging(template, given, sampler), [given])


def _fetch_start_page(address: str, depth: int, client: ProbeClient) -> tuple[str, ProbedPage]:
    """The URL that was requested, and its page.

    Once the site's encoding is known, non-ASCII text in the URL is sent again in that encoding,
    as the site's own form would send it.
    """
    accept = site_walk.has_prices_or_links if depth else lambda page: page.has_prices
    url = normalise(address, address) or address
    page = client.fetch_page(url, accept, probe=False)
    if (encoded := normalise(address, address, page.encoding) or url) != url:
        log.info("The site uses %s; requesting the URL again in that encoding", page.encoding)
        return encoded, client.fetch_page(encoded, accept, probe=False)
    return url, page


def _explore_links(start: ProbedPage, depth: int, client: ProbeClient) -> Exploration | None:
    """None if no linked page has a price table."""
    walk = site_walk.walk_site(start, start.document.response.url, depth, client)
    fetched = [(node, node.page) for node in walk.nodes if node.page]
    log.info("Read %d of the %d pages found within depth %d", len(fetched), len(walk.nodes), depth)
    if not (guess := common_layout.best_guess([page for _, page in fetched])):
        for _, page in fetched:
            if isinstance(page.guess, MarketdayError) and page.has_prices:
                raise page.guess
        return None
    families = {
        node.family for node, page in fetched if common_layout.try_extract(page, guess.layout)
    }
    siblings = [page for node, page in fetched if node.family in families]
    guess = common_layout.with_empty_marker(guess, siblings)
    sampler = Sampler(client, guess.layout, start.encoding)
    tables = follow.without_summaries(list(_parse_tables(walk, families, sampler)))
    if not any(sample and node.hops for node, sample in tables):
        return None
    plan = follow.plan_follow(walk, tables, depth, sampler)
    # One page may have two URLs.
    shown = {tuple(sample.rows): sample for _, sample in tables if sample}
    return Exploration(guess, plan, list(shown.values()))


def _parse_tables(
    walk: site_walk.SiteWalk, families: set[Hashable], sampler: Sampler
) -> Iterator[follow.TablePage]:
    for node in walk.nodes:
        if node.page and node.family in families:
            with suppress(PageError):
                yield node, sampler.parse(node.page.document.response)


def _no_prices_advice(start: ProbedPage, depth: int) -> str:
    has_login = "password" in start.document.text and start.document.html.css("[type=password i]")
    login = "The page has a login form. Prices behind a login are not read. " if has_login else ""
    deeper = option("depth", depth + 1)
    if depth:
        advice = f"{login}No linked page up to depth {depth} has prices either: try {deeper}."
    else:
        advice = f"{login}If the prices are on pages that it links to, try {deeper} or 2."
    if "<script" not in start.document.text.lower():
        return advice
    return (
        f"{advice} The page may also load its prices with JavaScript. In that case, try "
        f"{option('browser')}. Or find the request for the data in the Network tab of your "
        'browser\'s developer tools, choose "Copy as cURL", and inspect a file with that text.'
    )
