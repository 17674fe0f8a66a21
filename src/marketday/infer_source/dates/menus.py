"""Decides for each menu of a search form whether to send one option, or each of them in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from marketday.extract.layout import Pick
from marketday.infer_layout import Guess
from marketday.infer_source.dates import words
from marketday.infer_source.dates.query import DateProbe, DateQuery, Reply
from marketday.infer_source.dates.request_values import with_value
from marketday.infer_source.dates.search_forms import Menu
from marketday.infer_source.paging import signs
from marketday.infer_source.request_fields import field_named, with_field
from marketday.schema import FieldName

_SAMPLED_OPTIONS = 5
_SERIES_FIELDS = ("market", "product", "spec", "origin", "unit")


@dataclass(frozen=True, slots=True)
class Selection:
    probe: DateProbe
    lists: Sequence[DateQuery]
    """The probe's query, and then the same with other options."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


def select_options(probe: DateProbe, menus: Sequence[Menu]) -> Selection:
    selection = Selection(probe, [probe.query])
    for menu in menus:
        selection = _settled(selection, menu)
    return selection


def _settled(selection: Selection, menu: Menu) -> Selection:
    probe = selection.probe
    sent = field_named(probe.query.request, menu.name)
    current, own = sent.text if sent else "", probe.hits[0]
    label = {**menu.options, **menu.unfiltered}.get(current, current)
    if current == menu.all_option:
        return replace(selection, notes=[*selection.notes, f'"{menu.name}" is set to "{label}".'])
    replies = [*_option_replies(probe, menu, own)]
    found = [reply for reply in replies if reply.is_hit]
    if len(found) > 1 and len(found) == len(replies) and len({r.prices for r in found}) == 1:
        return selection  # the menu has no effect
    if current in menu.unfiltered and _has_all_options(own, found):
        note = f'With no choice in "{menu.name}", the site lists all options.'
        return replace(selection, notes=[*selection.notes, note])
    if any(_share_most_rows(*pair) for pair in combinations(found, 2)):
        warning = (
            f'The options of "{menu.name}" share their rows, so only "{label}" is read. If the '
            "others have more prices, list the ones that do not overlap under [each]."
        )
        return replace(selection, warnings=[*selection.warnings, warning])
    return _with_each_option(selection, menu, current, found)


def _option_replies(probe: DateProbe, menu: Menu, own: Reply) -> Iterator[Reply]:
    for value in [*menu.options][:_SAMPLED_OPTIONS]:
        query = replace(probe.query, request=with_field(probe.query.request, menu.name, value))
        yield probe.changed(query).ask(own.period)


def _has_all_options(unfiltered: Reply, options: Sequence[Reply]) -> bool:
    """With no choice, a site may also show just its default option."""
    if not options or any(reply.prices == unfiltered.prices for reply in options):
        return False
    if unfiltered.sample and signs.has_more(signs.find_signs(unfiltered.sample)):
        return any(reply.prices & unfiltered.prices for reply in options)
    return all(reply.prices <= unfiltered.prices for reply in options)


def _share_most_rows(one: Reply, other: Reply) -> bool:
    return 2 * len(one.prices & other.prices) > min(len(one.prices), len(other.prices))


def _with_each_option(
    selection: Selection, menu: Menu, current: str, found: Sequence[Reply]
) -> Selection:
    probe, query = selection.probe, selection.probe.query
    name = _placeholder(menu, query)
    picks = {name: Pick(css=menu.selector, attribute="value" if menu.has_values else None)}
    label, field = name, _field_for_label(probe.guess, menu, found)
    if field and menu.is_select and menu.has_values:
        picks[label := f"{name}_name"] = Pick(css=menu.selector)
    # Lists in one step are paired, and those of different steps are combined.
    *others, last = query.steps
    step = last.model_copy(update={"each": picks} | ({"take": {}} if last.each else {}))
    # A later step may renew the session, so the tokens come from the last one.
    steps = (*others, step, last) if last.each else (*others, step)
    base = replace(query, request=with_field(query.request, menu.name, f"{{{name}}}"), steps=steps)

    def with_option(other: DateQuery, value: str) -> DateQuery:
        return replace(base, values={**other.values, label: menu.options[value], name: value})

    with_rows = (field_named(reply.query.request, menu.name) for reply in found)
    values = [current, *(sent.text for sent in with_rows if sent), *menu.options]
    first, *rest = (value for value in dict.fromkeys(values) if value in menu.options)
    lists = [with_option(other, first) for other in selection.lists]
    lists[1:1] = (with_option(query, value) for value in rest)
    guess = probe.guess
    if field:
        guess = with_value(guess, field, f"{{{label}}}", f'{field} is the option of "{menu.name}".')
    changed = probe.changed(lists[0], guess)
    for hit in probe.hits:
        changed.ask(hit.period)
    if not changed.hits:
        warning = f'No option of "{menu.name}" gave prices, so the menu is left as it is.'
        return replace(selection, warnings=[*selection.warnings, warning])
    note = (
        f'The request is repeated for each of the {len(menu.options):,} options of "{menu.name}".'
    )
    return replace(selection, probe=changed, lists=lists, notes=[*selection.notes, note])


def _placeholder(menu: Menu, query: DateQuery) -> str:
    name = "market" if words.MARKET.search(menu.description) else "option"
    names = (f"{name}{number if number > 1 else ''}" for number in range(1, len(query.values) + 2))
    return next(name for name in names if name not in query.values)


def _field_for_label(guess: Guess, menu: Menu, found: Sequence[Reply]) -> FieldName | None:
    """The field that must tell the options' rows apart, if the page does not."""
    layout = guess.layout
    given = {*layout.columns, *layout.values, layout.table.groups, layout.table.title}
    series = [_series(reply) for reply in found]
    if words.MARKET.search(menu.description) and "market" not in given:
        return "market"
    is_shown = any(menu.name in (pick.css or "") for pick in layout.values.values())
    if is_shown or (len(found) > 1 and not any(a & b for a, b in combinations(series, 2))):
        return None
    fields: tuple[FieldName, ...] = ("spec", "market", "origin")
    return next((field for field in fields if field not in given), None)


def _series(reply: Reply) -> set[tuple[str, ...]]:
    fields = reply.sample.page.cells.fields if reply.sample else {}
    return set(zip(*(fields[name] for name in _SERIES_FIELDS if name in fields), strict=True))
