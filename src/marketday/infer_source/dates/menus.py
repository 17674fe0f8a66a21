"""Decides for each menu of a search form whether to send one option, or each of them in turn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Self

from marketday.extract.layout import Pick
from marketday.infer_layout import Guess
from marketday.infer_source.dates import words
from marketday.infer_source.dates.comparison import (
    contains,
    fullest_hit,
    reply_to,
    share_most_rows,
)
from marketday.infer_source.dates.query import DateProbe, DateQuery, Reply
from marketday.infer_source.dates.request_values import with_value
from marketday.infer_source.dates.search_forms import Menu
from marketday.infer_source.request_fields import field_named, with_field
from marketday.schema import FieldName

_FIRST_SAMPLED, _LAST_SAMPLED = 5, 3
"""How many options are compared. A list that is cut short lacks the last ones."""
_MAX_SAMPLED = 32
_SERIES_FIELDS = ("market", "product", "spec", "origin", "unit")

_Replies = Mapping[str, Reply]
"""By the value of the option."""


@dataclass(frozen=True, slots=True)
class Selection:
    probe: DateProbe
    lists: Sequence[DateQuery]
    """The probe's query, and then the same with other options."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def with_note(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def with_warning(self, warning: str) -> Self:
        return replace(self, warnings=[*self.warnings, warning])


def select_options(selection: Selection, menus: Sequence[Menu]) -> Selection:
    dependent = [pair for pair in pairwise(menus) if _may_fill(selection.probe, *pair)]
    for menu in menus:
        selection = _settled(selection, menu)
    for first, second in dependent:
        if _chosen(selection.probe, second) not in second.unfiltered:
            selection = selection.with_warning(
                f'The options of "{second.name}" may depend on the choice in "{first.name}". Only '
                "those that the page shows at first are read. If the site has others, list them "
                "under [each], or add a step that reads them."
            )
    return selection


def _chosen(probe: DateProbe, menu: Menu) -> str:
    sent = field_named(probe.query.request, menu.name)
    return sent.text if sent else ""


def _may_fill(probe: DateProbe, first: Menu, second: Menu) -> bool:
    """Whether a choice in the first menu may change the options of the second."""
    if not (first.is_select and second.is_select):
        return False
    if first.is_scripted:
        return True
    replies = _option_replies(probe, first, own := fullest_hit(probe))
    empty = [reply.query.request for reply in replies.values() if not reply.is_hit]
    values = [*second.options][:_FIRST_SAMPLED]
    return _has_no_effect(replies) or any(
        not any(reply_to(probe, with_field(request, second.name, v), own).is_hit for v in values)
        for request in empty[:1]
    )


def _settled(selection: Selection, menu: Menu) -> Selection:
    probe = selection.probe
    current, own = _chosen(probe, menu), fullest_hit(probe)
    label = {**menu.options, **menu.unfiltered}.get(current, current)
    replies = _option_replies(probe, menu, own)
    found = [reply for reply in replies.values() if reply.is_hit]
    if _has_no_effect({**replies, current: own}):
        return selection
    if _converts_prices(menu, replies.values()):
        return selection.with_note(f'"{menu.name}" only converts the prices, so it is "{label}".')
    if current in menu.unfiltered and _has_all_options(probe, own, found):
        how = f'"{label}"' if current == menu.all_option else "no choice"
        return selection.with_note(f'With {how} in "{menu.name}", the site lists all options.')
    if current in menu.unfiltered and not found and not _may_be_name(label):
        return selection.with_warning(
            f'No option of "{menu.name}" gave prices, so it is left at "{label}". Check that this '
            "gives all rows."
        )
    if any(share_most_rows(*pair) for pair in combinations(found, 2)):
        return _with_one_option(selection, menu, replies, label)
    for value in (value for value, reply in replies.items() if reply.has_other_layout):
        selection = selection.with_warning(
            f'The option "{menu.options[value]}" of "{menu.name}" has another layout, so a crawl '
            "holds its days back. List the other options under [each], and inspect this one alone."
        )
    separate = _separate_options(probe, menu, own, replies)
    if "" in separate:  # a step skips an empty value
        selection = selection.with_warning(
            f'With no choice in "{menu.name}", the site has other rows, which are not read.'
        )
    found += (reply for value, reply in separate.items() if value and reply.is_hit)
    return _with_each_option(
        selection, menu.with_options([*filter(None, separate)]), current, found
    )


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
    return selection.with_warning(
        f'The options of "{menu.name}" share their rows, so only "{label}" is read. If the '
        "others have more prices, list the ones that do not overlap under [each]."
    )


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
    changed = probe.repeated(lists[0], guess)
    if not changed.hits:
        return selection.with_warning(
            f'No option of "{menu.name}" gave prices, so the menu is left as it is.'
        )
    note = (
        f'The request is repeated for each of the {len(menu.options):,} options of "{menu.name}".'
    )
    return replace(selection, probe=changed, lists=lists).with_note(note)


def _placeholder(menu: Menu, query: DateQuery) -> str:
    name = "market" if menu.has_markets else "option"
    names = (f"{name}{number if number > 1 else ''}" for number in range(1, len(query.values) + 2))
    return next(name for name in names if name not in query.values)


def _field_for_label(guess: Guess, menu: Menu, found: Sequence[Reply]) -> FieldName | None:
    """The field that must tell the options' rows apart, if the page does not."""
    layout = guess.layout
    given = {*layout.columns, *layout.values, layout.table.groups, layout.table.title}
    series = [_series(reply) for reply in found]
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
