"""The placeholder values of a source's lists: from `[each]`, and from the pages of `[[steps]]`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from marketday.config.template import Value
from marketday.crawler import delivery
from marketday.crawler.index_pages import fetch_index_pages
from marketday.crawler.page_reader import PageReader
from marketday.errors import PageError
from marketday.extract import Document
from marketday.http import requests
from marketday.messages import Request
from marketday.prove import (
    Confirmer,
    PageFailure,
    PageResult,
    PageSummary,
    PageUnavailable,
    ReplySizes,
    confirm_values,
)
from marketday.sources import Source, Step
from marketday.urls import path_and_query

Values = dict[str, Value]


def all_values(reader: PageReader, sizes: ReplySizes) -> list[Values]:
    """One set of placeholder values for each list that the source has."""
    source, secrets = reader.source, reader.client.secrets
    found: list[Values] = [{"today": source.today(), **values} for values in source.fixed_values]
    for step in source.steps:
        to_fetch = [secrets.with_ordinary_values(requests.build(step, v)) for v in found]
        pages = _read_step(reader, step, [*dict.fromkeys(to_fetch)], sizes)
        found = [
            v | more for v, request in zip(found, to_fetch, strict=True) for more in pages[request]
        ]
    return found


def label(source: Source, values: Values) -> str:
    """What tells one list from the source's others."""
    return ", ".join(f"{name} {values[name]}" for name in source.list_names)


def _read_step(
    reader: PageReader, step: Step, to_fetch: Sequence[Request], sizes: ReplySizes
) -> dict[Request, list[Values]]:
    """If one page fails, the lists that it leads to are unknown."""
    values: dict[str, list[Values]] = {}

    def describe(document: Document, summary: PageSummary) -> PageSummary:
        delivery.check_success(document, step, has_rows=True)
        values[summary.record.id] = found = _step_values(step, document)
        if not step.each:  # a single value is either there or not
            return replace(summary, row_hashes=[0], total=1)
        return replace(summary, row_hashes=[hash(str([v[n] for n in step.each])) for v in found])

    def read(pages: Sequence[Request]) -> Mapping[Request, PageResult]:
        return fetch_index_pages(reader.client, step, pages, describe)

    def name(request: Request) -> str:
        given = (f"{n} {v}" for n, v in request.context.items() if n in varying)
        page = f"the page {path_and_query(request.url)}"
        return reader.client.secrets.mask(" of ".join([page, *(given if request.body else ())]))

    varying = reader.source.list_names
    confirmer = Confirmer(read, name, reader, reader.client.settings.retries)
    first = dict.fromkeys(to_fetch, PageFailure.not_requested()) | dict(read(to_fetch))
    results = confirm_values(first, confirmer, sizes, reader.source.confirm and bool(step.each))
    pages = {}
    for request, result in results.items():
        if isinstance(result, PageFailure):
            raise PageUnavailable(f"{name(request)} {result.reason}")
        if result.record.id not in values:
            raise PageUnavailable(f"{name(request)} redirects to another site")
        pages[request] = values[result.record.id]
    return pages


def _step_values(step: Step, document: Document) -> list[Values]:
    taken: Values = {name: document.require(pick, name) for name, pick in step.take.items()}
    lists = {name: document.pick_all(pick) for name, pick in step.each.items()}
    for name, pick in step.each.items():
        if not any(lists[name]):
            raise document.lacks(f'{name} at "{pick}"')
    if len({len(values) for values in lists.values()}) > 1:
        raise PageError(f"has lists of different lengths for {', '.join(lists)}")
    rows = (row for row in zip(*lists.values(), strict=True) if row[0]) if lists else [()]
    return [taken | dict(zip(lists, row, strict=True)) for row in dict.fromkeys(rows)]
