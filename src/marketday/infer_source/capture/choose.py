"""Finds the request with the prices among all that a browser made."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from marketday.config.template import placeholders
from marketday.errors import MarketdayError
from marketday.infer_layout import NoPrices
from marketday.infer_source.capture import words
from marketday.infer_source.capture.exchange import Capture, Exchange
from marketday.infer_source.capture.parts import SplitRequest
from marketday.infer_source.capture.replay import replay
from marketday.infer_source.capture.replies import Prices, Reader, Reading, is_question
from marketday.infer_source.capture.safety import (
    is_same_site,
    may_have_data,
    may_replay,
    says_it_changes,
    says_it_reads,
)
from marketday.infer_source.capture.variants import differing_names, is_sibling
from marketday.infer_source.request_fields import fields_of
from marketday.limits import MAX_REPLAYED_REQUESTS
from marketday.localized import name_list
from marketday.messages import Response
from marketday.sources import RequestTemplate

log = logging.getLogger(__name__)

_MAX_NAMED = 5
_COPY_ONE = 'save its "Copy as cURL" and inspect that file.'


class Choice(NamedTuple):
    exchange: Exchange
    notes: list[str]
    warnings: list[str]
    others: Sequence[Exchange] = ()
    """The other requests that have prices."""


class _Found(NamedTuple):
    exchange: Exchange
    reading: Reading
    size: int
    """Of the reply, in bytes."""


def choose_request(capture: Capture, reader: Reader) -> Choice:
    """Saved replies are read first. A request is sent again only if none of them has prices."""
    exchanges, page = capture.exchanges, capture.page
    if len(exchanges) == 1 and not exchanges[0].response:
        return Choice(exchanges[0], [], [])
    found = [*_saved_prices(exchanges, reader)]
    unread = {_key(e): e for e in exchanges if not e.response and may_have_data(e)}
    if not _usable(found, page):
        allowed = (e for e in unread.values() if may_replay(e, page))
        replayed = sorted(allowed, key=says_it_reads, reverse=True)[:MAX_REPLAYED_REQUESTS]
        found += _live_prices(replayed, reader)
        unread = {key: e for key, e in unread.items() if e not in replayed}
    if not (usable := _usable(found, page) or _usable(found)):
        raise NoPrices(
            _no_prices_message(capture, [*(f.exchange for f in found), *unread.values()])
        )
    best = _fullest(usable).exchange
    where = "" if is_same_site(best.request.url, page) else " It is on another site than the page."
    others = [f.exchange for f in found if _key(f.exchange) != _key(best)]
    unsure = [e for e in unread.values() if says_it_reads(e) and may_replay(e, page)]
    problem = "These requests have no saved reply, and were not tried"
    warnings = [f"{problem}: {_listed(map(str, unsure))}. To use one, {_COPY_ONE}"] * bool(unsure)
    return Choice(best, [f"The prices are in the reply to {best}.{where}"], warnings, others)


def unread_warnings(choice: Choice, planned: RequestTemplate) -> list[str]:
    """Names the other requests with prices, except those that the `planned` one covers."""
    named = []
    for other in choice.others:
        names = _fixed_differences(choice.exchange, other, planned)
        if str(other) != str(choice.exchange) or not all(names):
            named.append(str(other))
        elif names:
            named.append(f"{other} with another {' and '.join(names)}")
    problem = "Other requests have prices too, and are not read"
    return [f"{problem}: {_listed(named)}. To use one, {_COPY_ONE}"] * bool(named)


def unread_lists(choice: Choice, planned: RequestTemplate, reader: Reader) -> list[str]:
    """Names the requests for other parts of the same list, such as `/fruit` beside `/roots`."""
    chosen = choice.exchange
    own = _saved_rows(chosen, reader)
    parts = [
        str(other)
        for other in choice.others
        if is_sibling(chosen, other) and "" in _fixed_differences(chosen, other, planned)
        if not (own and (rows := _saved_rows(other, reader)) and rows <= own)
    ]
    return [f"The page has other rows of the same kind in {_listed(parts)}."] * bool(parts)


def _saved_rows(exchange: Exchange, reader: Reader) -> set[str]:
    reading = exchange.response and reader.read(exchange.response)
    return set(reading.rows) if isinstance(reading, Prices) else set()


def _fixed_differences(chosen: Exchange, other: Exchange, planned: RequestTemplate) -> list[str]:
    """The parameters in which the two differ, and that the `planned` request does not vary."""
    varied = {f.name for f in fields_of(planned) if f.name and placeholders(f.text)}
    path, other_path = (urlsplit(url).path for url in (planned.url, other.request.url))
    if re.fullmatch(re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(path)), other_path):
        varied.add("")
    return [name for name in differing_names(chosen, other) if name not in varied]


def has_prices(exchanges: Sequence[Exchange], reader: Reader) -> bool:
    return any(_saved_prices(exchanges, reader))


def _usable(found: Sequence[_Found], site: str | None = None) -> list[_Found]:
    """Those that a source may send again and again: on `site`, or else anywhere."""
    return [
        f
        for f in found
        if (f.exchange.is_page or not says_it_changes(f.exchange))
        and (not site or is_same_site(f.exchange.request.url, site))
    ]


def _saved_prices(exchanges: Sequence[Exchange], reader: Reader) -> Iterator[_Found]:
    for exchange in filter(may_have_data, exchanges):
        if exchange.response and 200 <= exchange.response.status < 300:
            yield from _if_prices(exchange, exchange.response, reader)


def _if_prices(exchange: Exchange, response: Response, reader: Reader) -> Iterator[_Found]:
    reading = reader.read(response)
    if isinstance(reading, Prices) or is_question(reading):
        log.info("%s has prices", exchange)
        yield _Found(exchange, reading, len(response.body))


def _live_prices(exchanges: Sequence[Exchange], reader: Reader) -> Iterator[_Found]:
    for exchange in exchanges:
        with suppress(MarketdayError):
            request = SplitRequest.of(exchange)
            yield from _if_prices(exchange, replay(request, request.parts, reader), reader)


def _fullest(found: Sequence[_Found]) -> _Found:
    """The rows of a table that raises a question are not known, so it competes by its bytes."""
    best = max(found, key=lambda f: f.reading.list_size if isinstance(f.reading, Prices) else 0)
    return max([best, *(f for f in found if is_question(f.reading))], key=lambda f: f.size)


def _no_prices_message(capture: Capture, passed_over: Sequence[Exchange]) -> str:
    texts = [exchange.request.url for exchange in capture.exchanges] + [
        exchange.response.body.decode(errors="replace")
        for exchange in capture.exchanges
        if exchange.response and may_have_data(exchange)
    ]
    lines = [
        "No request with a price table was found.",
        *capture.obstacles,
        *(advice for sign, advice in words.OBSTACLES.items() if any(map(sign.search, texts))),
    ]
    if passed_over:
        lines.append(
            "These were not tried, because they may change something, go to another site or are "
            f"too many: {_listed(map(str, passed_over))}."
        )
    return "\n".join(
        [*lines, f"If your own browser shows the prices, find their request, {_COPY_ONE}"]
    )


def _key(exchange: Exchange) -> tuple[str, bytes]:
    """Equal for a request that was repeated, also with another cache buster."""
    return words.TIME_OR_RANDOM.sub("", exchange.request.url), exchange.request.body


def _listed(requests: Iterable[str]) -> str:
    return name_list(requests, _MAX_NAMED)
