"""From a request with a date, or a page with a search form, to a plan that can ask for any day."""

import logging
from calendar import SUNDAY
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from marketday.infer_source.dates import controls, lists, repeated_prices
from marketday.infer_source.dates.date_parts import fixed_month
from marketday.infer_source.dates.empty_days import with_empty_days
from marketday.infer_source.dates.history import History
from marketday.infer_source.dates.menus import Selection, select_options
from marketday.infer_source.dates.own_menus import own_menus, select_own_options, select_tabs
from marketday.infer_source.dates.query import (
    CaptchaError,
    DateFilterError,
    DateProbe,
    DateQuery,
    Responses,
    today,
)
from marketday.infer_source.dates.results_area import client_for_results
from marketday.infer_source.dates.search_forms import SearchForm, fresh_forms, search_forms
from marketday.infer_source.dates.slots import dated_templates
from marketday.infer_source.dates.verify import find_working_query
from marketday.infer_source.plan import Exploration
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.infer_source.request_fields import fields_of, has_body, with_replaced, with_values
from marketday.paginators.indicators import phrases
from marketday.sources import Dates, RequestTemplate

log = logging.getLogger(__name__)

_DAYS_PER_OPTION = 3


def explore_dates(
    request: RequestTemplate, start: ProbedPage | None, client: ProbeClient
) -> Exploration | None:
    """None if the request has no date that the site obeys. `start` is its reply."""
    queries = [DateQuery(*dated) for dated in dated_templates(_at_first_page(request))]
    probe = find_working_query(queries, Responses(client), start)
    if not probe:
        return None
    if month := fixed_month(probe.query.request, probe.query.example):
        raise DateFilterError(f'No placeholder can write the name of the month, "{month}".')
    repeated_prices.check_future(probe)
    return _explore(select_own_options(probe, request))


def explore_searches(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration | None:
    """By a date in the request, or by a search form. Raises DateFilterError if no form works."""
    if has_body(request):
        return explore_dates(request, start, client)
    forms = (form for form in search_forms(request, start) if form.boxes)
    if all(own_menus(form, request) == form.menus for form in forms):
        return explore_dates(request, start, client) or _explore_forms(request, start, client)
    # The request cannot take the options of this form, so the form may reach more lists.
    try:
        found = _explore_forms(request, start, client)
    except DateFilterError as problem:
        if dated := explore_dates(request, start, client):
            warning = f"The page's menus are not used, so other lists may be missing. {problem}"
            return dated._replace(plan=dated.plan.with_warning(warning))
        raise
    if found and found.plan.has_many_lists:
        return found
    return explore_dates(request, start, client) or found


def _explore_forms(
    request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration | None:
    """None if the page has no search form with a date."""
    problems = []
    for form in fresh_forms(request, start, client, lambda form: bool(form.boxes)):
        try:
            return _submit(form, client)
        except DateFilterError as problem:
            problems.append(problem)
        if narrowed := client_for_results(form, client):
            with suppress(DateFilterError):
                return _submit(form, narrowed)
    if problems:
        raise problems[0]
    return None


def _submit(form: SearchForm, client: ProbeClient) -> Exploration:
    if form.has_captcha:
        raise CaptchaError("Its search form has a CAPTCHA, so it was not submitted.")
    log.info("Trying the search form with %s", ", ".join(form.boxes))
    responses = Responses(client)
    probe = find_working_query(form.queries(), responses, None)
    probe = probe or find_working_query(form.later_options(), responses, None, _DAYS_PER_OPTION)
    if probe:
        repeated_prices.check_future(probe)
        return _explore(select_tabs(select_options(controls.widen(probe, form), form.menus)))
    result = responses.failure.in_full() if responses.failure else "did not give their prices"
    box = next(iter(form.boxes))
    raise DateFilterError(f'Its search form was tried with dates in "{box}", but it {result}.')


def _at_first_page(request: RequestTemplate) -> RequestTemplate:
    """A short day may not have the page that the user gave."""
    firsts = {
        sent: "0" if phrases.is_offset_parameter(sent.name) else "1"
        for sent in fields_of(request)
        if phrases.is_page_parameter(sent.name)
        and sent.text.isdecimal()
        and 1 < int(sent.text) < 10_000
    }
    return with_values(request, firsts)


def _explore(selection: Selection) -> Exploration:
    probe = repeated_prices.with_notice_date(selection.probe)
    query = probe.query
    ranged = lists.plan_range(probe) if _may_take_ranges(probe) else None
    longest = ranged[1] if ranged else None
    # These may be empty in another way than the days before the site's first.
    for days in (0, (today().weekday() - SUNDAY) % 7):
        probe.ask_day(today() - timedelta(days))
    earliest, reason = History(probe, selection.lists, longest).earliest()
    warnings = [*repeated_prices.check_past(probe)]
    plan = lists.with_session_check(probe, ranged[0] if ranged else lists.plan_day(probe))
    plan = lists.with_trusted_redirects(probe, plan)
    guess, plan = with_empty_days(probe, plan, earliest)
    plan = repeated_prices.with_notice_guard(probe, plan)
    if not ranged:
        plan = replace(plan, request=with_replaced(plan.request, r"\{(?:from|to)\b", "{date"))
    dates = Dates(earliest=earliest, each="month" if query.is_monthly else "day", longest=longest)
    plan = replace(
        plan,
        dates=dates,
        oldest_seen=probe.oldest_day,
        warnings=[*plan.warnings, *warnings],
    )
    asked = f"up to {longest} days" if longest else f"one {dates.each}"
    notes = {
        "dates": f"Each request asks for {asked}. The site obeyed the dates that were tried.",
        "dates.earliest": reason,
    }
    plan = replace(plan, notes={**notes, **plan.notes})
    return Exploration(guess, selection.applied_to(plan), [plan.pages[1]])


def _may_take_ranges(probe: DateProbe) -> bool:
    """Not if the rows get the requested date, or the request names one year or month too."""
    query, date = probe.query, probe.guess.layout.values.get("date")
    needs_one_day = (date and date.text) or "date" in query.request.placeholders
    return query.is_range and not query.is_monthly and not needs_one_day
