"""Reads doubted replies again, until their readings agree or the retries run out."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from marketday.errors import Cause
from marketday.prove.evidence.rules import Doubt
from marketday.prove.types import PageFailure, PageResult, PageSummary, Site

log = logging.getLogger(__name__)

_NOT_ITS_DAY = (Doubt.DATE_LOST, Doubt.OTHER_DAYS)

K = TypeVar("K")


@dataclass(frozen=True, slots=True)
class Confirmer(Generic[K]):
    """A page is known here only by a key of the caller's."""

    read: Callable[[Sequence[K]], Mapping[K, PageResult]]
    """If the site stops answering, later pages are omitted."""
    describe: Callable[[K], str]
    site: Site
    retries: int

    def confirm(
        self, first: Mapping[K, PageResult], doubt_of: Callable[[K, PageSummary], Doubt | None]
    ) -> dict[K, PageResult]:
        """For each page, its accepted reading or a failure. An accepted one is always the last."""
        results: dict[K, PageResult] = {}
        histories = {key: _History() for key in first}
        latest, retry = first, 0
        while histories:
            for key, history in [*histories.items()]:
                reading = latest[key] if key in latest else PageFailure.not_requested()
                doubt = doubt_of(key, reading) if isinstance(reading, PageSummary) else None
                if (result := history.add(reading, doubt, self.retries)) is None:
                    if history.reads == 1:
                        log.info("%s %s; reading it again", self.describe(key), history.problem)
                    continue
                if isinstance(result, PageSummary) and history.fault and history.has_recovered():
                    log.info("%s differed between reads; using the last", self.describe(key))
                    self.site.count_fault(history.fault)
                results[key] = result
                del histories[key]
            if any(history.is_failing for history in histories.values()):
                self.site.back_off(retry := retry + 1)
            latest = self.read([*histories]) if histories else {}
        return {key: results[key] for key in first}


@dataclass(slots=True)
class _History:
    """The readings of one page."""

    reads: int = 0
    problem: str = ""
    fault: Cause | None = None
    """Set when some reading was not the right one."""
    is_failing: bool = False
    """The last reading was a failure."""
    _doubt: Doubt | None = None
    _readings: list[tuple[PageSummary, Doubt | None]] = field(default_factory=list)

    def add(self, reading: PageResult, doubt: Doubt | None, retries: int) -> PageResult | None:
        """The result for the page, or None if it must be read again."""
        self.reads += 1
        if isinstance(reading, PageSummary) and doubt and doubt.is_failure:
            reading = PageFailure(doubt.describe(reading), doubt.cause)
        elif isinstance(reading, PageFailure) and reading.cause != Cause.OFF_SITE:
            return reading  # the client has already retried it
        self.is_failing = isinstance(reading, PageFailure)
        if isinstance(reading, PageFailure):
            self.problem, self.fault = reading.reason, reading.cause
            return reading if self.reads - len(self._readings) > retries else None

        if doubt and reading.resumed:
            self.problem = doubt.value
            return None
        self._readings.append((reading, doubt))
        if not (first_doubt := self._doubt or doubt):
            return reading
        self._doubt, self.problem = first_doubt, first_doubt.value
        if not all(reading.agrees_with(other) for other, _ in self._readings):
            self.fault = first_doubt.cause
        needed = (doubt.readings if doubt else 2) + self._was_better()
        if sum(reading.agrees_with(other) for other, _ in self._readings) >= needed:
            return PageFailure(Doubt.COLLAPSED.value) if self._has_collapsed() else reading
        if len(self._readings) >= retries + needed + 1:
            return PageFailure("differs between reads", first_doubt.cause)
        return None

    def _has_collapsed(self) -> bool:
        """Nothing was wrong with an earlier reading, and the last has under half as much."""
        last, last_doubt = self._readings[-1]
        size = 0 if last_doubt in _NOT_ITS_DAY else last.total or _size(last)
        good = (r for r, doubt in self._readings if not doubt or doubt.is_precaution)
        return any(_size(reading) > 2 * size for reading in good)

    def has_recovered(self) -> bool:
        _, doubt = self._readings[-1]
        return doubt not in _NOT_ITS_DAY and not self._was_better()

    def _was_better(self) -> bool:
        """A fault can repeat. So the last reading needs more support if it shows less."""
        last, doubt = self._readings[-1]
        return bool(doubt) and any(
            not other_doubt or _size(other) > _size(last) for other, other_doubt in self._readings
        )


def _size(reply: PageSummary) -> int:
    return len(reply) or len(reply.links)
