"""Fetches pages as politely as a crawl does, and keeps none of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from marketday.errors import MarketdayError, PageError
from marketday.extract import Document
from marketday.extract.encoding import detect
from marketday.http import Client, FetchSettings, Network, NullRecorder, Secrets
from marketday.infer_layout import Guess
from marketday.messages import Request, Response

_PROBE_RETRIES = 2
_WALK_SECONDS = 30
"""Seconds to spend on a walk through pages, at the allowed rate."""
_MIN_PAGES, _MAX_PAGES = 60, 500

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ProbedPage:
    """A page, and its layout or why it has none."""

    document: Document
    guess: Guess | MarketdayError
    encoding: str


class ProbeClient:
    def __init__(
        self,
        network: Network,
        settings: FetchSettings,
        secrets: Secrets,
        guess: Callable[[Document], Guess],
    ) -> None:
        self._client = Client(network, settings, secrets, NullRecorder())
        self._secrets, self._guess = secrets, guess
        affordable = int(settings.rate * _WALK_SECONDS) or _MAX_PAGES
        self.budget = min(max(affordable, _MIN_PAGES), _MAX_PAGES)
        """How many pages one walk may take."""

    def on_site(self) -> "ProbeClient":
        """One that follows no redirect to another site."""
        network, settings = self._client.network, self._client.settings
        return ProbeClient(
            network, replace(settings, stays_on_site=True), self._secrets, self._guess
        )

    def fetch(self, request: Request, read: Callable[[Response], T], *, probe: bool = True) -> T:
        """A probe may well lead nowhere, so it is given up sooner."""
        client, retries = self._client, self._client.settings.retries
        retries = min(retries, _PROBE_RETRIES) if probe else retries
        return client.network.run(
            client.fetch(request, lambda response, _: read(response), retries)
        )

    def visit(
        self, url: str, enough: Callable[[ProbedPage], bool], *, probe: bool = True
    ) -> ProbedPage:
        """A page that is not `enough` may be a passing error page, and is asked for again."""
        seen: list[ProbedPage] = []

        def read(response: Response) -> ProbedPage:
            seen.append(self._look_at(response))
            if enough(seen[-1]) or len(seen) > _PROBE_RETRIES:
                return seen[-1]
            raise PageError("has no prices")

        try:
            return self.fetch(Request(url), read, probe=probe)
        except PageError:
            if seen:
                return seen[-1]
            raise

    def _look_at(self, response: Response) -> ProbedPage:
        document = Document(response, "auto")
        encoding = detect(document.content, response.header("Content-Type"))
        # Browsers, too, send UTF-8 from a page in UTF-16.
        encoding = "utf-8" if encoding.startswith("utf") else encoding
        try:
            return ProbedPage(document, self._guess(Document(response)), encoding)
        except PageError:
            raise
        except MarketdayError as error:
            return ProbedPage(document, error, encoding)
