"""Finds a parameter that selects one of several lists, such as `type=1`, and its other values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from marketday.errors import MarketdayError
from marketday.extract import Document
from marketday.extract.cell_kinds import is_written_date, is_year
from marketday.extract.encoding import AUTO
from marketday.infer_source.capture import words
from marketday.infer_source.capture.exchange import Capture, Exchange
from marketday.infer_source.capture.parts import SplitRequest
from marketday.infer_source.capture.replies import Prices, Reading
from marketday.infer_source.dates.request_values import with_value
from marketday.infer_source.dates.words import MARKET
from marketday.infer_source.plan import Exploration
from marketday.infer_source.request_fields import Field, field_named, fields_of, with_field
from marketday.paginators.indicators import phrases
from marketday.schema import FieldName

PLACEHOLDER = "variant"
_MAX_TESTED = 6
_LABEL_FIELDS: tuple[FieldName, ...] = ("spec", "market", "origin")


@dataclass(frozen=True, slots=True)
class Variants:
    field: Field
    values: tuple[str, ...]
    """The captured value comes first."""


def differing_names(one: Exchange, other: Exchange) -> list[str]:
    """The parameters in which two requests differ, other than tokens. The path's name is ""."""
    with suppress(MarketdayError):
        mine, theirs = (_plain_values(exchange) for exchange in (one, other))
        return sorted({name for name, _ in mine ^ theirs})
    return [""]


def find_variants(
    capture: Capture, chosen: Exchange, others: Sequence[Exchange], found: Exploration
) -> Iterator[Variants]:
    """From the `others` that have prices too, and from the page's menus."""
    fields = [*_selecting_fields(SplitRequest.of(chosen), found)]
    menus = [*_menus(capture)]
    siblings = [other for other in others if str(other) == str(chosen)]
    for field in fields:
        values = [field.text]
        for other in siblings:
            if differing_names(chosen, other) == [field.name]:
                values += (text for name, text in _plain_values(other) if name == field.name)
        is_only_match = sum(other.text == field.text for other in fields) == 1
        for name, selected, options in menus:
            is_named = name == phrases.letters_only(field.name)
            if (is_named and field.text in options) or (is_only_match and selected == field.text):
                values += options
        usable = tuple(dict.fromkeys(value for value in values if value and "{" not in value))
        if len(usable) > 1:
            yield Variants(field, usable)


def with_variants(
    found: Exploration,
    candidates: Sequence[Variants],
    own: Prices,
    read: Callable[[Field, str], Reading],
) -> tuple[Exploration, Variants | None]:
    """Repeat the request for the first parameter whose values give separate lists."""
    used = None
    for variants in candidates:
        name = variants.field.name
        readings = (read(variants.field, value) for value in variants.values[1:_MAX_TESTED])
        lists = [own, *(reading for reading in readings if isinstance(reading, Prices))]
        if lists[1:] and all(other == own for other in lists):
            continue  # the parameter has no effect
        overlap = any(set(a.rows) & set(b.rows) for a, b in combinations(lists, 2))
        if lists[1:] and not (used or overlap):
            found, used = _repeated(found, variants, lists), variants
            continue
        warning = (
            f'The page has other values for "{name}": {", ".join(variants.values[1:_MAX_TESTED])}. '
            f'Only "{variants.field.text}" is read. If the others have more prices, list the ones '
            "that do not overlap under [each]."
        )
        found = found._replace(plan=found.plan.with_warning(warning))
    return found, used


def _repeated(found: Exploration, variants: Variants, lists: Sequence[Prices]) -> Exploration:
    (guess, plan, shown), name = found, variants.field.name
    plan = replace(plan, request=with_field(plan.request, name, f"{{{PLACEHOLDER}}}"))
    note = f'The request is repeated for {len(variants.values):,} values of "{name}".'
    if any(a.series & b.series for a, b in combinations(lists, 2)):
        given = {*guess.layout.columns, *guess.layout.values, guess.layout.table.groups}
        fields = ("market", *_LABEL_FIELDS) if MARKET.search(name) else _LABEL_FIELDS
        for field in [field for field in fields if field not in given][:1]:
            reason = f'{field} is the value of "{name}", as the rows do not show it.'
            guess = with_value(guess, field, f"{{{PLACEHOLDER}}}", reason)
    responses = (page.document.response for page in shown)
    context = {PLACEHOLDER: variants.field.text}
    documents = (Document(replace(r, context={**r.context, **context})) for r in responses)
    shown = [replace(page, document=new) for page, new in zip(shown, documents, strict=True)]
    return Exploration(guess, plan.with_note("each", note), shown)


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


def _menus(capture: Capture) -> Iterator[tuple[str, str, list[str]]]:
    """Each menu's name in plain letters, its selected value, and all of its values."""
    saved = (exchange.response for exchange in capture.exchanges if exchange.is_page)
    for response in [capture.rendered] if capture.rendered else filter(None, saved):
        for menu in Document(response, AUTO).html.css("select:has(option)"):
            options = menu.css("option")
            values = [node.attributes.get("value", node.text().strip()) or "" for node in options]
            marked = (n for n, node in enumerate(options) if "selected" in node.attributes)
            name = menu.attributes.get("name") or menu.attributes.get("id") or ""
            yield phrases.letters_only(name), values[next(marked, 0)], values
