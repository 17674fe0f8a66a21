"""One layout for the tables of many pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from marketday.errors import PageError
from marketday.extract import Cells, extract
from marketday.extract.layout import Layout
from marketday.infer_layout import Guess
from marketday.infer_source import draft
from marketday.infer_source.paging import phrases
from marketday.infer_source.probe import ProbedPage
from marketday.infer_source.sampler import as_crawled

_MAX_TRIED = 4
_ESSENTIAL = ("date", "product", "low", "avg", "high")


def best_guess(visits: Sequence[ProbedPage]) -> Guess | None:
    """The guess that reads the most as each page's own guess does."""
    guessed = [(visit, visit.guess) for visit in visits if isinstance(visit.guess, Guess)]
    own = [(visit, cells) for visit, guess in guessed if (cells := read(visit, guess.layout))]
    by_text = {guess.layout.model_dump_json(): guess for _, guess in reversed(guessed)}
    votes = Counter(guess.layout.model_dump_json() for _, guess in guessed)
    guesses = [by_text[text] for text, _ in votes.most_common(_MAX_TRIED)]
    guesses += [
        replace(guess, layout=_lenient(guess.layout)) for guess in guesses if len(votes) > 1
    ]

    def agreement(guess: Guess) -> tuple[int, int]:
        shared = [_shared(read(visit, guess.layout), cells) for visit, cells in own]
        return sum(map(bool, shared)), sum(shared)

    return max(guesses, key=agreement, default=None)


def read(visit: ProbedPage, layout: Layout) -> Cells | None:
    try:
        return extract(as_crawled(visit.document.response, layout), layout)
    except PageError:
        return None


def allowing_empty(guess: Guess, siblings: Sequence[ProbedPage]) -> Guess:
    """With the words by which a page of the same kind says that it has no rows."""
    texts = (v.document.pick(draft.in_text()) or "" for v in siblings if not read(v, guess.layout))
    if not (said := next(filter(None, map(phrases.NO_ROWS.search, texts)), None)):
        return guess
    table = guess.layout.table.model_copy(update={"empty": draft.in_text(said[0])})
    note = f'A page that says "{said[0]}" has no rows.'
    layout = guess.layout.model_copy(update={"table": table})
    return replace(guess, layout=layout, notes=[*guess.notes, note])


def _shared(cells: Cells | None, own: Cells) -> int:
    """The cells that are read alike; none, if the products are not."""
    if not cells or cells.fields.get("product") != own.fields.get("product"):
        return 0
    return own.count * sum(cells.fields.get(name) == texts for name, texts in own.fields.items())


def _lenient(layout: Layout) -> Layout:
    columns = {
        name: column.model_copy(update={"optional": column.optional or name not in _ESSENTIAL})
        for name, column in layout.columns.items()
    }
    return layout.model_copy(update={"columns": columns})
