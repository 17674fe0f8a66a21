"""Combines a layout and a request plan into a source."""

import re
from collections.abc import Iterator, Sequence

from marketday.config import template
from marketday.extract.layout import Layout, Pick, TableLayout
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample
from marketday.option_names import option
from marketday.schema import FieldName
from marketday.sources import Source

_TITLE = Pick(css="title")
_DATE = re.compile(r"(?<!\d)20\d\d(?:[-/]|%2F)?[01]\d(?:(?:[-/]|%2F)?[0-3]\d)?(?!\d)")


def draft_source(
    name: str, zone: str, layout: Layout, plan: RequestPlan, shown: Sequence[Sample]
) -> Source:
    """The source is not validated here. That is done on the TOML text that is made from it."""
    table = layout.table
    title = shown[0].document.pick(_TITLE) if table.format == "html" and not plan.follow else ""
    return Source.model_construct(
        name=name,
        title=" ".join((title or "").split())[:80],
        timezone=zone,
        steps=plan.steps,
        request=plan.request,
        follow=plan.follow,
        paging=plan.paging,
        table=table,
        columns=layout.columns,
        values=_literal_values(layout),
        more=tuple(
            part.model_copy(update={"values": _literal_values(part)}) for part in layout.more
        ),
    )


def fixed_date_warnings(source: Source) -> Iterator[str]:
    """Warnings for a source that would give the same date on every crawl."""
    if fixed := _DATE.search(source.request.url.split("/", 3)[-1]):
        yield (
            f'The URL seems to contain a fixed date, "{fixed[0]}". To crawl other days, replace '
            "it with {date}, or with {from} and {to}, and add [dates]."
        )
    days = (part.values["date"].text for part in (source, *source.more) if "date" in part.values)
    if day := next((day for day in days if day and not template.placeholders(day)), None):
        yield f"Every crawl would give its rows the date {day}, set by {option('date')}."


def _literal_values(part: TableLayout) -> dict[FieldName, Pick]:
    return {field: _without_braces(pick) for field, pick in part.values.items()}


def _without_braces(pick: Pick) -> Pick:
    """Braces in a constant would be read as a placeholder, and they cannot be escaped."""
    if pick.text in (None, "{today}"):
        return pick
    return pick.model_copy(update={"text": str(pick.text).translate(str.maketrans("{}", "()"))})
