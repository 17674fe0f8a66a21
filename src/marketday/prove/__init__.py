"""The completeness proof: decides which pages to read, and which market days are complete.

This package does no I/O. It reads pages through a `Listing`, which the crawler provides, and it
yields findings (`findings.py`), such as `Proven` days and `Missing` days. docs/completeness.md
describes the same rules for users.

There is one algorithm for each kind of site:

- `numbered.py`: any page of the list can be requested by its number. Start reading here. It uses
  `length.py`, `tracker.py`, `page_map.py`, `conflicts.py` and `day_ranges.py`.
- `chained.py`: each page gives the link or cursor of the next one.
- `dated.py`: the site filters by date, so each range of days is a separate list.
- `combined.py`: the rows of one day are spread over many lists.
- `recent.py`: the same, for a later crawl that reads only the top of each newest-first list.

They see only the replies that `evidence/` has accepted. That package has the rules which all kinds
of site share, above all for those that declare no total.

Terms used in all of them:

- A *list* is the rows that one query returns, over all its pages.
- The *total* is the number of rows in a list. Many sites declare it on every page.
- A *position* is the index of a row in the whole list. The top row has position 0.
- A list *rolls* if the site drops old rows from the end as it adds new rows at the top.
- A *settled* day is already stored, and is not read again unless its row count has changed.
"""

from typing import TYPE_CHECKING

from marketday import lazy

if TYPE_CHECKING:
    from marketday.prove.chained import read_chained
    from marketday.prove.combined import read_combined
    from marketday.prove.dated import read_dated, read_periods
    from marketday.prove.errors import PageUnavailable
    from marketday.prove.evidence.closed_days import ClosedDays, find_other_days, without_other_days
    from marketday.prove.evidence.confirm import Confirmer
    from marketday.prove.evidence.links import LinkGraph, LinkPage, confirm_values
    from marketday.prove.evidence.lists import CheckedListing, Evidence
    from marketday.prove.evidence.prior import Prior, ReplySizes
    from marketday.prove.evidence.repeats import OrderCheck
    from marketday.prove.evidence.rules import Doubt
    from marketday.prove.findings import (
        Finding,
        Missing,
        OrderVerdict,
        Proven,
        RowSpan,
        Searched,
        TargetDays,
        Unchanged,
    )
    from marketday.prove.numbered import read_numbered
    from marketday.prove.periods import Period
    from marketday.prove.types import (
        Listing,
        ListRules,
        PageFailure,
        PageRequest,
        PageResult,
        PageSummary,
        Redirect,
    )

__all__ = [
    "CheckedListing",
    "ClosedDays",
    "Confirmer",
    "Doubt",
    "Evidence",
    "Finding",
    "LinkGraph",
    "LinkPage",
    "ListRules",
    "Listing",
    "Missing",
    "OrderCheck",
    "OrderVerdict",
    "PageFailure",
    "PageRequest",
    "PageResult",
    "PageSummary",
    "PageUnavailable",
    "Period",
    "Prior",
    "Proven",
    "Redirect",
    "ReplySizes",
    "RowSpan",
    "Searched",
    "TargetDays",
    "Unchanged",
    "confirm_values",
    "find_other_days",
    "read_chained",
    "read_combined",
    "read_dated",
    "read_numbered",
    "read_periods",
    "without_other_days",
]

if not TYPE_CHECKING:  # `status` needs only periods, and a worker only the types
    __getattr__ = lazy.attributes(
        __name__,
        {
            "chained": ("read_chained",),
            "combined": ("read_combined",),
            "dated": ("read_dated", "read_periods"),
            "errors": ("PageUnavailable",),
            "evidence.closed_days": ("ClosedDays", "find_other_days", "without_other_days"),
            "evidence.confirm": ("Confirmer",),
            "evidence.links": ("LinkGraph", "LinkPage", "confirm_values"),
            "evidence.lists": ("CheckedListing", "Evidence"),
            "evidence.prior": ("Prior", "ReplySizes"),
            "evidence.repeats": ("OrderCheck",),
            "evidence.rules": ("Doubt",),
            "findings": (
                "Finding",
                "Missing",
                "OrderVerdict",
                "Proven",
                "RowSpan",
                "Searched",
                "TargetDays",
                "Unchanged",
            ),
            "numbered": ("read_numbered",),
            "periods": ("Period",),
            "types": (
                "Listing",
                "ListRules",
                "PageFailure",
                "PageRequest",
                "PageResult",
                "PageSummary",
                "Redirect",
            ),
        },
    )
