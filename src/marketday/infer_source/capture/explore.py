"""From a browser's requests to a plan that needs no browser, and holds no secret."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from marketday.errors import MarketdayError, PageError, errors_prefixed
from marketday.extract import Document
from marketday.http import Secrets, requests
from marketday.infer_layout import NoPrices
from marketday.infer_source.capture import variants, words
from marketday.infer_source.capture.choose import choose_request, unread_lists, unread_warnings
from marketday.infer_source.capture.exchange import Capture, Exchange
from marketday.infer_source.capture.needs import Needs, NeedsFinder
from marketday.infer_source.capture.parts import (
    AnyRequest,
    Part,
    Place,
    SplitRequest,
    headers_of,
    secret_values,
    with_placeholders,
)
from marketday.infer_source.capture.replies import Prices, Reader
from marketday.infer_source.capture.request_template import body_warnings
from marketday.infer_source.capture.safety import may_have_data, may_replay
from marketday.infer_source.documents.explore import candidates, explore_documents
from marketday.infer_source.explore import Exploration, explore_request
from marketday.infer_source.plan import RequestPlan
from marketday.sources import secret_fields

_MIN_HIDDEN_LENGTH = 6
_VISIT_COOKIES = "COOKIES_OF_THE_FIRST_VISIT"
_TABS = {
    Place.HEADER: "Headers",
    Place.COOKIE: "Cookies",
    Place.PARAMETER: "Payload (in Firefox, Request)",
}
"""Where the developer tools show a request's parts."""


def explore_capture(capture: Capture, reader: Reader) -> Exploration:
    try:
        return _explore_prices(capture, reader)
    except NoPrices:
        if found := next(_lists_of_documents(capture, reader), None):
            return found
        raise


def _lists_of_documents(capture: Capture, reader: Reader) -> Iterator[Exploration]:
    """A script may fill a page with links to issues. That list must need no secret."""
    for exchange in capture.exchanges:
        saved = exchange.response
        is_list = saved and may_have_data(exchange) and candidates(Document(saved), "utf-8")
        if len(capture.exchanges) == 1 or (is_list and may_replay(exchange, capture.page)):
            with suppress(PageError):
                request = SplitRequest.of(exchange)
                public = (p for p in request.parts if p.may_be_public or not p.variable)
                template = request.keeping([replace(part, variable=None) for part in public])
                client = reader.probe_client(Secrets(template, set()))
                page = client.fetch_page(requests.build(template, {}), lambda _: True)
                yield from filter(None, [explore_documents(template, page, client)])


def _explore_prices(capture: Capture, reader: Reader) -> Exploration:
    chosen, notes, warnings, others = choice = choose_request(capture, reader)
    with _errors_without_secrets(chosen):
        request = SplitRequest.of(chosen)
        finder = NeedsFinder(capture, chosen, request, reader)
        needs = finder.find()
        parts = [_safe_to_redact(part, needs.prices) for part in needs.parts]
        found = _explore(request, parts, needs, reader)
        selectors = [*variants.find_variants(capture, chosen, others, found)]
        read = partial(finder.read_with, needs)
        found = variants.with_variants(found, selectors, needs.prices, read)
    supplied = [part for part in parts if part.variable and not needs.visit.gives(part)]
    warnings += [
        *unread_warnings(choice, found.plan.request),
        *body_warnings(chosen),
        *_changed_reply_warnings(chosen, needs.prices, reader),
        *_variable_warnings(supplied, needs),
    ]
    notes = [*capture.notes, *notes, *_parts_notes(request.parts, parts)]
    plan = replace(found.plan, warnings=[*found.plan.warnings, *warnings])
    plan = plan.with_note("request", " ".join(notes)) if notes else plan
    plan = plan.with_unread_lists(unread_lists(choice, plan.request, reader))
    return found._replace(plan=_with_visit_note(plan, needs))


def _explore(
    request: SplitRequest, parts: Sequence[Part], needs: Needs, reader: Reader
) -> Exploration:
    """What the visit gave is sent as variables here. A crawl gets it from the visit's steps."""
    visit, sent = needs.visit, [*parts]
    if cookies := "; ".join(f"{name}={value}" for name, value in visit.cookies.items()):
        sent.append(Part(Place.COOKIE, "", cookies, _VISIT_COOKIES))
    template, values = request.keeping(sent), secret_values(sent)
    client = reader.probe_client(Secrets(template, set(values), given=values))
    found = explore_request(template, client)

    def for_crawl(request: AnyRequest) -> AnyRequest:
        if "Cookie" in request.headers:
            others = {name: value for name, value in request.headers.items() if name != "Cookie"}
            request = request.model_copy(update={"headers": others | headers_of(parts)})
        return with_placeholders(request, visit.placeholders)

    steps = (*visit.steps, *map(for_crawl, found.plan.steps))
    return found._replace(
        plan=replace(found.plan, request=for_crawl(found.plan.request), steps=steps)
    )


def _safe_to_redact(part: Part, prices: Prices) -> Part:
    """A variable's value is redacted from replies, which must not happen to a market's name."""
    is_in_rows = any(part.value in row for row in prices.rows)
    is_word = not secret_fields.looks_random(part.value) or part.value.isdecimal()
    if len(part.value) < _MIN_HIDDEN_LENGTH or not part.variable:
        return part
    if not (is_in_rows or (is_word and part.value in Document(prices.response).text)):
        return part
    if part.place is Place.COOKIE:
        return replace(part, prefix="", value=part.prefix + part.value)
    return replace(part, variable=None) if is_in_rows and "{" not in part.value else part


def _parts_notes(captured: Sequence[Part], needed: Sequence[Part]) -> Iterator[str]:
    if needed:
        yield f"The site needs {', '.join(map(str, needed))}."
    if len(captured) > len(needed):
        yield f"The browser's {'other ' * bool(needed)}headers and cookies are left out."


def _with_visit_note(plan: RequestPlan, needs: Needs) -> RequestPlan:
    if not needs.visit.steps:
        return plan
    given = ["cookies"] * bool(needs.visit.cookies) + ["a token"] * bool(needs.visit.tokens)
    pages = " and ".join(step.url for step in needs.visit.steps)
    return plan.with_note("steps", f"A crawl first opens {pages}, for {' and '.join(given)}.")


def _variable_warnings(supplied: Sequence[Part], needs: Needs) -> Iterator[str]:
    for part in supplied:
        is_whole_cookie = part.place is Place.COOKIE and not part.prefix
        form = f', as "{part.name}=value"' if is_whole_cookie else ""
        after = f' after "{part.prefix}"' if part.place is Place.HEADER and part.prefix else ""
        yield (
            f"Set the environment variable {part.variable} to the value of {part}{form}{after}. "
            f"To see it, click the request in your browser's Network tab, then {_TABS[part.place]}."
        )
        if words.SIGNATURE.search(part.name):
            yield (
                f"The page's script seems to sign each request with {part}. marketday cannot "
                "sign, so the source may fail for other pages or days, or once the value expires."
            )
    if needs.selects_rows:
        yield (
            "Without those values the site gives other prices, and no error. If they can expire, "
            "a crawl may then store the wrong list: prefer a request that names the market itself."
        )


def _changed_reply_warnings(chosen: Exchange, live: Prices, reader: Reader) -> Iterator[str]:
    saved = chosen.response and reader.read(chosen.response)
    if isinstance(saved, Prices) and set(saved.rows).isdisjoint(live.rows):
        yield (
            "The site now gives none of the rows that the browser got. That is normal for an old "
            "file. Otherwise a choice such as the market was in a cookie that the file lacks: "
            'use "Copy as cURL" instead.'
        )


@contextmanager
def _errors_without_secrets(chosen: Exchange) -> Iterator[None]:
    """An error may quote a reply, and a reply may repeat what was sent."""
    try:
        with errors_prefixed(str(chosen)):
            yield
    except MarketdayError as error:
        message, headers = str(error), chosen.request.headers
        secret = " ".join(v for name, v in headers if not words.PUBLIC_HEADER.fullmatch(name))
        for value in filter(secret_fields.looks_random, re.split(r"[\s;=]", secret)):
            # A quotation may be cut off, so the start of a value is enough.
            message = re.sub(rf"{re.escape(value[:8])}[^\s;,\"']*", "***", message)
        raise type(error)(message) from None
