"""What is known so far about how to request all pages of a site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple, Self

from marketday.errors import PageError
from marketday.infer_layout import Guess
from marketday.infer_source.sampler import Sample
from marketday.paginators.paging import Paging
from marketday.sources import Dates, DocumentList, Earlier, Follow, RequestTemplate, Step
from marketday.sources.definition import EachValues


@dataclass(frozen=True, slots=True)
class RequestPlan:
    request: RequestTemplate
    paging: Paging
    pages: Mapping[int, Sample]
    """The pages that the plan was tested on, by page number, counted from 1."""
    total: int | None = None
    """The number of rows in the list, if its last page was seen."""
    steps: tuple[Step, ...] = ()
    each: Mapping[str, EachValues] = field(default_factory=dict)
    follow: Follow | None = None
    documents: DocumentList | None = None
    earlier: tuple[Earlier, ...] = ()
    """The layouts of the documents that the main one does not fit."""
    dates: Dates | None = None
    oldest_seen: date = date.max
    """With `dates`: the oldest day that had rows."""
    shows_other_day: bool = False
    """For a day without prices, the site shows another day."""
    past_end: Sample | None = None
    """What the site answered for the page after the last, if it did."""
    past_end_error: PageError | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    """The reason for each guess, by the definition's dotted key, such as "paging.total"."""
    warnings: Sequence[str] = ()

    @property
    def has_many_lists(self) -> bool:
        return bool(self.each) or any(step.each for step in self.steps)

    def with_paging(self, **keys: object) -> Self:
        return replace(self, paging=self.paging.model_copy(update=keys))

    def with_note(self, key: str, reason: str) -> Self:
        return replace(self, notes={**self.notes, key: reason})

    def with_warning(self, warning: str) -> Self:
        return replace(self, warnings=[*self.warnings, warning])

    def marked_incomplete(self, rows: int, problem: str, section: str = "paging") -> Self:
        """Set `paging.cap`, so that a crawl does not publish a part of the list as the whole."""
        warning = (
            f"THIS IS NOT THE WHOLE LIST. {problem} A crawl holds these days back until you "
            f"complete [{section}] in the definition and remove `paging.cap`. If the site really "
            "has no more rows, remove `cap`, and any `next` or `total` that is about other things."
        )
        capped = self.with_paging(cap=rows).with_note("paging.cap", warning)
        return capped.with_warning(warning)

    def with_unread_lists(self, problems: Sequence[str]) -> Self:
        """Every day lacks the rows of those lists, so any list with a row reaches the cap."""
        return self.marked_incomplete(1, " ".join(problems), "each") if problems else self


class Exploration(NamedTuple):
    guess: Guess
    plan: RequestPlan
    shown: list[Sample]
    """The pages whose rows are shown: the inspected page, or the tables that it links to."""
