"""Learns how a site says that a day has no prices, from its replies for such days."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from http import HTTPStatus

from marketday.crawler.delivery import check_success
from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.layout import Pick
from marketday.infer_layout import Guess
from marketday.infer_source.dates import page_guards, words
from marketday.infer_source.dates.query import ANY_DAY, DateProbe, Reply, today
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import edited
from marketday.infer_source.sampler import visible_text
from marketday.infer_source.status_codes import with_success_code
from marketday.paginators.indicators import phrases, totals

EMPTY_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_CONTEXT = 60
"""How many characters of a page's text a marker has on each side of the missing table."""
_MAX_DATA_LENGTH = 600
_MAX_MARKERS = 3
_TOKEN_IN_TEXT = re.compile(r"(?P<varies>\d+)|(?P<space>\s+)|.", re.DOTALL)
_TOKEN_IN_DATA = re.compile(
    r"(?P<varies>(?=[\w-]*\d)[\w-]{8,}(?:[ :.]\d+)*|\d+[/.]\d+[/.]\d+)|(?P<space>\s+)|.",
    re.DOTALL | re.ASCII,
)
"""Dates, times and ids may vary. Short numbers may not, because they are status codes."""


def with_empty_days(
    probe: DateProbe, plan: RequestPlan, earliest: date
) -> tuple[Guess, RequestPlan]:
    """Set the keys with which a crawl recognises each kind of reply that had no prices."""
    replies = [reply for reply in probe.replies.values() if reply.period[0] <= today()]
    plan = _with_other_days(_with_statuses(plan, replies), replies)
    plan = with_success_code(plan, (r.sample for r in replies if r.sample is not None))
    errors = _server_errors(probe, replies)
    if any(reply.sample is not None and not reply.sample for reply in replies):
        plan = page_guards.with_rejected(plan, errors, "a server's error")
    unclear = [reply for reply in replies if _is_unclear(reply, plan)]
    guess = probe.guess
    if patterns := [*_markers(probe, plan, unclear)]:
        pattern = "|".join(patterns)
        marker = _as_pick(
            probe, f"{page_guards.unless(errors)}.*?(?:{pattern})" if errors else pattern
        )
        unclear = [r for r in unclear if not (r.document and r.document.pick_all(marker))]
        table = guess.layout.table.model_copy(update={"empty": marker})
        guess = replace(guess, layout=guess.layout.model_copy(update={"table": table}))
        note = "This is in the replies for days without prices, and in none that has rows."
        note += " It does not count beside a server's error." if errors else ""
        plan = plan.with_note("table.empty", f"`table.empty` marks an empty day. {note}")
    unclear = [reply for reply in unclear if reply.period[1] >= earliest]
    # A reply that was a passing fault needs no key.
    again = (probe.ask(reply.period, reply.query, again=True) for reply in unclear[:_MAX_MARKERS])
    if reply := next((reply for reply in again if _is_unclear(reply, plan)), None):
        plan = plan.with_warning(_warning(reply))
    return guess, plan


def _server_errors(probe: DateProbe, replies: Sequence[Reply]) -> list[str]:
    """Patterns for the errors that the site shows neither with rows nor on most empty days."""
    if probe.guess.layout.table.format != "html":
        return []
    with_rows = (reply.sample.document for reply in replies if reply.sample)
    errors = page_guards.absent_from(with_rows, words.SERVER_ERRORS)
    empty = [reply.document for reply in replies if reply.document and not reply.sample]
    counts = Counter(error for page in empty for error in page_guards.absent_from([page], errors))
    return [error for error in errors if 2 * counts[error] >= len(empty)]


def _with_statuses(plan: RequestPlan, replies: Sequence[Reply]) -> RequestPlan:
    seen = [reply.error.status for reply in replies if reply.error]
    if not (statuses := [int(status) for status in EMPTY_STATUSES if seen.count(status) > 1]):
        return plan
    plan = replace(plan, request=edited(plan.request, empty=statuses))
    return plan.with_note("request.empty", f"A day without prices has the status {statuses[0]}.")


def _with_other_days(plan: RequestPlan, replies: Sequence[Reply]) -> RequestPlan:
    others = [reply for reply in replies if reply.days and not reply.is_hit]
    redirected = [reply for reply in replies if reply.is_redirected]
    if len(others) > 1:
        result = f"shows another day: {max(others[0].days)} for {others[0].period[0]}"
    elif len(redirected) > 1 and not any(reply.is_hit for reply in redirected):
        result = "redirects to another page"
    else:
        return plan
    note = f"For a day without prices, the site {result}."
    return replace(plan, shows_other_day=True).with_note("closed_shows_other_day", note)


def _is_unclear(reply: Reply, plan: RequestPlan) -> bool:
    """Whether a crawl would take it for a failure."""
    if reply.sample is None:
        return not (reply.error and reply.error.status in plan.request.empty)
    if reply.sample:
        return False
    with suppress(PageError):
        check_success(reply.sample.document, plan.request, has_rows=False)
        total = plan.paging.total
        return bool(total and totals.read_count(reply.sample, total) is None)
    return True


def _markers(probe: DateProbe, plan: RequestPlan, unclear: Sequence[Reply]) -> Iterator[str]:
    """Patterns that match empty replies each time they are read, and no page with rows."""
    with_rows = [reply.sample.document for reply in probe.replies.values() if reply.sample]
    with_rows += (page.document for page in plan.pages.values())
    with_rows += (r.document for r in unclear if r.document and r.has_other_layout)
    left = [
        (reply, reply.document)
        for reply in unclear
        if reply.document
        and not (reply.has_other_layout or (reply.error and reply.error.cause == Cause.TRUNCATED))
    ]
    for _ in range(_MAX_MARKERS):
        if not left:
            return
        reply, document = left.pop(0)
        for pattern, is_known in _candidates(probe, document, with_rows[0]):
            pick = _as_pick(probe, pattern)
            others = [(r, page) for r, page in left if not page.pick_all(pick)]
            is_repeated = len(others) < len(left)
            if (is_known or is_repeated) and not any(page.pick_all(pick) for page in with_rows):
                again = probe.ask(reply.period, reply.query, again=True).document
                if again and again.pick_all(pick):
                    left = others
                    yield pattern
                    break


def _candidates(
    probe: DateProbe, empty: Document, with_rows: Document
) -> Iterator[tuple[str, bool]]:
    """Each pattern, and whether its words are known to mean "no rows"."""
    text, usual = (page.pick(_as_pick(probe, None)) or "" for page in (empty, with_rows))
    phrase = phrases.NO_ROWS.search(text)
    if probe.guess.layout.table.format != "html":
        # All of it, because an error may differ only in its code.
        if len(text) <= _MAX_DATA_LENGTH and (phrase or not _tells_of_failure(text, usual)):
            yield rf"^\s*{_generalised(text, _TOKEN_IN_DATA)}\s*$", bool(phrase)
        return
    if _tells_of_failure(text, usual):
        return
    if phrase:
        yield _generalised(phrase[0], _TOKEN_IN_TEXT), True
    # In any language: the text where the table would be. An error's message would interrupt it.
    text, usual = (" ".join(re.sub(r"\d+", "0", words).split()) for words in (text, usual))
    gap = next((n for n, char in enumerate(text) if char != usual[n : n + 1]), len(text))
    start, end = max(gap - _CONTEXT, 0), gap + _CONTEXT
    pattern = _generalised(text[start:end], _TOKEN_IN_TEXT)
    yield r"^\s*" * (start == 0) + pattern + r"\s*$" * (end >= len(text)), False


def _tells_of_failure(text: str, usual: str) -> bool:
    return len(words.FAILURE.findall(text)) > len(words.FAILURE.findall(usual))


def _generalised(text: str, tokens: re.Pattern[str]) -> str:
    varies = r"\d+" if tokens is _TOKEN_IN_TEXT else r"[\w :./-]+"
    return "".join(
        varies if token["varies"] else r"\s*" if token["space"] else re.escape(token[0])
        for token in tokens.finditer(text)
    )


def _as_pick(probe: DateProbe, pattern: str | None) -> Pick:
    if probe.guess.layout.table.format == "html":
        return visible_text(pattern)
    return Pick(pattern=pattern or "(?s).+")


def _warning(reply: Reply) -> str:
    problem = reply.error.in_full() if reply.error else "has no rows, and no sign of success"
    page = "The page for " + ("one option" if reply.period == ANY_DAY else str(reply.period[1]))
    if reply.has_other_layout:
        return (
            f"{page} has prices in another layout: it {problem}. A crawl "
            "holds such days back. Inspect that page, or set `dates.earliest` to a later day."
        )
    return (
        f"{page} {problem}. A crawl cannot tell that from a failure, so it "
        "holds such days back. If that is how the site shows a day without prices, let "
        "`table.empty` match the response, or add its HTTP status to `request.empty`."
    )
