"""Proves days whose rows are spread over many lists, such as one list for each product.

Each list is proven separately, by `numbered.py` or `chained.py`. Any list may have rows of any day,
so the days are complete only if every list is. One failed list holds back all the requested days.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from itertools import chain
from operator import attrgetter

from marketday.errors import Cause
from marketday.prove.evidence.lists import CheckedListing, Evidence
from marketday.prove.findings import Finding, Missing, Proven, TargetDays, join_reasons
from marketday.prove.types import PageSummary, describe_list

log = logging.getLogger(__name__)

MAX_CONSECUTIVE_FAILED_LISTS = 8
"""After this many failed lists in a row, the remaining lists are expected to fail too."""


def read_combined(
    read: Callable[[CheckedListing], Iterable[Finding]],
    lists: Sequence[CheckedListing],
    evidence: Evidence,
    target: TargetDays,
) -> list[Finding]:
    """Lists that have a page in common are read again, because one may have got the other's."""
    findings_of = cache(lambda listing: list(read(listing)))
    findings = list(_combine(map(findings_of, lists), target))
    if any(isinstance(finding, Missing) for finding in findings):
        return findings
    if pairs := _pairs_with_equal_page(lists, attrgetter("content")):
        log.info("%s has a page of %s; reading both again", *map(describe_list, pairs[0]))
        pairs[0][0].count_fault(Cause.WRONG_PAGE)
        again = set(chain(*pairs))
        lists = [evidence.checked(k.unchecked) if k in again else k for k in lists]
        findings = list(_combine(map(findings_of, lists), target))
        if pairs := _pairs_with_equal_page(lists, lambda page: sum(page.row_hashes)):
            reason = "{} has a page of {}".format(*map(describe_list, pairs[0]))
            return [Missing(target.first, target.last, reason)]
    return findings


def _pairs_with_equal_page(
    lists: Sequence[CheckedListing], key: Callable[[PageSummary], int]
) -> list[tuple[CheckedListing, CheckedListing]]:
    """Only for lists of several pages. One row can really be the last page of two lists."""
    owners: dict[int, CheckedListing] = {}
    pages = ((k, page) for k in lists for page in k.pages.values() if len(page) > 1)
    pairs = ((k, owners.setdefault(key(page), k)) for k, page in pages)
    return [(a, b) for a, b in pairs if a is not b and len(a.pages) + len(b.pages) > 2]


def _combine(lists: Iterable[Iterable[Finding]], target: TargetDays) -> Iterator[Finding]:
    """Merge the findings of all lists into one. Each list must yield at most one `Proven`."""
    proven: list[Proven] = []
    reasons: list[str] = []
    consecutive_failures = 0
    for findings in map(list, lists):
        missing = [finding for finding in findings if isinstance(finding, Missing)]
        if too_wide := [finding for finding in missing if finding.too_wide]:
            yield Missing(target.first, target.last, too_wide[0].reason, too_wide=True)
            return
        proven += (finding for finding in findings if isinstance(finding, Proven))
        reasons += (finding.reason for finding in missing)
        consecutive_failures = consecutive_failures + 1 if missing else 0
        if consecutive_failures == MAX_CONSECUTIVE_FAILED_LISTS:
            log.info("%d lists failed in a row; skipping any that remain", consecutive_failures)
            break
    if reasons:
        yield Missing(target.first, target.last, join_reasons(reasons))
    elif proven:
        yield _merge(proven)


def _merge(proven: list[Proven]) -> Proven:
    rows: Counter[date] = Counter()
    for part in proven:
        rows.update(part.days)
    # Each list rolls separately, so any day up to the latest of their ends may have lost rows.
    at_end = max(filter(None, (part.at_end for part in proven)), default=None)
    spans = [span for part in proven for span in part.spans]
    return Proven(dict(rows), spans, proven[0].proof, min(part.at for part in proven), at_end)
