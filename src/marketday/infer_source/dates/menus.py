"""Decides for each menu of a search form whether to send one option, or each of them in turn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum, auto
from itertools import combinations, islice, pairwise
from typing import Self

from marketday.config.template import placeholders
from marketday.extract.layout import Pick
from marketday.fields import FieldName
from marketday.infer_layout import Guess
from marketday.infer_source.dates import words
from marketday.infer_source.dates.comparison import (
    contains,
    fullest_hit,
    only_reorder,
    reply_to,
    share_most_rows,
)
from marketday.infer_source.dates.form_menus import Menu
from marketday.infer_source.dates.product_menus import has_products, lacks_product
from marketday.infer_source.dates.query import ANY_DAY, DateProbe, DateQuery, Reply
from marketday.infer_source.dates.request_values import with_value
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import field_named, with_field
from marketday.sources import Step
from marketday.sources.definition import label_placeholder

_FIRST_SAMPLED, _LAST_SAMPLED = 5, 3
"""How many options are compared. A list that is cut short lacks the last ones."""
_MAX_SAMPLED = 32
_SERIES_FIELDS = ("market", "region", "product", "spec", "origin", "unit")

_Replies = Mapping[str, Reply]
"""By the value of the option."""


class _Dependence(Enum):
    POSSIBLE = auto()
    LIKELY = auto()


@dataclass(frozen=True, slots=True)
class Selection:
    probe: DateProbe
    lists: Sequence[DateQuery]
    """The probe's query, and then the same with other options."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    unread: Sequence[str] = ()
    """A sentence for each choice whose rows are known to be left out."""

    @classmethod
    def of(cls, probe: DateProbe) -> Self:
        return cls(probe, [probe.query])

    def with_note(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def with_warning(self, warning: str) -> Self:
        return replace(self, warnings=[*self.warnings, warning])

    def with_unread(self, problem: str) -> Self:
        return replace(self, unread=[*self.unread, problem])

    def applied_to(self, plan: RequestPlan) -> RequestPlan:
        query = self.probe.query
        plan = replace(
            plan,
            steps=query.steps or plan.steps,
            each={name: dict(labels) for name, labels in query.each.items()},
            warnings=[*plan.warnings, *self.warnings],
        )
        plan = plan.with_note("request", " ".join(self.notes)) if self.notes else plan
        return plan.with_unread_lists(self.unread)


def select_options(selection: Selection, menus: Sequence[Menu]) -> Selection:
    menus = [m for m in menus if not (m.has_orders or placeholders(_chosen(selection.probe, m)))]
    pairs = [(*pair, _dependence(selection.probe, *pair)) for pair in pairwise(menus)]
    for menu in menus:
        selection = _settled(selection, menu)
    for first, second, dependence in pairs:
        if not dependence or _chosen(selection.probe, second) in second.unfiltered:
            continue
        problem = (
            f'The options of "{second.name}" may depend on the choice in "{first.name}". Only '
            "those that the page shows at first are read. If the site has others, list them "
            "under [each], or add a step that reads them."
        )
        is_wide = _chosen(selection.probe, first) in first.unfiltered
        is_cut = dependence is _Dependence.LIKELY and not is_wide
        selection = selection.with_unread(problem) if is_cut else selection.with_warning(problem)
    return selection


def _chosen(probe: DateProbe, menu: Menu) -> str:
    sent = field_named(probe.query.request, menu.name)
    return sent.text if sent else ""


def _dependence(probe: DateProbe, first: Menu, second: Menu) -> _Dependence | None:
    """Whether a choice in the first menu changes the options of the second."""
    if not (first.is_select and second.is_select):
        return None
    replies = _option_replies(probe, first, fullest_hit(probe))
    if _has_no_effect(replies):
        return _Dependence.LIKELY
    empty = next((reply for reply in replies.values() if not reply.is_hit), None)
    if empty and not _has_rows_otherwise(probe, empty, second):
        # Many menus of markets or products have options that never report.
        may_be_unused = first.has_markets or has_products(first, probe.responses.client.vocabulary)
        is_likely = first.is_scripted or not may_be_unused
        return _Dependence.LIKELY if is_likely else _Dependence.POSSIBLE
    return _Dependence.POSSIBLE if first.is_scripted else None


def _has_rows_otherwise(probe: DateProbe, empty: Reply, menu: Menu) -> bool:
    """With another option of the menu, or on another weekday, as a weekly market has."""
    requests = (with_field(empty.query.request, menu.name, value) for value in menu.options)
    if any(reply_to(probe, request, empty).is_hit for request in islice(requests, _FIRST_SAMPLED)):
        return True
    scratch = probe.changed(empty.query)
    week = range(1, 7) if empty.period != ANY_DAY else ()
    return any(scratch.ask_day(empty.period[0] - timedelta(days)).is_hit for days in week)


def _settled(selection: Selection, menu: Menu) -> Selection:
    probe = selection.probe
    current, own = _chosen(probe, menu), fullest_hit(probe)
    label = {**menu.options, **menu.unfiltered}.get(current, current)
    replies = _option_replies(probe, menu, own)
    found = [reply for reply in replies.values() if reply.is_hit]
    if _has_no_effect({**replies, current: own}) or only_reorder(probe, own, replies.values()):
        return selection
    if _converts_prices(menu, replies.values()):
        return selection.with_note(f'"{menu.name}" only converts the prices, so it is "{label}".')
    if _gives_product(probe, menu):  # equal prices are then different rows
        return _with_each_option(selection, menu, current, found)
    if current in menu.unfiltered and _has_all_options(probe, own, found):
        how = f'"{label}"' if current == menu.all_option else "no choice"
        return selection.with_note(f'With {how} in "{menu.name}", the site lists all options.')
    if current in menu.unfiltered and not found and not _may_be_name(label):
        return selection.with_warning(
            f'No option of "{menu.name}" gave prices, so it is left at "{label}". Check that this '
            "gives all rows."
        )
    if menu.has_dates:  # prices may stay the same from day to day
        return _with_each_option(selection, menu, current, found)
    if any(share_most_rows(*pair) for pair in combinations(found, 2)):
        return _with_one_option(selection, menu, replies, label)
    for value in (value for value, reply in replies.items() if reply.has_other_layout):
        selection = selection.with_warning(
            f'The option "{menu.options[value]}" of "{menu.name}" has another layout, so a crawl '
            "holds its days back. List the other options under [each], and inspect this one alone."
        )
    separate = _separate_options(probe, menu, own, replies)
    kept = [value for value in separate if value or not menu.items]  # a step skips an empty value
    is_lost = not current and len(replies) == len(menu.options) and _is_apart(own, found)
    if "" not in kept and ("" in separate or is_lost):
        selection = selection.with_unread(
            f'With no choice in "{menu.name}", the site has other rows, which are not read.'
        )
    found += (separate[value] for value in kept if separate[value].is_hit)
    return _with_each_option(selection, menu.with_options(kept), current, found)


def _is_apart(reply: Reply, others: Sequence[Reply]) -> bool:
    return not any(reply.prices & other.prices for other in others)


def _gives_product(probe: DateProbe, menu: Menu) -> bool:
    return lacks_product(probe.guess) and has_products(menu, probe.responses.client.vocabulary)


def _option_replies(probe: DateProbe, menu: Menu, own: Reply) -> _Replies:
    """For the first and the last options, and for more until two have rows."""
    values = [*menu.options]
    sampled = dict.fromkeys([*values[:_FIRST_SAMPLED], *values[-_LAST_SAMPLED:]])
    replies: dict[str, Reply] = {}
    for value in dict.fromkeys([*sampled, *values[:_MAX_SAMPLED]]):
        if value in sampled or sum(reply.is_hit for reply in replies.values()) < 2:
            replies[value] = reply_to(probe, with_field(probe.query.request, menu.name, value), own)
    return replies


def _has_no_effect(replies: _Replies) -> bool:
    is_alike = len({reply.prices for reply in replies.values()}) == 1
    return len(replies) > 1 and is_alike and all(reply.is_hit for reply in replies.values())


def _converts_prices(menu: Menu, replies: Iterable[Reply]) -> bool:
    """Its options are units or currencies, and each lists the same products."""
    if not all(words.UNIT.search(words.split(label)) for label in menu.options.values()):
        return False
    products = {frozenset(r.sample.page.cells.fields["product"]) for r in replies if r.sample}
    return len(products) == 1


def _has_all_options(probe: DateProbe, unfiltered: Reply, options: Sequence[Reply]) -> bool:
    """A site may also show just its default option, or only the first rows."""
    if not options or not contains(probe, unfiltered, options):
        return False
    alike = [reply for reply in options if reply.prices == unfiltered.prices]
    return not any(contains(probe, reply, [unfiltered]) for reply in alike)


def _separate_options(probe: DateProbe, menu: Menu, own: Reply, options: _Replies) -> _Replies:
    """The options that only seem to mean "all" or "choose one", and have rows of their own."""
    known = frozenset().union(*(reply.prices for reply in options.values()))
    separate = {}
    for value, label in menu.unfiltered.items():
        reply = reply_to(probe, with_field(probe.query.request, menu.name, value), own)
        is_prompt = not reply.is_hit and words.PROMPT.search(words.split(label))
        is_named = value and _may_be_name(label) and not is_prompt
        is_comparable = reply.is_hit and len(options) == len(menu.options)
        is_copy = 2 * len(reply.prices & known) > len(reply.prices) or any(
            share_most_rows(reply, option) for option in options.values()
        )
        if (is_named or is_comparable) and not is_copy:
            separate[value] = reply
    return separate


def _may_be_name(label: str) -> bool:
    """True for "All Saints", but not for "All" or "All markets"."""
    rest = words.ALL.sub("", words.split(label)).split()
    return any(word.isalpha() and len(word) > 3 and not words.MARKET.search(word) for word in rest)


def _with_one_option(selection: Selection, menu: Menu, replies: _Replies, label: str) -> Selection:
    """Options that share their rows cannot all be read. One of them may have all rows."""
    probe, found = selection.probe, [reply for reply in replies.values() if reply.is_hit]
    value, widest = max(replies.items(), key=lambda item: len(item[1].prices))
    if len(replies) == len(menu.options) and all(contains(probe, widest, [r]) for r in found):
        lists = [replace(query, request=widest.query.request) for query in selection.lists]
        selection = replace(selection, probe=probe.repeated(widest.query), lists=lists)
        return selection.with_note(f'"{menu.options[value]}" has all rows of "{menu.name}".')
    problem = f'The options of "{menu.name}" share their rows, so only "{label}" is read.'
    if not all(contains(probe, fullest_hit(probe), [reply]) for reply in found):
        return selection.with_unread(f"{problem} The others have more.")
    return selection.with_warning(
        f"{problem} If the others have more prices, list the ones that do not overlap under [each]."
    )


def _with_each_option(
    selection: Selection, menu: Menu, current: str, found: Sequence[Reply]
) -> Selection:
    probe, query = selection.probe, selection.probe.query
    name = _placeholder(menu, query)
    field = "product" if _gives_product(probe, menu) else _field_for_label(probe.guess, menu, found)
    has_labels = not menu.items or (menu.is_select and menu.has_values)
    label = label_placeholder(name) if field and has_labels else name
    base = replace(query, request=with_field(query.request, menu.name, f"{{{name}}}"))
    if menu.items:
        base = replace(base, steps=_reading_options(query.steps, menu, name, label))
    else:
        base = replace(base, each={**query.each, name: menu.options})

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
    changed = probe.repeated(lists[0], guess)
    if found and not changed.hits:
        return selection.with_unread(f'The options of "{menu.name}" could not be read in turn.')
    if not changed.hits:
        return selection.with_warning(
            f'No option of "{menu.name}" gave prices, so the menu is left as it is.'
        )
    note = (
        f'The request is repeated for each of the {len(menu.options):,} options of "{menu.name}".'
    )
    return replace(selection, probe=changed, lists=lists).with_note(note)


def _reading_options(steps: Sequence[Step], menu: Menu, name: str, label: str) -> tuple[Step, ...]:
    """The steps, with picks for the values and labels of a menu on the last one's page."""
    picks = {name: Pick(css=menu.selector, attribute="value" if menu.has_values else None)}
    picks.setdefault(label, Pick(css=menu.selector))
    # Lists in one step are paired, and those of different steps are combined.
    *others, last = steps
    step = last.model_copy(update={"each": picks} | ({"take": {}} if last.each else {}))
    # A later step may renew the session, so the tokens come from the last one.
    return (*others, step, last) if last.each else (*others, step)


def _placeholder(menu: Menu, query: DateQuery) -> str:
    name = "market" if menu.has_markets else "option"
    names = (f"{name}{number if number > 1 else ''}" for number in range(1, len(query.values) + 2))
    return next(name for name in names if name not in query.values)


def _field_for_label(guess: Guess, menu: Menu, found: Sequence[Reply]) -> FieldName | None:
    """The field that must tell the options' rows apart, if the page does not."""
    layout = guess.layout
    given = {*layout.columns, *layout.values, layout.table.groups, layout.table.title}
    series = [_series(reply) for reply in found]
    if menu.has_dates:
        is_one_date = len({frozenset(reply.days) for reply in found}) == 1
        return "date" if is_one_date and len(found) > 1 and "date" in layout.values else None
    if menu.has_markets and "market" not in given:
        return "market"
    is_shown = any(menu.name in (pick.css or "") for pick in layout.values.values())
    if is_shown or (len(found) > 1 and not any(a & b for a, b in combinations(series, 2))):
        return None
    fields: tuple[FieldName, ...] = ("spec", "market", "origin")
    return next((field for field in fields if field not in given), None)


def _series(reply: Reply) -> set[tuple[str, ...]]:
    fields = reply.sample.page.cells.fields if reply.sample else {}
    return set(zip(*(fields[name] for name in _SERIES_FIELDS if name in fields), strict=True))
