"""Compares the sampled pages, to choose the rows' id and to notice an unstable order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from marketday.errors import PageError
from marketday.extract import Cells, extract
from marketday.extract.layout import Layout
from marketday.extract.table_spec import Column
from marketday.infer_source.paging import phrases
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample

_NAMING_FIELDS = ("date", "market", "product")


def check_ids(
    layout: Layout, plan: RequestPlan, shown: Sequence[Sample]
) -> tuple[Layout, RequestPlan]:
    """The layout with the right `table.id`, and the plan with the notes and warnings on it."""
    pages = list(plan.pages.values())
    cells = [page.page.cells for page in pages]
    if layout.table.id and (
        not _identify_rows([*cells, *(page.page.cells for page in shown)])
        # Linked tables are separate lists, which may each number their own rows.
        or _count_shared(page.page.cells.ids or () for page in shown)
    ):
        reason = "The id is not unique to one row of one table, so it is kept in extra."
        layout, plan, cells = _without_id(layout), plan.with_note("table.extra", reason), []
    shared = _count_shared(page.ids or () for page in cells)
    if not (shared := shared or _count_shared(page.rows for page in pages)):
        return layout, plan
    if not layout.table.id and (found := next(_layouts_with_id(layout, pages), None)):
        layout, plan = found, plan.with_note("table.id", "The id shows which rows are repeated.")
    advice = (
        "A crawl holds back the days on which an id repeats."
        if layout.table.id
        else "The rows have no id, so the site may also really list them twice."
    )
    warning = (
        f"The order of the list seems unstable: the pages read share {shared:,} of their rows, "
        f"so other rows may be on no page. {advice} If the site allows it, add a unique sort key "
        "or a larger page size to the URL."
    )
    return layout, replace(plan, warnings=[*plan.warnings, warning])


def _count_shared(pages: Iterable[Iterable[object]]) -> int:
    keys = [key for page in pages for key in set(page)]
    return len(keys) - len(set(keys))


def _identify_rows(pages: Sequence[Cells]) -> bool:
    """False if an id is on different quotes, as a product's id is on every day."""
    quotes: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for page in pages:
        names = (page.fields[field] for field in _NAMING_FIELDS if field in page.fields)
        for id, *quote in zip(page.ids, *names, strict=True) if page.ids else ():
            quotes[id].add(tuple(quote))
    return all(len(named) == 1 for named in quotes.values())


def _layouts_with_id(layout: Layout, pages: Sequence[Sample]) -> Iterator[Layout]:
    """One page cannot show that a short id belongs to a row, but several pages can."""
    table = layout.table
    for header in (*table.extra, *table.ignore):
        if phrases.ROW_ID.fullmatch(phrases.plain_name(header)):
            candidate = _with_table(
                layout,
                id=Column(header=(header,)),
                extra=tuple(name for name in table.extra if name != header),
                ignore=tuple(name for name in table.ignore if name != header),
            )
            with suppress(PageError):
                cells = [extract(page.document, candidate) for page in pages]
                if _identify_rows(cells) and all(len(set(c.ids or ())) == c.count for c in cells):
                    yield candidate


def _without_id(layout: Layout) -> Layout:
    header = layout.table.id.header[:1] if layout.table.id else ()
    return _with_table(layout, id=None, extra=(*layout.table.extra, *header))


def _with_table(layout: Layout, **keys: object) -> Layout:
    return layout.model_copy(update={"table": layout.table.model_copy(update=keys)})
