"""Combines a layout and a request plan into a source."""

from collections.abc import Collection, Iterator, Sequence

from marketday.config import template
from marketday.extract.layout import Layout, Pick, TableLayout
from marketday.fields import FieldName
from marketday.infer_source.dates.slots import fixed_dates
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import has_body
from marketday.infer_source.sampler import Sample
from marketday.option_names import option
from marketday.sources import Source
from marketday.sources.definition import LINK_PLACEHOLDERS, label_placeholder

_TITLE = Pick(css="title")


def draft_source(
    name: str, zone: str, layout: Layout, plan: RequestPlan, shown: Sequence[Sample]
) -> Source:
    """The source is not validated here. That is done on the TOML text that is made from it."""
    table = layout.table
    is_own_page = table.format == "html" and not (plan.follow or plan.documents)
    title = shown[0].document.pick(_TITLE) if is_own_page else ""
    names = {"today", *plan.request.placeholders, *(n for step in plan.steps for n in step.each)}
    names |= {*plan.each, *map(label_placeholder, plan.each)}
    names |= LINK_PLACEHOLDERS if plan.documents else set()
    return Source.model_construct(
        name=name,
        title=" ".join((title or "").split())[:80],
        timezone=zone,
        each=dict(plan.each),
        steps=plan.steps,
        request=plan.request,
        dates=plan.dates,
        closed_shows_other_day=plan.shows_other_day,
        follow=plan.follow,
        documents=plan.documents,
        earlier=plan.earlier,
        paging=plan.paging,
        table=table,
        columns=layout.columns,
        values=_literal_values(layout, names),
        more=tuple(
            part.model_copy(update={"values": _literal_values(part, names)}) for part in layout.more
        ),
    )


def fixed_date_warnings(source: Source) -> Iterator[str]:
    """Warnings for a source that would give the same date on every crawl."""
    if fixed := next(fixed_dates(source.request), None):
        place = "request" if has_body(source.request) else "URL"
        yield (
            f'The {place} seems to contain a fixed date, "{fixed}", and no way to request other '
            "days was found. If there is one, replace it with {date}, or with {from} and {to}, "
            "and add [dates]."
        )
    days = (part.values["date"].text for part in (source, *source.more) if "date" in part.values)
    if day := next((day for day in days if day and not template.placeholders(day)), None):
        yield f"Every crawl would give its rows the date {day}, set by {option('date')}."


def _literal_values(part: TableLayout, names: Collection[str]) -> dict[FieldName, Pick]:
    return {field: _without_braces(pick, names) for field, pick in part.values.items()}


def _without_braces(pick: Pick, names: Collection[str]) -> Pick:
    """Braces in a constant would be read as a placeholder, and they cannot be escaped."""
    if pick.text is None or pick.text.partition(" | ")[0] in (f"{{{n}}}" for n in names):
        return pick
    return pick.model_copy(update={"text": str(pick.text).translate(str.maketrans("{}", "()"))})
