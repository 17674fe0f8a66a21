"""Chooses one layout for the tables of many pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from marketday.errors import PageError
from marketday.extract import Cells, extract
from marketday.extract.layout import Column, Layout, TableLayout
from marketday.fields import FieldName
from marketday.infer_layout import Guess
from marketday.infer_source.probe import ProbedPage
from marketday.infer_source.sampler import as_crawled, visible_text
from marketday.paginators.indicators import phrases

_MAX_CANDIDATES = 4
_REQUIRED_COLUMNS = ("date", "product", "low", "avg", "high")


def best_guess(pages: Sequence[ProbedPage]) -> Guess | None:
    """The guess that agrees with each page's own guess on the most pages, then the most cells."""
    guessed = [(page, page.guess) for page in pages if isinstance(page.guess, Guess)]
    own = [(page, cells) for page, guess in guessed if (cells := try_extract(page, guess.layout))]
    by_text = {guess.layout.model_dump_json(): guess for _, guess in reversed(guessed)}
    votes = Counter(guess.layout.model_dump_json() for _, guess in guessed)
    guesses = [by_text[text] for text, _ in votes.most_common(_MAX_CANDIDATES)]
    if len(votes) > 1:
        guesses += [replace(g, layout=_with_optional_columns(g.layout)) for g in guesses]

    def agreement(guess: Guess) -> tuple[int, int]:
        equal = [_count_equal_cells(try_extract(page, guess.layout), cells) for page, cells in own]
        return sum(map(bool, equal)), sum(equal)

    return max(guesses, key=agreement, default=None)


def try_extract(page: ProbedPage, layout: Layout) -> Cells | None:
    try:
        return extract(as_crawled(page.document.response, layout), layout)
    except PageError:
        return None


def with_empty_marker(guess: Guess, siblings: Sequence[ProbedPage]) -> Guess:
    """Set `table.empty`, if a page with a similar URL says in words that it has no rows."""
    without_table = (page for page in siblings if not try_extract(page, guess.layout))
    texts = (page.document.pick(visible_text()) or "" for page in without_table)
    if not (marker := next(filter(None, map(phrases.NO_ROWS.search, texts)), None)):
        return guess
    table = guess.layout.table.model_copy(update={"empty": visible_text(marker[0])})
    note = f'A page that says "{marker[0]}" has no rows.'
    layout = guess.layout.model_copy(update={"table": table})
    return replace(guess, layout=layout, notes=[*guess.notes, note])


def _count_equal_cells(cells: Cells | None, own: Cells) -> int:
    """The number of cells in the columns that are equal. Zero if the products differ."""
    if not cells or cells.fields.get("product") != own.fields.get("product"):
        return 0
    return own.count * sum(cells.fields.get(name) == texts for name, texts in own.fields.items())


def _with_optional_columns(layout: Layout) -> Layout:
    more = [part.model_copy(update={"columns": _optional_columns(part)}) for part in layout.more]
    return layout.model_copy(update={"columns": _optional_columns(layout), "more": tuple(more)})


def _optional_columns(part: TableLayout) -> dict[FieldName, Column]:
    return {
        name: column if name in _REQUIRED_COLUMNS else column.model_copy(update={"optional": True})
        for name, column in part.columns.items()
    }
