"""Applies a page's menus and tabs to the request that gave the page."""

from dataclasses import replace

from marketday.config import template
from marketday.infer_source.dates.comparison import fullest_hit
from marketday.infer_source.dates.form_menus import Menu
from marketday.infer_source.dates.menus import Selection, select_options
from marketday.infer_source.dates.query import DateProbe, DateQuery
from marketday.infer_source.dates.search_forms import SearchForm, search_forms
from marketday.infer_source.dates.tabs import find_tabs
from marketday.infer_source.probe import ProbedPage
from marketday.infer_source.request_fields import field_named, fields_of, has_body, with_values
from marketday.prove import Period
from marketday.sources import RequestTemplate, Step


def select_own_options(probe: DateProbe, given: RequestTemplate) -> Selection:
    """`given` is the probe's request with literal values. It keeps those that no menu sets."""
    own, selection = fullest_hit(probe), Selection.of(probe)
    assert own.document
    forms = search_forms(given, ProbedPage(own.document, probe.guess, probe.encoding))
    menus = [_as_sent(menu, given) for form in forms for menu in own_menus(form, given)]
    # A menu of days would repeat the request for each day with other days.
    menus = [m for m in menus if not (m.has_dates and probe.query.request.placeholders)]
    if menus and not has_body(given):
        page = _for_period(probe.query, own.period)
        step = Step(**page.model_dump(by_alias=True, exclude_defaults=True))
        with_step = Selection.of(probe.repeated(replace(probe.query, steps=(step,))))
        selection = select_options(with_step, menus)
        if not any(step.each for step in selection.probe.query.steps):
            probe = probe.repeated(replace(selection.probe.query, steps=()))
            selection = replace(selection, probe=probe, lists=[probe.query])
    return select_tabs(selection)


def own_menus(form: SearchForm, request: RequestTemplate) -> list[Menu]:
    """The menus whose options can be sent in the request for the form's page."""
    return [menu for menu in form.menus if form.edits_own_url or field_named(request, menu.name)]


def select_tabs(selection: Selection) -> Selection:
    return select_options(selection, find_tabs(selection.probe))


def _for_period(query: DateQuery, period: Period) -> RequestTemplate:
    """The request with literal dates, because a step has no date of its own."""
    dated = (field for field in fields_of(query.request) if template.placeholders(field.text))
    values = query.values_for(period)
    return with_values(query.request, {f: template.fill(f.text, values) for f in dated})


def _as_sent(menu: Menu, request: RequestTemplate) -> Menu:
    """A request that leaves the menu's parameter out may get the rows of all options."""
    if field_named(request, menu.name):
        return menu
    return replace(menu, unfiltered={"": "", **menu.unfiltered})
