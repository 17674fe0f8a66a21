"""Puts a layout and a plan together as a source."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from marketday.config import template
from marketday.extract.layout import Layout, Pick
from marketday.infer_source.sampler import Sample
from marketday.paginators.paging import Paging
from marketday.sources import Follow, RequestTemplate, Source, Step


def in_text(pattern: str | None = None) -> Pick:
    """In what a browser shows, so that tags between the words do not matter."""
    return Pick(css="body", pattern=pattern)


def in_source(pattern: str) -> Pick:
    return Pick(pattern=pattern)


def in_header(name: str, pattern: str | None = None) -> Pick:
    return Pick(header=name, pattern=pattern)


def pick_at(selector: str, attribute: str | None = None) -> Pick:
    return Pick(css=selector, attribute=attribute)


@dataclass(frozen=True, slots=True)
class RequestPlan:
    request: RequestTemplate
    paging: Paging
    pages: Mapping[int, Sample]
    """Those that bear it out, by their place in the list, from 1."""
    total: int | None = None
    """The rows in the list, if its end was seen."""
    steps: tuple[Step, ...] = ()
    follow: Follow | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    """The reason for a key of the definition, such as "paging.total"."""
    warnings: Sequence[str] = ()

    def paged(self, **keys: object) -> Self:
        return replace(self, paging=self.paging.model_copy(update=keys))

    def noting(self, key: str, reason: str) -> Self:
        return replace(self, notes={**self.notes, key: reason})


_TITLE = pick_at("title")
_DATE = re.compile(r"(?<!\d)20\d\d(?:[-/]|%2F)?[01]\d(?:(?:[-/]|%2F)?[0-3]\d)?(?!\d)")


def draft(
    name: str, zone: str, layout: Layout, plan: RequestPlan, shown: Sequence[Sample]
) -> Source:
    table = layout.table
    if not ids_are_distinct([*plan.pages.values(), *shown]):
        table = table.model_copy(update={"id": None, "extra": (*table.extra, *_id_header(layout))})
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
        values={field: _inert(pick) for field, pick in layout.values.items()},
    )


def ids_are_distinct(samples: Sequence[Sample]) -> bool:
    """An id may be the product's, which comes again every day."""
    pages = {tuple(sample.rows): sample.page.cells.ids or () for sample in samples}
    ids = [id for page in pages.values() for id in page]
    return len(set(ids)) == len(ids)


def doubts(source: Source) -> Iterator[str]:
    if fixed := _DATE.search(source.request.url.split("/", 3)[-1]):
        yield (
            f'The address seems to fix a date, "{fixed[0]}". To crawl other days, put {{date}}, '
            "or {from} and {to}, in its place, and add [dates]."
        )
    if (day := source.values.get("date")) and day.text and not template.placeholders(day.text):
        yield f"Every crawl would give its rows the date {day.text}, which --date has fixed."


def _id_header(layout: Layout) -> tuple[str, ...]:
    return layout.table.id.header[:1] if layout.table.id else ()


def _inert(pick: Pick) -> Pick:
    """A constant has no way to spell a brace that is not a placeholder's."""
    if pick.text in (None, "{today}"):
        return pick
    return pick.model_copy(update={"text": str(pick.text).translate(str.maketrans("{}", "()"))})
