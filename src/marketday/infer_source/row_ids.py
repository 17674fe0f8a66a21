"""Compares the sampled pages, to choose the rows' id and to notice an unstable order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from marketday.errors import PageError
from marketday.extract import Cells, extract
from marketday.extract.layout import Layout
from marketday.extract.table_spec import Column
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample
from marketday.paginators.indicators import phrases

_NAMING_FIELDS = ("date", "market", "region", "product")


def check_ids(
    layout: Layout, plan: RequestPlan, shown: Sequence[Sample]
) -> tuple[Layout, RequestPlan]:
    """The layout with the right `table.id`, and the plan with the notes and warnings on it."""
    pages = list(plan.pages.values())
    cells = [page.page.cells for page in pages]
    numbering = [name for name in _spare_headers(layout) if _numbers_rows(name, layout, plan)]
    if numbering:
        reason = f"Ignored, because it only numbers the rows: {', '.join(numbering)}."
        layout, plan = _ignoring(numbering, layout), plan.with_note("table.ignore", reason)
        cells = cells if layout.table.id else []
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
    if not layout.table.id and (found := next(_layouts_with_id(layout, pages, numbering), None)):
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


def _numbers_rows(header: str, layout: Layout, plan: RequestPlan) -> bool:
    """Whether the column gives a row's position. In a crawl, that would hide repeated rows."""
    if len(plan.pages) < 2:
        return False
    candidate = _with_id(header, layout)
    try:
        ids = {n: extract(page.document, candidate).ids or () for n, page in plan.pages.items()}
        numbers = {n: [int(text.rstrip(".")) for text in texts] for n, texts in ids.items()}
    except (PageError, ValueError):
        return False
    in_page, rising, falling = set(), set(), set()
    for page, column in numbers.items():
        size = plan.paging.size
        before = (page - 1) * size if size else sum(len(ids[n]) for n in ids if n < page)
        for index, number in enumerate(column):
            in_page.add(number - index)
            rising.add(number - index - before)
            falling.add(number + index + before)
    if {0} in (in_page, rising) or {1} in (in_page, rising):
        return True
    # Real ids may be consecutive too, but then a row does not appear under two of them.
    is_consecutive = 1 in (len(rising), len(falling))
    return is_consecutive and _count_shared(page.rows for page in plan.pages.values()) > 0


def _layouts_with_id(
    layout: Layout, pages: Sequence[Sample], excluded: Sequence[str]
) -> Iterator[Layout]:
    """One page cannot show that a short id belongs to a row, but several pages can."""
    for header in _spare_headers(layout):
        if header not in excluded and phrases.ROW_ID.fullmatch(phrases.plain_name(header)):
            candidate = _with_id(header, layout)
            with suppress(PageError):
                cells = [extract(page.document, candidate) for page in pages]
                if _identify_rows(cells) and all(len(set(c.ids or ())) == c.count for c in cells):
                    yield candidate


def _spare_headers(layout: Layout) -> tuple[str, ...]:
    """The headers of the columns that give no field."""
    table = _without_id(layout).table
    return *table.extra, *table.ignore


def _with_id(header: str, layout: Layout) -> Layout:
    table = _without_id(layout).table
    return _with_table(
        layout,
        id=Column(header=(header,)),
        extra=tuple(name for name in table.extra if name != header),
        ignore=tuple(name for name in table.ignore if name != header),
    )


def _ignoring(headers: Sequence[str], layout: Layout) -> Layout:
    table = layout.table
    return _with_table(
        layout,
        id=None if table.id and set(table.id.header) & set(headers) else table.id,
        extra=tuple(name for name in table.extra if name not in headers),
        ignore=tuple(dict.fromkeys([*table.ignore, *headers])),
    )


def _without_id(layout: Layout) -> Layout:
    header = layout.table.id.header[:1] if layout.table.id else ()
    return _with_table(layout, id=None, extra=(*layout.table.extra, *header))


def _with_table(layout: Layout, **keys: object) -> Layout:
    return layout.model_copy(update={"table": layout.table.model_copy(update=keys)})
