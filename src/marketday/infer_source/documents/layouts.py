"""Chooses the layouts that read a list's issues."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from marketday.clean import Vocabulary
from marketday.crawler.documents.contents import unread_parts
from marketday.errors import PageError
from marketday.extract.cells import select_tables
from marketday.extract.layout import Layout
from marketday.infer_layout import Guess
from marketday.infer_source.links.common_layout import best_guess
from marketday.infer_source.probe import ProbedPage
from marketday.infer_source.sampler import as_crawled
from marketday.ingest.listed_pages import parse_as
from marketday.ingest.pages import ParsedPage
from marketday.sources import Earlier

_PRICES = ("low", "avg", "high")


def choose_layouts(pages: Sequence[ProbedPage]) -> tuple[Guess, list[Earlier]]:
    """One layout for as many pages as it fits, and others for the rest. Some page has a guess."""
    guesses: list[Guess] = []
    earlier: list[Earlier] = []
    left = [page for page in pages if isinstance(page.guess, Guess)]
    while guess := best_guess(left):
        fitting = [parsed for page in left if (parsed := read(page, guess.layout))]
        if not fitting:
            break
        left = [page for page in left if not read(page, guess.layout)]
        if guesses:
            until = max(max(parsed.days) for parsed in fitting)
            while any(other.until == until for other in earlier):
                until += timedelta(days=1)
            earlier.append(Earlier.model_construct(**dict(guess.layout), until=until))
        guesses.append(guess)
    own = next(page.guess for page in pages if isinstance(page.guess, Guess))
    return next(iter(guesses), own), earlier


def read(page: ProbedPage, *layouts: Layout) -> ParsedPage | None:
    """With the first layout that fits, as a crawl would."""
    for layout in layouts:
        with suppress(PageError):
            return parse_as(as_crawled(page.document.response, layout), layout)
    return None


def most_unread_parts(
    pages: Sequence[ProbedPage], layouts: Sequence[Layout], vocabulary: Vocabulary
) -> list[str]:
    """The scans and price tables that are passed over, in the page that has the most."""
    found = (
        unread_parts(as_crawled(page.document.response, parsed.layout), parsed.layout, vocabulary)
        for page in pages
        if (parsed := read(page, *layouts))
    )
    return max(found, key=len, default=[])


def passes_over_own_kind(page: ProbedPage, layouts: Sequence[Layout]) -> bool:
    """Whether a table that is not read has the columns of one that is."""
    if not ((parsed := read(page, *layouts)) and parsed.layout.table.matching):
        return False
    layout = parsed.layout
    document = page.document.opened(layout.table.member, layout.table.encoding)
    table = layout.table.model_copy(update={"all": True, "nth": 1, "titled": None})
    alike = select_tables(document, layout.model_copy(update={"table": table}))
    chosen = [grid.rows for kind in layout.kinds for grid in select_tables(document, kind)]
    return any(grid.rows not in chosen for grid in alike)


def is_misread(page: ProbedPage, parsed: ParsedPage | None) -> bool:
    """Whether the page's own layout gives other days or prices."""
    own = read(page, page.guess.layout) if isinstance(page.guess, Guess) else None
    return bool(own and parsed and (own.days, _prices(own)) != (parsed.days, _prices(parsed)))


def _prices(page: ParsedPage) -> list[list[str]]:
    return [[*page.cells.fields.get(name, ())] for name in _PRICES]
