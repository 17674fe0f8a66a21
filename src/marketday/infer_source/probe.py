"""The HTTP client of `inspect URL`. It obeys robots.txt and the rate, and archives nothing."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.http import Client, FetchSettings, Network, NullRecorder, Secrets
from marketday.infer_layout import Guess, Hints, NoPrices, infer_layout
from marketday.messages import Request, Response

PROBE_RETRIES = 2
"""A probe is a request for a page that may not exist, so it gets fewer retries."""
_WALK_SECONDS = 30
"""How long a walk through pages should take at the configured rate."""
_MIN_PAGES, _MAX_PAGES = 60, 500

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ProbedPage:
    """A page with its inferred layout, or with the error that inference raised."""

    document: Document
    guess: Guess | MarketdayError
    encoding: str
    """The encoding that the page's links and forms are sent in."""

    @property
    def has_prices(self) -> bool:
        """Also true if the page has prices that cannot be read without a hint."""
        return not isinstance(self.guess, NoPrices)


class ProbeClient:
    def __init__(
        self,
        network: Network,
        settings: FetchSettings,
        secrets: Secrets,
        hints: Hints,
        vocabulary: Vocabulary,
    ) -> None:
        self._client = Client(network, settings, secrets, NullRecorder())
        self._secrets, self.hints, self.vocabulary = secrets, hints, vocabulary
        self.guess: Callable[[Document], Guess] = partial(
            infer_layout, hints=hints, vocabulary=vocabulary
        )
        pages_in_time = int(settings.rate * _WALK_SECONDS) or _MAX_PAGES
        self.max_pages = min(max(pages_in_time, _MIN_PAGES), _MAX_PAGES)
        """The maximum number of pages that one walk may request."""

    def same_site_only(self) -> "ProbeClient":
        """A client that does not follow redirects to other sites."""
        network, settings = self._client.network, self._client.settings
        settings = replace(settings, stays_on_site=True)
        return ProbeClient(network, settings, self._secrets, self.hints, self.vocabulary)

    def with_guess(self, guess: Callable[[Document], Guess]) -> "ProbeClient":
        """A client with the same cookies that infers layouts in another way."""
        other = copy(self)
        other.guess = guess
        return other

    def fetch(
        self, request: Request, read: Callable[[Response], T], *, max_retries: int | None
    ) -> T:
        client, retries = self._client, self._client.settings.retries
        retries = retries if max_retries is None else min(retries, max_retries)
        return client.network.run(
            client.fetch(request, lambda response, _: read(response), retries)
        )

    def fetch_page(
        self, target: str | Request, accept: Callable[[ProbedPage], bool], *, probe: bool = True
    ) -> ProbedPage:
        """Retry a page that `accept` refuses, as it may be a temporary error page.

        If it is refused every time, the last attempt is returned.
        """
        request = Request(target) if isinstance(target, str) else target
        seen: list[ProbedPage] = []

        def read(response: Response) -> ProbedPage:
            seen.append(self.infer_page(response))
            if accept(seen[-1]) or len(seen) > PROBE_RETRIES:
                return seen[-1]
            raise PageError("has no prices")

        try:
            return self.fetch(request, read, max_retries=PROBE_RETRIES if probe else None)
        except PageError:
            if seen:
                return seen[-1]
            raise

    def has_prices(self, response: Response) -> bool:
        try:
            return self.infer_page(response).has_prices
        except PageError:
            return False

    def infer_page(self, response: Response) -> ProbedPage:
        document = Document(response, AUTO)
        # Like a browser, send UTF-8 even if the page is in UTF-16.
        encoding = "utf-8" if document.codec.startswith("utf") else document.codec
        try:
            return ProbedPage(document, self.guess(Document(response)), encoding)
        except PageError:
            raise
        except MarketdayError as error:
            return ProbedPage(document, error, encoding)
