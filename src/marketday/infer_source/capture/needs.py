"""Finds out what the site needs of a captured request, by leaving parts out."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from marketday.errors import Cause, MarketdayError, PageError
from marketday.infer_layout import NoPrices
from marketday.infer_source.capture import first_visit
from marketday.infer_source.capture.exchange import Capture, Exchange
from marketday.infer_source.capture.first_visit import Visit
from marketday.infer_source.capture.parts import Part, Place, SplitRequest
from marketday.infer_source.capture.replay import replay
from marketday.infer_source.capture.replies import Prices, Reader, Reading, is_question
from marketday.infer_source.probe import PROBE_RETRIES
from marketday.infer_source.request_fields import Field

log = logging.getLogger(__name__)

_MAX_READINGS = 4
_REFUSED = (
    "A session in the capture may have expired: capture the request again. Chrome leaves cookies "
    'out of a HAR file, but not out of "Copy as cURL". If a new copy fails too, the site wants a '
    "login, a CAPTCHA, a signed request or a browser's User-Agent, and marketday does not get "
    "round those."
)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Needs:
    parts: Sequence[Part]
    visit: Visit
    prices: Prices
    """What the site answers."""
    selects_rows: bool
    """Without the parts that the user must supply, the site gives other prices and no error."""


def smallest_subset(items: Sequence[T], is_enough: Callable[[tuple[T, ...]], bool]) -> list[T]:
    """A subset that is enough, of `items` that are. Halving needs few tests if it is small."""
    test = cache(is_enough)

    def needed(kept: tuple[T, ...], rest: tuple[T, ...]) -> tuple[T, ...]:
        if not rest or test(tuple(item for item in items if item in kept)):
            return ()
        if len(rest) == 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        of_second = needed(kept + first, second)
        return needed(kept + of_second, first) + of_second

    return [*needed((), tuple(items))]


@dataclass(frozen=True, slots=True)
class NeedsFinder:
    capture: Capture
    chosen: Exchange
    request: SplitRequest
    reader: Reader

    def find(self) -> Needs:
        visit, prices = self._first_prices()
        parts = smallest_subset(
            visit.applied_to(self.request.parts), lambda kept: self._gives(prices, kept, visit)
        )
        parts = [self._public_if_selector(part, parts, visit) for part in parts]
        if not visit.steps and _from_user(parts, visit):
            visit = self._best_visit(prices, parts)
            parts = visit.applied_to(parts)
        supplied = _from_user(parts, visit)
        others = [part for part in parts if part not in supplied]
        selects_rows = bool(supplied) and isinstance(self._read(others, visit, 0), Prices)
        return Needs(parts, visit, prices, selects_rows)

    def read_with(self, needs: Needs, field: Field, value: str) -> Reading:
        """What the site answers if one field has another value."""
        changed = Part(Place.PARAMETER, field.name, value, parameter=field)
        return self._read([*needs.parts, changed], needs.visit, PROBE_RETRIES)

    def _public_if_selector(self, part: Part, parts: Sequence[Part], visit: Visit) -> Part:
        """A value is no key if the site gives prices without it, too. It only selects them."""
        others = [other for other in parts if other is not part]
        is_public = part.may_be_public and isinstance(self._read(others, visit, 0), Prices)
        return replace(part, variable=None) if is_public else part

    def _first_prices(self) -> tuple[Visit, Prices]:
        """With every part. If the captured session has expired, with that of a new visit."""
        parts = self.request.parts
        reading = self._agreed_reading(parts, Visit())
        if isinstance(reading, Prices):
            return Visit(), reading
        if isinstance(reading, PageError) and reading.cause != Cause.HTTP_STATUS:
            raise reading
        for visit in self._visits(parts):
            if isinstance(renewed := self._agreed_reading(visit.applied_to(parts), visit), Prices):
                return visit, renewed
        if isinstance(reading, PageError):
            raise MarketdayError(f"It {reading}.\n{_REFUSED}")
        raise NoPrices(f"{reading}\nIs it the request with the prices? {_REFUSED}")

    def _agreed_reading(self, parts: Sequence[Part], visit: Visit) -> Reading:
        """One faulty reply must not become the standard that all others are compared with."""
        seen: list[Reading] = []
        for _ in range(_MAX_READINGS):
            reading = self._read(parts, visit, PROBE_RETRIES)
            is_repeat = any(type(reading) is type(earlier) for earlier in seen)
            if isinstance(reading, MarketdayError) and is_question(reading) and is_repeat:
                raise reading
            if reading in seen or (is_repeat and not isinstance(reading, Prices)):
                return reading
            seen.append(reading)
        raise MarketdayError(f"It gave other prices each of the {_MAX_READINGS} times it was sent.")

    def _best_visit(self, prices: Prices, parts: Sequence[Part]) -> Visit:
        """The visit that leaves the fewest values for the user to supply."""
        best = Visit()
        for visit in self._visits(parts):
            is_better = len(_from_user(parts, visit)) < len(_from_user(parts, best))
            if is_better and self._gives(prices, visit.applied_to(parts), visit):
                best = visit
            if not _from_user(parts, best):
                break
        return best

    def _visits(self, parts: Sequence[Part]) -> Iterator[Visit]:
        for route in first_visit.routes(self.capture, self.chosen, parts):
            with suppress(PageError):
                visit = first_visit.visit(route, self.chosen.request.url, parts, self.reader)
                if visit.cookies or visit.tokens:
                    yield visit

    def _gives(self, prices: Prices, parts: Sequence[Part], visit: Visit) -> bool:
        """A different reply is read again, so that one fault does not make a part seem needed."""
        is_same = any(self._read(parts, visit, 0) == prices for _ in range(2))
        names = ", ".join(map(str, parts)) or "no header, cookie or token"
        log.info("With %s: %s", names, "the same prices" if is_same else "not the same prices")
        return is_same

    def _read(self, parts: Sequence[Part], visit: Visit, retries: int) -> Reading:
        given = [Part(Place.COOKIE, n, value, prefix=f"{n}=") for n, value in visit.cookies.items()]
        try:
            return self.reader.read(replay(self.request, [*parts, *given], self.reader, retries))
        except PageError as error:
            return error


def _from_user(parts: Sequence[Part], visit: Visit) -> list[Part]:
    return [part for part in parts if part.variable and not visit.gives(part)]
