"""Finds the parameters that select one of several lists, such as `type=1`, and their values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from operator import ne

from marketday.errors import MarketdayError
from marketday.extract import Document
from marketday.extract.cell_kinds import is_written_date, is_year
from marketday.extract.encoding import AUTO
from marketday.fields import FieldName
from marketday.infer_source.capture import words
from marketday.infer_source.capture.exchange import Capture, Exchange
from marketday.infer_source.capture.parts import SplitRequest
from marketday.infer_source.capture.replies import Prices, Reading
from marketday.infer_source.dates.request_values import with_value
from marketday.infer_source.dates.words import MARKET
from marketday.infer_source.plan import Exploration
from marketday.infer_source.request_fields import Field, field_named, fields_of, with_field
from marketday.paginators.indicators import phrases
from marketday.sources.definition import label_placeholder

_PLACEHOLDER = "variant"
_MAX_TESTED = 6
_LABEL_FIELDS: tuple[FieldName, ...] = ("spec", "market", "origin")


@dataclass(frozen=True, slots=True)
class Variants:
    field: Field
    labels: Mapping[str, str]
    """By value. The captured value comes first. One that no menu has is its own label."""


def differing_names(one: Exchange, other: Exchange) -> list[str]:
    """The parameters in which two requests differ, other than tokens. The path's name is ""."""
    with suppress(MarketdayError):
        mine, theirs = (_plain_values(exchange) for exchange in (one, other))
        return sorted({name for name, _ in mine ^ theirs})
    return [""]


def is_sibling(one: Exchange, other: Exchange) -> bool:
    """Whether two requests have the same parameters, and differ in one segment of their paths."""
    mine, theirs = (str(exchange).split("/") for exchange in (one, other))
    if len(mine) != len(theirs) or mine[:3] != theirs[:3] or one.is_page or other.is_page:
        return False
    with suppress(MarketdayError):
        names = {frozenset(name for name, _ in _plain_values(e)) for e in (one, other)}
        return len(names) == 1 and sum(map(ne, mine, theirs)) == 1
    return False


def find_variants(
    capture: Capture, chosen: Exchange, others: Sequence[Exchange], found: Exploration
) -> Iterator[Variants]:
    """From the `others` that have prices too, and from the page's menus."""
    fields = [*_selecting_fields(SplitRequest.of(chosen), found)]
    menus = [*_menus(capture)]
    siblings = [other for other in others if str(other) == str(chosen)]
    for field in fields:
        values, labels = [field.text], {}
        for other in siblings:
            if field.name in differing_names(chosen, other):
                values += (text for name, text in _plain_values(other) if name == field.name)
        is_only_match = sum(other.text == field.text for other in fields) == 1
        for name, selected, options in menus:
            is_named = name == phrases.letters_only(field.name)
            if (is_named and field.text in options) or (is_only_match and selected == field.text):
                values += options
                labels.update(options)
        usable = {
            value: labels.get(value) or value for value in values if value and "{" not in value
        }
        if len(usable) > 1:
            yield Variants(field, usable)


def with_variants(
    found: Exploration,
    candidates: Sequence[Variants],
    own: Prices,
    read: Callable[[Field, str], Reading],
) -> Exploration:
    """Repeat the request for each parameter whose values give separate lists."""
    unread = []
    for variants in candidates:
        tested = [*variants.labels][1:_MAX_TESTED]
        readings = (read(variants.field, value) for value in tested)
        others = [reading for reading in readings if isinstance(reading, Prices)]
        if others and all(other == own for other in others):
            continue  # the parameter has no effect
        lists = [own, *others]
        if others and not any(set(a.rows) & set(b.rows) for a, b in combinations(lists, 2)):
            found = _repeated(found, variants, lists)
            continue
        problem = (
            f'The page has other values for "{variants.field.name}": {", ".join(tested)}. '
            f'Only "{variants.field.text}" is read.'
        )
        if _has_all_rows(own, others):
            advice = (
                "If the others have more prices, list the ones that do not overlap under [each]."
            )
            found = found._replace(plan=found.plan.with_warning(f"{problem} {advice}"))
        else:
            unread.append(f"{problem} The others have more rows, but repeat some.")
    return found._replace(plan=found.plan.with_unread_lists(unread))


def _has_all_rows(own: Prices, others: Sequence[Prices]) -> bool:
    """A list with pages is compared by its length."""
    if own.list_size > len(own.rows):
        return all(other.list_size <= own.list_size for other in others)
    return all(set(other.rows) <= set(own.rows) for other in others)


def _repeated(found: Exploration, variants: Variants, lists: Sequence[Prices]) -> Exploration:
    (guess, plan, shown), name, labels = found, variants.field.name, variants.labels
    key = f"{_PLACEHOLDER}{len(plan.each) + 1 if plan.each else ''}"
    has_labels = any(value != label for value, label in labels.items())
    label = label_placeholder(key) if has_labels else key
    plan = replace(
        plan,
        request=with_field(plan.request, name, f"{{{key}}}"),
        each={**plan.each, key: dict(labels) if has_labels else tuple(labels)},
    )
    note = f'The request is repeated for {len(labels):,} values of "{name}".'
    if any(a.series & b.series for a, b in combinations(lists, 2)):
        given = {*guess.layout.columns, *guess.layout.values, guess.layout.table.groups}
        fields = ("market", *_LABEL_FIELDS) if MARKET.search(name) else _LABEL_FIELDS
        for field in [field for field in fields if field not in given][:1]:
            reason = f'{field} is the option of "{name}", as the rows do not show it.'
            guess = with_value(guess, field, f"{{{label}}}", reason)
    responses = (page.document.response for page in shown)
    context = {key: variants.field.text, label: labels[variants.field.text]}
    documents = (Document(replace(r, context={**r.context, **context})) for r in responses)
    shown = [replace(page, document=new) for page, new in zip(shown, documents, strict=True)]
    return Exploration(guess, plan.with_note(f"each.{key}", note), shown)


def _plain_values(exchange: Exchange) -> set[tuple[str, str]]:
    return {(f.name, f.text) for f in fields_of(SplitRequest.of(exchange).keeping([]))}


def _selecting_fields(request: SplitRequest, found: Exploration) -> Iterator[Field]:
    """Those that the plan sends as they were captured, and that do not just arrange the rows."""
    tokens, fields = {part.parameter for part in request.parts}, fields_of(request.literal)
    for field in () if found.plan.follow or found.plan.documents else fields:
        name, planned = field.name, field_named(found.plan.request, field.name)
        is_single = name and sum(other.name == name for other in fields) == 1
        is_fixed = field.text and field not in tokens and planned and planned.text == field.text
        is_paging = phrases.is_page_parameter(name) or phrases.is_about_paging(name)
        is_other = words.ARRANGES_ROWS.search(name) or words.ACTION_FIELD.fullmatch(name)
        # A fixed list of dates would go out of date, and hide the warning about a fixed date.
        is_period = is_written_date(field.text) or is_year(field.text)
        if is_single and is_fixed and not (is_paging or is_other or is_period):
            yield field


def _menus(capture: Capture) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each menu's name in plain letters, its selected value, and its labels by value."""
    saved = (exchange.response for exchange in capture.exchanges if exchange.is_page)
    for response in [capture.rendered] if capture.rendered else filter(None, saved):
        for menu in Document(response, AUTO).html.css("select:has(option)"):
            options = menu.css("option")
            values = [node.attributes.get("value", node.text().strip()) or "" for node in options]
            marked = (n for n, node in enumerate(options) if "selected" in node.attributes)
            name = menu.attributes.get("name") or menu.attributes.get("id") or ""
            labels = dict(zip(values, (" ".join(n.text().split()) for n in options), strict=True))
            yield phrases.letters_only(name), values[next(marked, 0)], labels
