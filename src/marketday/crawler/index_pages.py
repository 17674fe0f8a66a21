"""Fetches pages that hold no prices, but lead to them: pages of links, and `[[steps]]`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from xxhash import xxh3_64_intdigest

from marketday.crawler import delivery
from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.http import Client, Job, fetch_all
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageResult, PageSummary, Redirect
from marketday.sources import RequestTemplate

Describe = Callable[[Document, PageSummary], PageSummary]
"""Adds what the page leads to, to a summary that has only the facts of its delivery."""

ANOTHER_SITE = Redirect("another site")


def fetch_index_pages(
    client: Client, template: RequestTemplate, requests: Sequence[Request], describe: Describe
) -> dict[Request, PageResult]:
    """If the site stops answering, the later pages have no result."""

    def read(request: Request, response: Response, ref: RecordRef) -> PageSummary:
        document = Document(response, AUTO, template.encoding)
        summary = delivered(document, ref)
        summary = replace(
            summary,
            end_marked=summary.end_marked and not document.is_unclosed,
            redirect=delivery.find_redirect(template, request, response),
        )
        summary = describe(document, summary)
        # Links and values may hold a token that changes, so two readings agree in their number.
        return replace(summary, fingerprint=len(summary) + len(summary.links))

    jobs = [Job(request, partial(read, request), client.settings.retries) for request in requests]
    results = zip(requests, fetch_all(client, jobs), strict=False)
    return {
        r: _failure(result) if isinstance(result, PageError) else result for r, result in results
    }


def delivered(document: Document, ref: RecordRef) -> PageSummary:
    """A summary with no rows."""
    response = document.response
    at, body = delivery.produced_at(response, datetime.now(UTC)), xxh3_64_intdigest(response.body)
    return PageSummary(ref, at, (), (), body, end_marked=delivery.is_end_marked(document))


def _failure(error: PageError) -> PageResult:
    """A link may lead to another site. It is then a page with no links to follow."""
    if error.cause != Cause.OFF_SITE:
        return PageFailure.of(error)
    return PageSummary.nothing(redirect=ANOTHER_SITE)
