"""Notices a site that puts the requested date on another day's prices. A crawl could not."""

import json
import re
from calendar import day_name
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from marketday.infer_source.dates import page_guards, words
from marketday.infer_source.dates.date_places import places_of_date
from marketday.infer_source.dates.query import DateFilterError, DateProbe, Reply, today
from marketday.infer_source.dates.request_values import with_pick
from marketday.infer_source.dates.slots import formats_of
from marketday.infer_source.dates.verify import has_one_date
from marketday.infer_source.plan import RequestPlan
from marketday.prove import Period

_MAX_NOTICES = 3
_DAYS_AHEAD = 45
_MAX_EQUAL_MONTHS = 3
_CONSEQUENCE = "So a closed day cannot be told from an open one."


def check_future(probe: DateProbe) -> None:
    if probe.changed().ask_day(today() + timedelta(_DAYS_AHEAD)).is_hit:
        raise DateFilterError(f"The site has prices even for a day in the future. {_CONSEQUENCE}")


def with_notice_date(probe: DateProbe) -> DateProbe:
    """If a reply names the day whose prices it repeats, read the date there."""
    if not _may_repeat(probe):
        return probe
    probe.ask_latest_weeks()
    return _with_date_of_notice(probe) or _with_second_date(probe) or probe


def _with_date_of_notice(probe: DateProbe) -> DateProbe | None:
    """For a notice that only the pages of closed days have."""
    layout = probe.guess.layout
    pick, repeats = layout.values["date"], _repeats(probe)
    if not (pick.css and pick.pattern):
        return None
    for original, copy in repeats:
        for notice in _notices(probe, copy):
            has_notice = f":lexbor-contains({json.dumps(notice, ensure_ascii=False)})"
            css = f"body {has_notice}, body:not(:has({has_notice})) :is({pick.css})"
            values = {**layout.values, "date": pick.model_copy(update={"css": css})}
            note = f'On a page that says "{notice}", the date is read from that notice.'
            guess = replace(
                probe.guess,
                layout=layout.model_copy(update={"values": values}),
                notes=[*probe.guess.notes, note],
            )
            changed = probe.repeated(guess=guess)
            is_read = changed.ask(copy.period).days == original.days
            if is_read and len(changed.hits) >= len(probe.hits) - len(repeats):
                return changed
    return None


def _with_second_date(probe: DateProbe) -> DateProbe | None:
    """For a date that every reply has, such as "Last updated", beside the one requested."""
    for original, copy in _repeats(probe):
        assert copy.sample
        for pick, text in places_of_date(copy.sample, original.period[0]):
            for format in dict.fromkeys([probe.guess.layout.table.date_format, *formats_of(text)]):
                reason = (
                    f'The date is read where a closed day shows an earlier one, as in "{text}".'
                )
                guess = with_pick(probe.guess, "date", pick, reason)
                table = guess.layout.table.model_copy(update={"date_format": format})
                layout = guess.layout.model_copy(update={"table": table})
                changed = probe.repeated(guess=replace(guess, layout=layout))
                is_read = changed.ask(copy.period).days == original.days
                if is_read and all(_has_true_date(changed, hit.period) for hit in probe.hits):
                    return changed
    return None


def _has_true_date(probe: DateProbe, period: Period) -> bool:
    """Whether the reply shows the requested day, or an earlier one that has the same prices."""
    reply = probe.ask(period)
    if reply.is_hit or not reply.days or max(reply.days) > period[1]:
        return reply.is_hit
    shown = probe.ask_day(max(reply.days))
    return shown.is_hit and shown.prices == reply.prices


def with_notice_guard(probe: DateProbe, plan: RequestPlan) -> RequestPlan:
    """A closed day may be rare, so let a crawl fail on a notice that was not seen here."""
    if not _may_repeat(probe) or probe.guess.layout.table.format != "html":
        return plan
    copies = [copy for _, copy in _repeats(probe)]
    pages = (r.document for r in probe.replies.values() if r.document and r not in copies)
    notices = page_guards.absent_from(pages, words.OTHER_DAY_NOTICES)
    return page_guards.with_rejected(plan, notices, "a notice of a closed day")


def check_past(probe: DateProbe) -> Iterator[str]:
    """Yields a warning if near days are equal, and raises DateFilterError if distant ones are."""
    if not _may_repeat(probe):
        return
    if equal := next(filter(_is_long, _equal_days(probe)), None):
        raise DateFilterError(f"{_finding(equal[0], equal[-1])} {_CONSEQUENCE}")
    if not (repeats := _repeats(probe)):
        return
    asked = Counter(hit.period[0].weekday() for hit in probe.hits if hit.query == probe.query)
    copied = Counter(copy.period[0].weekday() for _, copy in repeats)
    # Not all, because the day before a sampled day may not have been asked.
    always = [day_name[n] for n in sorted(copied) if copied[n] >= max(asked[n] / 2, 2)]
    if always:
        yield (
            f"CLOSED DAYS GET ANOTHER DAY'S PRICES. {_finding(*repeats[-1])} It repeats the day "
            f"before on {' and '.join(f'{name}s' for name in always)}, and a crawl stores those "
            "copies. If the market is closed then, leave those days out of your analysis."
        )
    else:
        yield f"{_finding(*repeats[0])} If one was a closed day, a crawl stores it anyway."


def _may_repeat(probe: DateProbe) -> bool:
    return not probe.query.is_monthly and has_one_date(probe.guess.layout)


def _finding(one: Reply, other: Reply) -> str:
    return f"The site has the same prices for {one.period[0]} and {other.period[0]}."


def _equal_days(probe: DateProbe) -> list[list[Reply]]:
    by_prices: defaultdict[Hashable, list[Reply]] = defaultdict(list)
    for hit in sorted(probe.hits, key=lambda hit: hit.period):
        if hit.query == probe.query:
            by_prices[hit.prices].append(hit)
    return [*by_prices.values()]


def _is_long(equal: Sequence[Reply]) -> bool:
    return len({(hit.period[0].year, hit.period[0].month) for hit in equal}) > _MAX_EQUAL_MONTHS


def _repeats(probe: DateProbe) -> list[tuple[Reply, Reply]]:
    """Each reply, with one for a slightly later day that has the same prices."""
    return [
        (equal[0], later)
        for equal in _equal_days(probe)
        for earlier, later in pairwise(equal)
        if later.period[0] - earlier.period[0] < timedelta(weeks=1)
    ]


def _notices(probe: DateProbe, copy: Reply) -> list[str]:
    """The phrases of a repeated day's page that are on no page with prices of its own."""
    own = [equal[0].document.text for equal in _equal_days(probe) if equal[0].document]
    body = copy.document.html.body if copy.document else None
    phrases = map(str.strip, re.split(r"[\d\n]+", body.text(separator="\n") if body else ""))
    found = (p for p in phrases if len(p) > 3 and not any(p in page for page in own))
    return sorted(dict.fromkeys(found), key=len, reverse=True)[:_MAX_NOTICES]
