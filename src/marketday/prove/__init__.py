"""Which days are complete, and what to fetch next. Pure: pages come through a `Listing`."""

from marketday.prove.chained import read_chained
from marketday.prove.dated import read_combined, read_dated, read_periods
from marketday.prove.errors import PageUnavailable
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
from marketday.prove.types import Listing, PageFailure, PageRequest, PageSummary, Rules

__all__ = [
    "Finding",
    "Listing",
    "Missing",
    "OrderVerdict",
    "PageFailure",
    "PageRequest",
    "PageSummary",
    "PageUnavailable",
    "Period",
    "Proven",
    "RowSpan",
    "Rules",
    "Searched",
    "TargetDays",
    "Unchanged",
    "read_chained",
    "read_combined",
    "read_dated",
    "read_numbered",
    "read_periods",
]
