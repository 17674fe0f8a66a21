"""From a page with menus or tabs, but no way to ask for a day, to a plan that reads each list."""

from collections.abc import Iterator
from datetime import date
from itertools import chain, islice

from marketday.errors import PageError
from marketday.infer_layout import Guess
from marketday.infer_source.dates import controls, lists
from marketday.infer_source.dates.comparison import contains
from marketday.infer_source.dates.empty_days import with_empty_days
from marketday.infer_source.dates.menus import Selection, select_options
from marketday.infer_source.dates.own_menus import select_own_options, select_tabs
from marketday.infer_source.dates.query import ANY_DAY, DateProbe, DateQuery, Responses
from marketday.infer_source.dates.search_forms import SearchForm, fresh_forms
from marketday.infer_source.plan import Exploration
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.sources import RequestTemplate

_MAX_SAMPLED_LISTS = 32
_MAX_SUBMITTED = 8


def explore_menus(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration | None:
    """None if no menu or tab gives rows that the page lacks."""
    own = _probe(DateQuery(request), start, Responses(client))
    if own and _adds_lists(selection := select_own_options(own, request)):
        return _explore(selection)
    for form in fresh_forms(request, start, client, lambda form: _is_untried(form, own)):
        for probe in islice(_submitted(form, Responses(client)), 1):
            selection = select_tabs(select_options(controls.widen(probe, form), form.menus))
            if not (own and _has_rows_of(own, selection)):
                return _explore(selection)
    return None


def _is_untried(form: SearchForm, own: DateProbe | None) -> bool:
    return not (form.boxes or form.has_captcha or (own and form.edits_own_url))


def _adds_lists(selection: Selection) -> bool:
    return len(selection.lists) > 1 or bool(selection.unread)


def _has_rows_of(own: DateProbe, selection: Selection) -> bool:
    replies = (selection.probe.ask(ANY_DAY, q) for q in selection.lists[:_MAX_SAMPLED_LISTS])
    return contains(own, own.hits[0], [reply for reply in replies if reply.is_hit])


def _submitted(form: SearchForm, responses: Responses) -> Iterator[DateProbe]:
    for query in islice(chain(form.queries(), form.later_options()), _MAX_SUBMITTED):
        response = responses.get(query.build(ANY_DAY))
        if not isinstance(response, PageError) and responses.client.has_prices(response):
            page = responses.client.infer_page(response)
            yield from filter(None, [_probe(query, page, responses)])


def _probe(query: DateQuery, page: ProbedPage, responses: Responses) -> DateProbe | None:
    """None if the query gives no rows in the layout of that page."""
    if not isinstance(page.guess, Guess):
        return None
    probe = DateProbe(query, page.guess, page.encoding, responses)
    responses.remember(query.build(ANY_DAY), page.document.response)
    return probe if probe.ask(ANY_DAY).is_hit else None


def _explore(selection: Selection) -> Exploration:
    probe = selection.probe
    for query in selection.lists[:_MAX_SAMPLED_LISTS]:
        probe.ask(ANY_DAY, query)
    plan = lists.with_session_check(probe, lists.plan_longest(probe))
    guess, plan = with_empty_days(probe, lists.with_trusted_redirects(probe, plan), date.min)
    return Exploration(guess, selection.applied_to(plan), [plan.pages[1]])
