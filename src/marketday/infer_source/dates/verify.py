"""Finds a day with prices, and tests that the site obeys the date that a query asks for."""

import re
from calendar import SATURDAY
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import islice

from marketday.errors import MarketdayError, PageError
from marketday.extract.layout import Layout, Pick
from marketday.infer_source.dates.query import (
    DateFilterError,
    DateProbe,
    DateQuery,
    Reply,
    Responses,
    today,
)
from marketday.infer_source.dates.request_values import with_value
from marketday.infer_source.probe import ProbedPage
from marketday.infer_source.request_fields import fields_of
from marketday.prove import Period

_RECENT_DAYS = (4, 7, 1, 5, 2, 3, 6, 0, 9, 12, 15, 18, 21)
"""How many days ago. The last few days may not be published yet."""
_OLDER_DAYS = (36, 65, 127, 250, 364)
_NEARBY_DAYS = (0, -1, -2, -7, -3, -4, 1, 7, -14, -21, -28, -35)
_NEARBY_MONTHS = (0, -31, -62, 31, -93)
_MAX_SEARCH_REQUESTS = 60
_MAX_SAME_REPLIES = 5
_PADDING_TESTS = 3
_MONTHS = 12
_YEAR_LAST = re.compile(r"%-?[dm].*%-?[dm].*%[YyE]")
_SHIFTS = {
    True: ((r"\{to(?=[:}|])", "{to+1"), (r"\{from(?=[:}|])", "{from-1")),
    False: ((r"\{date(?=[:}|])", "{date+1"), (r"\{date(?=[:}|])", "{date-1")),
}
"""By whether the query is a range, which may exclude its ends. A date may be the issue's."""


def find_working_query(
    queries: Sequence[DateQuery],
    responses: Responses,
    given: ProbedPage | None,
    max_days: int | None = None,
) -> DateProbe | None:
    """The first query that the site obeys. `given` is the reply for the queries' own example."""
    problem: MarketdayError | None = None
    tested: set[int] = set()
    for index, day, page in _pages_with_prices(queries, responses, given, tested, max_days):
        if isinstance(page.guess, MarketdayError):  # another day may be easier to read
            problem = problem or page.guess
            continue
        tested.add(index)
        probe = DateProbe(queries[index], page.guess, page.encoding, responses)
        if verified := _verified(probe, day, page):
            return _with_right_padding(verified)
    if problem and not tested:
        raise DateFilterError(str(problem))
    return None


def _pages_with_prices(
    queries: Sequence[DateQuery],
    responses: Responses,
    given: ProbedPage | None,
    tested: set[int],
    max_days: int | None,
) -> Iterator[tuple[int, date, ProbedPage]]:
    """The likelier a query is, the more days it is tried on. Those in `tested` are skipped."""
    for index, query in enumerate(queries) if given and given.has_prices else ():
        if given and query.example:
            yield index, min(query.example, today()), given
    attempts = [
        ((index + 1) * (rank + 1), index, period)
        for index, query in enumerate(queries)
        for rank, period in enumerate(_periods_to_search(query, max_days))
    ]
    untested = (attempt for attempt in sorted(attempts) if attempt[1] not in tested)
    for _, index, period in islice(untested, _MAX_SEARCH_REQUESTS):
        if responses.is_denied:
            return
        response = responses.get(queries[index].build(period))
        if not isinstance(response, PageError) and responses.client.has_prices(response):
            yield index, period[1], responses.client.infer_page(response)


def _periods_to_search(query: DateQuery, max_days: int | None) -> list[Period]:
    """Days after the 12th come first, because they show the order of day and month."""
    starts = dict.fromkeys([today(), min(query.example or today(), today())])
    recent = [start - timedelta(days) for days in _RECENT_DAYS for start in starts]
    days = sorted(recent, key=lambda day: (day.day <= _MONTHS, day.weekday() >= SATURDAY))
    if max_days:
        # The last few days may have no prices yet, and the late days may be older than the site's.
        days = [day for day in days if day <= recent[0]][: max_days - 1]
        days.append(next(day for day in recent if day.weekday() < SATURDAY))
    days[3:3] = filter(None, [query.example])
    days += (today() - timedelta(days) for days in _OLDER_DAYS)
    found = [query.period_of(day) for day in days]
    if query.is_range and not query.is_monthly:
        found[::2] = [(last - timedelta(6), last) for _, last in found[::2]]
    return list(dict.fromkeys(found))[:max_days]


def _verified(probe: DateProbe, day: date, page: ProbedPage) -> DateProbe | None:
    """The probe with the query and the layout that give the right rows for each day."""
    try:
        shown = probe.sampler(probe.query, (day, day)).parse(page.document.response).page.days
    except PageError:
        return None
    is_echo = _only_repeats_request(probe.guess.layout)
    anchor = day if is_echo else max((d for d in shown if d <= day), default=day)
    if not is_echo:
        if _is_obeyed(probe, anchor):
            return probe
        days = {frozenset(reply.days) for reply in probe.replies.values() if reply.days}
        # A date beside the table that never changes is something else, such as today's.
        is_echo = len(days) == 1 and has_one_date(probe.guess.layout)
    if is_echo:
        return _verified_without_dates(probe, day)
    shifted = (probe.changed(query) for query in _shifted(probe.query))
    return next((other for other in shifted if _is_obeyed(other, anchor)), None)


def _verified_without_dates(probe: DateProbe, day: date) -> DateProbe | None:
    reason = (
        "The page does not show the date of its prices, so rows get the date that is requested."
    )
    probe = probe.changed(guess=with_value(probe.guess, "date", "{date}", reason))
    needs_late_day = any(_YEAR_LAST.search(sent.text) for sent in fields_of(probe.query.request))
    return probe if _is_obeyed(probe, day, needs_late_day=needs_late_day) else None


def _is_obeyed(probe: DateProbe, anchor: date, *, needs_late_day: bool = False) -> bool:
    """Whether two periods give different prices, each with its own dates."""
    if probe.query.is_monthly:
        days = [(anchor.replace(day=15) + timedelta(n)).replace(day=1) for n in _NEARBY_MONTHS]
    else:
        days = [anchor + timedelta(n) for n in _NEARBY_DAYS]
    for day in days:
        if day > today() or (needs_late_day and day.day <= _MONTHS):
            continue
        probe.ask_day(day)
        hits = probe.hits
        if len(hits) > 1 and (
            len({hit.prices for hit in hits}) > 1 or not has_one_date(probe.guess.layout)
        ):
            return True
        with_rows = [reply for reply in probe.replies.values() if reply.days]
        is_ignored = len({reply.prices for reply in with_rows}) == 1
        if is_ignored and len(with_rows) >= _MAX_SAME_REPLIES + 3 * bool(hits):
            break
    return False


def _shifted(query: DateQuery) -> Iterator[DateQuery]:
    if query.is_monthly:
        return
    later, earlier = _SHIFTS[query.is_range]
    yield query.with_replaced(*later)
    yield query.with_replaced(*earlier)
    if query.is_range:
        yield query.with_replaced(*later).with_replaced(*earlier)


def has_one_date(layout: Layout) -> bool:
    """Whether all rows get their date from one place outside the table."""
    table = layout.table
    across = table.across and (table.across.dates or table.across.field == "date")
    in_table = "date" in layout.columns or across or "date" in (table.groups, table.title)
    return "date" in layout.values and not in_table


def _only_repeats_request(layout: Layout) -> bool:
    """Whether the date is a constant, or is read from the URL or the search form."""
    pick: Pick | None = layout.values.get("date") if has_one_date(layout) else None
    return bool(pick and (pick.text or pick.url or pick.attribute or "option" in (pick.css or "")))


def _with_right_padding(probe: DateProbe) -> DateProbe:
    """A date such as 12/25 does not show whether the site wants 01/05 or 1/5."""
    # A site usually pads both or neither, so the day's test changes the month too.
    for number, directives in (("day", "dm"), ("month", "m")):
        query, hits = _with_other_padding(probe.query, directives), probe.hits
        if query == probe.query or any(getattr(hit.period[0], number) < 10 for hit in hits):
            continue
        other = probe.changed(query)
        for day in islice(_same_weekdays(hits[0], number), _PADDING_TESTS):
            if probe.ask_day(day).is_hit:
                break
            if other.ask_day(day).is_hit:
                probe = other
                for hit in hits:
                    probe.ask(hit.period)
                break
    return probe


def _with_other_padding(query: DateQuery, directives: str) -> DateQuery:
    """A compact date, such as 20240105, always has its zeros."""
    separate = rf"([{directives}])(?!%)(?=[^{{}}]*\}})"
    unpadded = query.with_replaced(rf"(?<!%.)%{separate}", r"%-\1")
    return unpadded if unpadded != query else query.with_replaced(f"%-{separate}", r"%\1")


def _same_weekdays(hit: Reply, number: str) -> Iterator[date]:
    """Earlier days whose "day" or "month" has one digit."""
    days = (hit.period[0] - timedelta(weeks=weeks) for weeks in range(1, 53))
    return (day for day in days if getattr(day, number) < 10)
