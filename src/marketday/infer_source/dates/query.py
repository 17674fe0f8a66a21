"""A request with date placeholders, and the site's replies to it for different days."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from http import HTTPStatus
from typing import Self

from marketday.config.template import Value
from marketday.errors import Cause, MarketdayError, PageError
from marketday.extract import Document
from marketday.http import requests
from marketday.infer_layout import Guess
from marketday.infer_source.probe import ProbeClient
from marketday.infer_source.request_fields import fields_of, with_replaced
from marketday.infer_source.sampler import Sample, Sampler, as_crawled
from marketday.messages import Request, Response
from marketday.prove import Period, periods
from marketday.sources import RequestTemplate, Step

log = logging.getLogger(__name__)

_HAS_DAY = re.compile(r"\{(?:date|from|to)(?:[+-]\d+)?(?:[}|]|:[^}]*%(?:-?d|[+-]?\d*s))")
_DENIALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
_MAX_DENIALS = 3
_LATEST_DAYS = 21
_PRICE_FIELDS = ("product", "low", "avg", "high", "range")


class DateFilterError(MarketdayError):
    """The site has a date filter, but it cannot be used. The message says why."""


class CaptchaError(DateFilterError):
    """No other option of `inspect` helps with such a form."""


ANY_DAY: Period = (date.min, date.max)
"""The period of a request that has no date."""


def today() -> date:
    return datetime.now(UTC).date()


@dataclass(frozen=True, slots=True)
class DateQuery:
    request: RequestTemplate
    example: date | None = None
    """The day that the user's request or the form had."""
    steps: tuple[Step, ...] = ()
    values: Mapping[str, Value] = field(default_factory=dict)
    """What the steps and `each` give. Of a list, one item."""
    each: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The labels of the values that no step can read, by their placeholder."""

    @property
    def is_range(self) -> bool:
        return "from" in self.request.placeholders

    @property
    def is_monthly(self) -> bool:
        return not any(_HAS_DAY.search(sent.text) for sent in fields_of(self.request))

    def period_of(self, day: date) -> Period:
        """The shortest period that can be requested."""
        return periods.month_of(day) if self.is_monthly else (day, day)

    def values_for(self, period: Period) -> dict[str, Value]:
        return {**self.values, "date": period[0], "from": period[0], "to": period[1]}

    def build(self, period: Period) -> Request:
        return requests.build(self.request, self.values_for(period))

    def with_replaced(self, pattern: str, text: str) -> Self:
        return replace(self, request=with_replaced(self.request, pattern, text))


class Responses:
    """Sends each request once."""

    def __init__(self, client: ProbeClient) -> None:
        self.client = client
        self._cache: dict[Request, Response | PageError] = {}

    @property
    def failure(self) -> PageError | None:
        """The first error, if every request has failed."""
        errors = [found for found in self._cache.values() if isinstance(found, PageError)]
        return errors[0] if errors and len(errors) == len(self._cache) else None

    @property
    def is_denied(self) -> bool:
        """Whether the site turns these requests away, so that more guesses would only annoy it."""
        failure = self.failure
        return bool(failure and failure.status in _DENIALS and len(self._cache) >= _MAX_DENIALS)

    def remember(self, request: Request, response: Response) -> None:
        """For a request that was sent in another way."""
        self._cache[request] = response

    def get(self, request: Request, *, again: bool = False) -> Response | PageError:
        if again or request not in self._cache:
            found = self._send(request)
            # A wrong guess is often refused, so only other failures are worth a second attempt.
            if isinstance(found, PageError) and not _is_refusal(found):
                found = self._send(request)
            self._cache[request] = found
        found = self._cache[request]
        return replace(found, context=request.context) if isinstance(found, Response) else found

    def _send(self, request: Request) -> Response | PageError:
        try:
            return self.client.fetch(request, lambda response: response, max_retries=0)
        except PageError as error:
            return error


def _is_refusal(error: PageError) -> bool:
    status = error.status if error.cause == Cause.HTTP_STATUS else None
    is_final = status is not None and status <= HTTPStatus.INTERNAL_SERVER_ERROR
    return is_final and status != HTTPStatus.TOO_MANY_REQUESTS


@dataclass(frozen=True)
class Reply:
    """The first page of the list for a period."""

    query: DateQuery
    period: Period
    document: Document | None = None
    sample: Sample | None = None
    error: PageError | None = None
    has_other_layout: bool = False
    """It has prices, but the layout cannot read them."""

    @cached_property
    def days(self) -> set[date]:
        return set(self.sample.page.days) if self.sample else set()

    @property
    def is_hit(self) -> bool:
        """Whether it has rows, and all are in the period."""
        return (
            bool(self.days) and self.period[0] <= min(self.days) <= max(self.days) <= self.period[1]
        )

    @property
    def is_redirected(self) -> bool:
        request = self.query.build(self.period)
        return bool(self.document and self.document.response.is_redirect_of(request))

    @cached_property
    def prices(self) -> frozenset[tuple[str, ...]]:
        """The rows without the fields that a page may only copy from the request."""
        fields = self.sample.page.cells.fields if self.sample else {}
        return frozenset(zip(*(fields[n] for n in _PRICE_FIELDS if n in fields), strict=True))


@dataclass(frozen=True)
class DateProbe:
    """Asks one query for different days, and reads the replies with one layout."""

    query: DateQuery
    guess: Guess
    encoding: str
    responses: Responses
    replies: dict[Request, Reply] = field(default_factory=dict)

    @property
    def hits(self) -> list[Reply]:
        return [reply for reply in self.replies.values() if reply.is_hit]

    @property
    def oldest_day(self) -> date:
        return min(min(hit.days) for hit in self.hits)

    def changed(self, query: DateQuery | None = None, guess: Guess | None = None) -> Self:
        return replace(self, query=query or self.query, guess=guess or self.guess, replies={})

    def repeated(self, query: DateQuery | None = None, guess: Guess | None = None) -> Self:
        """Like `changed`, with replies for the periods that had rows."""
        changed = self.changed(query, guess)
        for hit in self.hits:
            changed.ask(hit.period)
        return changed

    def ask_latest_weeks(self) -> None:
        """Ask for each day, to meet the rare kinds, such as a holiday or a very busy day."""
        newest = max(hit.period[0] for hit in self.hits)
        for days in range(_LATEST_DAYS):
            self.ask_day(newest - timedelta(days))

    def sampler(self, query: DateQuery, period: Period) -> Sampler:
        client, values = self.responses.client, query.values_for(period)
        return Sampler(client, self.guess.layout, self.encoding, query.request, values)

    def ask_day(self, day: date, query: DateQuery | None = None) -> Reply:
        return self.ask(self.query.period_of(day), query)

    def ask(self, period: Period, query: DateQuery | None = None, *, again: bool = False) -> Reply:
        """Another `query` may differ in its values, such as the market."""
        query = query or self.query
        request = query.build(period)
        if again or request not in self.replies:
            reply = self._read(query, period, self.responses.get(request, again=again))
            log.info(
                "Asked for %s to %s: %s", *period, reply.error or f"{len(reply.sample or ())} rows"
            )
            self.replies[request] = reply
        return self.replies[request]

    def _read(self, query: DateQuery, period: Period, response: Response | PageError) -> Reply:
        if isinstance(response, PageError):
            return Reply(query, period, error=response)
        try:
            sample = self.sampler(query, period).parse(response)
        except PageError as error:
            document = as_crawled(response, self.guess.layout)
            has_prices = self.responses.client.has_prices(response)
            return Reply(query, period, document, error=error, has_other_layout=has_prices)
        return Reply(query, period, sample.document, sample)
