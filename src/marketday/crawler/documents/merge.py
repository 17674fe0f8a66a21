"""Builds one day from all the documents that have prices for it. Nothing is counted twice."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import combinations
from typing import NamedTuple

from marketday.clean.names import Regions, known_regions, region_key
from marketday.clean.text import fold
from marketday.ingest.pages import ParsedPage
from marketday.ingest.slices import true_runs
from marketday.prove import Missing, Proven, RowSpan
from marketday.store.document_index import ListedDocument, PriceFile

_SERIES = ("market", "region", "product", "spec")
_PRICES = ("low", "avg", "high")

_Key = tuple[str, ...]


class Part(NamedTuple):
    document: ListedDocument
    file: PriceFile
    page: ParsedPage


class _Quotes(NamedTuple):
    """A page's rows of one day, by series."""

    rows: dict[_Key, list[int]]
    prices: dict[_Key, set[_Key]]
    """Only for the series that have a price."""


IsCorrection = Callable[[ListedDocument, ListedDocument], bool]


def merge_day(day: date, parts: Sequence[Part], is_correction: IsCorrection) -> Proven | Missing:
    """`parts` are in the order of publication. The last one that prices a series wins it."""
    quotes = _quotes_of_each([part.page for part in parts], day)
    if problem := next(_conflicts(day, parts, is_correction), None):
        return Missing(day, day, problem)
    winners = {key: each for each in quotes for key in each.rows}
    winners |= {key: each for each in quotes for key in each.prices}
    spans = []
    for part, each in zip(parts, quotes, strict=True):
        won = {row for key, rows in each.rows.items() if winners[key] is each for row in rows}
        runs = true_runs(row in won for row in range(max(won, default=-1) + 1))
        spans += [RowSpan(part.file.record, start, stop) for start, stop in runs]
    count = sum(span.stop - span.start for span in spans)
    return Proven({day: count}, spans, "exhausted", datetime.now(UTC))


def have_other_prices(one: ParsedPage, other: ParsedPage, day: date) -> bool:
    old, new = (quotes.prices for quotes in _quotes_of_each([one, other], day))
    return any(new.get(key, prices) != prices for key, prices in old.items())


def _quotes_of_each(pages: Sequence[ParsedPage], day: date) -> list[_Quotes]:
    keys = [_series_by_row(page, day) for page in pages]
    regions = known_regions((key[0], key[1]) for by_row in keys for key in by_row.values())
    return [_quotes(page, by_row, regions) for page, by_row in zip(pages, keys, strict=True)]


def _series_by_row(page: ParsedPage, day: date) -> dict[int, _Key]:
    fields = page.cells.fields

    def part(name: str, row: int) -> str:
        text = fields[name][row] if name in fields else ""
        return "".join((region_key if name == "region" else fold)(text).split())

    rows = (row for row, other in enumerate(page.days) if other == day)
    return {row: tuple(part(name, row) for name in _SERIES) for row in rows}


def _quotes(page: ParsedPage, keys: Mapping[int, _Key], regions: Regions) -> _Quotes:
    fields, found = page.cells.fields, _Quotes(defaultdict(list), defaultdict(set))
    for row, (market, region, *product) in keys.items():
        key = (market, regions[market, region] or "", *product)
        prices = tuple(
            significant_digits(fields[name][row]) if name in fields else "" for name in _PRICES
        )
        found.rows[key].append(row)
        if any(prices):
            found.prices[key].add(prices)
    return found


def significant_digits(price: str) -> str:
    """So that a PDF's "1,50" equals a workbook's "1.5"."""
    return "".join(filter(str.isdecimal, price)).strip("0")


def _conflicts(day: date, parts: Sequence[Part], is_correction: IsCorrection) -> Iterator[str]:
    """Two issues for one day with other prices may differ in something that the layout misses."""
    issues = (part for part in parts if max(part.file.days) == day)
    for old, new in combinations(issues, 2):
        if not have_other_prices(old.page, new.page, day):
            continue
        earlier, later = old.document, new.document
        if earlier is later:
            names = f'two files of "{later.text}"'
        elif not is_correction(later, earlier):
            names = f'"{earlier.text}" and "{later.text}"'
        else:
            continue
        yield (
            f"{names} have other prices for the same products, and neither seems to be a "
            "correction (give them a market or a spec from {link_text}, or use documents.skip)"
        )
