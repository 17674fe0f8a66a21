"""Proves days whose rows are spread over many lists, such as one list for each product.

Each list is proven separately, by `numbered.py` or `chained.py`. Any list may have rows of any day,
so the days are complete only if every list is. One failed list holds back all the requested days.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

from marketday.prove.findings import Finding, Missing, Proven, TargetDays, join_reasons

log = logging.getLogger(__name__)

MAX_CONSECUTIVE_FAILED_LISTS = 8
"""After this many failed lists in a row, the remaining lists are expected to fail too."""


def read_combined(lists: Iterable[Iterable[Finding]], target: TargetDays) -> Iterator[Finding]:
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
    # Each list rolls separately. So a day may have lost rows if it is at or past the end of the
    # list that reaches back the least.
    first_end = max(min(part.days) for part in proven)
    at_end = max((day for day in sorted(rows)[:-1] if day <= first_end), default=None)
    spans = [span for part in proven for span in part.spans]
    return Proven(dict(rows), spans, proven[0].proof, min(part.at for part in proven), at_end)
